"""A Hive step, as a job declares it and as a plan settles it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from hdev.spec.job import StepSpec
from hdev.spec.plan import PlannedStep


@dataclass(frozen=True, kw_only=True)
class HiveSpec(StepSpec):
    title = "Hive script"
    runs_python = works_in_folder = takes_variables = True
    input_mark, input_example = "${hivevar:input}", "LOCATION '${hivevar:input}'"

    script: str
    variables: dict[str, str] = field(default_factory=dict)
    # Whether the script has a variable for the input, and the job's Python files that the script names.
    names_input: bool = False
    python_files: tuple[str, ...] = ()

    def own_files(self) -> list[str]:
        return [self.script]

    def launched_scripts(self) -> list[str]:
        return list(self.python_files)

    def reads_input(self) -> bool:
        return self.names_input


class HiveStep(PlannedStep, frozen=True, tag="hive"):
    kind_title = "Hive"
    is_program = True

    script: str
    variables: Mapping[str, str]

    def summary(self) -> str:
        return f"{self.script} (Hive)"

    def own_files(self) -> list[str]:
        return [self.script]

    def words(self) -> list[str]:
        return [self.script, *(f"{name}={value}" for name, value in self.variables.items())]

    def with_words(self, change: Callable[[Sequence[str]], tuple[str, ...]]) -> Self:
        return self

    def reads_text(self) -> bool:
        return False
