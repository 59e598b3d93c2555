"""Brings a cluster from any state to running, with all its daemons started together."""

import re
import time
from collections.abc import Collection
from contextlib import suppress

from hdev import wording
from hdev.engine import (
    daemons,
    images,
    inventory,
    own_services,
    ports,
    pythons,
    readiness,
    record_keeping,
    stopping,
    volumes,
)
from hdev.engine.compose_project import ComposeProject
from hdev.engine.docker_api import failure
from hdev.engine.inventory import ClusterLayout, Inventory, ReadyCluster, Record
from hdev.engine.running_jobs import RunningJobs
from hdev.engine.wanted import Wanted
from hdev.errors import ClusterError, HdevError
from hdev.events import Activity, Note
from hdev.settings import USUAL_PORTS

_PASSING = re.compile(r"already (allocated|in use|exists|in progress)|No such (?!file)")
# Windows keeps blocks of a hundred ports for itself, which look free from WSL2.
_PORT_REFUSED = re.compile(r"(?is)ports are not available.*?127\.0\.0\.1:(\d+)|127\.0\.0\.1:(\d+)\D*already")
_PORT_BLOCK = 100
_ATTEMPTS = 3


class Start:
    """`spared` are the jobs that forbid the restart, or None to end them."""

    def __init__(self, compose: ComposeProject, found: Inventory, wanted: Wanted, spared: RunningJobs | None) -> None:
        self._engine, self._compose = compose.engine, compose
        self._found, self._wanted, self._spared = found, wanted, spared
        self._own: dict[str, bool] = {}
        self._refused_ports: set[int] = set()

    def run(self, needs_own_services: bool) -> ReadyCluster:
        # Until the stop, a failure leaves the cluster running as it was.
        self._check()
        self._announce()
        self._provide_images()
        self._install_python()
        self._stop()
        self._make_volumes(self._wanted.datanodes)
        before = self._found.record
        try:
            layout = self._launch()
            self._wait(layout)
        except HdevError:
            self._forget_settings(before)
            raise
        if self._own:
            try:
                self._start_own_services()
            except ClusterError as error:
                if needs_own_services:
                    raise
                self._engine.listener(Note(f"{error.problem}\nHadoop itself is up. `hdev up` tries the service again."))
            self._look()
        return ReadyCluster(self._found, layout)

    def _check(self) -> None:
        self._wanted.sizes(self._engine)
        if self._found.state == "absent":  # Before minutes of building. Later, only when Compose fails.
            self._engine.require_plugin("compose")
        if self._spared:
            self._spared.refuse_restart(self._found)
        self._own = self._compose.own_services(self._found, self._wanted)
        if self._wanted.applied.settings.ports:
            choose_ports(self._compose, self._found, self._wanted)

    def _provide_images(self) -> None:
        if images.missing_roles(self._engine, self._wanted.image_tag):
            from hdev.engine import registry  # Most starts need none of that.

            registry.provide(self._engine, self._wanted.applied.settings.images)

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

    def _launch(self, attempts: int = _ATTEMPTS) -> ClusterLayout:
        chosen = choose_ports(self._compose, self._found, self._wanted, self._refused_ports)
        self._tell_of_moves(chosen)
        self._keep(Record(self._wanted.flags, chosen, self._wanted.applied))
        layout = self._wanted.layout(self._engine, chosen, self._found.record_volume, self._own)
        self._compose.write(self._found, self._wanted, layout)
        self._engine.listener(Activity("Starting the containers"))
        done = self._compose.up(self._found, "--remove-orphans", *layout.daemons())
        if done.returncode == 0:
            return layout
        self._engine.require_plugin("compose")
        refusal = _PORT_REFUSED.search(done.stdout)
        if refusal and (port := int(refusal[1] or refusal[2])) in chosen.values():
            self._refused_ports.update(range(port, port + (_PORT_BLOCK if refusal[1] else 1)))
        elif attempts > 1 and _PASSING.search(done.stdout):  # The Compose of a killed hdev may still be at work.
            attempts -= 1
            time.sleep(1)
        else:
            raise failure("Docker Compose could not start the cluster", done.stdout)
        self._look()
        return self._launch(attempts)

    def _tell_of_moves(self, chosen: dict[str, int]) -> None:
        fixed = self._wanted.applied.settings.ports
        for name, port in (self._found.record.ports | fixed).items():
            if name in USUAL_PORTS and chosen[name] != port:
                self._engine.listener(Note(f"Port {port} is taken, so {name} moves to {chosen[name]}."))

    def _wait(self, layout: ClusterLayout) -> None:
        self._look()
        if dead := self._found.not_running(readiness.EVERYTHING):
            raise daemons.death(self._engine, dead[0])
        readiness.wait(self._engine, self._found, layout, readiness.EVERYTHING)

    def _start_own_services(self) -> None:
        self._engine.listener(Activity(f"Starting {wording.some(self._own)}"))
        if (done := self._compose.up(self._found, *self._own)).returncode:
            cure = "Hadoop itself is up. Correct hdev.override.yaml, then type `hdev up`."
            raise failure(f"Docker Compose could not start {wording.some(self._own)}", done.stdout, cure)
        own_services.wait(self._engine, self._found.id, list(self._own))

    def _forget_settings(self, before: Record) -> None:
        """Flags and settings with which the cluster did not come up must not spoil the next start."""
        with suppress(HdevError):  # Docker may be what failed.
            self._look()
            self._keep(Record(before.flags, self._found.record.ports, before.applied))

    def _keep(self, record: Record) -> None:
        self._found = record_keeping.keep(self._engine, self._found, self._compose.owner, record)

    def _look(self) -> None:
        self._found = inventory.look(self._engine, self._found.id)


def choose_ports(
    compose: ComposeProject, found: Inventory, wanted: Wanted, refused: Collection[int] = ()
) -> dict[str, int]:
    """`refused` are those that the engine could not publish, though they look free."""
    fixed, held = wanted.applied.settings.ports, found.held_ports
    others = [other for other in inventory.survey(compose.engine) if other.id != found.id]
    chosen = ports.choose(
        wanted.datanodes,
        fixed | {name: port for name, port in found.record.ports.items() if name not in fixed},
        {port for other in others for port in other.record.ports.values()},
        lambda port: port not in refused and (port in held or ports.is_free(port)),
    )
    # The project's other clusters, such as pytest's, read the same file and must be able to run beside this one.
    for name, port in fixed.items() if compose.owner[inventory.NAME] == "default" else ():
        if chosen[name] != port:
            holder = next((f"the cluster {other.id}" for other in others if port in other.held_ports), None)
            raise ClusterError(
                f"Port {port}, which hdev.toml gives {name}, is taken by {holder or 'another program'}.",
                "Stop that, or choose another port.",
            )
    return chosen
