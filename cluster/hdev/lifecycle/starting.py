"""Brings a cluster from any state to running, on free ports and with all its daemons started together."""

import re
import tempfile
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path

from hdev.docker.addresses import is_free
from hdev.docker.engine import Engine, failure
from hdev.errors import ClusterError, HdevError
from hdev.events import Activity, Note
from hdev.lifecycle import deaths, images, inventory, pythons, readiness, stopping, tokens, volumes
from hdev.lifecycle.compose_project import ComposeProject
from hdev.lifecycle.desired import DesiredState
from hdev.lifecycle.installer import Installer
from hdev.lifecycle.inventory import ClusterLayout, ClusterRecord, ClusterState
from hdev.lifecycle.running import RunningCluster
from hdev.lifecycle.running_jobs import RunningJobs
from hdev.model import wording
from hdev.services import table
from hdev.services.table import CLIENT, NAMED_PORTS, ROLES, SERVICES

_TRANSIENT_ERROR = re.compile(r"already (allocated|in use|exists|in progress)|No such (?!file)")
# Windows keeps blocks of a hundred ports for itself, which look free from WSL2.
_PORT_REFUSED = re.compile(r"(?is)ports are not available.*?127\.0\.0\.1:(\d+)|127\.0\.0\.1:(\d+)\D*already")
_PORT_BLOCK = 100
_ATTEMPTS = 3


