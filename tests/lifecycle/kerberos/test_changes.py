"""A secure cluster through changes of its settings, restarts, lost volumes and a long sleep."""

import json
import os
from pathlib import Path

import pytest

import hdev
from secure_clients import CLIENTS, SECURE, run, writes
from support import docker, eventually

pytestmark = pytest.mark.full


def services(cli):
    return {service["name"] for service in cli.json("status")["services"]}


def test_data_and_keytabs_stay_as_kerberos_comes_and_goes(cli):
    cli.write({"a.txt": "b a b\n", "b.txt": "secure\n"})
    cli("put", "a.txt")
    cli("run", "wordcount")
    assert "runs without Kerberos" in cli.error("env", "--user", "alice")

    cli.write({"hdev.toml": SECURE})
    cli("up")
    assert services(cli) == {"kdc", "namenode", "datanode-1", "gateway"}
    assert (cli("cat", "a.txt").stdout, len(cli.json("runs"))) == ("b a b\n", 1)
    cli("put", "b.txt")
    alice = cli.json("env", "--user", "alice")
    writes(CLIENTS["hdfs-native"], alice, "first")
    cli("down")
    assert cli("cat", "b.txt").stdout == "secure\n"
    writes(CLIENTS["hdfs-native"], alice, "second")

    cli.write({"hdev.toml": ""})
    assert cli("run", "wordcount", "--input", "hdfs:/user/alice").stdout == "tide\t2\n"
    assert ("kdc" in services(cli), "KRB5_CONFIG" in cli.json("env")) == (False, False)

    cli("up", "--security", "kerberos", "--services", "hdfs")
    writes(CLIENTS["curl"], alice, "/user/alice/third")
    cli("destroy", "--yes")
    assert not Path(alice["KRB5_CLIENT_KTNAME"]).parent.exists()


@pytest.mark.parametrize("volume", ["kdc", "keytabs"])
def test_a_lost_volume_of_kerberos_loses_no_data(cli, volume):
    cli.write({"hdev.toml": SECURE})
    writes(CLIENTS["curl"], cli.json("env", "--user", "alice"), "/user/alice/before")
    status = cli.json("status")
    docker("rm", "--force", *(service["container"] for service in status["services"]))
    docker("volume", "rm", f"{status['id']}_{volume}")
    writes(CLIENTS["curl"], cli.json("env", "--user", "alice"), "/user/alice/after")
    assert cli("cat", "/user/alice").stdout == "tidetide"


def test_up_repairs_each_container(cli):
    cli.write({"hdev.toml": SECURE})
    alice = cli.json("env", "--user", "alice")
    for name, harm in (("kdc", "kill"), ("kdc", "pause"), ("kdc", "rm --force"), ("datanode-1", "kill")):
        docker(*harm.split(), cli.container(name))
        assert cli.json("status")["state"] == "degraded"
        cli("up")
        writes(CLIENTS["hdfs dfs"], alice, f"{name}-{harm[:2]}")


def test_a_datanode_that_waits_for_a_dead_kdc_keeps_no_command_waiting(cli):
    cli.write({"hdev.toml": SECURE})
    cli("up")
    docker("kill", cli.container("kdc"))
    docker("restart", *map(cli.container, ("namenode", "datanode-1")))
    assert "The kdc was killed" in cli.error("put", "hdev.toml", code=3)
    cli("up")
    cli("put", "hdev.toml")


def test_stock_with_several_datanodes_and_encryption(cli):
    properties = (
        "dfs.replication = 2",
        'dfs.data.transfer.protection = "privacy"',
        'hadoop.rpc.protection = "privacy"',
    )
    cli.write({"hdev.toml": SECURE + 'profile = "stock"\ndatanodes = 2\n[properties]\n' + "\n".join(properties)})
    alice = cli.json("env", "--user", "alice")
    for number, client in enumerate(CLIENTS.values()):
        writes(client, alice, f"/user/alice/{number}")
    with hdev.Cluster("default", project=cli.folder).stopped("datanode-1"):
        assert cli("cat", "/user/alice").stdout == "tide" * len(CLIENTS)


def test_everything_works_after_a_sleep_of_over_a_week(cli):
    """libfaketime moves the containers' calendar on, as a sleep does, and leaves their monotonic clock alone."""
    (library,) = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    cli.write({"clock/offset": "+0", "clock/library.so": library.read_bytes(), "a.txt": "ebb\n", "b.txt": "flow\n"})
    clock = {
        "LD_PRELOAD": "/clock/library.so",
        "FAKETIME_TIMESTAMP_FILE": "/clock/offset",
        "FAKETIME_CACHE_DURATION": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "FAKETIME_FORCE_MONOTONIC_FIX": "0",
        "FAKETIME_DISABLE_SHM": "1",
    }
    change = {"environment": clock, "volumes": ["./clock:/clock:ro"]}
    override = {"services": dict.fromkeys(("kdc", "namenode", "datanode-1"), change)}
    # The stock profile has no resident client, which would drop these variables.
    cli.write({"hdev.toml": SECURE + 'profile = "stock"', "hdev.override.yaml": json.dumps(override)})
    cli("put", "a.txt")
    cluster = hdev.Cluster("default", project=cli.folder)
    client, alice = cluster.hdfs, cli.json("env", "--user", "alice")
    writes(CLIENTS["curl"], alice, "/user/alice/before")
    token = Path(alice["KRB5_CLIENT_KTNAME"]).with_name("hadoop.token")
    before = token.read_text()

    cli.write({"clock/offset": "+8d"})
    eventually(lambda: int(cli("exec", "date", "+%s").stdout) > token.stat().st_mtime + 7 * 86400)
    eventually(lambda: cli("cat", "a.txt").stdout == "ebb\n" and token.read_text() != before)
    cli("put", "b.txt")
    assert client.list(".") == ["a.txt", "b.txt"]
    assert cli("fs", "-cat", "b.txt").stdout == "flow\n"
    on_host = clock | {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": os.fspath(cli.folder / "clock/offset")}
    writes(CLIENTS["curl"], alice | on_host, "/user/alice/after")
    with cluster.stopped("namenode"):
        assert run(alice | on_host, *CLIENTS["curl"], "/user/alice/meanwhile", "tide").returncode
    assert cli("cat", "b.txt").stdout == "flow\n"
