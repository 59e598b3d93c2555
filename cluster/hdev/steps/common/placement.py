"""The places of a run's files, which a step's command names."""

from collections.abc import Callable, Mapping, Sequence
from urllib.parse import quote

import msgspec

from hdev.files.local_files import is_hidden
from hdev.hadoop import properties
from hdev.hadoop.entries import Entry
from hdev.hadoop.webhdfs import literal
from hdev.model.shared_code import tuning
from hdev.model.sources import Hdfs, StepOutput, short_hash
from hdev.spec.plan import JOB_ARCHIVE, VISIBLE, Attachment, HdfsInput, LocalInput, Plan, PlannedStep, StepInput
from hdev.steps.common import run_folder
from hdev.steps.common.capacity import Capacity
from hdev.storage import records

_TAGS = "mapreduce.job.tags"
_SHUFFLE = "mapreduce.job.reduce.shuffle.consumer.plugin.class"
_QUEUE, _QUEUES = "mapreduce.job.queuename", "yarn.scheduler.capacity.root.queues"


class Target(msgspec.Struct, frozen=True):
    """The places of a step's parts on the cluster that runs the step: hdev's own, or that of an export's user."""

    python: str
    # The URIs of hdev's helper scripts and the job's archive, and the URI of a side file.
    shipped: Sequence[str]
    uri: Callable[[Attachment], str]
    # Returns an input's paths as Hadoop globs, so a literal path must go through `webhdfs.literal`.
    globs: Callable[[StepInput], list[str]]
    # The file that lists the input's files, for a step whose mappers read file names.
    list_of_files: str
    cmdenv: Mapping[str, str] = msgspec.field(default_factory=dict)
    # Properties that change no result. The plan's properties override them.
    tuning: Mapping[str, str] = msgspec.field(default_factory=dict)
    # An export's user may add -D options, and so change a number of reducers that is only a default.
    takes_more_properties: bool = False
    # The URIs of the archives that have an export's Python.
    archives: Sequence[str] = ()


class Placement(msgspec.Struct, frozen=True):
    """The places on hdev's own cluster, from which the commands of `run` and --dry-run are made."""

    plan: Plan
    capacity: Capacity
    run_id: str
    # Two folders in HDFS: the run's own, and the staging folder that the run has reserved for local input.
    folder: str
    staging: str

    def output(self, step_name: str) -> str:
        if step_name in self.plan.reused:
            return self.plan.reused[step_name]
        if step_name == self.plan.steps[-1].name:
            return f"{self.folder}/output"
        # A program names further folders after its output, so no other step's output may lie beside a program's.
        is_program = any(step.is_program and step.name == step_name for step in self.plan.steps)
        return f"{self.folder}/steps/{step_name}" + ("/output" if is_program else "")

    def mirror(self, local: LocalInput) -> str:
        return local.place(self.folder, self.staging)

    def readable(self, root: Entry) -> str:
        """Returns the path to give Hadoop. Hadoop skips even a named hidden file, so the run reads a copy of it."""
        copy = f"{self.folder}/input/{short_hash(root.path)}/{VISIBLE}{root.name}"
        return copy if is_hidden(root.name) else root.path

    def paths(self, source: StepInput) -> dict[str, str]:
        """Returns the paths that Hadoop is given, each with the user's own name for it."""
        if isinstance(source, LocalInput):
            return {f"{self.mirror(source)}/files/{root}": name for root, name in source.roots.items()}
        if isinstance(source, HdfsInput):
            return {self.readable(root): source.original or str(Hdfs(root.path)) for root in source.roots}
        assert isinstance(source, StepOutput)
        return {self.output(source.step): str(Hdfs(self.output(source.step)))}

    def list_of_files(self, step: PlannedStep) -> str:
        return f"{self.folder}/input/files-of-{step.name}"

    def tuned(self, step: PlannedStep, needs: tuning.Needs, sizes: Mapping[str, int]) -> dict[str, str]:
        """Returns the properties that make the step quick, and that have its reducers count their heaviest keys."""
        return self.capacity.quick_properties(step.properties, needs, sizes) | self.counting_keys(step)

    def counting_keys(self, step: PlannedStep) -> dict[str, str]:
        return {_SHUFFLE: "org.apache.hadoop.mapred.CountingShuffle", "hdev.keys.folder": self._logs(step)}

    def target(
        self, step: PlannedStep, tuned: Mapping[str, str], helpers: Sequence[str], variables: Mapping[str, str]
    ) -> Target:
        """Returns the step's target. `helpers` are hdev's scripts for each task, and `variables` are for them."""
        python, shipped = self.plan.code.python, run_folder.shipped(self.run_id)
        of_cluster = properties.current(self.capacity.properties)
        return Target(
            python=python.executable,
            shipped=[*(f"{shipped}/{name}" for name in helpers), f"{run_folder.root(self.run_id)}/{JOB_ARCHIVE}"],
            uri=self.uri,
            globs=lambda source: [literal(path) for path in self.paths(source)],
            list_of_files=literal(self.list_of_files(step)),
            cmdenv={"HDEV_TASK_LOGS": self._logs(step), **variables, **python.environment},
            tuning={name: value for name, value in tuned.items() if name not in of_cluster},
        )

    def final_properties(self, step: PlannedStep) -> dict[str, str]:
        """Returns the properties that must win over the user's own."""
        of_cluster = properties.current(self.capacity.properties)
        tags = filter(None, [records.tag(self.run_id), step.properties.get(_TAGS, of_cluster.get(_TAGS))])
        names_foreign_queue = _QUEUE in step.properties and _QUEUES not in of_cluster
        return {_TAGS: ",".join(tags)} | ({_QUEUE: "default"} if names_foreign_queue else {})

    def _logs(self, step: PlannedStep) -> str:
        return f"{run_folder.logs(self.run_id)}/{step.name}"

    def uri(self, side: Attachment) -> str:
        if isinstance(side.source, Hdfs):
            return "hdfs://" + quote(side.source.path)
        return f"{run_folder.shipped(self.run_id)}/{side.shipped_as}"
