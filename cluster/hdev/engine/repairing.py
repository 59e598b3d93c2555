"""Brings single containers back beside those that run, as they were started."""

import time
from collections.abc import Sequence
from contextlib import suppress

from docker.errors import APIError

from hdev.engine import inventory, own_services, readiness
from hdev.engine.compose_project import ComposeProject
from hdev.engine.docker_api import Engine, failure
from hdev.engine.inventory import OWN, ClusterLayout, Inventory, Service
from hdev.events import Command


def revive(compose: ComposeProject, found: Inventory, layout: ClusterLayout, services: Sequence[Service]) -> Inventory:
    """A daemon that cannot be started so, as when its port has been taken, is left to a restart of them all."""
    engine, since = compose.engine, time.monotonic()
    own = [service for service in services if service.role == OWN]
    daemons = [service for service in services if service.role != OWN]
    for service in daemons:
        with suppress(APIError):
            _start(engine, service)
    if missing := [service.name for service in daemons if not service.container]:
        compose.up(found, "--no-deps", *missing)
    found = inventory.look(engine, found.id)
    if any(found.services[service.name].is_down for service in daemons) or found.lacking(readiness.FOR_FILES):
        return found
    readiness.wait_for_return(engine, found, layout, daemons, since)

    with engine.calling():
        for service in own:
            _start(engine, service)
    missing = [service.name for service in own if not service.container]
    if missing and (done := compose.up(found, "--no-deps", *missing)).returncode:
        raise failure(f"Docker Compose could not start {missing[0]}", done.stdout)
    own_services.wait(engine, found.id, [service.name for service in own])
    return inventory.look(engine, found.id)


def _start(engine: Engine, service: Service) -> None:
    if service.container:
        verb = {"paused": "unpause", "running": "restart"}.get(service.state, "start")
        engine.listener(Command(("docker", verb, service.container)))
        getattr(engine.api, verb)(service.container)
