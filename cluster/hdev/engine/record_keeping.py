"""Keeps what must last as long as a cluster's data, in the labels of an empty volume.

Labels cannot be changed, so each change makes a new volume and removes the old. The namenode mounts the one
that it was started with, so that `docker volume prune` spares it for as long as it spares the data.
"""

from contextlib import suppress

import msgspec
from docker.errors import APIError

from hdev.engine import inventory, volumes
from hdev.engine.docker_api import Engine
from hdev.engine.inventory import Inventory, Record


def keep(engine: Engine, found: Inventory, owner: dict[str, str], record: Record) -> Inventory:
    """Gives the cluster as it is afterwards. One without data keeps nothing."""
    unchanged = record == found.record and all(found.label(key) == value for key, value in owner.items())
    if "namenode" not in found.volumes or (found.record_volume and unchanged):
        return found
    volumes.check_format(found)
    name = f"{inventory.RECORD_VOLUME}{max(found.record_volumes, default=0) + 1}"
    volumes.create(engine, found, [name], owner | {inventory.RECORD: msgspec.json.encode(record).decode()})
    with engine.calling() as api:
        for old in found.record_volumes.values():
            with suppress(APIError):  # It is mounted, and goes at a later change.
                api.remove_volume(found.volumes[old]["Name"])
    return inventory.look(engine, found.id)
