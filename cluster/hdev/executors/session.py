"""What one run holds from its planning to its end. The cluster is started only when something needs it."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from hdev import settings
from hdev.connection import Connection
from hdev.engine import pythons
from hdev.engine.lifecycle import ReadyCluster
from hdev.errors import UsageError
from hdev.executors.shipment import Shipment
from hdev.jobs import loading
from hdev.jobs.options import PathLike
from hdev.jobs.sources import Hdfs
from hdev.planning.plan import JOB_ARCHIVE, Code
from hdev.results import records
from hdev.results.records import Recorder, Run
from hdev.scratch import Scratch
from hdev.storage.home import Home


class Session:
    """The planner's surroundings where nothing is submitted: for --dry-run and `export`."""

    has_hdfs = True

    def __init__(self, connection: Connection) -> None:
        self.connection, self.engine = connection, connection.engine
        self.project, self.listener = connection.lifecycle.project, connection.engine.listener
        self.preview = connection.lifecycle.preview(connection.flags)
        self.settings = self.preview.settings
        self.held = ExitStack()
        self.scratch = self.held.enter_context(Scratch()).path

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.held.__exit__(kind, error, trace)

    @cached_property
    def cluster(self) -> ReadyCluster:
        return self.connection.ready()

    @cached_property
    def _home(self) -> Home:
        return self.connection.home(self.cluster)

    def home(self, needed_for: Hdfs | None = None) -> Home:
        return self._home

    def home_if_running(self) -> Home | None:
        running = self.connection.if_running()
        return self.connection.home(running) if running else None

    def describe_mrjob(self, code: Code, arguments: Sequence[str]) -> dict[str, Any]:
        shipment = Shipment(self.engine, self.cluster.found.namenode, records.new_id())
        with records.alive(self.project, shipment.run_id):
            try:
                shipment.send_code(self.scratch / JOB_ARCHIVE)
                self.provide_python(code)
                shipment.check_syntax(code)
                return shipment.describe_mrjob(code, arguments)
            finally:
                shipment.remove()

    def provide_python(self, code: Code) -> None:
        pythons.provide(self.engine, self.project, self.cluster.found.id, self.cluster.layout.image_tag, code.python)


class RunSession(Session):
    """From the moment that it needs the cluster, the run is recorded and no restart may disturb it."""

    def __init__(self, connection: Connection, job: PathLike) -> None:
        super().__init__(connection)
        self._job, self.run_id = job, records.new_id()

    @cached_property
    def _started(self) -> tuple[ReadyCluster, Recorder]:
        path = loading.locate(self._job, self.project.root / self.settings.jobs)
        cluster = self.held.enter_context(self.connection.lifecycle.for_job(self.connection.flags))
        run = Run(self.run_id, loading.name_of(path), str(path if path.is_dir() else path.parent), time.time())
        return cluster, self.held.enter_context(Recorder(self.connection.home(cluster), run))

    @cached_property
    def cluster(self) -> ReadyCluster:
        return self._started[0]

    @property
    def recorder(self) -> Recorder:
        return self._started[1]


class LocalSurroundings:
    """For --local, which never reaches for Docker."""

    has_hdfs = False

    def __init__(self, connection: Connection, scratch: Path) -> None:
        self.project, self.listener, self.scratch = connection.lifecycle.project, connection.engine.listener, scratch
        self.settings = settings.resolve(self.project.root, {}, connection.flags)[0]

    def home(self, needed_for: Hdfs) -> Home:
        raise UsageError(f"--local cannot honour {needed_for}.", "Leave out --local to use the cluster.")

    def home_if_running(self) -> None:
        return None

    def describe_mrjob(self, code: Code, arguments: Sequence[str]) -> dict[str, Any]:
        raise UsageError("--local does not run mrjob jobs.", f"mrjob has its own: python {code.mrjob} -r local INPUT")
