import base64
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from hdev import UsageError
from hdev.docker.addresses import Addresses
from hdev.lifecycle import render, sizing, starting
from hdev.lifecycle.inventory import ClusterLayout
from hdev.model.node import unpacked

TEXT = st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn", "Zl", "Zp"]), min_size=1)


def layout(profile="fast", own=None, **properties):
    return ClusterLayout("f", profile, 2, 3, starting.usual_ports(3), "tag", 1024, 2048, properties, own=own or {})


def generated(profile="fast", folder="/p", own=None, **properties):
    """The Compose file, and those that its containers unpack."""
    sizes = sizing.divide(None, 8000, 2, 3) if profile == "fast" else None
    labels = {"hdev.cluster": "id", "hdev.path": folder}
    blueprint = render.Blueprint(
        layout(profile, own, **properties), sizes, labels, {"hdev.user": "1:1"}, Path(folder), None
    )
    text = render.compose_file(blueprint)
    packed = yaml.safe_load(text)["services"]["namenode"]["environment"]["HDEV_SETTINGS"]
    settings_files = unpacked(base64.b64decode(packed))
    return {"compose.yaml": text} | {name: data.decode() for name, data in settings_files.items()}


def site(files, name):
    return {item.findtext("name"): item for item in ElementTree.fromstring(files[f"hadoop/{name}"])}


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
    assert "fast.args" not in files["hdev/hadoop-env.sh"]
    assert "mem_limit" not in files["compose.yaml"]


def test_the_open_file_limit_is_bounded():
    services = yaml.safe_load(generated()["compose.yaml"])["services"]
    assert len(services) == 11
    assert {service["ulimits"]["nofile"] for service in services.values()} == {8192}


def test_the_compose_file_has_no_option_that_selinux_or_a_snap_would_refuse():
    services = yaml.safe_load(generated()["compose.yaml"])["services"].values()
    for service in services:
        has_bind = any(isinstance(volume, dict) for volume in service.get("volumes", ()))
        assert service.get("security_opt") == (["label=disable"] if has_bind else None)


@pytest.mark.parametrize("profile", ["fast", "stock"])
def test_other_clients_get_the_users_properties_and_nothing_of_hdevs(profile):
    files = generated(profile, **{"dfs.replication": "3"})
    inside = {name: text for name, text in files.items() if name.startswith("hadoop/")}
    chosen = layout(profile, **{"dfs.replication": "3"})
    on_host = render.for_the_host(chosen, Addresses(chosen.ports))
    on_host = {f"hadoop/{name}": text for name, text in on_host.items()}
    assert site(on_host, "core-site.xml")["fs.defaultFS"].findtext("value") == "hdfs://localhost:8020"
    for folder in (inside, on_host):
        assert site(folder, "hdfs-site.xml")["dfs.replication"].findtext("value") == "3"
        values = [item.findtext("value") for text in folder.values() for item in ElementTree.fromstring(text)]
        assert not [value for value in values if re.search("hdev|/opt/|JobMaster", value)]


def test_hdevs_own_settings_lie_in_files_that_hadoops_defaults_include():
    included = {f"hdev/{name}-default.xml" for name in ("core", "hdfs", "yarn", "mapred")}
    assert {name for name in generated() if re.fullmatch(r"hdev/.*\.xml", name)} == included


def test_properties_that_do_not_fit_a_variable_are_refused():
    with pytest.raises(UsageError, match="too long"):
        generated(**{"my.own": random.Random(1).randbytes(120_000).hex()})


def test_a_plain_cluster_has_nothing_of_kerberos():
    assert not re.search(r"(?i)kdc|krb5|keytab|kerberos", "".join(generated(own={"app": True}).values()))
