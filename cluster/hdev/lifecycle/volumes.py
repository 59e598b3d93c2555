"""Creates a cluster's volumes, and checks them before a daemon may touch them."""

import os
from collections.abc import Collection
from contextlib import suppress

import msgspec
from docker.errors import APIError

from hdev.docker.engine import Engine
from hdev.errors import ClusterError, UsageError
from hdev.lifecycle import images, inventory
from hdev.lifecycle.inventory import ClusterRecord, ClusterState
from hdev.services import table

FORMAT_VERSION = 1
COPY_OF_JOBS = "jobs"
START_OVER = (
    "If you have a copy of that volume, restore it. Otherwise `hdev destroy` gives up the data and starts anew."
)


class FewerDatanodes(UsageError):
    """The settings ask for fewer datanodes than have blocks. No other change of settings needs a new cluster."""


def names(datanodes: int, services: Collection[str], copies_jobs: bool = False) -> list[str]:
    """Returns the data volumes' names. The namenode's is made first and removed last, so hdev never orphans blocks."""
    containers = table.containers(datanodes, 1, table.described(services)).items()
    of_roles = dict.fromkeys(volume for name, role in containers for volume in table.volumes_of(name, role))
    return [*of_roles, COPY_OF_JOBS] if copies_jobs else list(of_roles)


def stamps(engine: Engine, state: ClusterState) -> dict[str, str]:
    """Returns the labels that say which format, Hadoop version and user a volume has."""
    user = state.label(inventory.USER) or _daemon_user(engine)  # Stored data must keep its owner.
    return {inventory.FORMAT: str(FORMAT_VERSION), inventory.HADOOP: images.HADOOP_VERSION, inventory.USER: user}


def check_format(state: ClusterState) -> None:
    for volume in state.volumes.values():
        version = volume["Labels"].get(inventory.FORMAT, "0")
        if not version.isdigit() or int(version) > FORMAT_VERSION:
            raise ClusterError(
                f"The volume {volume['Name']} has format {version}, from a newer hdev; "
                f"this one reads format {FORMAT_VERSION}. It was left untouched.",
                "Upgrade hdev.",
            )


def check(state: ClusterState, datanodes: int) -> None:
    check_format(state)
    if state.stored_datanodes and not state.has_namenode_volume:
        raise ClusterError(
            f"The namenode's volume, {state.id}_namenode, is gone, but the datanodes still hold blocks. Only the "
            "namenode knew which files they make up, and a new one would refuse them (Incompatible clusterIDs). "
            "Nothing was formatted or deleted.",
            START_OVER,
        )
    check_datanodes(state, datanodes)


def check_datanodes(state: ClusterState, datanodes: int) -> None:
    if datanodes < state.stored_datanodes:
        raise FewerDatanodes(
            f"The cluster has {state.stored_datanodes} datanodes. Going down to {datanodes} would lose blocks.",
            f"Keep datanodes = {state.stored_datanodes}; or copy your files out with `hdev get`, then `hdev destroy`.",
        )


def create(engine: Engine, state: ClusterState, short_names: list[str], labels: dict[str, str]) -> None:
    # hdev creates the volumes, because Compose offers to delete a volume that it created when the labels change.
    with engine.calling() as api:
        for name in short_names:
            if name not in state.volumes:
                for_compose = {inventory.COMPOSE_PROJECT: state.id, inventory.COMPOSE_VOLUME: name}
                api.create_volume(f"{state.id}_{name}", labels=labels | stamps(engine, state) | for_compose)


def save_record(
    engine: Engine, state: ClusterState, owner_labels: dict[str, str], record: ClusterRecord
) -> ClusterState:
    """Stores the record in the labels of an empty volume, if the cluster has data, and returns the new state.

    Labels cannot be changed, so each change makes a new volume and removes the old volume. The namenode mounts the
    volume that it was started with, so that `docker volume prune` spares the record for as long as it spares the data.
    """
    unchanged = record == state.record and all(state.label(key) == value for key, value in owner_labels.items())
    if not state.has_namenode_volume or (state.record_volume and unchanged):
        return state
    check_format(state)
    name = f"{inventory.RECORD_VOLUME}{max(state.record_volumes, default=0) + 1}"
    create(engine, state, [name], owner_labels | {inventory.RECORD: msgspec.json.encode(record).decode()})
    with engine.calling() as api:
        for old in state.record_volumes.values():
            with suppress(APIError):  # A mounted volume is removed at a later change.
                api.remove_volume(state.volumes[old]["Name"])
    return inventory.look(engine, state.id)


def _daemon_user(engine: Engine) -> str:
    """Returns the daemons' UID:GID. The user's ids mean nothing inside a rootless engine, and may not exist there."""
    if hasattr(os, "getuid") and os.getuid() and not engine.rootless:
        return f"{os.getuid()}:{os.getgid()}"
    return "1000:1000"
