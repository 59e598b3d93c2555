"""A Java step's part of an export. Maven builds here, and plain sources are compiled on the other cluster."""

import io
import zipfile
from collections.abc import Sequence
from pathlib import Path

from hdev.hadoop import properties
from hdev.model import bundled
from hdev.spec.plan import StepInput
from hdev.steps.common.export_script import (
    ExportedStep,
    ExportScript,
    continued,
    option_lines,
    shell_word,
    variable,
    with_variables,
)
from hdev.steps.java import driver_command, maven
from hdev.steps.java.step import JavaStep

# A class file's version is this much more than the version of Java that the file needs.
_CLASS_VERSION_OFFSET = 44
# These sources keep to Java 8 and to the API of Hadoop 2.10.
SOURCES = tuple(
    f"{name}.java"
    for name in ("JobDriver", "JobJournal", "JobWaiter", "ResultFolder", "Subfolders", "TaskVariables", "WatchedJobs")
)


def export(step: JavaStep, script: ExportScript) -> ExportedStep:
    sources = bundled.folder("images") / "java/src/main/java/hdev"
    files: dict[str, bytes | None] = {f"ship/{name}": (sources / name).read_bytes() for name in SOURCES}
    setup, java = [" ".join(["compile hdev-driver.jar ''", *SOURCES])], 8
    if step.maven:
        script.builder.run_folder.send_code()
        jar = script.builder.run_folder.run(["cat", maven.build(step, script.builder)], {}).stdout
        files[f"ship/{driver_command.built_jar(step)}"], java = jar, max(java, _needed_java(jar, step.main))
        if all(isinstance(other, JavaStep) and other.maven for other in script.plan.steps):
            built = (name for name in script.plan.code.manifest.sizes if name.endswith((".java", maven.POM)))
            files |= dict.fromkeys(f"job/{name}" for name in built)
    elif step.sources:
        setup.append(_compiling(step))
    return ExportedStep(
        commands=_commands(step, script),
        setup=setup,
        functions=Path(__file__).with_name("functions.sh"),
        files=files,
        needs=[f"Java {java} or later"],
        client_needs=[f"javac and jar of Java {java} or later"],
        runs_python=False,
    )


def _needed_java(jar: bytes, main: str) -> int:
    with zipfile.ZipFile(io.BytesIO(jar)) as opened:
        return int.from_bytes(opened.read(f"{main.replace('.', '/')}.class")[6:8]) - _CLASS_VERSION_OFFSET


def _compiling(step: JavaStep) -> str:
    jars = ":".join(side.shipped_as for side in step.libjars)
    sources = (shell_word(f"{variable('here')}/job/{name}") for name in step.sources)
    variables = driver_command.own_jars_first(jars) if driver_command.asks_for_own_jars_first(step) else {}
    start = [f"{name}={shell_word(value)}" for name, value in variables.items()]
    return " ".join([*start, "compile", driver_command.built_jar(step), shell_word(jars), *sources])


def _commands(step: JavaStep, script: ExportScript) -> list[str]:
    """Returns the step's commands. hdev.JobWaiter makes the output the folder that the program finished last."""
    commands, shipped, output = list[str](), variable("shipped"), script.output(step.name)
    target, joined = script.target(step, [], f"{shipped}/"), script.path_finder("as_one", commands)

    def as_one(inputs: Sequence[StepInput]) -> str:
        return joined(script.paths(inputs))

    generic, rest = driver_command.driver_arguments(step, target, shipped, output, as_one)
    journal, hadoop = driver_command.journal(step, shipped), 'hadoop jar "$shipped/hdev-driver.jar"'
    start = with_variables({**driver_command.environment(step), driver_command.JOURNAL: journal})
    fixed = [] if step.reducers is None else [f"-D {properties.REDUCES}={step.reducers}"]
    lines = [f"in_job_folder {start}", f"{hadoop} {driver_command.DRIVER}", *option_lines(generic), '"$@"', *fixed]
    waiter = [hadoop, driver_command.WAITER, *map(shell_word, [journal, output])]
    return [*commands, continued([*lines, " ".join(map(shell_word, rest))]), " ".join(waiter)]
