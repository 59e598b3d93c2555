"""Runs one `mapred streaming` command in the namenode's container, and watches over it."""

import queue
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from hdev.engine import daemons, inventory, readiness
from hdev.engine.daemons import Daemons
from hdev.engine.docker_api import Engine
from hdev.engine.inventory import Service
from hdev.engine.lifecycle import ReadyCluster
from hdev.errors import HdevError
from hdev.events import Activity, Note, Progress
from hdev.executors.client_log import ClientLog
from hdev.storage import formats

KILLED = 137
_STALL_SECONDS = 30
_SUBMIT_SECONDS = 20


class TimedOut(Exception):
    pass


def stall_reason(application: Mapping[str, Any]) -> str:
    """From the resourcemanager's report, which is empty before the job is submitted."""
    if application.get("state") == "ACCEPTED" and application["runningContainers"] < 1:
        return "is waiting for other jobs to free the cluster's memory."
    if application.get("state") != "RUNNING":
        return "is slow to start: the machine is busy, or the cluster is emulated."
    return (
        f"has stalled: no progress for {_STALL_SECONDS} s. A script may be stuck; "
        "`hdev logs -f` shows its stderr. Ctrl-C kills the job, as --timeout would."
    )


class Submission:
    def __init__(
        self, engine: Engine, live: ReadyCluster, label: str, has_reducers: bool, deadline: float | None
    ) -> None:
        self._engine, self._live, self._label = engine, live, label
        self._has_reducers, self._deadline = has_reducers, deadline
        self._daemons = Daemons(live.layout)
        self._lines: queue.Queue[str | Exception | None] = queue.Queue()
        self._ended = False
        self.log = ClientLog()

    def run(self, arguments: Sequence[str], warm: bool) -> int:
        """The client's exit code. However else this ends, a working cluster kills the application."""
        command = ["hdev-streaming"] if warm else ["mapred", "streaming"]
        execution = self._engine.execute(self._live.found.namenode, [*command, *arguments])
        reader = threading.Thread(target=self._read, args=[execution.stream()], daemon=True)
        try:
            reader.start()
            self._engine.listener(Activity(f"Submitting {self._label}"))
            self._watch()
            if code := execution.exit_code():
                if code == KILLED:
                    time.sleep(daemons.DEATH_NOTICE_SECONDS)
                self._check_cluster()
                if code == KILLED:
                    self._kill()
            return code
        except BaseException:
            if reader.ident:
                self._kill()
            raise

    def _read(self, pieces: Iterator[tuple[bytes | None, bytes | None]]) -> None:
        try:
            for line in formats.lines(out or err or b"" for out, err in pieces):
                self._lines.put(line.decode(errors="replace"))
        except Exception as error:
            self._lines.put(error)
        finally:
            self._lines.put(None)

    def _take(self) -> None:
        with suppress(queue.Empty):
            item = self._lines.get(timeout=0.2)
            if isinstance(item, Exception):
                raise item
            self._ended = item is None
            self.log.feed(item or "")

    def _watch(self) -> None:
        shown, moved, checked, warned = None, time.monotonic(), time.monotonic(), False
        while not self._ended:
            self._take()
            now = time.monotonic()
            if self.log.progress and self.log.progress != shown:
                shown, moved, warned = self.log.progress, now, False
                self._engine.listener(Progress("map", shown[0], 100))
                if self._has_reducers:
                    self._engine.listener(Progress("reduce", shown[1], 100))
            if self._deadline and now > self._deadline:
                raise TimedOut
            if now - checked > 2.5:
                checked = now
                self._check_cluster()
            if now - moved > _STALL_SECONDS and not warned:
                warned = True
                application = self._daemons.application(self.log.application_id or "none")
                self._engine.listener(Note(f"{self._label} {stall_reason(application)}"))

    def _dead(self) -> list[Service]:
        return inventory.look(self._engine, self._live.found.id).not_running(readiness.FOR_JOBS)

    def _check_cluster(self) -> None:
        if dead := self._dead():
            raise daemons.death(self._engine, dead[0])
        nodes = self._daemons.nodes()
        if nodes and all(node["State"] == "UNHEALTHY" for node in nodes):
            raise readiness.unhealthy(nodes[0]["HostName"], nodes[0]["HealthReport"])

    def _kill(self) -> None:
        # The client may be about to submit, and nothing stops it from outside. So wait for the id.
        give_up = time.monotonic() + _SUBMIT_SECONDS
        with suppress(HdevError):
            if any(service.role != "nodemanager" for service in self._dead()):
                return  # The repair restarts every daemon, which ends the job; a dead gateway passes no kill.
            while not (self.log.application_id or self._ended) and time.monotonic() < give_up and self._daemons.nodes():
                self._take()
        if application_id := self.log.application_id:
            self._engine.listener(Activity(f"Killing {application_id}"))
            self._daemons.kill(application_id)
            while self._daemons.application(application_id).get("finalStatus") == "UNDEFINED":
                if time.monotonic() > give_up:
                    break
                time.sleep(0.1)
