"""Java as a kind of step."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from msgspec.structs import replace

from hdev.detect.discovery import Scripts
from hdev.errors import UsageError
from hdev.hadoop import properties
from hdev.model import wording
from hdev.model.sources import Local
from hdev.spec import manifest
from hdev.spec.job import Job
from hdev.spec.manifest import Manifest
from hdev.spec.options import STREAMING_KEYS, JobTable, StepTable, is_set
from hdev.spec.plan import Attachment
from hdev.steps.common import programs
from hdev.steps.common.export_script import ExportedStep, ExportScript
from hdev.steps.common.placement import Placement
from hdev.steps.java import driver_command
from hdev.steps.java.step import JavaProgram, JavaSpec, JavaStep
from hdev.steps.kind import Fields, Keys, OneStepJob, Rival, RunContext, StepKind


class JavaKind(StepKind[JavaSpec, JavaStep]):
    spec_type, step_type = JavaSpec, JavaStep
    # `jar` is a jar, a source file, or "." for the job's sources.
    keys = ("jar", "main")
    # Before Java 18, the default charset follows the machine's locale.
    export_variables: ClassVar[Mapping[str, str]] = {"TZ": "UTC", "JAVA_TOOL_OPTIONS": "-Dfile.encoding=UTF-8"}
    endings = (".java", ".jar")

    def job_folder(self, file: Path) -> Path | None:
        if file.suffix != ".java":
            return None
        from hdev.steps.java import main_classes

        return main_classes.source_root(file)

    def recognize_file(self, folder: Path, name: str, table: JobTable) -> Keys | None:
        main = table.main if table.jar == name else None
        return {"jar": name, "main": main, "reducer": None, "combiner": None} if name.endswith(self.endings) else None

    def recognize_folder(self, folder: Path, shipped: Manifest, scripts: Scripts) -> Keys | None:
        if not _has_sources(shipped) and (scripts.unnamed or scripts.by_role["reducer"]):
            return None  # A jar beside scripts is a library.
        return {"jar": jar} if (jar := _sources_or_jar(folder, shipped)) else None

    def find_rival(self, folder: Path, shipped: Manifest) -> Rival | None:
        if not _has_sources(shipped):
            return None
        from hdev.steps.java import main_classes

        mains = main_classes.job_classes(folder, main_classes.sources_among(shipped.sizes))
        choices = [["--main", main] for main in mains[:10]]
        return Rival(f"a Java job ({wording.some(mains)})", choices) if mains else None

    def complete(self, table: JobTable, job: OneStepJob) -> tuple[JobTable, tuple[str, ...]]:
        jar = table.jar or _sources_or_jar(job.folder, manifest.scan(job.folder))
        return replace(table, jar=jar), ()

    def define(self, table: StepTable, shared: Fields, folder: Path, where: str) -> JavaSpec:
        from hdev.steps.java import builds, main_classes, maven

        prefix = f"{where}: " if where else ""
        if key := next((key for key in STREAMING_KEYS if is_set(table, key)), None):
            raise UsageError(
                f"{prefix}A Java program sets its job up by itself, so it takes no {key}.", "Leave that out."
            )
        if table.jar and table.jar != "." and not table.jar.endswith(".java"):
            jar = Path(os.path.abspath(folder / os.path.expanduser(table.jar)))
            return JavaSpec(**shared, program=main_classes.from_jar(jar, table.main))
        file = Path(table.jar).as_posix() if table.jar and table.jar != "." else None
        shipped = manifest.scan(folder, programs=[file or ""])
        sources = main_classes.sources_among(shipped.sizes)
        named_in_pom = maven.main_class(folder) if maven.POM in shipped.sizes and not file else None
        if maven.POM in shipped.sizes and not sources and (main := table.main or named_in_pom):  # As for Scala.
            return JavaSpec(**shared, program=JavaProgram(main, maven=maven.Project(folder / maven.POM).settled()))
        program = main_classes.from_sources(folder, sources, file, table.main, named_in_pom)
        build_files = builds.build_files(folder, program)
        if build_files and build_files[0].name == maven.POM:
            program = replace(program, maven=maven.Project(build_files[0]).settled())
        elif build_files:
            builds.require_plain(folder, program, [side.name for side in shared["libjars"]])
        else:
            jars = (side.source.absolute for side in shared["libjars"] if isinstance(side.source, Local))
            builds.require_on_class_path(folder, program, shipped.sizes, jars)
        return JavaSpec(**shared, program=program)

    def plan(self, job: Job, spec: JavaSpec, shared: Fields, separate: Sequence[Attachment]) -> JavaStep:
        program, arguments = spec.program, spec.program.arguments
        if "@output" not in arguments:
            arguments += (
                ("@output",) if any(map(programs.INPUT_ARGUMENT.fullmatch, arguments)) else ("@input", "@output")
            )
        for side in (*spec.files, *spec.archives):
            if not re.fullmatch(r"[\w.-]+", side.name, re.ASCII):
                raise UsageError(
                    f"Hadoop cannot give a Java task a file named {side.name}.", "Rename it with PATH#NAME."
                )
        if spec.reducers is not None:
            shared["properties"][properties.REDUCES] = str(spec.reducers)
        if program.main.startswith("org.apache.hadoop.") and (program.jar or program.sources):
            shared["implied_properties"][driver_command.OWN_JARS_FIRST] = "true"  # Else Hadoop's own copy would run.
        if properties.RECURSIVE in shared["implied_properties"]:
            shared["implied_properties"]["hdev.recursion-is-implied"] = "true"  # For the Java class Subfolders.
        jar = separate[0] if separate else None
        return JavaStep(
            **shared,
            main=program.main,
            jar=jar,
            sources=program.sources,
            reducers=spec.reducers,
            arguments=arguments,
            maven=program.maven,
        )

    def review(self, step: JavaStep) -> list[str]:
        programs.require_every_input(step, step.arguments)
        driver_command.environment(step)  # This refuses a variable that the tasks would not see.
        return []

    def prepare(self, step: JavaStep, context: RunContext) -> None:
        from hdev.steps.java import maven, running

        if step.maven:
            maven.build(step, context)
        elif step.sources:
            running.compile_sources(step, context)

    def command(self, step: JavaStep, placement: Placement, sizes: Mapping[str, int]) -> list[str]:
        return driver_command.on_cluster(step, placement, sizes)

    def run(self, step: JavaStep, command: Sequence[str], context: RunContext) -> None:
        from hdev.steps.java import running

        running.run(step, command, context)

    def export(self, step: JavaStep, script: ExportScript) -> ExportedStep:
        from hdev.steps.java import exporting

        return exporting.export(step, script)


def _has_sources(shipped: Manifest) -> bool:
    return any(name.endswith(".java") for name in shipped.sizes) or (
        "pom.xml" in shipped.sizes and any(name.endswith((".scala", ".kt")) for name in shipped.sizes)
    )


def _sources_or_jar(folder: Path, shipped: Manifest) -> str | None:
    if _has_sources(shipped):
        return "."
    jars = [name for name in shipped.sizes if name.endswith(".jar") and "streaming" not in name]
    if len(jars) > 1:
        raise UsageError(
            f"{folder} holds several jars: {wording.some(jars)}.", f"Name one: `hdev run {folder / jars[0]}`."
        )
    return next(iter(jars), None)
