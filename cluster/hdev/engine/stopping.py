"""Stops and removes a cluster, whether or not its folder still exists."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from docker.errors import NotFound

from hdev.engine import inventory, pythons
from hdev.engine.daemons import Daemons
from hdev.engine.docker_api import Engine
from hdev.engine.inventory import Inventory
from hdev.errors import ClusterError
from hdev.events import Activity, Command


def stop(engine: Engine, found: Inventory) -> None:
    """HDFS has every finished write on disk, so a daemon that lingers is killed."""
    running = [item for item in found.containers if item["State"] in ("running", "paused", "restarting")]
    if not running:
        return
    engine.listener(Activity("Stopping the containers"))
    # An earlier hdev's nodemanagers have no volume from which the next start could take their logs.
    if found.state == "running" and found.layout and not found.layout.record_volume:
        with suppress(ClusterError):
            Daemons(found.layout).wait_for_logs()
    with engine.calling() as api:
        # The user's own go first and take their time, since they may have something left to write.
        own = [item["Id"][:12] for item in running if inventory.ROLE not in item["Labels"]]
        _each(engine, ("stop",), own, api.stop)
        hadoops = [item["Id"][:12] for item in running if inventory.ROLE in item["Labels"]]
        _each(engine, ("stop", "-t", "1"), hadoops, lambda name: api.stop(name, timeout=1))


def remove(engine: Engine, found: Inventory) -> None:
    """Everything with this cluster's labels."""
    own = f"{inventory.COMPOSE_PROJECT}={found.id}"
    pythons.remove_installers(engine, found.id)
    with engine.calling() as api:
        containers = [item["Id"][:12] for item in api.containers(all=True, filters={"label": own})]
        _each(
            engine,
            ("rm", "--force", "--volumes"),
            containers,
            lambda name: api.remove_container(name, force=True, v=True),
        )
        networks = [network["Id"][:12] for network in api.networks(filters={"label": own})]
        _each(engine, ("network", "rm"), networks, api.remove_network)
        names = [volume["Name"] for volume in api.volumes(filters={"label": own})["Volumes"] or []]
        last = f"{found.id}_namenode"
        _each(engine, ("volume", "rm"), [name for name in names if name != last], api.remove_volume)
        _each(engine, ("volume", "rm"), [name for name in names if name == last], api.remove_volume)


def _each(engine: Engine, equivalent: Sequence[str], names: Sequence[str], action: Callable[[str], object]) -> None:
    def act(name: str) -> None:
        with suppress(NotFound):
            action(name)

    if names:
        engine.listener(Command(("docker", *equivalent, *names)))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(act, names))
