"""Who may use an HDFS that demands Kerberos, and where the secrets lie."""

import base64
import json
import os
import socket
import stat
import struct
import subprocess
import sys
from pathlib import Path

import pytest
import requests

import hdev
import profile_cases
from secure_clients import CLIENTS, SECURE, WEB, keeps_users_apart, run, writes
from support import code_blocks, docker, tree


@pytest.fixture(scope="module")
def cluster(shared):
    shared.write({"hdev.toml": SECURE})
    cluster = hdev.Cluster("default", project=shared.folder)
    image = next(name for name in cluster.build() if "namenode" in name)
    own = {"image": image, "user": "4321", "command": "sleep infinity", "stop_grace_period": "0s"}
    shared.write({"hdev.override.yaml": json.dumps({"services": {"app": own}})})
    cluster.up()
    cluster.hdfs.write("/open", b"for all")
    return cluster


@pytest.mark.parametrize("name", CLIENTS)
def test_a_client_needs_only_the_variables_and_cannot_write_anothers_home(cluster, name):
    keeps_users_apart(CLIENTS[name], cluster, name.replace(" ", "-"))


@pytest.mark.full
def test_the_hdfs_packages_kerberos_client_needs_only_the_variables(cluster, tmp_path):
    for words in (["venv", "--python", sys.executable], ["pip", "install", "hdfs[kerberos]", "--python"]):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *words, tmp_path], check=True)
    keeps_users_apart([tmp_path / "bin/python", "-c", WEB], cluster, "web")


@pytest.mark.full
def test_hadoops_own_jars_on_the_host_need_only_the_variables(cluster, shared, tmp_path):
    docker("cp", f"{shared.container('namenode')}:/opt/hadoop/share/hadoop", str(tmp_path))
    variables = cluster.user("alice").env
    jars = [str(path) for path in tmp_path.rglob("*.jar") if not path.name.startswith("hdev")]
    shell = ["java", "-cp", ":".join([variables["HADOOP_CONF_DIR"], *jars]), "org.apache.hadoop.fs.FsShell"]
    done = run(variables, *shell, "-put", "-", "by-java", input="tide")
    assert (done.returncode, b"".join(cluster.cat("/user/alice/by-java"))) == (0, b"tide"), done.stderr


@pytest.mark.parametrize(
    "path",
    [
        "/webhdfs/v1/open?op=OPEN&user.name=hadoop",
        "/webhdfs/v1/?op=LISTSTATUS&delegation=forged",
        "/dn/1/webhdfs/v1/open?op=OPEN&user.name=hadoop&namenoderpcaddress=namenode:8020",
        "/static/%2e%2e/webhdfs/v1/?op=LISTSTATUS",
        "/jmx;/../webhdfs/v1/?op=LISTSTATUS",
        "/fsck?path=/&ugi=hadoop",
        "/imagetransfer?getimage=1&txid=latest",
        "/dn/1/logLevel",
    ],
)
def test_the_web_ports_refuse_a_caller_without_a_ticket(cluster, path):
    options = ["--silent", "--noproxy", "*", "--path-as-is", "--location", "--write-out", "\n%{http_code}"]
    body, _, status = run({}, "curl", *options, cluster.urls.webhdfs + path).stdout.rpartition("\n")
    assert (int(status) in (400, 401, 403), "for all" in body) == (True, False), (status, body)


def test_the_overview_page_needs_no_ticket(cluster):
    for path in ("/", "/dfshealth.html", "/dfshealth.js", "/static/hadoop.css", "/jmx", "/dn/1/datanode.html"):
        assert requests.get(cluster.page() + path, proxies={"http": ""}).status_code == 200, path


@pytest.mark.parametrize("port", [8020, 8021])
def test_rpc_refuses_a_caller_without_a_ticket(cluster, port):
    command = f"env -u KRB5KEYTAB -u KRB5PRINCIPAL hdfs dfs -ls hdfs://namenode:{port}/"
    done = cluster.exec(command)
    assert (done.returncode, "Client cannot authenticate" in done.stderr) == (1, True), done.stderr


def test_rpc_accepts_a_delegation_token_on_the_published_port(cluster):
    script = """
        hdfs fetchdt -fs hdfs://namenode:8021 --renewer bob /tmp/token >&2
        env -u KRB5KEYTAB -u KRB5PRINCIPAL HADOOP_TOKEN_FILE_LOCATION=/tmp/token hdfs dfs -ls -C hdfs://namenode:8021/open
    """
    done = cluster.user("bob").exec("bash", "-ec", script)
    assert done.stdout == "hdfs://namenode:8021/open\n", done.stderr


