"""One cluster's life. Whatever a test does to the shared cluster, the next finds it running as it was."""

import json
import shutil
import socket
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import hdfs
import pytest
import requests

from support import WHICH_JVM, Cli, counted, docker, eventually, leftovers

NAME = "My Jobs_词频 $1"


@pytest.fixture(scope="module")
def born(shared):
    folder = shared.folder / NAME
    folder.mkdir()
    cli = Cli(folder)
    cli.write({"data/a.txt": "a b a\n", "jobs/mounted.txt": "mounted"})
    cli.write({"jobs/sleep/mapper.py": "import time; time.sleep(600)"})
    with ExitStack() as stack:
        for port in (9870, 8088):
            with suppress(OSError):  # Taken already, which is as good.
                stack.enter_context(socket.create_server(("127.0.0.1", port)))
        racers = [cli.start("up") for _ in range(2)]
        cli.first_up = [(*racer.communicate(), racer.returncode) for racer in racers]
    cli.urls = cli.json("status")["urls"]
    hdfs.Client(cli.urls["webhdfs"]).write("/at-once", b"written")
    cli("put", "data")
    cli.first_run = cli.json("run", "wordcount")
    return cli


@pytest.fixture
def life(born):
    born("up", "--reset")
    return born


@pytest.fixture
def unstarted(cli):
    """The id of a cluster that has its containers and volumes, and has never run."""
    cli("build")
    cli("compose", "create")
    return cli.json("status")["id"]


def container_ids(cli):
    return docker(
        "inspect", "-f", "{{.Id}} {{.State.StartedAt}}", *(s["container"] for s in cli.json("status")["services"])
    )


def assert_whole(cli):
    assert cli("cat", "data", "/at-once", cli.first_run["output"]).stdout == "a b a\nwritten" + counted("a b a")


def test_c15_two_ups_at_once_make_one_cluster(life):
    assert [code for _, _, code in life.first_up] == [0, 0]
    assert [item["state"] for item in life.json("list") if item["project"] == str(life.folder)] == ["running"]


def test_c4_taken_ports_are_avoided_and_printed(life):
    assert {urlsplit(url).port for url in life.urls.values()}.isdisjoint({9870, 8088})
    assert all(url in life.first_up[0][0] for url in life.urls.values())


def test_c10_an_odd_folder_name_is_mounted(life):
    assert life.sh("cat mounted.txt").stdout == "mounted"


def test_up_again_changes_nothing(life):
    before = container_ids(life)
    life("up")
    assert container_ids(life) == before


def test_c1_data_logs_and_ports_survive_down_and_hdfs_takes_writes_at_once(life):
    life("down")
    assert life.json("status")["state"] == "stopped"
    life("up")
    hdfs.Client(life.urls["webhdfs"]).write("/again", b"x")
    assert life.json("status")["urls"] == life.urls
    assert "counted 2" in life("logs", life.first_run["id"]).stdout
    assert_whole(life)


@pytest.mark.full
def test_up_warms_a_master_for_the_first_job_and_leaves_no_trace_of_that(life):
    life("down")
    life("up")
    yarn = f"{life.urls['yarn']}/ws/v1/cluster"
    first = f"{yarn}/apps/application_{requests.get(yarn).json()['clusterInfo']['id']}_0001"
    eventually(lambda: requests.get(first).json().get("app", {}).get("finalStatus") == "SUCCEEDED")
    waiting = life("exec", "--service", "nodemanager", "pgrep", "-f", "^/opt/java/bin/java .*ResidentMaster").stdout
    life.write({"jobs/which/mapper.sh": WHICH_JVM})
    assert life("run", "which").stdout.split() == [waiting.strip(), "ResidentMaster"]
    listed = requests.get(f"{yarn}/apps").json()["apps"]["app"]
    assert [application["name"] for application in listed] == ["which"]
    eventually(lambda: "warm-up" not in life.sh("hadoop fs -ls -R /").stdout)


@pytest.mark.full
def test_j8_a_stopped_nodemanager_is_named_before_and_during_a_run(life):
    with life.running("run", "sleep") as run:
        eventually(lambda: "map 0%" in run.stderr.readline())
        docker("kill", life.container("nodemanager-1"))
        assert run.wait(60) == 3
        assert "nodemanager-1 was killed" in run.stderr.read()
    assert life.json("status")["state"] == "degraded"
    assert "nodemanager-1" in life.error("run", "wordcount", code=3)
    assert "FAIL  nodemanager-1" in life("doctor", code=3).stdout
    assert_whole(life)


def test_c5_up_repairs_missing_and_killed_containers(life):
    docker("rm", "--force", life.container("datanode-1"))
    docker("kill", life.container("namenode"))
    life("up")
    assert life("run", "wordcount").stdout == counted("a b a")
    assert_whole(life)


@pytest.mark.full
@pytest.mark.parametrize("service", ["namenode", "datanode-1", "resourcemanager"])
def test_c5_a_run_gives_up_on_a_killed_daemon_and_the_repair_ends_its_job(life, service):
    with life.running("run", "sleep") as run:
        eventually(lambda: "map 0%" in run.stderr.readline())
        docker("kill", life.container(service))
        assert run.wait(60) == 3
        said = run.stderr.read()
    assert f"{service} was killed" in said
    assert "Killing" not in said
    life("up")
    assert "mapper.py" not in docker("top", life.container("nodemanager-1"))
    assert_whole(life)


