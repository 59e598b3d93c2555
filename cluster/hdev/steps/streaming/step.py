"""A Streaming step, as a job declares it and as a plan settles it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Self

import msgspec
from msgspec.structs import replace

from hdev.errors import UsageError
from hdev.model import wording
from hdev.spec.commands import Program
from hdev.spec.job import StepSpec
from hdev.spec.plan import PlannedStep

# The options that Streaming gets just as the user wrote them.
PASSED_ON = ("partitioner", "inputformat", "inputreader", "outputformat", "io")


class StreamingSpec(StepSpec, frozen=True, kw_only=True):
    title = "Streaming"
    runs_python = True

    # The program for each role. There is always a mapper.
    commands: Mapping[str, Program]
    # The options among `PASSED_ON` that are set.
    passed_on: Mapping[str, str] = msgspec.field(default_factory=dict)
    sort_values: bool = False
    # True if the mapper would silently take bytes that are not UTF-8 for Latin-1.
    check_utf8: bool = False
    # Each mapper gets one file's name, and fetches the file itself.
    reads_names: bool = False

    def programs(self) -> dict[str, Program]:
        return dict(self.commands)

    def tasks_have_job_files(self) -> bool:
        return all(program.words for program in self.commands.values())

    def with_arguments(self, arguments: Sequence[str]) -> Self:
        if mark := next((word for word in arguments if word in ("@input", "@output")), None):
            raise UsageError(
                f"{mark} stands for a path only for a driver or a Java program. A mapper reads its input on stdin.",
                "Leave it out, or run a script that launches its own jobs with --driver.",
            )
        commands = {role: program.with_arguments(arguments) for role, program in self.commands.items()}
        return replace(self, commands=commands)


class StreamingStep(PlannedStep, frozen=True, tag="streaming"):
    kind_title = "Streaming"

    mapper: Program
    combiner: Program | None
    reducer: Program | None
    reducers: int
    # If False, the number is a default, which the property mapreduce.job.reduces may still change.
    reducers_are_fixed: bool
    # True if the job or that property has set the number.
    declares_reducers: bool
    partitioner: str | None
    inputformat: str | None
    inputreader: str | None
    outputformat: str | None
    io: str | None
    sort_values: bool
    check_utf8: bool
    # Hadoop is given a list of the input's files, and each mapper one line of it.
    reads_names: bool

    def programs(self) -> dict[str, Program]:
        roles = {"mapper": self.mapper, "combiner": self.combiner, "reducer": self.reducer}
        return {role: program for role, program in roles.items() if program}

    def passes_lines(self) -> bool:
        record_types = [self.properties.get(f"stream.{pipe}") for pipe in ("map.input", "map.output", "reduce.input")]
        return {self.io, *record_types}.isdisjoint(("rawbytes", "typedbytes"))

    def summary(self) -> str:
        if not self.reducers:
            return f"mapper {self.mapper.text}, map-only"
        roles = [f"{role} {program.text}" for role, program in self.programs().items()]
        roles += [] if self.reducer else ["sorted with no reducer"]
        return ", ".join([*roles, wording.counted(self.reducers, "reducer")] if self.reducers > 1 else roles)

    def own_files(self) -> list[str]:
        return [program.script for program in self.programs().values() if program.script]

    def words(self) -> list[str]:
        return [word for program in self.programs().values() for word in program.words]

    def with_words(self, change: Callable[[Sequence[str]], tuple[str, ...]]) -> Self:
        programs = {role: replace(old, words=change(old.words)) for role, old in self.programs().items()}
        return replace(self, **programs)

    def reads_text(self) -> bool:
        reader = self.inputformat or "TextInputFormat"
        is_binary = self.io in ("rawbytes", "typedbytes") or "Sequence" in reader
        return reader.endswith("TextInputFormat") and not is_binary and not self.reads_names
