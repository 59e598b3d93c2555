"""Takes one service away for a while, for a test of how an application copes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from hdev.engine import daemons, redundancy
from hdev.engine.lifecycle import Lifecycle, ReadyCluster
from hdev.events import Command

_HEALING_SECONDS = 60


@contextmanager
def of_service(lifecycle: Lifecycle, cluster: ReadyCluster, name: str, pause: bool) -> Iterator[None]:
    engine, service = lifecycle.engine, cluster.found.named(name)
    if service.state != "running" or not service.container:
        raise daemons.death(engine, service)
    before = redundancy.look(cluster.found)
    try:
        with engine.calling() as api:
            if pause:
                engine.listener(Command(("docker", "pause", service.container)))
                api.pause(service.container)
            else:
                engine.listener(Command(("docker", "kill", service.container)))
                api.kill(service.container)
                api.wait(service.container)
        yield
    finally:
        found = lifecycle.revive(service.name)
        give_up = time.monotonic() + _HEALING_SECONDS
        while before and found.state == "running" and time.monotonic() < give_up:
            if (now := redundancy.look(found)) and now.under_replicated <= before.under_replicated:
                break
            time.sleep(0.2)
