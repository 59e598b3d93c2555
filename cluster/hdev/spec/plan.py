"""The plan of a run: everything that decides its result, as one immutable value."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Self

import msgspec

from hdev.errors import UsageError, nearest
from hdev.files.formats import Conversion
from hdev.files.local_files import LocalFile
from hdev.hadoop.entries import Entry
from hdev.model.python import Python
from hdev.model.sources import Hdfs, JobInput, Local, StepOutput, Value, short_hash
from hdev.spec.job import MrjobFacts
from hdev.spec.manifest import Manifest

FORMAT_VERSION = 1
LAUNCHER = "hdev_task.py"
MRJOB_HELPER = "hdev_mrjob.py"
JOB_ARCHIVE = "hdev_job.tar"
# Hadoop skips `_a.txt` even when it is named directly. The task wrapper takes this prefix off again.
VISIBLE = "hdev-visible."


class LocalInput(Value, frozen=True, tag="local input"):
    """An input of local files, as planning found them. The keys of `files` are names in the staging folder."""

    label: str
    source: Local
    conversion: Conversion
    files: Mapping[str, LocalFile]
    # The paths that Hadoop is given, each with the user's own name for it.
    roots: Mapping[str, str] = msgspec.field(name="tops")
    # True for `text=` and stdin, which no other run can use.
    is_temporary: bool = msgspec.field(default=False, name="is_fleeting")

    @property
    def name(self) -> str:
        """An identifier that differs between the inputs of a plan."""
        return short_hash(self.label, self.source, self.conversion)

    @property
    def sizes(self) -> dict[str, int]:
        return {name: file.size for name, file in self.files.items()}

    def place(self, of_run: str, staging: str) -> str:
        """Returns the HDFS folder, inside `of_run` or `staging`, that holds the copy as `files` and its index."""
        name = short_hash(self.label if self.is_temporary else os.fspath(self.source.absolute), self.conversion)
        return f"{of_run}/input/{name}" if self.is_temporary else f"{staging}/{name}-input"


class HdfsInput(Value, frozen=True, tag="hdfs input"):
    """An input of files in HDFS, as planning found them. Hadoop reads them where they lie."""

    label: str
    # The paths that Hadoop is given, and all the files that it will find there.
    roots: tuple[Entry, ...] = msgspec.field(name="tops")
    files: tuple[Entry, ...]
    is_raw: bool = False
    # The local path that has the same content, if `put` made this input from that path.
    original: str | None = None

    @property
    def name(self) -> str:
        """An identifier that differs between the inputs of a plan."""
        return short_hash(self.label, self.is_raw, *(root.path for root in self.roots))

    @property
    def sizes(self) -> dict[str, int]:
        return {entry.path: entry.size for entry in self.files}


Input = LocalInput | HdfsInput
# Only an export leaves `Hdfs` and `JobInput` open, for the cluster that it will run on.
StepInput = LocalInput | HdfsInput | StepOutput | Hdfs | JobInput


class Attachment(Value, frozen=True, tag="side file"):
    """A side file. A task finds it as `name`, and it travels as `shipped_as`, which is safe in a URI."""

    name: str
    shipped_as: str
    source: Local | Hdfs | StepOutput


class PlannedStep(Value, frozen=True):
    """What every step of a `Plan` has. Each kind of step adds its own fields in a subclass, which has a tag."""

    # The kind's name in messages.
    kind_title: ClassVar[str]
    # True for a program that launches its own jobs. Such a program may also write to folders beside its output.
    is_program: ClassVar[bool] = False

    name: str
    # For messages, and for Hadoop's pages.
    label: str
    inputs: tuple[StepInput, ...]
    whole_files: bool
    files: tuple[Attachment, ...]
    archives: tuple[Attachment, ...]
    libjars: tuple[Attachment, ...]
    cmdenv: Mapping[str, str]
    # The properties that hdev sets for the step, and those that the user set, which win. Both use the new names.
    implied_properties: Mapping[str, str]
    properties: Mapping[str, str]

    def attachments_by_field(self) -> dict[str, tuple[Attachment, ...]]:
        return {"files": self.files, "archives": self.archives, "libjars": self.libjars}

    def attachments(self) -> list[Attachment]:
        return [side for sides in self.attachments_by_field().values() for side in sides]

    def summary(self) -> str:
        """Returns what the step runs, for the line that introduces a run."""
        raise NotImplementedError

    def own_files(self) -> list[str]:
        """Returns the job's files that the step runs or compiles."""
        raise NotImplementedError

    def words(self) -> list[str]:
        """Returns every word of the step's commands."""
        raise NotImplementedError

    def with_words(self, change: Callable[[Sequence[str]], tuple[str, ...]]) -> Self:
        """Returns the step with the words of each of its commands changed."""
        raise NotImplementedError

    def task_files(self, code: "Code") -> Sequence[Attachment]:
        """Returns the files that a task may have beside the job's archive."""
        return self.files

    def reads_text(self) -> bool:
        """Returns whether the input must be lines of text."""
        return True

    @property
    def title(self) -> str:
        """The step's shortest name for messages. The only step of a job goes by the job's name."""
        return self.name if self.label.endswith(f": {self.name}") else self.label

    def all_properties(self) -> dict[str, str]:
        return {**self.implied_properties, **self.properties}


