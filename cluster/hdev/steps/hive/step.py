"""A Hive step, as a job declares it and as a plan settles it."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Self

import msgspec

from hdev.spec.job import StepSpec
from hdev.spec.plan import PlannedStep

RESOURCE_KINDS = {"files": "FILE", "archives": "ARCHIVE", "libjars": "JAR"}
PATH_VARIABLE = re.compile(r"\$\{(?:hivevar:)?(input\d*|output)\}")


class HiveSpec(StepSpec, frozen=True, kw_only=True):
    title = "Hive script"
    runs_python = works_in_folder = takes_variables = True
    input_mark, input_example = "${hivevar:input}", "LOCATION '${hivevar:input}'"

    script: str
    variables: dict[str, str] = msgspec.field(default_factory=dict)
    # The script's variables for inputs, such as input2, and the job's Python files that the script names.
    input_variables: frozenset[str] = frozenset()
    python_files: tuple[str, ...] = ()

    def own_files(self) -> list[str]:
        return [self.script]

    def launched_scripts(self) -> list[str]:
        return list(self.python_files)

    def reads_input(self) -> bool:
        return bool(self.input_variables)

    def input_numbers(self) -> set[int]:
        return {int(name.removeprefix("input")) for name in self.input_variables - {"input"}}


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
        pairs = (change([f"--{name}={value}"])[0].partition("=") for name, value in self.variables.items())
        return msgspec.structs.replace(self, variables={name[2:]: value for name, _, value in pairs})

    def reads_text(self) -> bool:
        return False
