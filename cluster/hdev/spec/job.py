"""A job as its folder, its job.toml and the flags describe it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Self

import msgspec

from hdev.model.sources import Hdfs, JobInput, Local, Source, StepOutput, Value
from hdev.spec.commands import Program

SCRIPT_ROLES = ("mapper", "combiner", "reducer")


class SideFile(msgspec.Struct, frozen=True):
    """A file that appears in a task's working folder as `name`."""

    name: str
    source: Local | Hdfs | StepOutput


class StepSpec(msgspec.Struct, frozen=True, kw_only=True):
    """What every step of a `Job` has. Each kind of step adds its own fields in a subclass."""

    # The kind's name in messages.
    title: ClassVar[str]
    runs_python: ClassVar[bool] = False
    takes_variables: ClassVar[bool] = False
    # True for a step that only holds the options, until the job's own code has described the real steps.
    is_placeholder: ClassVar[bool] = False
    # True for a step that works in the job's folder as its author would: it finds its data there, and the files' times.
    # Such a step has an input only if the user names one.
    works_in_folder: ClassVar[bool] = False
    # How such a step is told of its input, and an example.
    input_mark: ClassVar[str] = "@input among its arguments"
    input_example: ClassVar[str] = "-- @input @output"
    # True for a step that also reads a partition whose name Hadoop skips, such as _c0=a.
    reads_hidden_partitions: ClassVar[bool] = False

    name: str
    reducers: int | None = None
    whole_files: bool = False
    # If this is empty, the step reads the step before it, or else the job's input.
    input: tuple[Source, ...] = ()
    files: tuple[SideFile, ...] = ()
    archives: tuple[SideFile, ...] = ()
    libjars: tuple[SideFile, ...] = ()
    cmdenv: dict[str, str] = msgspec.field(default_factory=dict)
    # Properties are stored under their new names.
    properties: dict[str, str] = msgspec.field(default_factory=dict)

    def programs(self) -> dict[str, Program]:
        """Returns the commands that the step starts, by their roles."""
        return {}

    def own_files(self) -> list[str]:
        """Returns the job's files that the step runs or compiles."""
        return [program.script for program in self.programs().values() if program.script]

    def launched_scripts(self) -> list[str]:
        """Returns the job's Python files that the step's own commands may start."""
        return []

    def reads_input(self) -> bool:
        return True

    def needs_input(self) -> bool:
        """Returns False for a step that reads an input only if the user names one."""
        return True

    def input_numbers(self) -> set[int]:
        """Returns the numbers by which the step names single inputs, as in @input2."""
        return set()

    def build_folders(self) -> tuple[list[Path], list[Path]]:
        """Returns the local folders that the step's build reads, and those that hold the output of earlier builds."""
        return [], []

    def separate_files(self) -> list[SideFile]:
        """Returns the local files, such as a jar, that travel apart from the job's folder even if they lie in it."""
        return []

    def side_files(self) -> tuple[SideFile, ...]:
        return (*self.files, *self.archives, *self.libjars, *self.separate_files())

    def tasks_have_job_files(self) -> bool:
        """Returns whether each of the step's tasks gets a copy of the job's folder."""
        return False

    def with_arguments(self, arguments: Sequence[str]) -> Self:
        """Returns the step with the words after `--` added, or unchanged if it has nothing that would take them."""
        return self


class MrjobFacts(Value, frozen=True, tag="mrjob facts"):
    """What an export must know of an mrjob job in order to keep secrets out."""

    confs: tuple[Path, ...] = ()
    # The variables that a configuration outside the job's folder sets, and that the job's own options do not.
    outside_variables: tuple[str, ...] = ()
    # For each short option of the job's own, such as -p, the long one, such as --password.
    long_options: Mapping[str, str] = {}


class Job(msgspec.Struct, frozen=True):
    name: str
    folder: Path
    steps: tuple[StepSpec, ...]
    python: str | None = None
    input: tuple[Local | Hdfs, ...] = ()
    bundled: bool = False
    # The file of an mrjob job, and what mrjob has said of that job.
    mrjob: str | None = None
    mrjob_facts: MrjobFacts = msgspec.field(default_factory=MrjobFacts)
    output_protocol: str | None = None
    # False for a jar that was named alone, which may lie anywhere.
    ships_folder: bool = True
    # False where the user asked to leave its requirements.txt uninstalled.
    installs_requirements: bool = True
    # What the user should know of how hdev read the job.
    notes: tuple[str, ...] = ()
    # True if --only has left one step of several.
    is_excerpt: bool = False

    @property
    def has_several_steps(self) -> bool:
        return len(self.steps) > 1 or self.is_excerpt

    def scripts(self) -> list[str]:
        """Returns the job's Python scripts, relative to its folder."""
        programs = (program for step in self.steps for program in step.programs().values())
        return list(dict.fromkeys(program.script for program in programs if program.script and program.is_python))

    def own_files(self) -> set[str]:
        return {name for step in self.steps for name in step.own_files()}

    def inputs_of(self, number: int) -> tuple[Source, ...]:
        if not self.steps[number].reads_input():
            return ()
        return self.steps[number].input or (StepOutput(self.steps[number - 1].name) if number else JobInput(),)
