"""mrjob as a kind of step. A placeholder step becomes the Streaming and Java steps that the job describes."""

import re
from pathlib import Path
from typing import cast

from msgspec.structs import replace

from hdev.detect import file_kinds, python_source
from hdev.errors import UsageError
from hdev.events import Listener, Note
from hdev.model.python import Python
from hdev.spec.job import SCRIPT_ROLES, Job
from hdev.spec.options import JobTable, flag, is_set
from hdev.spec.plan import Code
from hdev.steps.kind import Keys, OneStepJob, PlanContext
from hdev.steps.spark.step import SparkSpec
from hdev.steps.streaming.kind import StreamingKind
from hdev.steps.streaming.step import StreamingSpec

_OLDER_MRJOB = re.compile(r"(?mi)^[ \t]*mrjob *(?:[=~]=|<=?) *0\.(?!7\.4|[89]).*")
_USES_SPARK = re.compile(r"\bSpark(Script)?Step\b|\bdef spark\b|\bpyspark\b")


class MrjobSpec(StreamingSpec, frozen=True, kw_only=True):
    """The placeholder step, which holds the user's options and has the job's file as its mapper."""

    is_placeholder = True


class MrjobKind(StreamingKind):
    spec_type = MrjobSpec
    keys = ("mrjob",)

    def recognize_file(self, folder: Path, name: str, table: JobTable) -> Keys | None:
        return {"mrjob": name} if file_kinds.is_mrjob(folder, name) else None

    def complete(self, table: JobTable, job: OneStepJob) -> tuple[JobTable, tuple[str, ...]]:
        from hdev.steps.mrjob import asking

        roles = [key for key in SCRIPT_ROLES if is_set(job.flags, key)]
        if extra := roles + [key for key in ("main", "jar") if is_set(table, key)]:
            raise UsageError(f"{table.mrjob} is an mrjob job, which has its own steps.", f"Leave out {flag(extra[0])}.")
        notes = asking.launch_notes(job.folder, table.mrjob) if job.reads_launch and not job.has_arguments else ()
        return replace(table, mapper=table.mrjob, reducer=None, combiner=None), notes

    def introduce(self, job: Job) -> str:
        from hdev.steps.mrjob import asking

        asking.refuse_removed_names(job.folder, str(job.mrjob))
        return f"{job.mrjob} (mrjob)"

    def adjust_requirements(self, listing: str, listener: Listener) -> str:
        if older := _OLDER_MRJOB.search(listing):
            listener(Note(f"requirements.txt asks for {older[0].strip()}. The job runs on hdev's mrjob 0.7.4."))
        return _OLDER_MRJOB.sub("", listing)

    def adjust_python(self, job: Job, python: Python, listener: Listener) -> Python:
        """Adds Spark before the job is asked for its steps, since the job's file may import PySpark."""
        modules = python_source.modules(job.folder, [str(job.mrjob)], top_level_only=False)
        if not any(
            _USES_SPARK.search(python_source.without_strings(python_source.read(job.folder / name))) for name in modules
        ):
            return python
        from hdev.steps.spark import versions

        return versions.with_spark(python, listener)

    def expand(self, job: Job, code: Code, is_raw: bool, context: PlanContext) -> Job:
        from hdev.steps.mrjob import asking, expanding

        if not context.has_hdfs:
            raise UsageError(
                "--local does not run mrjob jobs.", f"mrjob has its own: python {job.mrjob} -r local INPUT"
            )
        described = asking.describe(job, code, context.provide_python(code), context.listener)
        expanded = expanding.expand(job, cast(MrjobSpec, job.steps[0]), described, is_raw)
        if not code.python.spark and any(isinstance(step, SparkSpec) for step in expanded.steps):
            raise UsageError(f"{job.mrjob} gets a Spark step from a package.", "Add `import pyspark` to that file.")
        return replace(expanded, mrjob_facts=asking.facts(job, described))
