"""Stops and removes a cluster, whether or not its folder still exists."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from docker.errors import NotFound

from hdev.docker import own_container, tunnels
from hdev.docker.engine import Engine
from hdev.events import Activity, Command
from hdev.lifecycle import installer, inventory, secret_files
from hdev.lifecycle.inventory import ClusterState
from hdev.services.hdfs import NAMENODE
from hdev.services.kerberos import KDC
from hdev.services.table import SERVICES


def stop(engine: Engine, state: ClusterState) -> None:
    """Stops the containers. HDFS has every finished write on disk, so a daemon is killed after a second."""
    running = [item for item in state.containers if item["State"] in ("running", "paused", "restarting")]
    if not running:
        return
    engine.listener(Activity("Stopping the containers"))
    own_container.remove_labelled(engine, state.id, own_container.DRIVER_LABEL)
    with engine.calling() as api:
        # The user's services stop first and get their full time, since they may have something left to write.
        users = [item["Id"][:12] for item in running if inventory.ROLE not in item["Labels"]]
        _each(engine, ("stop",), users, api.stop)
        daemons = [item["Id"][:12] for item in running if inventory.ROLE in item["Labels"]]
        _each(engine, ("stop", "-t", "1"), daemons, partial(api.stop, timeout=1))
    _wait_for_tunnels(engine, state)


def remove_services(engine: Engine, state: ClusterState, services: Collection[str]) -> None:
    """Removes the containers of those services, such as YARN. Their volumes stay."""
    roles = {role.name for name in services for role in SERVICES[name].roles}
    containers = [item["Id"][:12] for item in state.containers if item["Labels"].get(inventory.ROLE) in roles]
    with engine.calling() as api:
        _each(engine, ("rm", "--force"), containers, partial(api.remove_container, force=True))


def remove(engine: Engine, state: ClusterState) -> None:
    """Removes every container, network and volume that has this cluster's labels."""
    label = f"{inventory.COMPOSE_PROJECT}={state.id}"
    if KDC.name in state.volumes:
        secret_files.remove_all(state.id)
    own_container.remove_labelled(engine, state.id, installer.LABEL, own_container.DRIVER_LABEL)
    with engine.calling() as api:
        containers = [item["Id"][:12] for item in api.containers(all=True, filters={"label": label})]
        _each(engine, ("rm", "--force", "--volumes"), containers, partial(api.remove_container, force=True, v=True))
        networks = [network["Id"][:12] for network in api.networks(filters={"label": label})]
        _each(engine, ("network", "rm"), networks, api.remove_network)
        names = [volume["Name"] for volume in api.volumes(filters={"label": label})["Volumes"] or []]
        last = f"{state.id}_{NAMENODE.name}"
        _each(engine, ("volume", "rm"), [name for name in names if name != last], api.remove_volume)
        _each(engine, ("volume", "rm"), [name for name in names if name == last], api.remove_volume)
    _wait_for_tunnels(engine, state)


def _wait_for_tunnels(engine: Engine, state: ClusterState) -> None:
    if engine.may_be_elsewhere:
        ports = {port.get("PublicPort") for item in state.containers for port in item["Ports"] or ()}
        tunnels.wait_for_end(state.id, filter(None, ports))


def _each(engine: Engine, docker_words: Sequence[str], names: Sequence[str], action: Callable[[str], object]) -> None:
    def act(name: str) -> None:
        with suppress(NotFound):
            action(name)

    if names:
        engine.listener(Command(("docker", *docker_words, *names)))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(act, names))
