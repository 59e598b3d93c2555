"""A cluster that is ready for work. A run reaches Docker only through this class."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hdev.docker import own_container
from hdev.docker.addresses import Addresses
from hdev.docker.engine import Engine, folder_unseen
from hdev.docker.exec_session import ExecSession, ExecStream
from hdev.docker.node import ContainerNode
from hdev.errors import ClusterError
from hdev.hadoop.web_apis import WebApis
from hdev.lifecycle import deaths, inventory, pythons, reaching
from hdev.lifecycle.installer import Installer
from hdev.lifecycle.inventory import ClusterLayout, ClusterState
from hdev.lifecycle.sizing import DISK_FLOOR_MB
from hdev.model.maven import MavenRequest
from hdev.model.node import Finished, Node, NodeSession, Runner
from hdev.model.python import ROOT, Python
from hdev.project.folder import Project
from hdev.services.definitions import ComposeService, Role
from hdev.services.kerberos import KEYTABS, login_variables
from hdev.services.table import CLIENT, ROLES, WORKER


@dataclass(frozen=True)
class RunningCluster:
    """A running cluster. `state` is what existed when the cluster was ready, and `look` returns what exists now."""

    engine: Engine
    project: Project
    state: ClusterState
    layout: ClusterLayout

    @cached_property
    def addresses(self) -> Addresses:
        return reaching.addresses(self.engine, self.state, self.layout)

    @cached_property
    def web_apis(self) -> WebApis:
        return WebApis(self.addresses.url)

    def node(self, service: ComposeService) -> Node:
        return ContainerNode(self.engine, service.container or "")

    @property
    def client(self) -> Node:
        """Returns the node on which Hadoop's clients run."""
        return self.node(self.state.services[CLIENT.name])

    @property
    def workers(self) -> list[Node]:
        return list(map(self.node, self.state.running(WORKER.name)))

    @property
    def jobs_folder(self) -> Path:
        """Returns the folder of the host that the containers mount at /app."""
        applied = self.state.record.applied
        return self.project.root / (applied.settings.jobs if applied else "jobs")

    def acting_as(self, user: str) -> list[str]:
        """Returns the options of `docker exec` with which a command uses HDFS as that user."""
        variables = {"HADOOP_USER_NAME": user} | (login_variables(user) if self.layout.is_secure else {})
        return [f"--env={name}={value}" for name, value in variables.items()]

    def owner_of_jobs_folder(self, service: ComposeService) -> str:
        """Returns UID:GID as the container sees them, since each kind of engine maps the host's users differently."""
        if self.layout.copies_jobs:
            return self.state.label(inventory.USER)
        names_before = self._names_in_jobs_folder()
        probe = self.node(service).run(["sh", "-c", "stat -c %u:%g /app; find /app -maxdepth 0 -empty"])
        user, _, empty = probe.text.partition("\n")
        # An engine in a virtual machine may mount an empty folder of its own, which has the same path.
        if empty and names_before & self._names_in_jobs_folder():
            raise folder_unseen(self.jobs_folder)
        return user

    @contextmanager
    def sharing_jobs_folder(self, service: ComposeService) -> Iterator[None]:
        """Makes /app show the jobs folder during the block. Afterwards the folder has what was written to /app."""
        is_copy = self.layout.copies_jobs and service.role in ROLES and ROLES[service.role].runs_jobs
        if is_copy:
            self._synchronize_jobs(service)
        yield
        if is_copy:
            self._synchronize_jobs(service)

    def _synchronize_jobs(self, service: ComposeService) -> None:
        from hdev.lifecycle import jobs_copy

        memory = self.project.generated("clusters", self.state.label(inventory.NAME)) / "jobs.json"
        with self.project.lock(f"{self.state.id}.jobs"):
            owner = self.owner_of_jobs_folder(service)
            jobs_copy.synchronize(self.node(service), self.jobs_folder, memory, owner, self.engine.listener)

    def _names_in_jobs_folder(self) -> set[str]:
        try:
            is_mounted = self.jobs_folder.stat().st_ino == self.layout.jobs_inode
            return set(os.listdir(self.jobs_folder)) if is_mounted else set()
        except OSError:
            return set()

    def look(self) -> ClusterState:
        return inventory.look(self.engine, self.state.id)

    def look_after_failure(self) -> ClusterState:
        return deaths.look_after_failure(self.engine, self.state.id)

    def explain_death(self, service: ComposeService) -> ClusterError:
        return deaths.explain(self.engine, service)

    def explain_kill(self, role: Role, process: str) -> ClusterError:
        """Returns the error for a process that was killed on the first node of that role."""
        return deaths.killed(self.engine, self.state.named(role.name).container or "", process)

    def provide_python(self, python: Python, runner: Runner | None = None) -> None:
        pythons.provide(self.installer, python, runner)

    def build_with_maven(self, request: MavenRequest) -> Finished:
        from hdev.lifecycle import maven

        return maven.build(self.installer, request)

    @property
    def installer(self) -> Installer:
        return Installer(self.engine, self.project, self.state.id, self.layout.image_tag)

    def open_driver_session(self, tag: str) -> AbstractContextManager[NodeSession]:
        """Opens a session in a new container."""
        return ExecSession("DRIVER", lambda words: self._start_own_container(words)[1], self.engine.listener, tag, "")

    @contextmanager
    def temporary_node(self) -> Iterator[ContainerNode]:
        """Yields a new container, which ends with the block or with hdev."""
        container, stream = self._start_own_container(["sh", "-c", "echo ready; exec cat"])
        try:
            next(stream.pieces(), None)
            yield ContainerNode(self.engine, container)
        finally:
            stream.hang_up()
            stream.close()

    def _start_own_container(self, words: Sequence[str]) -> tuple[str, ExecStream]:
        """Starts a container that is like the client's, but lacks the jobs folder and HDFS's data."""
        original, mounted = self.state.services[CLIENT.name].container or "", ("/task-logs", ROOT, KEYTABS)
        return own_container.start(self.engine, original, self.state.id, mounted, self.layout.largest_task_mb, words)

    def disk_is_full(self) -> bool:
        """Returns whether a folder that jobs write to has less room than Hadoop demands."""
        for role in (role for role in ROLES.values() if role.written_folders):
            for node in map(self.node, self.state.running(role.name)):
                listing = node.run(["df", "--output=avail", "-B1M", *role.written_folders]).text
                if any(int(megabytes) < DISK_FLOOR_MB for megabytes in listing.split() if megabytes.isdigit()):
                    return True
        return False
