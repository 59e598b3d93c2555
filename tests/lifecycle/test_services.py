"""A cluster has only the services that it needs."""

import json
import subprocess

import pytest

from support import HDEV, docker, eventually

HDFS_ALONE = ["datanode-1", "gateway", "namenode"]


def started(cli):
    """Returns when each container was started."""
    containers = {service["name"]: service["container"] for service in cli.json("status")["services"]}
    return dict(
        zip(containers, docker("inspect", "-f", "{{.State.StartedAt}}", *containers.values()).split(), strict=True)
    )


def test_a_job_starts_yarn_beside_hdfs(cli):
    cli.write({"hdev.toml": 'services = ["hdfs"]', "a.txt": "b a b\n"})
    cli("put", "a.txt")
    before, status = started(cli), cli.json("status")
    assert (sorted(before), status["state"], status["urls"]["yarn"]) == (HDFS_ALONE, "running", None)
    assert cli("run", "wordcount").stdout == "a\t1\nb\t2\n"
    cli("up")
    assert before.items() < started(cli).items()
    assert cli.json("status")["urls"]["yarn"]


@pytest.mark.full
def test_data_and_runs_stay_as_services_come_and_go(cli):
    cli.write({"a.txt": "b a b\n"})
    cli("put", "a.txt")
    cli("run", "wordcount")
    before = started(cli)
    cli("up", "--services", "hdfs")
    assert started(cli) == {name: before[name] for name in HDFS_ALONE}
    assert "--services hdfs" in cli("status").stdout
    assert "succeeded" in cli("logs").stderr
    cli("doctor")
    assert cli.json("report")["steps"][0]["tasks"]
    cli("down")
    assert cli("cat", "a.txt").stdout == "b a b\n"
    assert sorted(started(cli)) == HDFS_ALONE
    assert "hdev up --services yarn" in cli.sh("yarn node -list", code=3).stderr
    cli("prune", "--keep=0")
    assert sorted(started(cli)) == HDFS_ALONE
    assert "nodemanager-1" in cli("exec", "yarn", "node", "-list").stdout
    cli("down")
    cli("up", "--reset")
    assert started(cli).keys() == before.keys()


@pytest.mark.full
def test_hdfs_alone_works_in_one_gibibyte_and_a_job_is_told_why_it_does_not(cli):
    cli.write({"hdev.toml": 'services = ["hdfs"]\nmemory = "900m"', "a.txt": "a\n" * 20_000_000})
    cli("put", "a.txt")
    script = 'eval "$(hdev env)"; hadoop fs -cat a.txt | wc -l'.replace("hdev", HDEV)
    assert subprocess.check_output(["bash", "-c", script], cwd=cli.folder, env=cli.env) == b"20000000\n"
    assert "too little" in cli.error("run", "wordcount")
    assert (sorted(started(cli)), cli.json("status")["state"]) == (HDFS_ALONE, "running")


@pytest.mark.full
def test_only_the_chosen_services_images_are_named_and_the_fixtures_follow(cli):
    test = """
        def test_files(hadoop, hadoop_cluster):
            hadoop.hdfs.write("a", b"a")
            assert len(hadoop_cluster.status().services) == 3
    """
    cli.write({"hdev.toml": 'services = ["hdfs"]', "test_files.py": test})
    assert [name.partition(":")[0] for name in cli("build").stdout.split()] == [
        "hdev-namenode",
        "hdev-datanode",
        "hdev-gateway",
    ]
    subprocess.run([HDEV.replace("bin/hdev", "bin/pytest"), "-q"], cwd=cli.folder, check=True)


def test_a_users_service_that_depends_on_an_absent_service_is_refused(cli):
    own = {"image": "debian:bookworm-slim", "depends_on": ["resourcemanager"]}
    cli.write({"hdev.toml": 'services = ["hdfs"]', "hdev.override.yaml": json.dumps({"services": {"own": own}})})
    assert 'Add "yarn" to `services`' in cli.error("up")


@pytest.mark.full
def test_the_hosts_commands_work_on_the_stock_profile_and_in_safe_mode(cli):
    cli("up", "--services=hdfs", "--profile=stock")
    script = "hdfs dfsadmin -safemode enter; hadoop fs -ls -C /; hdfs dfsadmin -safemode leave"
    printed = subprocess.check_output(["bash", "-ec", script], env=cli.env | cli.json("env"), text=True)
    assert printed == "Safe mode is ON\n/user\nSafe mode is OFF\n"


@pytest.mark.full
def test_a_start_of_yarn_that_was_cut_short_is_finished(cli):
    cli("up", "--services=hdfs")
    cli("compose", "up", "--no-start", "--no-deps", "resourcemanager")
    assert cli("run", "wordcount", "--input=-", stdin="a").stdout == "a\t1\n"


@pytest.mark.full
def test_a_datanode_whose_first_call_fails_asks_again_without_hadoops_sleep(cli):
    cli("up", "--services", "hdfs")
    namenode, datanode = cli.container("namenode"), cli.container("datanode-1")
    docker("pause", namenode)
    docker("restart", datanode)
    eventually(lambda: ":1F54 01 " in docker("exec", datanode, "cat", "/proc/net/tcp"))  # It has called port 8020.
    docker("kill", namenode)
    eventually(lambda: "interrupted while requesting version info" in cli("logs", "datanode-1").stdout)