class Start:
    """One start of a cluster. A job in `protected_jobs` forbids a restart, and None lets the restart end jobs."""

    def __init__(
        self, compose: ComposeProject, state: ClusterState, desired: DesiredState, protected_jobs: RunningJobs | None
    ) -> None:
        self._engine, self._compose = compose.engine, compose
        self._state, self._desired, self._protected_jobs = state, desired, protected_jobs
        self._user_services: dict[str, bool] = {}
        self._refused_ports: set[int] = set()
        self._copies_jobs = False

    def run(self, needs_user_services: bool) -> RunningCluster:
        # Until the stop, a failure leaves the cluster running as it was.
        self._check()
        self._announce()
        provide_images(self._engine, self._desired)
        self._copies_jobs = self._engine.may_be_elsewhere and not self._engine_sees_project()
        self._install_python()
        self._stop()
        self._make_volumes(self._desired.datanodes)
        before = self._state.record
        try:
            layout = self._launch()
            self._wait(layout)
        except HdevError:
            self._forget_settings(before)
            raise
        if self._user_services:
            try:
                self._start_user_services()
            except ClusterError as error:
                if needs_user_services:
                    raise
                self._engine.listener(Note(f"{error.problem}\nHadoop itself is up. `hdev up` tries the service again."))
            self._look()
        return RunningCluster(self._engine, self._compose.project, self._state, layout)

    def _check(self) -> None:
        self._desired.sizes(self._engine)
        if self._state.condition == "absent":  # A first start may build for minutes, so check Compose now.
            self._engine.require_plugin("compose")
        if self._protected_jobs:
            self._protected_jobs.refuse_restart(self._state)
        self._user_services = self._compose.user_services(self._state, self._desired)
        if self._desired.applied.settings.ports:
            choose_ports(self._compose, self._state, self._desired)

    def _announce(self) -> None:
        verb = {"running": "Updating", "degraded": "Repairing"}.get(self._state.condition, "Starting")
        name = self._compose.owner_labels[inventory.NAME]
        label = "the cluster" if name == "default" else f"the cluster {name}"
        self._engine.listener(Note(f"{verb} {label} of {self._compose.project.root}"))

    def _engine_sees_project(self) -> bool:
        """Asks for a new file, since the engine's host may have another folder at the project's path."""
        with tempfile.NamedTemporaryFile(dir=self._compose.folder) as file:
            return self._engine.sees(Path(file.name), images.name(CLIENT.name, self._desired.image_tag))

    def _install_python(self) -> None:
        desired = self._desired
        if desired.python.interpreter_folder:
            self._make_volumes(datanodes=0)
            installer = Installer(self._engine, self._compose.project, self._state.id, desired.image_tag)
            pythons.provide(installer, desired.python)

    def _stop(self) -> None:
        """Stops all daemons. They remember each other's addresses and leases, so only a joint start is reliable."""
        self._look()
        if self._protected_jobs:  # A job may have been typed in `hdev exec` during the build.
            self._protected_jobs.refuse_restart(self._state)
        stopping.stop(self._engine, self._state)
        stopping.remove_services(self._engine, self._state, self._state.started_services - self._desired.services)

    def _make_volumes(self, datanodes: int) -> None:
        names = volumes.names(datanodes, self._desired.services, self._copies_jobs)
        volumes.create(self._engine, self._state, names, self._compose.owner_labels)
        self._look()

    def _launch(self, attempts: int = _ATTEMPTS) -> ClusterLayout:
        chosen = choose_ports(self._compose, self._state, self._desired, self._refused_ports)
        self._report_moved_ports(chosen)
        self._save_record(ClusterRecord(self._desired.flags, chosen, self._desired.applied))
        layout = self._desired.layout(
            self._engine, chosen, self._state.record_volume, self._user_services, self._copies_jobs
        )
        self._compose.write(self._state, self._desired, layout)
        self._engine.listener(Activity("Starting the containers"))
        done = self._compose.up(self._state, "--remove-orphans", *layout.daemons(self._desired.services))
        if done.returncode == 0:
            return layout
        self._engine.require_plugin("compose")
        refusal = _PORT_REFUSED.search(done.stdout)
        if refusal and (port := int(refusal[1] or refusal[2])) in chosen.values():
            self._refused_ports.update(range(port, port + (_PORT_BLOCK if refusal[1] else 1)))
        elif attempts > 1 and _TRANSIENT_ERROR.search(done.stdout):
            # The Compose of a killed hdev may still be at work.
            attempts -= 1
            time.sleep(1)
        else:
            raise failure("Docker Compose could not start the cluster", done.stdout)
        self._look()
        return self._launch(attempts)

    def _report_moved_ports(self, chosen: dict[str, int]) -> None:
        fixed = self._desired.applied.settings.ports
        for name, port in (self._state.record.ports | fixed).items():
            if name in NAMED_PORTS and chosen[name] != port:
                self._engine.listener(Note(f"Port {port} is taken, so {name} moves to {chosen[name]}."))

    def _wait(self, layout: ClusterLayout) -> None:
        self._look()
        tokens.require_kdc(self._engine, self._state)  # Its death would be the cause of any other.
        if dead := self._state.not_running(ROLES):
            raise deaths.explain(self._engine, dead[0])
        readiness.wait(self._engine, self._state, layout, ROLES)

    def _start_user_services(self) -> None:
        self._engine.listener(Activity(f"Starting {wording.some(self._user_services)}"))
        if (done := self._compose.up(self._state, *self._user_services)).returncode:
            cure = "Hadoop itself is up. Correct hdev.override.yaml, then type `hdev up`."
            raise failure(f"Docker Compose could not start {wording.some(self._user_services)}", done.stdout, cure)
        readiness.wait_for_user_services(self._engine, self._state.id, list(self._user_services))

    def _forget_settings(self, before: ClusterRecord) -> None:
        """Restores the earlier flags and settings, so that the failed settings do not spoil the next start."""
        with suppress(HdevError):  # Docker may be what failed.
            self._look()
            self._save_record(ClusterRecord(before.flags, self._state.record.ports, before.applied))

    def _save_record(self, record: ClusterRecord) -> None:
        self._state = volumes.save_record(self._engine, self._state, self._compose.owner_labels, record)

    def _look(self) -> None:
        self._state = inventory.look(self._engine, self._state.id)


