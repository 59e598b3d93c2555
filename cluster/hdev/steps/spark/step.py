"""A PySpark step, as a job declares it and as a plan settles it."""

import shlex
from collections.abc import Callable, Sequence
from typing import Self

from msgspec.structs import replace

from hdev.spec.commands import PYTHON, Program
from hdev.spec.job import StepSpec
from hdev.spec.plan import PlannedStep
from hdev.steps.common.programs import OUTPUT_ARGUMENT, input_numbers, marks_in

DEPLOY_MODES = ("client", "cluster")


class SparkSpec(StepSpec, frozen=True, kw_only=True):
    title = "PySpark script"
    runs_python = works_in_folder = reads_hidden_partitions = True

    script: str
    arguments: tuple[str, ...] = ()
    deploy_mode: str = "client"

    def programs(self) -> dict[str, Program]:
        return {"script": Program(self.script, (PYTHON, self.script), self.script)}

    def reads_input(self) -> bool:
        return set(marks_in(self.arguments)) != {OUTPUT_ARGUMENT}

    def needs_input(self) -> bool:
        return bool(marks_in(self.arguments))

    def input_numbers(self) -> set[int]:
        return input_numbers(self.arguments)

    def with_arguments(self, arguments: Sequence[str]) -> Self:
        return replace(self, arguments=(*self.arguments, *arguments))


class SparkStep(PlannedStep, frozen=True, tag="spark"):
    """A PySpark script. Its `properties` have the names that Spark knows, so Hadoop's begin with spark.hadoop."""

    kind_title = "PySpark"
    is_program = True

    script: str
    arguments: tuple[str, ...]
    deploy_mode: str

    def summary(self) -> str:
        mode = " in cluster mode" if self.deploy_mode == "cluster" else ""
        return f"{shlex.join([self.script, *self.arguments])} (PySpark{mode})"

    def own_files(self) -> list[str]:
        return [self.script]

    def words(self) -> list[str]:
        return [self.script, *self.arguments]

    def with_words(self, change: Callable[[Sequence[str]], tuple[str, ...]]) -> Self:
        return replace(self, arguments=change(self.arguments))

    def reads_text(self) -> bool:
        return False

    def all_arguments(self) -> list[str]:
        """Returns the arguments, followed by the input and the output unless the user has placed one of those."""
        return [*self.arguments, *(["@input", OUTPUT_ARGUMENT] if self.inputs and not marks_in(self.arguments) else [])]
