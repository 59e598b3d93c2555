"""A driver as a kind of step."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from hdev.detect import file_kinds
from hdev.detect.launch import texts
from hdev.errors import UsageError
from hdev.hadoop import properties
from hdev.model.sources import Hdfs
from hdev.services import hive
from hdev.services.programs import starts
from hdev.spec import commands, manifest, script_names
from hdev.spec.commands import PYTHON, Program
from hdev.spec.job import Job
from hdev.spec.options import STREAMING_KEYS, JobTable, StepTable, cleared, is_set
from hdev.spec.plan import Attachment
from hdev.steps.common import programs
from hdev.steps.common.export_script import ExportedStep, ExportScript
from hdev.steps.common.placement import Placement
from hdev.steps.driver.step import DriverSpec, DriverStep
from hdev.steps.java import driver_command
from hdev.steps.kind import Fields, Keys, OneStepJob, RunContext, StepKind

_KEYS_OF_OTHER_KINDS = (*STREAMING_KEYS, "jar", "main", "mrjob", "spark", "hive")
_QUOTED = re.compile(r"""(?s)\\.|'[^']*'|"(?:\\.|[^"\\])*\"""")


class DriverKind(StepKind[DriverSpec, DriverStep]):
    spec_type, step_type = DriverSpec, DriverStep
    keys = ("driver",)

    def recognize_file(self, folder: Path, name: str, table: JobTable) -> Keys | None:
        # No mapper or mrjob job takes @input or @output.
        takes_paths = (
            programs.marks_in(table.args) and file_kinds.is_script(folder / name) and not script_names.role_of(name)
        )
        is_driver = file_kinds.is_driver(folder, name) or (takes_paths and not file_kinds.is_mrjob(folder, name))
        return {"driver": name, **cleared(_KEYS_OF_OTHER_KINDS)} if is_driver else None

    def complete(self, table: JobTable, job: OneStepJob) -> tuple[JobTable, tuple[str, ...]]:
        """With --driver, leaves out the programs that job.toml names."""
        of_job_file = [key for key in _KEYS_OF_OTHER_KINDS if job.flags.driver and not is_set(job.flags, key)]
        return replace(table, **cleared(of_job_file)), ()

    def define(self, table: StepTable, shared: Fields, folder: Path, where: str) -> DriverSpec:
        from hdev.steps.mrjob import asking as mrjob_asking

        prefix = f"{where}: " if where else ""
        foreign = [key for key in _KEYS_OF_OTHER_KINDS if is_set(table, key)]
        if foreign := foreign + [key for key in ("archives", "libjars") if shared[key]]:
            raise UsageError(
                f"{prefix}A driver sets its jobs up by itself, so it takes no {foreign[0]}.",
                "Leave that out, or put it into the driver's own Hadoop command.",
            )
        if side := next((side for side in shared["files"] if isinstance(side.source, Hdfs)), None):
            raise UsageError(
                f"{prefix}A driver reads {side.source} by itself.", "Fetch it there with `hadoop fs -get`."
            )
        if not os.path.isfile(folder / table.driver) and (
            sign := re.search(r"[;|&<>$`\n]", _QUOTED.sub("", table.driver))
        ):
            raise UsageError(
                f"{prefix}The driver {table.driver} has {sign[0]!r}, but hdev runs no shell.",
                f"Put it in a shell script, or write: bash -c {shlex.quote(table.driver)}",
            )
        program = commands.parse_at(table.driver, folder, "driver", where)
        if program.script == table.driver and script_names.MAKEFILE.fullmatch(PurePosixPath(table.driver).name):
            program = replace(program, words=("make", "-f", table.driver))
        if not program.words:
            raise UsageError(f"{prefix}The driver {table.driver} is no command.", "For a Java class, give --main.")
        names = manifest.scan(folder, programs=[program.script or ""]).sizes
        text = _launching_text(program, folder, names)
        if not program.python_hint and re.search(r"\bpython2\b", text) and "python3" not in text:
            program = replace(program, python_hint="2")
        if program.is_python and program.script:
            mrjob_asking.refuse_removed_names(folder, program.script)
        python_files = [name for name in names if name.endswith(".py") and not script_names.looks_like_test(name)]
        named = [name for name in python_files if PurePosixPath(name).name in text]
        return DriverSpec(**shared, program=program, scripts=tuple(named or filter(script_names.role_of, python_files)))

    def plan(self, job: Job, spec: DriverSpec, shared: Fields, separate: Sequence[Attachment]) -> DriverStep:
        # Apart from how a file is split, the driver's jobs keep Hadoop's own defaults.
        implied, of_splits = shared["implied_properties"].items(), (properties.MAPS, properties.SMALLEST_SPLIT)
        shared["implied_properties"] = {name: value for name, value in implied if name in of_splits}
        if spec.reducers is not None:
            shared["properties"][properties.REDUCES] = str(spec.reducers)
        return DriverStep(**shared, program=spec.program)

    def review(self, step: DriverStep) -> list[str]:
        programs.require_clear_marks(step, step.program.words, "driver")
        driver_command.environment(step)  # This refuses a variable that a Java job's tasks would not see.
        return []

    def prepare(self, step: DriverStep, context: RunContext) -> None:
        code = context.placement.plan.code
        if starts(hive.COMMAND, step.program.words, lambda: code.folder):
            hive.require_room(context.placement.capacity.largest_container_mb, context.placement.capacity.workers)
            context.session_on(hive.SERVER)
        context.provide_python()

    def command(self, step: DriverStep, placement: Placement, sizes: Mapping[str, int]) -> list[str]:
        first, *rest = step.program.words
        executable = placement.plan.code.python.executable if first == PYTHON else first
        return [executable, *programs.with_paths(step, rest, placement)]

    def run(self, step: DriverStep, command: Sequence[str], context: RunContext) -> None:
        from hdev.steps.driver import running

        running.run(step, command, context)

    def export(self, step: DriverStep, script: ExportScript) -> ExportedStep:
        from hdev.steps.driver import exporting

        return exporting.export(step, script)


def _launching_text(program: Program, folder: Path, names: Mapping[str, int]) -> str:
    """Returns the driver's command, and the text of its script or of the Makefiles, without comments."""
    files = [program.script] if program.script else [name for name in names if script_names.MAKEFILE.fullmatch(name)]
    written = (file_kinds.content(folder / name, texts.LARGEST).decode(errors="replace") for name in files)
    return re.sub(r"(?m)(^|\s)#.*", "", "\n".join([program.text, *written]))