def provide_images(engine: Engine, desired: DesiredState) -> None:
    roles = table.roles_of(desired.services)
    if images.missing_roles(engine, desired.image_tag, roles):
        from hdev.lifecycle import registry  # Most starts pull and build nothing.

        registry.provide(engine, roles, desired.applied.settings.images)


def add_services(
    compose: ComposeProject, state: ClusterState, desired: DesiredState, layout: ClusterLayout
) -> ClusterState:
    """Starts the desired services that the cluster lacks, beside the running services, and returns the new state."""
    engine, added = compose.engine, state.lacks(desired.services)
    desired.sizes(engine)  # This refuses a service for which there is too little memory.
    engine.listener(Note(f"Starting the service {wording.some(sorted(added))} beside the running containers"))
    provide_images(engine, desired)
    volumes.create(engine, state, volumes.names(layout.datanodes, desired.services), compose.owner_labels)
    compose.write(state, desired, layout)
    roles = [role for name in added for role in SERVICES[name].roles]
    names = [name for name, role in layout.daemons(desired.services).items() if role in roles]
    done = compose.up(state, "--no-deps", *names)
    if done.returncode and _TRANSIENT_ERROR.search(done.stdout):  # The Compose of a killed hdev may still be at work.
        time.sleep(1)
        done = compose.up(state, "--no-deps", *names)
    if done.returncode:
        stopping.remove_services(engine, inventory.look(engine, state.id), added)
        raise failure(f"Docker Compose could not start {wording.some(sorted(added))}", done.stdout)
    state = inventory.look(engine, state.id)
    readiness.wait(engine, state, layout, {state.services[name].role for name in names})
    return state


def choose_ports(
    compose: ComposeProject, state: ClusterState, desired: DesiredState, refused: Collection[int] = ()
) -> dict[str, int]:
    """Returns the ports to publish. `refused` has ports that look free, but that the engine could not publish."""
    fixed, published = desired.applied.settings.ports, state.published_ports
    others = [other for other in inventory.survey(compose.engine) if other.id != state.id]
    chosen = assign_ports(
        usual_ports(desired.datanodes, desired.services),
        fixed | {name: port for name, port in state.record.ports.items() if name not in fixed},
        {port for other in others for port in other.record.ports.values()},
        lambda port: port not in refused and (port in published or is_free(port)),
    )
    # The project's other clusters, such as pytest's, read the same file and must be able to run beside this cluster.
    for name, port in fixed.items() if compose.owner_labels[inventory.NAME] == "default" else ():
        if chosen[name] != port:
            holder = next((f"the cluster {other.id}" for other in others if port in other.published_ports), None)
            raise ClusterError(
                f"Port {port}, which hdev.toml gives {name}, is taken by {holder or 'another program'}.",
                "Stop that, or choose another port.",
            )
    return chosen


def assign_ports(
    usual: Mapping[str, int], preferred: Mapping[str, int], reserved: Collection[int], is_usable: Callable[[int], bool]
) -> dict[str, int]:
    """Returns each port's number: the preferred number if usable, else the first free number from the usual up."""
    chosen = dict[str, int]()
    for name, port in preferred.items():
        if name in usual and port not in chosen.values() and is_usable(port):
            chosen[name] = port
    for name, first in usual.items():
        if name not in chosen:
            open_ports = (port for port in range(first, first + 1000) if port not in (*reserved, *chosen.values()))
            chosen[name] = next(filter(is_usable, open_ports), 0)
        if not chosen[name]:
            raise ClusterError(f"No port is free from {first} up.", "`hdev list` shows clusters that hold ports.")
    return {name: chosen[name] for name in usual}


def usual_ports(datanodes: int, services: Collection[str] = ()) -> dict[str, int]:
    """Returns the number that each port gets if that number is free."""
    containers = table.containers(datanodes, 1, table.described(services))
    return {port.name: port.usual for name, role in containers.items() for port in table.ports_of(name, role)}
