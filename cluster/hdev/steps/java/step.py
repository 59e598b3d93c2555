"""A Java step, as a job declares it and as a plan settles it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import replace

from hdev.model.sources import Local
from hdev.spec.job import SideFile, StepSpec
from hdev.spec.plan import Attachment, PlannedStep
from hdev.steps.common.programs import input_numbers


class MavenProject(msgspec.Struct, frozen=True):
    """The pom.xml of the main class, the folders of the modules that it needs, and a hash of their files."""

    pom: Path
    modules: tuple[Path, ...]
    digest: str


class JavaProgram(msgspec.Struct, frozen=True):
    """A main class in a jar, or in `sources` relative to the job. With neither, the class is Hadoop's own."""

    main: str
    jar: Local | None = None
    sources: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    maven: MavenProject | None = None


class JavaSpec(StepSpec, frozen=True, kw_only=True):
    title = "Java"

    program: JavaProgram

    def own_files(self) -> list[str]:
        return list(self.program.sources)

    def build_folders(self) -> tuple[list[Path], list[Path]]:
        modules = self.program.maven.modules if self.program.maven else ()
        return [module / name for module in modules for name in ("src", "pom.xml")], [
            module / "target" for module in modules
        ]

    def separate_files(self) -> list[SideFile]:
        return [SideFile(self.program.jar.absolute.name, self.program.jar)] if self.program.jar else []

    def input_numbers(self) -> set[int]:
        return input_numbers(self.program.arguments)

    def with_arguments(self, arguments: Sequence[str]) -> Self:
        program = replace(self.program, arguments=(*self.program.arguments, *arguments))
        return replace(self, program=program)


class JavaStep(PlannedStep, frozen=True, tag="java"):
    """A program that submits its own jobs. It comes from a jar, from the job's sources, or from Hadoop."""

    kind_title = "Java"
    is_program = True

    main: str
    jar: Attachment | None
    sources: tuple[str, ...]
    # The default number of reducers for the program's jobs, which no property changes.
    reducers: int | None
    # @input, @input1 and so on, and @output mark the places of the paths.
    arguments: tuple[str, ...]
    maven: MavenProject | None = None

    def attachments_by_field(self) -> dict[str, tuple[Attachment, ...]]:
        return super().attachments_by_field() | {"jar": (self.jar,) if self.jar else ()}

    def summary(self) -> str:
        origin = f", from {self.jar.name}" if self.jar else ", built by Maven" if self.maven else ""
        return f"{self.main} (Java{origin})"

    def own_files(self) -> list[str]:
        return list(self.sources)

    def words(self) -> list[str]:
        return list(self.arguments)

    def with_words(self, change: Callable[[Sequence[str]], tuple[str, ...]]) -> Self:
        return replace(self, arguments=change(self.arguments))
