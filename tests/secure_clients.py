"""Clients on the host of an HDFS that demands Kerberos. Each gets only the variables that it is given."""

import os
import subprocess
import sys

SECURE = 'security = "kerberos"\nservices = ["hdfs"]\n'
# Each writes its second argument's text to the path in its first, and prints what it then reads there.
NATIVE = """
import sys, hdfs_native
client = hdfs_native.Client()
with client.create(sys.argv[1]) as file:
    file.write(sys.argv[2].encode())
print(client.read(sys.argv[1]).read().decode(), end="")
"""
WEB = """
import os, sys
from hdfs.ext.kerberos import KerberosClient
client = KerberosClient(os.environ["WEBHDFS_URL"])
client.write(sys.argv[1], sys.argv[2].encode())
with client.read(sys.argv[1]) as file:
    print(file.read().decode(), end="")
"""
CURL = """
call() { curl --silent --show-error --fail-with-body --noproxy '*' --location --negotiate --user : "$@"; }
url=$WEBHDFS_URL/webhdfs/v1$1
call --request PUT --header Content-Type:application/octet-stream --data-binary "$2" "$url?op=CREATE"
call "$url?op=OPEN"
"""
COMMAND = 'printf %s "$2" | hdfs dfs -put - "$1"; hdfs dfs -cat "$1"'
CLIENTS = {
    "hdfs-native": [sys.executable, "-c", NATIVE],
    "curl": ["bash", "-ec", CURL, "bash"],
    "hdfs dfs": ["bash", "-ec", COMMAND, "bash"],
}


def run(variables, *words, **options):
    return subprocess.run(words, env=os.environ | variables, capture_output=True, text=True, timeout=120, **options)


def writes(client, variables, path):
    done = run(variables, *client, path, "tide")
    assert (done.returncode, done.stdout) == (0, "tide"), done.stdout + done.stderr


def keeps_users_apart(client, cluster, name):
    alice, bob = cluster.user("alice").env, cluster.user("bob").env
    for user, variables in (("alice", alice), ("bob", bob)):
        writes(client, variables, f"/user/{user}/{name}")
        assert cluster.hdfs.status(f"/user/{user}/{name}")["owner"] == user
    # A name counts for nothing beside a ticket.
    refused = run(bob | {"HADOOP_USER_NAME": "hadoop"}, *client, f"/user/alice/{name}-of-bob", "tide")
    assert (refused.returncode > 0, "Permission denied" in refused.stdout + refused.stderr) == (True, True), refused
    assert not cluster.hdfs.status(f"/user/alice/{name}-of-bob", strict=False)
