"""The resources that a run holds from its planning to its end. The cluster starts only when it is needed."""

import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from hdev.errors import UsageError
from hdev.files.scratch import Scratch
from hdev.lifecycle.running import RunningCluster
from hdev.loading import locating
from hdev.model.maven import MavenRequest
from hdev.model.node import Finished, Node, NodeSession
from hdev.model.sources import Hdfs
from hdev.project import settings
from hdev.runs.connection import Connection
from hdev.runs.head_start import HeadStart
from hdev.services.definitions import Role
from hdev.spec.options import PathLike
from hdev.spec.plan import JOB_ARCHIVE, Code, Plan
from hdev.steps import kinds
from hdev.steps.common import run_folder, syntax
from hdev.steps.common.capacity import Capacity
from hdev.steps.common.placement import Placement
from hdev.steps.common.run_folder import RunFolder
from hdev.steps.kind import HOME_FOLDER
from hdev.storage import records
from hdev.storage.home import Home
from hdev.storage.records import Recorder, Run


class Session(ExitStack):
    """The planner's context where nothing is submitted, as for --dry-run and `export`.

    A resource is entered when it is first needed, and released at the end of the session's `with` block.
    """

    has_hdfs = True

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self.connection, self.project, self.listener = connection, connection.lifecycle.project, connection.listener
        self._has_python = False
        self.settings = connection.lifecycle.next_settings()
        self.scratch = self.enter_context(Scratch()).path

    @cached_property
    def cluster(self) -> RunningCluster:
        return self.connection.ready()

    @cached_property
    def _home(self) -> Home:
        return self.connection.home(self.cluster)

    def home(self, needed_for: Hdfs = HOME_FOLDER) -> Home:
        return self._home if needed_for.port is None else self.connection.home(self.cluster, [needed_for])

    def keep_from_prune(self, paths: Iterable[str]) -> None:
        self.enter_context(records.being_read(self._home, paths))

    def home_if_running(self) -> Home | None:
        running = self.connection.lifecycle.if_running()
        return self.connection.home(running) if running else None

    @property
    def node(self) -> Node:
        """The node on which the session's commands run."""
        return self.cluster.client

    @cached_property
    def run_folder(self) -> RunFolder:
        """The session's folder on the node, which is removed when the session ends."""
        node, run_id = self.node, records.new_id()
        self.enter_context(records.alive(self.project, run_id))
        opened = self.enter_context(node.open_session(records.tag(run_id), run_folder.root(run_id)))
        return RunFolder(opened, run_id, self.scratch / JOB_ARCHIVE)

    def provide_python(self, code: Code) -> RunFolder:
        if not self._has_python:
            self.run_folder.send_code()
            self.cluster.provide_python(code.python, self.run_folder.session)
            syntax.check_on_cluster(code, self.run_folder)
            self._has_python = True
        return self.run_folder

    def build_with_maven(self, request: MavenRequest) -> Finished:
        return self.cluster.build_with_maven(request)

    @contextmanager
    def placement(self, plan: Plan, run_id: str) -> Iterator[Placement]:
        """Reserves a folder for the plan's local input."""
        layout, home = self.cluster.layout, self.home()
        capacity = Capacity(layout.properties, layout.workers, layout.task_mb, layout.largest_task_mb, layout.profile)
        kinds.require_room(plan, capacity)
        with home.reserve_staging() as staged:
            yield Placement(plan, capacity, run_id, f"{home.runs}/{run_id}", staged)


class WorkerSession(Session):
    """The session of `check` and `debug`, which run scripts on a worker outside YARN. It holds off restarts."""

    @cached_property
    def cluster(self) -> RunningCluster:
        return self.enter_context(self.connection.lifecycle.for_job())

    @property
    def node(self) -> Node:
        return self.cluster.workers[0]


class RunSession(Session):
    """The session of a real run. Once it needs the cluster, it records the run and holds off restarts."""

    def __init__(self, connection: Connection, job: PathLike, head_start: HeadStart) -> None:
        super().__init__(connection)
        self._job, self._head_start, self.run_id = job, head_start, head_start.run_id
        self._sessions: dict[str, NodeSession] = {}

    @cached_property
    def _started(self) -> tuple[RunningCluster, Recorder, RunFolder]:
        path = locating.locate(self._job, self.project.root / self.settings.jobs)
        cluster = self.enter_context(self.connection.lifecycle.for_job())
        run = Run(self.run_id, locating.name_of(path), str(locating.folder_of(path)), time.time())
        recorder = self.enter_context(Recorder(self.connection.home(cluster), run))
        session = self._head_start.session_on(cluster.client, self)
        return cluster, recorder, RunFolder(session, self.run_id, self.scratch / JOB_ARCHIVE)

    @cached_property
    def cluster(self) -> RunningCluster:
        return self._started[0]

    @property
    def recorder(self) -> Recorder:
        return self._started[1]

    @cached_property
    def run_folder(self) -> RunFolder:
        return self._started[2]

    def session_on(self, role: Role) -> NodeSession:
        if role.name not in self._sessions:
            cluster = self.cluster if self.cluster.state.running(role.name) else self.connection.ready([role.name])
            node = cluster.node(cluster.state.named(role.name))
            self._sessions[role.name] = self.enter_context(node.open_session(records.tag(self.run_id), ""))
        return self._sessions[role.name]


class LocalContext:
    """The planner's context for --local, which never uses Docker."""

    has_hdfs = False

    def __init__(self, connection: Connection, scratch: Path) -> None:
        self.project, self.listener, self.scratch = connection.lifecycle.project, connection.listener, scratch
        self.settings = settings.resolve(self.project.root, {}, connection.lifecycle.flags)[0]

    def home(self, needed_for: Hdfs = HOME_FOLDER) -> Home:
        raise UsageError(f"--local cannot honour {needed_for}.", "Leave out --local to use the cluster.")

    def home_if_running(self) -> None:
        return None

    def keep_from_prune(self, paths: Iterable[str]) -> None:
        """--local reads nothing in HDFS."""

    def provide_python(self, code: Code) -> RunFolder:
        raise UsageError(
            "--local cannot ask the job's own code for its steps.", "Leave out --local to use the cluster."
        )
