"""Decides what each kind of command may do to one cluster: use it, start it, repair it or restart it."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import msgspec

from hdev.docker.engine import Engine
from hdev.errors import ClusterError, DiskFull, UsageError
from hdev.events import Note
from hdev.lifecycle import deaths, inventory, ownership, readiness, repairing, sizing, starting, stopping, volumes
from hdev.lifecycle.compose_project import ComposeProject
from hdev.lifecycle.desired import OVERRIDE_FILE, DesiredState, desired_state
from hdev.lifecycle.inventory import Applied, ClusterLayout, ClusterState
from hdev.lifecycle.running import RunningCluster
from hdev.lifecycle.running_jobs import RunningJobs
from hdev.model import wording
from hdev.project import settings
from hdev.project.folder import Project
from hdev.project.identity import FolderIdentity
from hdev.project.settings import Settings
from hdev.services import table
from hdev.services.table import FOR_FILES, FOR_JOBS, ROLES, VITAL_ROLES


class Lifecycle:
    """One cluster of a project. `flags` has the settings that override hdev.toml."""

    def __init__(self, engine: Engine, project: Project, name: str, flags: Mapping[str, Any]) -> None:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,47}", name):
            raise UsageError(f"A cluster cannot be named {name!r}.", "Use small letters, digits, - and _.")
        self.engine, self.project, self.name, self.flags = engine, project, name, flags
        self._ownership = ownership.Ownership(engine, project)
        self._jobs = RunningJobs(engine, project, name)

    def look(self) -> ClusterState:
        """Returns this cluster's containers and volumes. The id is empty if the project has never had a cluster."""
        project_id = self._ownership.project_id()
        if not project_id:
            return ClusterState("")
        return inventory.look(self.engine, ownership.cluster_id(project_id, self.name))

    def if_running(self) -> RunningCluster | None:
        """Returns the cluster if HDFS can be used as it is. Starts nothing, and needs no engine."""
        state = self._look_if_possible()
        if not state or not state.live_layout or state.lacking(FOR_FILES):
            return None
        return RunningCluster(self.engine, self.project, state, state.live_layout)

    def explain_silent_hdfs(self) -> ClusterError:
        state = deaths.look_after_failure(self.engine, self.look().id)
        if dead := state.lacking(FOR_FILES):
            return deaths.explain(self.engine, dead[0])
        if deaths.ran_out_of_disk(self.engine, state):
            return DiskFull()
        if dead := state.not_running(FOR_FILES):
            return deaths.explain(self.engine, dead[0])
        return ClusterError("HDFS did not answer.", "`hdev doctor` checks the cluster, and `hdev up` repairs it.")

    def next_settings(self) -> Settings:
        """Returns the settings of the next job. Starts and writes nothing, and needs no engine."""
        state = self._look_if_possible()
        chosen, _ = settings.resolve(self.project.root, state.record.flags if state else {}, self.flags)
        is_applied = state and state.live_layout and state.record.applied and state.record.applied.settings == chosen
        if not is_applied:
            self._task_limits(chosen, state)  # This refuses the settings that a start would.
        return chosen

    def chosen_services(self) -> frozenset[str]:
        """Returns the services that `up` would start."""
        state = self._look_if_possible()
        return settings.resolve(self.project.root, state.record.flags if state else {}, self.flags)[0].all_services

    def task_limits(self, chosen: Settings) -> tuple[int, int]:
        """Returns the default and the largest memory that a task would have under those settings. Needs no engine."""
        return self._task_limits(chosen, self._look_if_possible())

    def ensure(self, roles: Collection[str], services: Collection[str] = ()) -> RunningCluster:
        """Returns the running cluster, and starts a stopped cluster as it last ran.

        Each of `roles` must have a running daemon. An empty `roles` means that the caller will run a command in a
        container, which also needs the current jobs folder. The services of `roles`, and `services`, are started too.
        """
        needed = table.services_of(roles).union(services)
        with self._locked() as state:
            layout = state.live_layout
            if not layout:
                return self._start(state, self._as_before(state, self.flags).needing(needed))
            if not roles and self._jobs_folder_is_stale(state, layout):
                if not self._jobs.names(state):
                    return self._start(state, self._as_before(state, {}).needing(needed | state.started_services))
                self.engine.listener(Note("The jobs folder was replaced. /app shows the new one once no job runs."))
            if state.lacks(needed):
                state = self._add_services(state, self._as_before(state, {}).needing(needed), layout)
            return self._use(state, layout, roles)

    @contextmanager
    def for_job(self) -> Iterator[RunningCluster]:
        """Applies edits, and keeps the daemons from being restarted until the block ends."""
        with ExitStack() as job:
            with self._locked() as state:
                desired = self._from_files(state, self.flags).needing(table.services_of(FOR_JOBS))
                layout = state.live_layout
                if layout and layout.fingerprint == desired.fingerprint:
                    state = self._add_services(state, desired, layout)
                    ready = self._use(self._save_flags(state, desired), layout, FOR_JOBS)
                else:
                    ready = self._start(state, desired)
                job.enter_context(self._jobs.mark())
            yield ready

    def up(self, *, reset: bool, force: bool, adopt: str | None) -> RunningCluster:
        """Applies edits and repairs the cluster. `reset` drops the stored flags, and `force` ends running jobs."""
        if adopt:
            self._ownership.adopt(adopt, self.name)
        with self._locked() as state:
            desired = self._from_files(state, self.flags, reset)
            if layout := state.live_layout:
                unchanged = layout.fingerprint == desired.fingerprint
                if unchanged:
                    state = self._drop_services(state, desired, force)
                    self.compose_project().write(state, desired, layout)
                state = self._repair(state, layout, unchanged, force)
                if unchanged and not state.not_running(ROLES):
                    state = self._add_services(state, desired, layout)
                    if unproven := [name for name in layout.own if state.services[name].health == "starting"]:
                        readiness.wait_for_user_services(self.engine, state.id, unproven)
                        state = self.look()
                    return self._use(self._save_flags(state, desired), layout, ROLES)
            return self._start(state, desired, force, needs_user_services=True)

    def check_files(self) -> None:
        """Raises the error that hdev.toml or hdev.override.yaml would give for a new cluster."""
        new = ClusterState(self.look().id)
        desired = self._from_files(new, {})
        desired.sizes(self.engine)
        self.compose_project().user_services(new, desired)

    def revive(self, name: str) -> ClusterState:
        """Starts one service again, and leaves any other service that is down."""
        with self._locked() as state:
            if (layout := state.live_layout) and state.services[name].state != "running":
                state = repairing.revive(self._compose_as_running(state, layout), state, layout, [state.services[name]])
            if not layout or state.services[name].is_down:
                desired = self._as_before(state, {}).needing(state.started_services)
                return self._start(state, desired, force=True, needs_user_services=True).state
            return state

    def down(self) -> None:
        if self.look().containers:
            with self._locked() as state:
                stopping.stop(self.engine, state)

    def destroy(self) -> None:
        if self.look().id:
            with self.project.lock(self.name):
                stopping.remove(self.engine, self.look())

    def compose_project(self) -> ComposeProject:
        return ComposeProject(self.engine, self.project, self._ownership.labels(self.name))

    def compose_words(self) -> list[str]:
        """Returns the start of a `docker compose` command line, for the cluster as it runs or as it last ran."""
        with self._locked() as state:
            if state.live_layout:
                return self._compose_as_running(state, state.live_layout).words(state)
            compose, desired = self.compose_project(), self._as_before(state, self.flags)
            ports, user_services = starting.choose_ports(compose, state, desired), compose.user_services(state, desired)
            copies_jobs = state.layout.copies_jobs if state.layout else self.engine.may_be_elsewhere
            layout = desired.layout(self.engine, ports, state.record_volume, user_services, copies_jobs)
            compose.write(state, desired, layout)
            return compose.words(state)

    def _look_if_possible(self) -> ClusterState | None:
        try:
            return self.look()
        except ClusterError:
            return None

    def _task_limits(self, chosen: Settings, state: ClusterState | None) -> tuple[int, int]:
        try:
            engine_mb = self.engine.memory_mb if state else 0
        except ClusterError:
            engine_mb = 0
        state = state or ClusterState("")
        datanodes = state.datanodes_under(chosen)
        volumes.check_datanodes(state, datanodes)
        needed_mb = sizing.needed_mb(chosen.workers, datanodes)
        if engine_mb < needed_mb:  # An export does not depend on the engine, which may be small or missing.
            if not chosen.memory:
                return sizing.task_limits(None)
            engine_mb = max(needed_mb, settings.megabytes(chosen.memory))
        return sizing.task_limits(sizing.for_settings(chosen, engine_mb, datanodes, chosen.all_services))

    @contextmanager
    def _locked(self) -> Iterator[ClusterState]:
        """Locks the cluster against other hdev processes, records where its folder now is, and yields its state."""
        if not self.project.marker() and not self._ownership.is_known():
            # Bad settings of a new cluster are refused before anything is written, and even without Docker.
            settings.resolve(self.project.root, {}, self.flags)
        self._ownership.claim()
        with self.project.lock(self.name):
            state = self.look()
            if not self._ownership.folder_has_left:
                state = volumes.save_record(self.engine, state, self._ownership.labels(self.name), state.record)
            yield state

    def _from_files(self, state: ClusterState, flags: Mapping[str, Any], reset: bool = False) -> DesiredState:
        chosen, stored_flags = settings.resolve(self.project.root, {} if reset else state.record.flags, flags)
        override = self.project.root / OVERRIDE_FILE
        applied = Applied(chosen, override.read_bytes() if override.is_file() else b"")
        return desired_state(self.engine, self.project, state, applied, stored_flags, state.datanodes_under(chosen))

    def _as_before(self, state: ClusterState, flags: Mapping[str, Any]) -> DesiredState:
        """Returns the settings of the last start. New flags, or a cluster that never started, need the files."""
        applied = state.record.applied
        if not applied or any(value not in (None, {}) for value in flags.values()):
            return self._from_files(state, flags)
        datanodes = max(applied.settings.datanodes or 1, state.stored_datanodes)
        return desired_state(self.engine, self.project, state, applied, state.record.flags, datanodes)

    def _compose_as_running(self, state: ClusterState, layout: ClusterLayout) -> ComposeProject:
        """Returns the Compose project, and writes its files again if `.hdev/` was deleted."""
        compose = self.compose_project()
        if not compose.is_written:
            compose.write(state, self._as_before(state, {}), layout)
        return compose

    def _save_flags(self, state: ClusterState, desired: DesiredState) -> ClusterState:
        """Stores flags and settings that change nothing about the running cluster, and returns the new state."""
        record = msgspec.structs.replace(state.record, flags=desired.flags, applied=desired.applied)
        return volumes.save_record(self.engine, state, self._ownership.labels(self.name), record)

    def _use(self, state: ClusterState, layout: ClusterLayout, roles: Collection[str]) -> RunningCluster:
        if roles:
            readiness.wait(self.engine, state, layout, roles)
        return RunningCluster(self.engine, self.project, state, layout)

    def _start(
        self, state: ClusterState, desired: DesiredState, force: bool = False, needs_user_services: bool = False
    ) -> RunningCluster:
        protected_jobs = None if force else self._jobs
        return starting.Start(self.compose_project(), state, desired, protected_jobs).run(needs_user_services)

    def _add_services(self, state: ClusterState, desired: DesiredState, layout: ClusterLayout) -> ClusterState:
        if not state.lacks(desired.services):
            return state
        self._use(state, layout, FOR_FILES)
        return starting.add_services(self.compose_project(), state, desired, layout)

    def _drop_services(self, state: ClusterState, desired: DesiredState, force: bool) -> ClusterState:
        """Removes the services that were taken out of the settings. A service that a command has added stays."""
        before = state.record.applied.settings.all_services if state.record.applied else frozenset()
        if not (dropped := (before & state.started_services) - desired.services):
            return state
        if not force:
            self._jobs.refuse_restart(state)
        self.engine.listener(Note(f"Stopping the service {wording.some(sorted(dropped))}"))
        stopping.remove_services(self.engine, state, dropped)
        return self.look()

    def _repair(self, state: ClusterState, layout: ClusterLayout, unchanged: bool, force: bool) -> ClusterState:
        """Starts the containers that can be started without a restart of the cluster, and returns the new state."""
        if paused := [service for service in state.services.values() if service.state == "paused"]:
            state = repairing.revive(self.compose_project(), state, layout, paused)
        ailing = state.ailing()
        if ailing and ((unchanged and not state.lacking(VITAL_ROLES)) or (not force and self._jobs.names(state))):
            names = wording.some(service.name for service in ailing)
            self.engine.listener(Note(f"Repairing the cluster of {self.project.root}: starting {names}"))
            return repairing.revive(self._compose_as_running(state, layout), state, layout, ailing)
        return state

    def _jobs_folder_is_stale(self, state: ClusterState, layout: ClusterLayout) -> bool:
        """Returns whether the containers have mounted a jobs folder that has since been replaced."""
        if not state.record.applied or self._ownership.folder_has_left:
            return False
        jobs = FolderIdentity.of(self.project.root / state.record.applied.settings.jobs)
        return not jobs or jobs.inode != layout.jobs_inode
