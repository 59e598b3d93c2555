"""A PySpark script as a kind of step."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from hdev.detect import file_kinds, python_source
from hdev.detect.discovery import Scripts
from hdev.errors import UsageError
from hdev.events import Listener
from hdev.files.local_files import is_hidden, is_partition
from hdev.model import wording
from hdev.model.python import Python
from hdev.services import hive, spark
from hdev.spec import script_names
from hdev.spec.job import Job
from hdev.spec.manifest import Manifest
from hdev.spec.options import STREAMING_KEYS, JobTable, StepTable, cleared, flag, is_set
from hdev.spec.plan import Attachment, HdfsInput, LocalInput
from hdev.steps.common import programs
from hdev.steps.common.capacity import Capacity
from hdev.steps.common.export_script import ExportedStep, ExportScript
from hdev.steps.common.placement import Placement
from hdev.steps.kind import Fields, Keys, RunContext, StepKind
from hdev.steps.spark.step import DEPLOY_MODES, SparkSpec, SparkStep

_KEYS_OF_OTHER_KINDS = (*STREAMING_KEYS, "reducers", "jar", "main", "mrjob", "driver", "hive")
_INSTEAD = {
    "reducers": "Set the number of partitions in the script, or with -D spark.sql.shuffle.partitions=N.",
    "whole_files": "Read the input with sc.wholeTextFiles, or with spark.read.text(PATH, wholetext=True).",
}
_MAKES_CONTEXT = re.compile(r"\bSparkContext\s*\(|\.getOrCreate\s*\(|\bpyspark\.pandas\b|\bpyspark import pandas\b")


class SparkKind(StepKind[SparkSpec, SparkStep]):
    spec_type, step_type = SparkSpec, SparkStep
    keys = ("spark",)
    has_deploy_modes = True

    def recognize_file(self, folder: Path, name: str, table: JobTable) -> Keys | None:
        if not file_kinds.is_pyspark(folder, name):
            return None
        return cleared(_KEYS_OF_OTHER_KINDS) | {"spark": name}

    def recognize_folder(self, folder: Path, shipped: Manifest, scripts: Scripts) -> Keys | None:
        names = [
            name for name in sorted(shipped.sizes) if name.endswith(".py") and not script_names.looks_like_test(name)
        ]
        if not any(b"pyspark" in file_kinds.content(folder / name) for name in names):
            return None
        modules = {
            name: python_source.modules(folder, [name], False) for name in names if file_kinds.is_pyspark(folder, name)
        }
        imported = {module for found in modules.values() for module in found[1:]}
        programs = [
            name
            for name, found in modules.items()
            if name not in imported and any(_MAKES_CONTEXT.search(python_source.read(folder / file)) for file in found)
        ]
        if len(programs) > 1:
            raise UsageError(
                f"{folder} holds several PySpark scripts: {wording.some(programs, 20)}.",
                f"Name one file, as in `hdev run {wording.path(folder / programs[0])}`.",
            )
        return {"spark": programs[0]} if programs else None

    def define(self, table: StepTable, shared: Fields, folder: Path, where: str) -> SparkSpec:
        prefix = f"{where}: " if where else ""
        foreign = [key for key in _KEYS_OF_OTHER_KINDS if is_set(table, key)] + ["whole_files"] * shared["whole_files"]
        if foreign:
            raise UsageError(
                f"{prefix}{table.spark} is a PySpark script, to which {flag(foreign[0])} does not apply.",
                _INSTEAD.get(foreign[0], "Leave that out."),
            )
        if (mode := table.deploy_mode or DEPLOY_MODES[0]) not in DEPLOY_MODES:
            raise UsageError(f"{prefix}--deploy-mode cannot be {mode!r}.", "Give client or cluster.")
        script = PurePosixPath(table.spark)
        if script.is_absolute() or ".." in script.parts or not (folder / script).is_file():
            raise UsageError(
                f"{prefix}The job's folder has no script {table.spark}.",
                "Name only the file. Its arguments go into `args`, or after `--`.",
            )
        return SparkSpec(**shared, script=str(script), deploy_mode=mode)

    def adjust_requirements(self, listing: str, listener: Listener) -> str:
        """Spark Connect's client is for the host, and would hide PySpark, whose package has the same name."""
        return re.sub(r"(?mi)^[ \t]*pyspark[-_]client(?![\w.-]).*", "", listing)

    def adjust_python(self, job: Job, python: Python, listener: Listener) -> Python:
        from hdev.steps.spark import versions

        return versions.with_spark(python, listener)

    def plan(self, job: Job, spec: SparkSpec, shared: Fields, separate: Sequence[Attachment]) -> SparkStep:
        from hdev.steps.spark import configuration

        shared["properties"] = configuration.in_sparks_terms(shared["properties"])
        is_named = "spark.app.name" in shared["properties"]
        shared["implied_properties"] = {} if is_named else {"spark.app.name": PurePosixPath(spec.script).name}
        return SparkStep(**shared, script=spec.script, arguments=spec.arguments, deploy_mode=spec.deploy_mode)

    def review(self, step: SparkStep) -> list[str]:
        programs.require_clear_marks(step, step.arguments, "script")
        if folder := next(filter(None, map(_plain_subfolder, step.inputs)), None):
            return [f"The input has the subfolder {folder}. Spark reads that only with a glob, or recursiveFileLookup."]
        return []

    def require_room(self, step: SparkStep, capacity: Capacity) -> None:
        from hdev.steps.spark import configuration

        spark.require_room(capacity.largest_container_mb, capacity.workers)
        configuration.require_room(step, capacity)

    def prepare(self, step: SparkStep, context: RunContext) -> None:
        from hdev.steps.spark import running

        plan = context.placement.plan
        running.require_clear_encoding(step, plan.code)
        if "profile" in plan.measures and all(isinstance(planned, SparkStep) for planned in plan.steps):
            raise UsageError(
                f"--cprofile does not apply to {step.script}, which is a PySpark script.",
                "`hdev report` shows where the time of its stages went.",
            )
        if running.uses_hive(step, plan.code):
            context.session_on(hive.SERVER)
        context.session_on(spark.DRIVERS)  # It opens while the job is being checked.
        context.provide_python()

    def command(self, step: SparkStep, placement: Placement, sizes: Mapping[str, int]) -> list[str]:
        options = [word for name, value in step.properties.items() for word in ("--conf", f"{name}={value}")]
        arguments = programs.with_paths(step, step.all_arguments(), placement)
        return [
            "spark-submit",
            "--master",
            "yarn",
            "--deploy-mode",
            step.deploy_mode,
            *options,
            step.script,
            *arguments,
        ]

    def run(self, step: SparkStep, command: Sequence[str], context: RunContext) -> None:
        from hdev.steps.spark import running

        running.run(step, list(command[len(command) - len(step.all_arguments()) :]), context)

    def export(self, step: SparkStep, script: ExportScript) -> ExportedStep:
        from hdev.steps.spark import exporting

        return exporting.export(step, script)


def _plain_subfolder(source: object) -> str | None:
    """Returns a subfolder of the input that has data, and that is no partition such as year=2024."""
    if not isinstance(source, LocalInput | HdfsInput):
        return None
    roots = list(source.roots) if isinstance(source, LocalInput) else [root.path for root in source.roots]
    for path in source.sizes:
        below = next((path.removeprefix(f"{root}/") for root in roots if path.startswith(f"{root}/")), "")
        if plain := [name for name in below.split("/")[:-1] if not (is_partition(name) or is_hidden(name))]:
            return plain[0]
    return None