@pytest.mark.full
def test_the_resourcemanager_makes_its_key_only_when_https_needs_it(life):
    assert "Created Certificate" not in life("logs", "resourcemanager").stdout
    life("up", "-D", "yarn.resourcemanager.application-https.policy=LENIENT")
    eventually(lambda: "Created Certificate" in life("logs", "resourcemanager").stdout)
    assert life("run", "wordcount").stdout == counted("a b a")


@pytest.mark.full
def test_the_cluster_survives_losing_dot_hdev_follows_a_rename_and_not_a_copy(life):
    cluster_id = life.json("status")["id"]
    shutil.rmtree(life.folder / ".hdev")
    assert life("run", "wordcount").stdout == counted("a b a")
    shutil.copytree(life.folder, life.folder.with_name("copy"))
    assert Cli(life.folder.with_name("copy")).json("status")["state"] == "absent"
    original = life.folder
    life.folder = original.rename(original.with_name("renamed"))
    try:
        before = container_ids(life)
        assert "0 files sent" in life("put", "data").stderr
        assert "counted 2" in life("logs", life.first_run["id"]).stdout
        assert Cli(life.folder / "data").sh("cat mounted.txt").stdout == "mounted"
        assert container_ids(life) == before
        assert [item["project"] for item in life.json("list") if item["id"] == cluster_id] == [str(life.folder)]
        assert life("run", "wordcount").stdout == counted("a b a")
    finally:
        life.folder = life.folder.rename(original)


@pytest.mark.full
def test_c13_nodes_go_up_and_down_but_datanodes_only_up(cli):
    cli.write({"data/a.txt": "a b a\n"})
    cli("put", "data")
    cli("up", "--workers", "2", "--datanodes", "3", "-D", "dfs.blocksize=1m", "-D", "my.own=<a&b> $x")
    assert cli.sh("hdfs getconf -confKey my.own; yarn node -list | grep -c RUNNING").stdout == "<a&b> $x\n2\n"
    text = "many blocks\n" * 200_000
    client = hdfs.Client(cli.json("status")["urls"]["webhdfs"])
    client.write("/blocks", text.encode())
    for _ in range(6):  # Each read picks its datanode anew.
        with client.read("/blocks", encoding="utf-8") as reader:
            assert reader.read() == text
    for _ in range(4):  # Each picks its worker anew.
        assert cli("run", "wordcount", "--input", "hdfs:/blocks").stdout == counted(text)
    client.write("/more", text.encode())
    spread = cli.json("run", "wordcount", "--input", "hdfs:/blocks", "--input", "hdfs:/more")
    assert "NUM_UBER_SUBMAPS" not in spread["counters"]["Job Counters"]
    assert cli("cat", spread["output"]).stdout == counted(text * 2)

    assert "would lose blocks" in cli.error("up", "--datanodes", "2")
    cli.write({"hdev.toml": "workers = 1"})  # Editing the key ends the flag; the other flags hold.
    cli("run", "wordcount", "--input", "hdfs:data")
    roles = [service["role"] for service in cli.json("status")["services"]]
    assert (roles.count("nodemanager"), roles.count("datanode")) == (1, 3)
    assert cli.sh("hdfs getconf -confKey dfs.blocksize").stdout == "1m\n"
    assert cli("cat", "data").stdout == "a b a\n"


@pytest.mark.full
def test_a_daemon_that_dies_at_start_is_named_with_its_cause_and_the_flag_is_not_kept(life):
    message = life.error("up", "-D", "yarn.resourcemanager.scheduler.class=no.SuchScheduler", code=3)
    assert "resourcemanager died" in message
    assert "no.SuchScheduler" in message
    assert life.json("status")["flags"] == {}
    life("up")


def test_c6_a_lost_namenode_volume_is_explained_and_nothing_is_touched(cli, unstarted):
    docker("rm", "--force", cli.container("namenode"))
    docker("volume", "rm", f"{unstarted}_namenode")
    before = leftovers(unstarted)
    assert "Nothing was formatted or deleted" in cli.error("up", code=3)
    assert leftovers(unstarted) == before


def test_a_volume_of_a_newer_format_is_refused_untouched(cli, unstarted):
    labels = json.loads(docker("volume", "inspect", "-f", "{{json .Labels}}", f"{unstarted}_datanode-1"))
    assert (labels["hdev.format"], labels["hdev.hadoop"]) == ("1", "3.4.2")
    docker("rm", cli.container("namenode"))
    docker("volume", "rm", f"{unstarted}_namenode")
    labels |= {"hdev.format": "2", "com.docker.compose.volume": "namenode"}
    docker("volume", "create", *(f"--label={key}={value}" for key, value in labels.items()), f"{unstarted}_namenode")
    before = leftovers(unstarted)
    assert "newer hdev" in cli.error("up", code=3)
    assert leftovers(unstarted) == before


def test_destroy_asks_and_removes_only_its_own_even_with_the_folder_gone(cli, unstarted):
    assert "--yes" in cli.error("destroy")
    shutil.rmtree(cli.folder)
    stranger = docker("volume", "create", f"{unstarted}_not-hdevs")
    try:
        elsewhere = Cli(cli.folder.parent)
        assert "(gone)" in elsewhere("list").stdout
        elsewhere("destroy", unstarted, "--yes")
        assert leftovers(unstarted) == [stranger]
    finally:
        docker("volume", "rm", stranger)
