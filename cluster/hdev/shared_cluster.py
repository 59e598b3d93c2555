"""The one cluster that all pytest processes of a project share.

Each run leaves a marker until it finishes, and each process holds a lock while it uses the cluster.
A marker without any lock is what a killed run left.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pytest_docker.plugin import Services, get_docker_services

from hdev.cluster import Cluster
from hdev.errors import HdevError, UsageError
from hdev.project import Project
from hdev.turns import Turns

_USER = "pytest.user-"


def for_shell(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


@contextmanager
def attached(cluster: Cluster, cleanup: Sequence[str] = ()) -> Iterator[Services]:
    # pytest-docker runs a shell and does not quote file names safely, so they are part of the command.
    command = for_shell(cluster.compose_command())
    with get_docker_services(command, [], cluster.status().id or "", [], list(cleanup)) as services:
        yield services


class ClusterOfTests(Cluster):
    """Its faults reach no other process's test."""

    def __init__(self, root: Path, turns: Turns) -> None:
        super().__init__("pytest", project=root)
        self._turns = turns

    @contextmanager
    def _fault(self, service: str, pause: bool) -> Iterator[None]:
        with self._turns.alone(), super()._fault(service, pause):
            yield


class SharedCluster:
    def __init__(self, root: Path, token: str, turns: Turns) -> None:
        self.cluster = ClusterOfTests(root, turns)
        self._project, self._token = Project(root), token
        self._own_name = f"{_USER}{token}-{os.getpid()}"
        self._own_lock = self._project.lock(self._own_name)
        self._gate = self._project.lock("pytest.gate")

    def join(self) -> None:
        with self._gate:
            self.cluster.status()  # Without an engine there is nothing to clear up later.
            markers = self._project.generated("pytest")
            alone = not (markers / self._token).exists() and not self._is_in_use()
            if alone and (left := list(markers.iterdir())):
                self.cluster.destroy()  # It may hold a killed run's files and jobs.
                for marker in left:
                    marker.unlink()
            (markers / self._token).touch()
            self._own_lock.acquire()
            try:
                self.cluster.up()
            except UsageError:
                if not alone or self.cluster.status().state == "absent":
                    raise
                self.cluster.destroy()  # A kept cluster that cannot take the new settings.
                self.cluster.up()

    def leave(self) -> None:
        self._own_lock.release()
        self._project.forget_lock(self._own_name)

    def finish(self, keep: bool) -> None:
        with self._gate, suppress(HdevError):  # The marker then stays, and the next run clears up.
            if not keep and not self._is_in_use():
                if self.cluster.status().state == "running":
                    # pytest-docker reports a failed command as a plain Exception.
                    with suppress(Exception), attached(self.cluster, ["down --volumes --remove-orphans --timeout 0"]):
                        pass
                self.cluster.destroy()  # What Compose cannot see, after a failed start or a broken hdev.toml.
            (self._project.generated("pytest") / self._token).unlink()

    def _is_in_use(self) -> bool:
        return bool(self._project.held_locks(_USER))