class Code(Value, frozen=True, tag="code"):
    """The job's files, and the Python that runs them."""

    folder: Path
    manifest: Manifest
    # SHA-256 of the archive of the job's files.
    digest: str
    python: Python
    # True if --python or job.toml named the version, and False for a default.
    python_is_named: bool
    scripts: tuple[str, ...]
    mrjob: str | None


class Shown(Value, frozen=True, tag="shown"):
    """What `--show` asks for: the records of this stage of the last step, in place of the result."""

    stage: str
    key: str | None


class StepFingerprint(Value, frozen=True, tag="step fingerprint"):
    # A hash of each thing that decides the step's result, other than the job's files, by its name in messages.
    parts: Mapping[str, str]
    # The scripts and modules that only other steps use.
    unseen_files: tuple[str, ...]


class Fingerprints(Value, frozen=True, tag="fingerprints"):
    """Hashes of the content of everything that decides the result of each step whose output `--from` can reuse."""

    job_files: Mapping[str, str]
    steps: Mapping[str, StepFingerprint]
    # The local side files as they were hashed. A run that would ship another content fails.
    side_files: tuple[LocalFile, ...]


class Plan(Value, frozen=True, tag="plan"):
    job: str
    code: Code
    steps: tuple[PlannedStep, ...]
    # The side files in HDFS, as they were found.
    side_entries: tuple[Entry, ...]
    output: Local | Hdfs | None
    output_protocol: str | None
    force: bool
    timeout: float | None
    # The steps that do not run, each with the HDFS folder in which an earlier run left its output.
    reused: Mapping[str, str] = {}
    shown: Shown | None = None
    # What scripts measure of themselves: `profile`, and `lines` for coverage.
    measures: tuple[str, ...] = ()
    fingerprints: Fingerprints | None = None
    mrjob_facts: MrjobFacts = MrjobFacts()
    format: int = FORMAT_VERSION

    def steps_to_run(self) -> list[PlannedStep]:
        return [step for step in self.steps if step.name not in self.reused]

    def step_named(self, name: str, option: str) -> PlannedStep:
        by_name = {step.name: step for step in self.steps}
        if name not in by_name:
            cure = f"{nearest(name, by_name)}{option} takes {', '.join(by_name)}."
            raise UsageError(f"{self.job} has no step {name}.", cure)
        return by_name[name]

    def reader_of_text(self, step: PlannedStep) -> PlannedStep | None:
        """Returns the first step that reads that step's output as lines, or that gets those lines as a side file."""
        output = StepOutput(step.name)
        for later in self.steps:
            if (output in later.inputs and later.reads_text()) or any(side.source == output for side in later.files):
                return later
        return None

    def inputs(self) -> list[Input]:
        """Returns each input once, though several steps may read it."""
        inputs = (source for step in self.steps_to_run() for source in step.inputs if isinstance(source, Input))
        return list({source.name: source for source in inputs}.values())

    def attachments(self) -> list[Attachment]:
        return list(dict.fromkeys(side for step in self.steps_to_run() for side in step.attachments()))
