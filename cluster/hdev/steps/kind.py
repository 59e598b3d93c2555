"""The protocol for a kind of step. Code outside a kind's folder knows a step only through this protocol."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from hdev.detect.discovery import Scripts
from hdev.errors import HdevError
from hdev.events import Listener
from hdev.hadoop.client_log import ClientLog
from hdev.hadoop.webhdfs import WebHdfs
from hdev.model.maven import MavenRequest
from hdev.model.node import Finished, Node, NodeSession
from hdev.model.python import Python
from hdev.model.sources import Hdfs
from hdev.project.folder import Project
from hdev.project.settings import Settings
from hdev.services.definitions import Role
from hdev.spec.job import Job, StepSpec
from hdev.spec.manifest import Manifest
from hdev.spec.options import JobTable, StepTable
from hdev.spec.plan import Attachment, Code, HdfsInput, PlannedStep
from hdev.steps.common.capacity import Capacity
from hdev.steps.common.diagnosis import FailureAnalyzer
from hdev.steps.common.export_script import ExportedStep, ExportScript
from hdev.steps.common.placement import Placement
from hdev.steps.common.run_folder import RunFolder
from hdev.storage.home import Home

Spec = TypeVar("Spec", bound=StepSpec)
Step = TypeVar("Step", bound=PlannedStep)
# Keys of job.toml, with their values.
Keys = dict[str, Any]
# Fields of a step, with their values.
Fields = dict[str, Any]
HOME_FOLDER = Hdfs(".")


class OneStepJob(NamedTuple):
    """What the user has typed for a job that is not a pipeline."""

    folder: Path
    flags: StepTable
    # False if there is a job.toml, or with --no-launch.
    reads_launch: bool
    has_arguments: bool


class Rival(NamedTuple):
    """A second job in a folder of Streaming scripts, with the flags that run each of that job's programs."""

    what: str
    choices: list[list[str]]


class PlanContext(Protocol):
    """What the planner and the kinds may use. Only `home`, `keep_from_prune` and `provide_python` start a cluster."""

    project: Project
    settings: Settings
    listener: Listener
    # A local folder that lasts as long as the run.
    scratch: Path
    # False for --local, which has no cluster.
    has_hdfs: bool

    def home(self, needed_for: Hdfs = HOME_FOLDER) -> Home: ...

    def home_if_running(self) -> Home | None: ...

    def keep_from_prune(self, paths: Iterable[str]) -> None:
        """Makes `prune` spare, until this run ends, the earlier runs in whose folders the HDFS paths lie."""

    def provide_python(self, code: Code) -> RunFolder:
        """Sends the job to the cluster, installs its Python and checks its syntax, once for each run."""


class RunContext(Protocol):
    """What a kind may use to run a step on the cluster. hdev/runs/on_yarn.py implements it."""

    placement: Placement
    run_folder: RunFolder
    workers: list[Node]
    hdfs: WebHdfs
    analyzer: FailureAnalyzer
    listener: Listener
    # The user's own name for each HDFS path that a message might otherwise show.
    origins: dict[str, str]
    # Whether someone reads the run's result as text.
    needs_text: bool
    # If the last step's output is not that text: the folder that has the text, or the reason why there is none.
    text_of_result: str | HdevError | None

    def provide_python(self) -> None: ...

    def stored_inputs(self, step: PlannedStep) -> list[HdfsInput]: ...

    def build_with_maven(self, request: MavenRequest) -> Finished: ...

    def open_driver_session(self) -> AbstractContextManager[NodeSession]:
        """Opens a session in a container of its own, which sees the run's folder and nothing of the host."""

    def session_on(self, role: Role) -> NodeSession:
        """Returns the run's session on that role's container, and starts the role's service if necessary."""

    def submit(
        self, step: PlannedStep, command: Sequence[str], log: ClientLog, session: NodeSession | None = None
    ) -> int:
        """Runs a command, feeds its output to the log, watches and records its jobs, and returns its exit code."""


