"""The table of services agrees with the images, and no two of its entries claim the same thing."""

import re

import pytest

from hdev.lifecycle import volumes
from hdev.services import table
from support import ROOT

CONTAINERS = table.containers(datanodes=12, workers=12, services=table.SERVICES)


def test_each_role_has_a_stage_in_the_dockerfile_that_starts_it():
    stages = re.split(r"(?m)^FROM .* AS ", (ROOT / "images/Dockerfile").read_text())[1:]
    started = {stage.split()[0]: re.findall(r'(?m)^CMD \["hdev-start", "(.*)"\]', stage) for stage in stages}
    assert {stage: roles for stage, roles in started.items() if roles} == {role: [role] for role in table.ROLES}


def test_the_start_script_knows_only_the_roles_and_a_drivers_container():
    branches = (ROOT / "images/bin/hdev-start").read_text().partition("\ncase $1 in")[2]
    assert sorted(re.findall(r"(?m)^  ([\w-]+)\)", branches)) == sorted([*table.ROLES, "driver"])


def test_no_two_roles_have_one_name():
    assert len(table.ROLES) == sum(len(service.roles) for service in table.SERVICES.values()) + 1


def test_a_role_starts_after_a_role_that_the_table_has():
    assert {role.starts_after for role in table.ROLES.values()} - {None} <= table.ROLES.keys()


@pytest.mark.parametrize("field", ["name", "usual"])
def test_no_two_published_ports_have_one_name_or_one_usual_number(field):
    values = [getattr(port, field) for name, role in CONTAINERS.items() for port in table.ports_of(name, role)]
    assert len(set(values)) == len(values) > len(table.NAMED_PORTS)


def test_no_two_containers_keep_their_data_on_one_volume():
    mounted = [pair for name, role in CONTAINERS.items() for pair in table.volumes_of(name, role).items()]
    for_data = [volume for volume, mount_point in mounted if mount_point == "/data"]
    assert len(set(for_data)) == len(for_data) > 12


def test_no_container_has_two_volumes_at_one_mount_point():
    for name, role in CONTAINERS.items():
        mount_points = [mount_point.partition(":")[0] for mount_point in table.volumes_of(name, role).values()]
        assert len(set(mount_points)) == len(mount_points), name


@pytest.mark.parametrize("datanodes", [0, 3])
def test_the_namenodes_volume_comes_first(datanodes):
    # Volumes are made in this order. A DataNode's volume without the NameNode's would look like lost data.
    assert volumes.names(datanodes, table.SERVICES)[0] == "namenode"
