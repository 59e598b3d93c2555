"""Brings a cluster from any state to running, with all its daemons started together."""

import re
import time
from contextlib import suppress

from hdev.engine import images, inventory, ports, pythons, readiness, record_keeping, stopping, volumes
from hdev.engine.compose_project import ComposeProject
from hdev.engine.docker_api import Engine, failure
from hdev.engine.inventory import ClusterLayout, Inventory, ReadyCluster, Record
from hdev.engine.running_jobs import RunningJobs
from hdev.engine.wanted import Wanted
from hdev.errors import HdevError
from hdev.events import Activity, Note


class Start:
    """`spared` are the jobs that forbid the restart, or None to end them."""

    def __init__(self, compose: ComposeProject, found: Inventory, wanted: Wanted, spared: RunningJobs | None) -> None:
        self._engine, self._compose = compose.engine, compose
        self._found, self._wanted, self._spared = found, wanted, spared

    def run(self) -> ReadyCluster:
        # Until the stop, a failure leaves the cluster running as it was.
        self._check()
        self._announce()
        images.build(self._engine)
        self._install_python()
        self._stop()
        self._make_volumes(self._wanted.datanodes)
        before = self._found.record
        try:
            layout = self._launch()
            return self._wait(layout)
        except HdevError:
            self._forget_settings(before)
            raise

    def _check(self) -> None:
        self._wanted.sizes(self._engine)
        if self._found.state == "absent":  # Before minutes of building. Later, only when Compose fails.
            self._engine.require_plugin("compose")
        if self._spared:
            self._spared.refuse_restart(self._found)

    def _announce(self) -> None:
        verb = {"running": "Updating", "degraded": "Repairing"}.get(self._found.state, "Starting")
        name = self._compose.owner[inventory.NAME]
        label = "the cluster" if name == "default" else f"the cluster {name}"
        self._engine.listener(Note(f"{verb} {label} of {self._compose.project.root}"))

    def _install_python(self) -> None:
        wanted = self._wanted
        if wanted.python.parts():
            self._make_volumes(datanodes=0)
            pythons.provide(self._engine, self._compose.project, self._found.id, wanted.image_tag, wanted.python)

    def _stop(self) -> None:
        """Daemons remember each other's addresses and leases; all starting together is the state we know."""
        self._look()
        if self._spared:  # A job may have been typed in `hdev exec` during the build.
            self._spared.refuse_restart(self._found)
        stopping.stop(self._engine, self._found)

    def _make_volumes(self, datanodes: int) -> None:
        volumes.create(self._engine, self._found, volumes.names(datanodes), self._compose.owner)
        self._look()

    def _launch(self, attempts: int = 3) -> ClusterLayout:
        chosen = choose_ports(self._engine, self._found)
        self._keep(Record(self._wanted.flags, chosen, self._wanted.applied))
        layout = self._wanted.layout(self._engine, chosen, self._found.record_volume)
        self._compose.write(self._found, self._wanted, layout)
        self._engine.listener(Activity("Starting the containers"))
        done = self._compose.up(self._found, "--remove-orphans")
        if done.returncode == 0:
            return layout
        self._engine.require_plugin("compose")
        # Another project took a port meanwhile, or the Compose of a killed hdev is still at work.
        if attempts == 1 or not re.search(r"already (allocated|in use|exists|in progress)|No such", done.stdout):
            raise failure("Docker Compose could not start the cluster", done.stdout)
        time.sleep(1)
        self._look()
        return self._launch(attempts - 1)

    def _wait(self, layout: ClusterLayout) -> ReadyCluster:
        readiness.wait(self._engine, self._found.id, layout, readiness.EVERYTHING)
        self._look()
        return ReadyCluster(self._found, layout)

    def _forget_settings(self, before: Record) -> None:
        """Flags and settings with which the cluster did not come up must not spoil the next start."""
        with suppress(HdevError):  # Docker may be what failed.
            self._look()
            self._keep(Record(before.flags, self._found.record.ports, before.applied))

    def _keep(self, record: Record) -> None:
        self._found = record_keeping.keep(self._engine, self._found, self._compose.owner, record)

    def _look(self) -> None:
        self._found = inventory.look(self._engine, self._found.id)


def choose_ports(engine: Engine, found: Inventory) -> dict[str, int]:
    kept = found.record.ports
    gateway = found.services.get("gateway")
    if found.layout and gateway and gateway.state in ("running", "paused"):
        return found.layout.ports
    others = (other.record.ports for other in inventory.survey(engine) if other.id != found.id)
    chosen = ports.choose(kept, {port for taken in others for port in taken.values()})
    for name, port in kept.items():
        if chosen[name] != port:
            engine.listener(Note(f"Port {port} is now taken, so {name} moves to {chosen[name]}."))
    return chosen
