"""A driver's step, as a job declares it and as a plan settles it."""

import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import Self

from msgspec.structs import replace

from hdev.model.sources import Local
from hdev.spec.commands import Program
from hdev.spec.job import StepSpec
from hdev.spec.plan import Attachment, Code, PlannedStep
from hdev.steps.common.programs import input_numbers, marks_in


class DriverSpec(StepSpec, frozen=True, kw_only=True):
    title = "driver"
    runs_python = works_in_folder = True

    program: Program
    # The job's Python files that the driver may launch.
    scripts: tuple[str, ...]

    def programs(self) -> dict[str, Program]:
        return {"driver": self.program}

    def launched_scripts(self) -> list[str]:
        return list(self.scripts)

    def reads_input(self) -> bool:
        return any(mark != "@output" for mark in marks_in(self.program.words))

    def input_numbers(self) -> set[int]:
        return input_numbers(self.program.words)

    def with_arguments(self, arguments: Sequence[str]) -> Self:
        program = replace(self.program, words=(*self.program.words, *arguments))
        return replace(self, program=program)


class DriverStep(PlannedStep, frozen=True, tag="driver"):
    """A command that launches its own jobs."""

    kind_title = "driver"
    is_program = True

    program: Program

    def summary(self) -> str:
        return f"the driver {shlex.join(self.program.words)}"

    def own_files(self) -> list[str]:
        return [self.program.script] if self.program.script else []

    def words(self) -> list[str]:
        return list(self.program.words)

    def with_words(self, change: Callable[[Sequence[str]], tuple[str, ...]]) -> Self:
        return replace(self, program=replace(self.program, words=change(self.program.words)))

    def task_files(self, code: Code) -> list[Attachment]:
        """Returns the job's Python files by the bare names that `-file` gives them, where those names are clear."""
        paths = [PurePosixPath(name) for name in code.manifest.sizes if name.endswith(".py")]
        counts = Counter(path.name for path in paths)
        return [Attachment(path.name, "", Local(str(code.folder / path))) for path in paths if counts[path.name] == 1]
