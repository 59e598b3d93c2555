import socket
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from hdev.engine import daemons, host_network, ports, render, sizing
from hdev.engine.docker_api import failure
from hdev.engine.inventory import ClusterLayout

TEXT = st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn", "Zl", "Zp"]), min_size=1)


def generated(profile="fast", folder="/p", **properties):
    layout = ClusterLayout("f", profile, 2, 3, ports.INNER, "tag", "0:0", 1024, 2048, properties)
    sizes = sizing.divide(None, 8000, 2, 3) if profile == "fast" else None
    labels = {"hdev.cluster": "id", "hdev.path": folder}
    return render.files(render.Blueprint(layout, sizes, labels, labels, ["v"], Path("/g"), Path(folder), "1:1", None))


def site(files, name):
    return {item.findtext("name"): item for item in ElementTree.fromstring(files[f"conf/{name}"])}


@settings(max_examples=15)
@given(TEXT)
def test_any_text_stays_text_in_xml_and_yaml(text):
    files = generated(folder=f"/x{text}x", **{"dfs.mine": text})
    assert site(files, "hdfs-site.xml")["dfs.mine"].findtext("value") == text
    labels = yaml.safe_load(files["compose.yaml"])["services"]["namenode"]["labels"]
    assert labels["hdev.path"] == f"/x{text}x".replace("$", "$$")


def test_every_setting_has_its_reason_and_its_file():
    files = generated()
    for name in ("core-site.xml", "hdfs-site.xml", "yarn-site.xml", "mapred-site.xml", "capacity-scheduler.xml"):
        assert all(item.findtext("description") for item in site(files, name).values())
    assert "yarn.app.mapreduce.am.resource.mb" in site(files, "mapred-site.xml")
    assert "yarn.scheduler.capacity.root.queues" in site(files, "capacity-scheduler.xml")


def test_stock_is_untuned_and_unlimited():
    files = generated("stock")
    assert set(site(files, "mapred-site.xml")) == {
        "mapreduce.framework.name",
        "mapreduce.jobhistory.address",
        "mapreduce.jobhistory.cleaner.enable",
        "mapreduce.jobhistory.webapp.address",
    }
    assert "fast.args" not in files["conf/hadoop-env.sh"]
    assert "mem_limit" not in files["compose.yaml"]


def test_c12_the_open_file_limit_is_bounded():
    services = yaml.safe_load(generated()["compose.yaml"])["services"]
    assert len(services) == 9
    assert {service["ulimits"]["nofile"] for service in services.values()} == {8192}


def test_ports_are_kept_while_free_and_never_taken_from_others():
    with socket.create_server(("127.0.0.1", 0)) as server:
        taken = server.getsockname()[1]
        chosen = ports.choose({"hdfs": taken}, reserved={9870, 8088})
        assert set(chosen.values()).isdisjoint({taken, 9870, 8088})
    assert ports.choose({"hdfs": taken}, reserved=())["hdfs"] == taken


def test_the_hosts_pip_index_is_passed_on_and_its_paths_are_not(tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text(
        "[global]\nindex_url = http://a/%20\ncert = /host\n[install]\ntrusted-host = a\n  b"
    )
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", "http://c")
    lines = set(host_network.pip_settings().splitlines())
    assert {"index-url = http://a/%20", "trusted-host = a b", "extra-index-url = http://c"} <= lines
    assert not any("cert" in line for line in lines)


@pytest.mark.parametrize(
    ("code", "oom", "log", "message"),
    [
        (137, True, "", "ran out of memory"),
        (137, False, "", "was killed"),
        (1, False, "java.io.IOException: Incompatible clusterIDs in /data", "earlier namenode"),
        (1, False, "java.io.IOException: No space left on device", "disk is full"),
        (
            1,
            False,
            "ERROR old\nSTARTUP_MSG: x\nINFO a\n2026 ERROR why\n\tat b.C",
            "died with exit code 1:\n  2026 ERROR why",
        ),
    ],
)
def test_a_daemons_exit_is_explained(code, oom, log, message):
    assert message in daemons.explain_exit("namenode", code, oom, log, "").problem


def test_a_failed_build_names_certificates_and_a_full_disk():
    assert "SSL_CERT_FILE" in failure("x", "PKIX path building failed").cure
    assert "disk is full" in failure("x", "write /a: no space left on device").problem