def test_a_datanode_refuses_a_transfer_without_a_token(cluster, shared):
    port = cluster._connection.ready().layout.ports["datanode-1"]
    with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
        connection.sendall(struct.pack(">HBB", 28, 81, 0))  # The protocol's version, READ_BLOCK and an empty request.
        assert connection.recv(100) == b""
    assert "Failed to read expected SASL data transfer protection handshake" in shared("logs", "datanode-1").stdout


def test_hdevs_own_commands_use_no_kerberos_library(cluster, shared, tmp_path):
    for name in ("libkrb5.so.3", "libgssapi_krb5.so.2"):
        (tmp_path / name).write_text("This hides the real library.")
    without = {"LD_LIBRARY_PATH": str(tmp_path)}
    assert run(without, "curl", "--version").returncode
    shared.write({"data/a.txt": "ebb\n", "data/b.txt": "flow\n"})
    shared("put", "data", env=without)
    shared("get", "data", "copy", env=without)
    assert tree(shared.folder / "copy") == tree(shared.folder / "data")
    assert shared("cat", "data/a.txt", env=without).stdout == "ebb\n"
    assert shared("fs", "-cat", "data/b.txt", env=without).stdout == "flow\n"
    assert "is HEALTHY" in shared("exec", "hdfs", "fsck", "/", env=without).stdout
    variables = without | shared.json("env", env=without)
    writes(CLIENTS["hdfs dfs"], variables, "data/c.txt")
    assert "Live datanodes (1)" in run(variables, "hdfs", "dfsadmin", "-report", cwd=tmp_path).stdout
    assert "c.txt" in shared("ls", "data", env=without).stdout
    shared("rm", "-r", "data", env=without)
    shared("doctor", env=without)


def test_the_hosts_command_refuses_a_shell_without_a_keytab(cluster):
    done = run({"PATH": cluster.env["PATH"]}, "hdfs", "dfs", "-ls")
    assert (done.returncode, "hdev env" in done.stderr) == (2, True)


def test_a_token_that_hdfs_no_longer_accepts_is_replaced(cluster):
    bob = cluster.user("bob")
    client, variables = bob.hdfs, bob.env
    client.write("before", b"kept")
    token = Path(variables["KRB5_CLIENT_KTNAME"]).with_suffix(".token").read_text()
    url = f"{variables['WEBHDFS_URL']}/webhdfs/v1/?op=CANCELDELEGATIONTOKEN&token={token}"
    assert run(variables, "curl", "--fail", "--noproxy", "*", "--negotiate", "-u", ":", "-XPUT", url).returncode == 0
    assert b"".join(bob.cat("before")) == b"kept"
    assert "before" in client.list(".")


def test_a_name_that_looks_like_a_token_stays_a_name(cluster):
    cluster.hdfs.write("odd&delegation=x", b"odd")
    cluster.hdfs.write("odd", b"plain")
    with cluster.hdfs.read("odd&delegation=x") as file:
        assert file.read() == b"odd"


def test_keytabs_go_to_no_relative_folder_and_to_none_that_kerberos_would_split(cluster, shared, tmp_path):
    assert shared.json("env", env={"XDG_STATE_HOME": "state"})["KRB5_CONFIG"] == cluster.env["KRB5_CONFIG"]
    assert "splits KRB5_CONFIG" in shared.error("env", env={"XDG_STATE_HOME": str(tmp_path / "a:b")})


def test_a_workspace_is_a_principal_that_ends_with_it(cluster, shared):
    with cluster.workspace() as first, cluster.workspace() as second:
        variables = first.env
        writes(CLIENTS["hdfs-native"], variables, "relative")
        first.put(shared.write({"own.txt": "a"}) / "own.txt")
        assert {status["owner"] for _, status in first.hdfs.list(".", status=True)} == {variables["HADOOP_USER_NAME"]}
        with pytest.raises(hdev.UsageError, match="Permission denied"):
            second.rm(f"{first.home}/own.txt")
        assert "Permission denied" in second.exec("hdfs", "dfs", "-touchz", f"{first.home}/x").stderr
        assert second.exec("hdfs", "dfs", "-touchz", "/tmp/shared").returncode == 0
    assert "scratch-" not in cluster.exec("kadmin.local listprincs", service="kdc").stdout + str(cluster.ls("/user"))
    assert not os.path.exists(variables["KRB5_CLIENT_KTNAME"])


