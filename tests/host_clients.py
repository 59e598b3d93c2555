"""Real HDFS clients, run on the host with nothing but the variables of `hdev env`."""

import os
import re
import subprocess
import sys
import tempfile
import textwrap

from support import docker

NATIVE = """
    import os, random, hdfs_native

    client, data = hdfs_native.Client(), random.Random(1).randbytes(5_000_000)
    with client.create("native.bin") as file:
        file.write(data)
    with client.append("native.bin") as file:
        file.write(b"more")
    with hdfs_native.Client(os.environ["HDFS_URL"]).read("native.bin") as file:
        assert file.read() == data + b"more"
"""


def published(cluster):
    listed = (docker("port", service.container) for service in cluster.status().services)
    return {int(port) for text in listed for port in re.findall(r"-> 127\.0\.0\.1:(\d+)", text)}


def connections(env, words, folder=None):
    """Runs a command, and gives each address and port that it or its children connected to."""
    with tempfile.NamedTemporaryFile("r") as trace:
        watcher = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=connect", f"--output={trace.name}"]
        done = subprocess.run([*watcher, *words], env=os.environ | env, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        found = re.findall(r'sin6?_port=htons\((\d+)\).*?"(?:::ffff:)?([0-9a-f.:]+)"', trace.read())
    return {("127.0.0.1" if address == "::1" else address, int(port)) for port, address in found}


def run_on_published_ports(cluster, env, script):
    """On Linux a container's own address would work too, and on a Mac it would not."""
    made = connections(env, [sys.executable, "-c", textwrap.dedent(script)])
    assert made <= {("127.0.0.1", port) for port in published(cluster)}
    assert len(made) >= 2, "it reached no datanode"
