"""The one cluster that all pytest processes of a project share.

Each run leaves a marker until it finishes, and each process holds a lock while it uses the cluster.
A marker without any lock was left by a killed run.

The file `pytest.disposable` says that a run without --hdev-keep has made or adopted the cluster. Any other
cluster is a kept cluster, which is destroyed only if the settings ask for fewer datanodes than it has.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pytest_docker.plugin import Services, get_docker_services

from hdev.api.cluster import SCRATCH_USER, Cluster
from hdev.errors import HdevError
from hdev.lifecycle.volumes import FewerDatanodes
from hdev.project.folder import Project
from hdev.testing.turns import Turns

_USER = "pytest.user-"


def for_shell(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


@contextmanager
def attached(cluster: Cluster) -> Iterator[Services]:
    # pytest-docker runs a shell and does not quote file names safely, so they are part of the command.
    command = for_shell(cluster.compose_command())
    with get_docker_services(command, [], cluster.status().id or "", [], []) as services:
        yield services


class ClusterOfTests(Cluster):
    """The cluster named `pytest`. While a test stops or pauses a service, no other process runs a test."""

    def __init__(self, root: Path, turns: Turns) -> None:
        super().__init__("pytest", project=root)
        self._turns = turns

    @contextmanager
    def _fault(self, service: str, pause: bool) -> Iterator[None]:
        with self._turns.alone(), super()._fault(service, pause):
            yield

    def check_files(self) -> None:
        self._lifecycle.check_files()

    def remove_workspaces(self) -> None:
        """Removes the home folders and runs of all tests. Only a killed pytest run leaves any."""
        running = self._connection.ready()
        for entry in self._connection.home(running).hdfs.children("/user"):
            if entry.name.startswith(SCRATCH_USER):
                self._remove_workspace(running, entry.name)


class SharedCluster:
    def __init__(self, root: Path, token: str, turns: Turns) -> None:
        self.cluster = ClusterOfTests(root, turns)
        self._project, self._token = Project(root), token
        self._user_lock_name = f"{_USER}{token}-{os.getpid()}"
        self._user_lock = self._project.lock(self._user_lock_name)
        self._gate = self._project.lock("pytest.gate")
        self._markers = self._project.generated("pytest")
        self._disposable = self._markers.with_suffix(".disposable")

    def join(self, keep: bool) -> None:
        with self._gate:
            self.cluster.status()  # Without an engine there is nothing to clear up later.
            alone = not (self._markers / self._token).exists() and not self._is_in_use()
            killed_runs = list(self._markers.iterdir()) if alone else []
            if killed_runs and self._disposable.exists():
                self._destroy()
            elif killed_runs:
                self.cluster.down()  # This ends the jobs and faults of the killed runs, and keeps the data.
            (self._markers / self._token).touch()
            self._user_lock.acquire()
            self._start(keep, alone)
            if killed_runs:
                self.cluster.remove_workspaces()
            for marker in killed_runs:
                marker.unlink()

    def leave(self) -> None:
        self._user_lock.release()
        self._project.forget_lock(self._user_lock_name)

    def finish(self, keep: bool) -> None:
        with self._gate, suppress(HdevError):  # The marker then stays, and the next run clears up.
            if keep:
                self._disposable.unlink(missing_ok=True)
            elif self._disposable.exists() and not self._is_in_use():
                self._destroy()
            (self._markers / self._token).unlink()

    def _start(self, keep: bool, alone: bool) -> None:
        """Starts the cluster. A run that cannot start a kept cluster has not adopted it, and will not destroy it."""
        if keep:
            self._disposable.unlink(missing_ok=True)
        elif self.cluster.status().state == "absent":
            self._disposable.touch()
        try:
            self.cluster.up()
        except FewerDatanodes:
            if not alone:
                raise
            self.cluster.check_files()
            self._destroy()
            self._start(keep, alone=False)
        if not keep:
            self._disposable.touch()

    def _destroy(self) -> None:
        # `docker compose down --volumes` would also remove a volume that the override only names.
        self.cluster.destroy()
        self._disposable.unlink(missing_ok=True)

    def _is_in_use(self) -> bool:
        return bool(self._project.held_locks(_USER))