class StepKind(ABC, Generic[Spec, Step]):
    """A kind of step, such as Streaming or Java. A kind overrides the optional methods as it needs to.

    Every run loads every kind, so a method imports the modules that only its own kind's jobs need.
    """

    spec_type: type[Spec]
    step_type: type[Step]
    # The keys of job.toml that choose this kind, and the endings of the files that may be such a job.
    keys: tuple[str, ...] = ()
    endings: tuple[str, ...] = ()
    has_deploy_modes = False
    # The variables that make a step on another cluster behave as on hdev's, unless the job sets them itself.
    export_variables: ClassVar[Mapping[str, str]] = {"TZ": "UTC", "LANG": "C.UTF-8"}

    # Recognising

    def job_folder(self, file: Path) -> Path | None:
        """Returns the job's folder for a file of this kind, or None if the file's own folder is the job's."""
        return None

    def recognize_file(self, folder: Path, name: str, table: JobTable) -> Keys | None:
        """Returns the keys that run a file which the user has named, if the file is of this kind."""
        return None

    def recognize_folder(self, folder: Path, shipped: Manifest, scripts: Scripts) -> Keys | None:
        """Returns the keys that run a folder which has no mapper, if the folder is a job of this kind."""
        return None

    def find_rival(self, folder: Path, shipped: Manifest) -> Rival | None:
        """Returns this kind's job in a folder that also has a mapper. hdev then asks which job is meant."""
        return None

    def complete(self, table: JobTable, job: OneStepJob) -> tuple[JobTable, tuple[str, ...]]:
        """Fills in the keys that a job of one step may leave out. Also returns notes for the user."""
        return table, ()

    @abstractmethod
    def define(self, table: StepTable, shared: Fields, folder: Path, where: str) -> Spec:
        """Returns the step that the keys describe. `shared` has the fields of `StepSpec`, and `where` is for errors."""

    # Planning

    def introduce(self, job: Job) -> str:
        """Returns a summary of a job whose step is a placeholder. Refuses what can be refused without a cluster."""
        return job.name

    def adjust_requirements(self, listing: str, listener: Listener) -> str:
        """Returns the text of requirements.txt without what the cluster provides for this kind."""
        return listing

    def adjust_python(self, job: Job, python: Python, listener: Listener) -> Python:
        """Returns the job's Python with what this kind's steps need beside requirements.txt."""
        return python

    def expand(self, job: Job, code: Code, is_raw: bool, context: PlanContext) -> Job:
        """Returns the job with its real steps in place of a placeholder."""
        return job

    @abstractmethod
    def plan(self, job: Job, spec: Spec, shared: Fields, separate: Sequence[Attachment]) -> Step:
        """Returns the planned step. `shared` has `PlannedStep`'s fields, and `separate` the spec's `separate_files`."""

    @abstractmethod
    def review(self, step: Step) -> list[str]:
        """Refuses a step that cannot work with the input that was found. Returns notes for the user."""

    # Running

    def require_room(self, step: Step, capacity: Capacity) -> None:
        """Refuses a step that the cluster is too small for."""
        capacity.require_room(step)

    @abstractmethod
    def prepare(self, step: Step, context: RunContext) -> None:
        """Does the work that must succeed before the job's first step may start, such as compiling."""

    @abstractmethod
    def command(self, step: Step, placement: Placement, sizes: Mapping[str, int]) -> list[str]:
        """Returns the command that runs the step, which --dry-run prints. `sizes` are those of the input's files."""

    @abstractmethod
    def run(self, step: Step, command: Sequence[str], context: RunContext) -> None:
        """Submits the command. If the step fails, raises an error that explains the failure."""

    # Exporting

    @abstractmethod
    def export(self, step: Step, script: ExportScript) -> ExportedStep:
        """Returns the step's part of an export."""
