"""Finds the jobs that a restart would end: YARN's applications, and runs that hdev is preparing or finishing."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from hdev.docker.engine import Engine
from hdev.docker.node import ContainerNode
from hdev.errors import ClusterError, UsageError
from hdev.hadoop.web_apis import UNFINISHED_STATES
from hdev.lifecycle.inventory import ClusterState
from hdev.model import wording
from hdev.project.folder import Project
from hdev.services.table import CLIENT, ROLES, VITAL_ROLES
from hdev.services.yarn import RESOURCEMANAGER, is_waiting

_UNFINISHED = f"http://resourcemanager:8088/ws/v1/cluster/apps?states={UNFINISHED_STATES}"
_CURL_TIMED_OUT = 28
_FRESH_SECONDS = 2


class RunningJobs:
    """A cluster's jobs. Call `mark` and `names` under the cluster's lock, so that no job begins before a restart."""

    def __init__(self, engine: Engine, project: Project, cluster_name: str) -> None:
        self._engine, self._project, self._prefix = engine, project, f"{cluster_name}.job-"

    @contextmanager
    def mark(self) -> Iterator[None]:
        """Marks a job as running by a lock file, which the system releases if the process ends."""
        name = self._prefix + os.urandom(8).hex()
        try:
            with self._project.lock(name, thread_local=False):
                yield
        finally:
            self._project.forget_lock(name)

    def names(self, state: ClusterState) -> list[str]:
        """Returns the running jobs. There are none once every daemon of a role has died, since no job can finish."""
        alive = {service.role for service in state.services.values() if service.state in ("running", "paused")}
        if not alive >= VITAL_ROLES:
            return []
        marked = self._project.held_locks(self._prefix)
        found = self._on_yarn(state) or self._queries(state)
        return found or ["one that hdev is preparing or finishing" for _ in marked]

    def refuse_restart(self, state: ClusterState) -> None:
        if names := self.names(state):
            raise UsageError(
                "The cluster must restart to take a change (of hdev.toml, hdev.override.yaml, the flags of `up`, the "
                "project's folders or hdev itself), and that would end a job that is running: "
                f"{wording.some(dict.fromkeys(names))}. Nothing was changed.",
                "Repeat the command when the job has ended, or end it and restart now with `hdev up --force`.",
            )

    def _queries(self, state: ClusterState) -> list[str]:
        """Returns the work of the servers whose applications wait between queries. Each keeps a file fresh."""
        if not any(state.running(role.name) for role in ROLES.values() if role.is_on_top):
            return []
        client = ContainerNode(self._engine, state.services[CLIENT.name].container or "")
        is_fresh = ["-newermt", f"{_FRESH_SECONDS} seconds ago"]
        words = ["find", "/task-logs/.at-work", "-type", "f", *is_fresh, "-printf", "%f\\n"]
        if not client.run(words).stdout:
            return []
        time.sleep(_FRESH_SECONDS)  # The file of a query that has just ended is still fresh.
        return client.run(words).text.splitlines()

    def _on_yarn(self, state: ClusterState) -> list[str]:
        # curl runs inside the container, since the gateway may be the service that needs repair.
        words = ["curl", "--silent", "--fail", "--noproxy", "*", "--max-time", "30", _UNFINISHED]
        done = ContainerNode(self._engine, state.services[RESOURCEMANAGER.name].container or "").run(words)
        if done.code == _CURL_TIMED_OUT:
            raise ClusterError(
                "The resourcemanager does not say whether a job is running.", "`hdev up --force` restarts it anyway."
            )
        if done.code:  # The resourcemanager is not listening yet, so it has no jobs.
            return []
        applications = (json.loads(done.stdout)["apps"] or {}).get("app", [])
        at_work = (app for app in applications if app["finalStatus"] == "UNDEFINED" and not is_waiting(app))
        return [f"{app['id']} ({app['name']})" for app in at_work]
