"""A Hive script as a kind of step."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from hdev.detect import file_kinds
from hdev.detect.discovery import Scripts
from hdev.errors import UsageError
from hdev.model import wording
from hdev.services import hive
from hdev.spec.job import Job
from hdev.spec.manifest import Manifest
from hdev.spec.options import STREAMING_KEYS, JobTable, StepTable, cleared, flag, is_set
from hdev.spec.plan import Attachment
from hdev.steps.common.capacity import Capacity
from hdev.steps.common.export_script import ExportedStep, ExportScript
from hdev.steps.common.placement import Placement
from hdev.steps.hive.step import PATH_VARIABLE, HiveSpec, HiveStep
from hdev.steps.kind import Fields, Keys, Rival, RunContext, StepKind

_KEYS_OF_OTHER_KINDS = (*STREAMING_KEYS, "reducers", "jar", "main", "mrjob", "driver", "spark")


class HiveKind(StepKind[HiveSpec, HiveStep]):
    spec_type, step_type = HiveSpec, HiveStep
    keys = ("hive",)
    endings = (".hql", ".sql", ".q", ".hive")

    def recognize_file(self, folder: Path, name: str, table: JobTable) -> Keys | None:
        return cleared(_KEYS_OF_OTHER_KINDS) | {"hive": name} if name.lower().endswith(self.endings) else None

    def recognize_folder(self, folder: Path, shipped: Manifest, scripts: Scripts) -> Keys | None:
        names = self._scripts(shipped)
        if len(names) > 1:
            raise UsageError(
                f"{folder} holds several Hive scripts: {wording.some(names, 20)}.",
                f"Name one file, as in `hdev run {wording.path(folder / names[0])}`.",
            )
        return {"hive": names[0]} if names else None

    def find_rival(self, folder: Path, shipped: Manifest) -> Rival | None:
        """The scripts of a TRANSFORM are often named like a mapper and a reducer."""
        names = self._scripts(shipped)
        running = [name for name in names if re.search(rb"(?i)\bUSING\s+['\"]", file_kinds.content(folder / name))]
        choices = [["--hive", name] for name in running[:10]]
        return Rival(f"a Hive script ({wording.some(running)})", choices) if running else None

    def _scripts(self, shipped: Manifest) -> list[str]:
        return [name for name in sorted(shipped.sizes) if name.lower().endswith(self.endings)]

    def define(self, table: StepTable, shared: Fields, folder: Path, where: str) -> HiveSpec:
        from hdev.sql import scripts

        prefix, script = f"{where}: " if where else "", PurePosixPath(table.hive)
        foreign = [key for key in _KEYS_OF_OTHER_KINDS if is_set(table, key)] + ["whole_files"] * shared["whole_files"]
        if foreign:
            raise UsageError(
                f"{prefix}{script} is a Hive script, to which {flag(foreign[0])} does not apply.", "Leave that out."
            )
        if script.is_absolute() or ".." in script.parts or not (folder / script).is_file():
            raise UsageError(f"{prefix}The job's folder has no script {script}.", "Name a file inside that folder.")
        scripts.as_settings(table.hivevar)
        text = re.sub(r"(?m)^\s*--.*", "", scripts.read(folder / script))
        # The script itself or --hivevar may give such a variable another meaning.
        taken = {*table.hivevar, *re.findall(r"(?i)\bset\s+hivevar:(\w+)\s*=", text)}
        used = set(PATH_VARIABLE.findall(" ".join([text, *table.hivevar.values()]))) - taken
        named = dict.fromkeys(str(script.parent / name) for name in re.findall(r"[\w./-]+\.py\b", text))
        return HiveSpec(
            **shared,
            script=str(script),
            variables=table.hivevar,
            input_variables=frozenset(used - {"output"}),
            python_files=tuple(name for name in named if name[0] not in "./" and (folder / name).is_file()),
        )

    def plan(self, job: Job, spec: HiveSpec, shared: Fields, separate: Sequence[Attachment]) -> HiveStep:
        shared["implied_properties"] = {}
        return HiveStep(**shared, script=spec.script, variables=spec.variables)

    def review(self, step: HiveStep) -> list[str]:
        return []

    def require_room(self, step: HiveStep, capacity: Capacity) -> None:
        hive.require_room(capacity.largest_container_mb, capacity.workers)

    def prepare(self, step: HiveStep, context: RunContext) -> None:
        plan = context.placement.plan
        if "profile" in plan.measures and all(isinstance(planned, HiveStep) for planned in plan.steps):
            raise UsageError(
                f"--cprofile does not apply to {step.script}, which is a Hive script.",
                "`hdev report` shows the time of each statement.",
            )
        context.session_on(hive.SERVER)
        context.provide_python()

    def command(self, step: HiveStep, placement: Placement, sizes: Mapping[str, int]) -> list[str]:
        from hdev.steps.hive import running

        variables = running.variables(step, placement)
        options = [("--hivevar", variables), ("--hiveconf", step.properties)]
        words = (word for option, pairs in options for pair in pairs.items() for word in (option, "=".join(pair)))
        return ["hive", *words, "-f", step.script]

    def run(self, step: HiveStep, command: Sequence[str], context: RunContext) -> None:
        from hdev.steps.hive import running

        running.run(step, context)

    def export(self, step: HiveStep, script: ExportScript) -> ExportedStep:
        from hdev.steps.hive import exporting

        return exporting.export(step, script)