def test_a_users_own_service_has_settings_and_a_keytab(cluster):
    script = """
        curl --silent --fail --negotiate --user : "$WEBHDFS_URL/webhdfs/v1/?op=GETHOMEDIRECTORY"
        ! cat /etc/security/keytabs/daemons/service.keytab 2>/dev/null
    """
    assert json.loads(cluster.exec("bash", "-ec", script, service="app").stdout) == {"Path": "/user/hadoop"}
    assert "/user/bob" in cluster.user("bob").exec("bash", "-ec", script, service="app").stdout
    cluster.exec("sh", "-c", "echo app:x:4321:0::/:/bin/sh >>/etc/passwd", service="app")  # Java needs a name.
    profile_cases.other_client_copies_files(cluster, "app")


def test_secrets_stay_with_their_owner(cluster, shared, tmp_path):
    own = {name: tmp_path / name for name in ("KRB5_CONFIG", "KRB5CCNAME")}
    for path in own.values():
        path.write_text("mine")
    variables = shared.json("env", "--user", "carol", env={name: str(path) for name, path in own.items()})
    writes(CLIENTS["curl"], {name: str(path) for name, path in own.items()} | variables, "/user/carol/a")
    assert {path.read_text() for path in own.values()} == {"mine"}

    keytab = Path(variables["KRB5_CLIENT_KTNAME"])
    assert not keytab.is_relative_to(shared.folder)
    token = keytab.with_name("hadoop.token")
    for path in (keytab.parent, keytab, keytab.with_suffix(".tickets"), token):
        assert (stat.S_IMODE(path.stat().st_mode) & 0o077, path.stat().st_uid) == (0, os.getuid()), path

    key = keytab.read_bytes()[-36:-4]
    containers = [service.container for service in cluster.status().services]
    seen = [docker("inspect", *containers), shared("env", "--verbose").stderr]
    seen += ["".join(cluster.logs(service.name)) for service in cluster.status().services]
    everything = "".join(seen).encode() + b"".join(tree(shared.folder).values())
    for secret in (key, key.hex().encode(), base64.b64encode(keytab.read_bytes())[-60:], token.read_bytes()):
        assert secret not in everything
    image = docker("inspect", "--format={{.Image}}", shared.container("kdc"))
    assert not docker("run", "--rm", "--network=none", image, "find", "/data", "/etc/security/keytabs", "-type", "f")


@pytest.mark.parametrize(
    "words",
    ["run wordcount --input hdfs:/open", "sql SELECT", "open yarn", "exec yarn node -list", "up --services hive"],
)
def test_a_command_that_needs_another_service_is_refused(cluster, shared, words):
    before = cluster.status()
    assert 'with security = "kerberos" a cluster has HDFS alone' in shared.error(*words.split())
    assert [service.container for service in cluster.status().services] == [item.container for item in before.services]


def test_a_stopped_kdc_is_named_and_keytabs_outlive_it(cluster, shared):
    variables = cluster.user("dave").env
    with cluster.stopped("kdc"):
        assert "The kdc was killed" in shared.error("fs", "-ls", code=3)
        assert run(variables, *CLIENTS["curl"], "/user/dave/a", "tide").returncode
    writes(CLIENTS["curl"], variables, "/user/dave/a")


@pytest.mark.full
def test_the_example_of_the_docs_passes_on_two_workers(cli):
    (example,) = (block for block in code_blocks("docs/testing.md", "python") if "Permission denied" in block)
    cli.write({"hdev.toml": code_blocks("docs/testing.md", "toml")[1], "test_example.py": example})
    done = run({}, sys.executable, "-m", "pytest", "--numprocesses=2", cwd=cli.folder)
    assert (done.returncode, "2 passed" in done.stdout) == (0, True), done.stdout


def test_the_commands_of_the_docs_work(cluster, shared):
    assert code_blocks("docs/kerberos.md", "toml") == [SECURE]
    (script,) = code_blocks("docs/kerberos.md", "bash")
    path = {"PATH": os.pathsep.join([os.path.dirname(shared.program), os.environ["PATH"]])}
    done = run(path, "bash", "-ec", script, cwd=shared.folder)
    assert done.stdout == "hello\nbob may not\n", done.stderr
