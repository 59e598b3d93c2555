"""hdev in a container, which has neither the engine's 127.0.0.1 nor its folders."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from contextlib import ExitStack, contextmanager

import pytest

import hdev
from support import docker

PROJECT = "/var/tmp/my project"
# Offers the engine over TCP, only on a network of the test's own.
_TCP_PROXY = """
import socket, threading
def copy(source, target):
    while data := source.recv(65536):
        target.sendall(data)
    target.shutdown(socket.SHUT_WR)
server = socket.create_server(("", 2375))
while caller := server.accept()[0]:
    engine = socket.socket(socket.AF_UNIX)
    engine.connect("/var/run/docker.sock")
    for pair in ((caller, engine), (engine, caller)):
        threading.Thread(target=copy, args=pair).start()
"""
_CLIENTS = """
import hdfs_native, os, requests
client, data = hdfs_native.Client(os.environ["HDFS_URL"]), os.urandom(30_000_000)
with client.create("/native") as file:
    file.write(data)
assert requests.get(os.environ["WEBHDFS_URL"] + "/webhdfs/v1/native?op=OPEN").content == data
with client.read("/native") as file:
    assert file.read() == data
"""


@pytest.fixture(scope="module")
def ci_job(installed):
    """Starts containers that have hdev, and gives for each a function that runs a script in its project."""
    image, packages = hdev.Cluster().build()[0], installed.parents[1] / "packages"
    (wheel,) = installed.parents[1].glob("*.whl")
    install = ["pip", "install", "--python-version=3.11", f"--target={packages}", f"{wheel}[pytest]", "hdfs-native"]
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *install], check=True)
    compose = docker("info", "-f", '{{range .ClientInfo.Plugins}}{{if eq .Name "compose"}}{{.Path}}{{end}}{{end}}')
    engine = docker("context", "inspect", "-f", "{{.Endpoints.docker.Host}}").removeprefix("unix://")
    tools = [f"--volume={shutil.which('docker')}:/usr/bin/docker:ro", f"--volume={packages}:/packages:ro"]
    tools += [f"--volume={compose}:/usr/libexec/docker/cli-plugins/docker-compose:ro", "--env=PYTHONPATH=/packages"]
    tools += ["--env=PATH=/usr/bin", "--env=HADOOP_CONF_DIR="]
    with_socket = [f"--volume={engine}:/var/run/docker.sock"]

    @contextmanager
    def started(over_tcp=False):
        with ExitStack() as stack:

            def container(*words):
                made = docker("run", "--detach", "--rm", "--init", "--user=0", *words)
                stack.callback(docker, "rm", "--force", made)
                return made

            way = with_socket
            if over_tcp:
                network = docker("network", "create", "--internal", f"hdev-test-{os.urandom(4).hex()}")
                stack.callback(docker, "network", "rm", network)
                container(f"--network={network}", "--network-alias=docker", *way, image, "python3", "-c", _TCP_PROXY)
                way = [f"--network={network}", "--env=DOCKER_HOST=tcp://docker:2375"]
                # A company's proxy cannot reach the engine of a CI job. Nothing listens at this address.
                way += ["--env=HTTP_PROXY=http://127.0.0.1:9", "--env=no_proxy=localhost,127.0.0.1"]
            job = container(*way, *tools, f"--workdir={PROJECT}", image, "sleep", "infinity")

            def sh(script):
                start = 'hdev() { python3 -m hdev "$@"; }\n'
                words = ["docker", "exec", job, "bash", "-ec", start + textwrap.dedent(script)]
                done = subprocess.run(words, capture_output=True, text=True)
                assert done.returncode == 0, done.stdout + done.stderr
                return done.stdout

            stack.callback(sh, "hdev destroy --yes; hdev destroy --yes --name pytest")
            yield sh

    return started


@pytest.mark.parametrize(
    "over_tcp", [pytest.param(False, id="socket", marks=pytest.mark.full), pytest.param(True, id="tcp")]
)
def test_the_commands_and_other_clients_work_and_down_ends_all(ci_job, over_tcp):
    with ci_job(over_tcp) as sh:
        assert sh("echo b a b >a.txt; hdev put a.txt; hdev run wordcount") == "a\t1\nb\t2\n"
        assert sh(f"eval \"$(hdev env)\"; python3 -c '{_CLIENTS}'; hadoop fs -get a.txt b.txt; cat b.txt") == "b a b\n"
        assert sh("echo new >jobs/new; hdev exec cp new copy; cat jobs/copy") == "new\n"
        containers = [service["container"] for service in json.loads(sh("hdev status --json"))["services"]]
        published = docker(
            "inspect", "-f", "{{range .NetworkSettings.Ports}}{{range .}}{{.HostIp}} {{end}}{{end}}", *containers
        )
        assert set(published.split()) == {"127.0.0.1"}
        assert sh("pgrep -c -f '[t]unnel.py'") != "0\n"
        assert sh("hdev down; pgrep -f '[t]unnel.py|[d]ocker exec' || echo none") == "none\n"


@pytest.mark.full
def test_app_follows_the_jobs_folder_and_no_local_file_is_lost(ci_job):
    with ci_job() as sh:
        sh("hdev up --services hdfs; mkdir jobs/{a,a/empty}; cd jobs; echo 1 >a/x; echo 1 >kept; ln -s a/x link")
        listing = "hdev exec -- find . -mindepth 1 -printf '%P\\n' | sort | xargs"
        assert sh(f"{listing}; hdev exec cat link") == "a a/empty a/x kept link\n1\n"
        assert sh("echo 2 >jobs/a/x; hdev exec cat a/x") == "2\n"
        assert sh(f"rm -r jobs/a jobs/link; echo 3 >jobs/a; {listing}") == "a kept\n"
        assert (
            sh("hdev exec -- sh -c 'rm kept; echo 4 >a; mkdir d; echo 5 >d/é'; cat jobs/kept jobs/a jobs/d/é")
            == "1\n4\n5\n"
        )
        both = "hdev exec -- sh -c 'echo there >a; echo; read line' < <(sleep 3; echo here >jobs/a; echo)"
        assert sh(f"{both}; cat jobs/a jobs/a.from-cluster") == "\nhere\nthere\n"
        removed = "echo 6 >jobs/old; hdev exec true; sleep 1; hdev exec touch new; rm jobs/old; hdev exec true"
        assert sh(f"{removed}; hdev exec test ! -e old; test ! -e jobs/old") == ""
        odd = r"""hdev exec -- bash -c 'rm -r kept d; mkdir kept; echo 7 | tee kept/x d b$(printf "\377")'"""
        sh("ln -s ../out jobs/out")
        assert (
            sh(f"{odd}; cat jobs/{{kept.from-cluster/x,d.from-cluster,b?}}; hdev exec cat kept d/é")
            == "7\n7\n7\n7\n1\n5\n"
        )
        assert sh("hdev destroy --yes; hdev exec cat kept a") == "1\nhere\n"


@pytest.mark.full
@pytest.mark.parametrize("over_tcp", [False, True], ids=["socket", "tcp"])
def test_the_fixtures_a_stopped_node_and_a_users_service_work(ci_job, over_tcp):
    own = {"image": hdev.Cluster().build()[0], "command": "python3 -m http.server 8000", "ports": ["127.0.0.1::8000"]}
    own["healthcheck"] = {"test": "curl -s localhost:8000", "interval": "1s"}
    test = """
        import pytest, requests

        def test_faults(hadoop, hadoop_cluster, hadoop_services):
            page = hadoop_cluster.urls.hdfs
            with hadoop_cluster.stopped("gateway"), pytest.raises(requests.ConnectionError):
                requests.get(page)
            assert requests.get(page).ok
            assert requests.get(f"http://localhost:{hadoop_services.port_for(WEB, 8000)}").ok
    """
    with ci_job(over_tcp) as sh:
        sh(f"hdev init; echo '{json.dumps({'services': {'web': own}})}' >hdev.override.yaml")
        sh(f"cat >tests/test_more.py <<'END'\n{textwrap.dedent(test).replace('WEB', repr('web'))}\nEND")
        assert "4 passed" in sh("python3 -m pytest -q")
        assert sh("pgrep -f '[t]unnel.py' || echo none") == "none\n"


@pytest.mark.full
def test_two_jobs_with_one_path_have_separate_clusters_and_spare_each_other(ci_job):
    with ci_job() as first, ci_job() as second:
        for sh, text in ((first, "one"), (second, "two")):
            sh(f"echo {text} >a.txt; hdev up --services hdfs 2>&1 | grep -c adopt | grep -x 0; hdev put a.txt")
        ids = [json.loads(sh("hdev status --json"))["id"] for sh in (first, second)]
        assert ids[0] != ids[1]
        assert "(gone)" not in second(f"hdev list | grep {ids[0]}")
        assert second("hdev cat a.txt; hdev down --all; hdev destroy --yes") == "two\n"
        assert json.loads(first("hdev status --json"))["state"] == "running"
        assert first("hdev cat a.txt") == "one\n"
