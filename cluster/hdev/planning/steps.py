"""Settles each step: its reducers, its properties and its side files."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from hdev import wording
from hdev.errors import UsageError
from hdev.jobs import properties
from hdev.jobs.model import Job, SideFile, Step
from hdev.jobs.sources import Hdfs, Local, Source
from hdev.planning.plan import Attachment, StepInput, StreamingStep
from hdev.storage.webhdfs import Entry

SMALLEST_SPLIT = "mapreduce.input.fileinputformat.split.minsize"
# The properties from which those for sorted values are worked out.
KEY_FIELDS = "stream.num.map.output.key.fields"
KEY_SEPARATOR = "stream.map.output.field.separator"
_ARCHIVE_ENDINGS = (".zip", ".jar", ".tar", ".tar.gz", ".tgz")  # All that YARN unpacks.


def plan_all(
    job: Job,
    resolved: Mapping[Source, Sequence[StepInput]],
    in_hdfs: Mapping[Hdfs, Entry],
    cluster: Mapping[str, str],
) -> tuple[StreamingStep, ...]:
    """`resolved` has what was found for sources, `in_hdfs` for side files. The others stay as they are."""
    sides = dict.fromkeys(side for step in job.steps for side in step.side_files())
    attachments = {side: _attachment(side, number, in_hdfs) for number, side in enumerate(sides, 1)}
    planned = []
    for number, step in enumerate(job.steps):
        found: list[StepInput] = []
        for source in job.inputs_of(number):
            found += resolved.get(source, [] if isinstance(source, Local) else [source])
        planned.append(_plan(job, step, tuple(found), attachments, properties.of_jobs(cluster)))
    return tuple(planned)


def summary(step: StreamingStep) -> str:
    if not step.reducers:
        return f"mapper {step.mapper.text}, map-only"
    roles = [f"{role} {program.text}" for role, program in step.programs().items()]
    return ", ".join([*roles, wording.counted(step.reducers, "reducer")] if step.reducers > 1 else roles)


def _plan(
    job: Job,
    step: Step,
    inputs: tuple[StepInput, ...],
    attachments: Mapping[SideFile, Attachment],
    of_cluster: Mapping[str, str],
) -> StreamingStep:
    asked = {**of_cluster, **step.properties}
    reducers, fixed = _reducers(job, step, asked)
    asked.pop(properties.REDUCES, None)
    if asked.get("mapreduce.framework.name", "yarn") != "yarn":
        raise UsageError(
            "mapreduce.framework.name would run the job in local mode, with no YARN application.",
            "Leave it out. `--local` is the quick check without YARN.",
        )
    if reducers == 0 and step.combiner and not job.mrjob:
        raise UsageError(
            f"The combiner {step.combiner.text} would never run, since {step.name} is map-only.",
            "Give a reducer too, or `--reducers 1`; or turn it off with `--combiner none`.",
        )
    for side in step.archives:
        _require_archive(side)
    label = job.name if len(job.steps) == 1 else f"{job.name}: {step.name}"
    implied = {
        properties.JOB_NAME: label,
        "mapreduce.input.fileinputformat.input.dir.recursive": "true",
        # Hadoop's own 2 would cut even a tiny file in half, and with it a header or a record of several lines.
        properties.MAPS: "1",
        **(_whole_files(step, asked) if step.whole_files else {}),
        **(_sorted_values(step, asked, reducers) if step.sort_values else {}),
    }
    return StreamingStep(
        name=step.name,
        label=label,
        inputs=inputs,
        mapper=step.mapper,
        combiner=step.combiner,
        reducer=step.reducer,
        reducers=reducers,
        reducers_are_fixed=fixed,
        partitioner=step.partitioner or (properties.KEY_FIELD_PARTITIONER if step.sort_values else None),
        inputformat=step.inputformat,
        outputformat=step.outputformat,
        io=step.io,
        sort_values=step.sort_values,
        whole_files=step.whole_files,
        check_utf8=step.check_utf8,
        files=tuple(attachments[side] for side in step.files),
        archives=tuple(attachments[side] for side in step.archives),
        libjars=tuple(attachments[side] for side in step.libjars),
        cmdenv=step.cmdenv,
        implied_properties={name: value for name, value in implied.items() if name not in asked},
        properties=asked,
    )


def _reducers(job: Job, step: Step, asked: Mapping[str, str]) -> tuple[int, bool]:
    """Their number, and whether it holds whatever the property says."""
    if step.reducers is not None:
        return step.reducers, True
    if step.reducer is None and len(job.steps) > 1 and not job.mrjob:
        return 0, True  # In a pipeline, a number for the whole job is meant for the steps that reduce.
    # As in Streaming and mrjob, a step with no reducer may still ask for the sort; a cluster's default does not.
    count = properties.number(asked if step.reducer else step.properties, properties.REDUCES)
    if count is not None and count < 0:
        raise UsageError(f"{properties.REDUCES} cannot be {count}.", "Give 0 for a map-only job, or more.")
    return (count if count is not None else 1 if step.reducer else 0), False


def _attachment(side: SideFile, number: int, in_hdfs: Mapping[Hdfs, Entry]) -> Attachment:
    # The ending stays, since it tells an archive's kind.
    plain = re.sub(r"[^\w.-]", "_", Path(str(side.source)).name, flags=re.ASCII)[-100:]
    source = Hdfs(in_hdfs[side.source].path) if isinstance(side.source, Hdfs) and in_hdfs else side.source
    return Attachment(side.name, f"side-{number}-{plain}", source)


def _require_archive(side: SideFile) -> None:
    if not str(side.source).lower().endswith(_ARCHIVE_ENDINGS):
        raise UsageError(
            f"{side.source} is not an archive that Hadoop unpacks: those end in {', '.join(_ARCHIVE_ENDINGS)}.",
            "Send a plain file or a folder with --files.",
        )


def _whole_files(step: Step, asked: Mapping[str, str]) -> dict[str, str]:
    cuts = [step.inputformat] if "NLine" in (step.inputformat or "") else asked.keys() & {SMALLEST_SPLIT}
    if cuts:
        raise UsageError(f"--whole-files never cuts a file, and {next(iter(cuts))} would.", "Give only one of them.")
    return {SMALLEST_SPLIT: str(2**63 - 1)}


def _sorted_values(step: Step, asked: Mapping[str, str], reducers: int) -> dict[str, str]:
    """The whole line becomes the key, so Hadoop sorts it; only the real key's fields pick the reducer."""
    binary = step.io not in (None, "text") or not asked.keys().isdisjoint(("stream.map.output", "stream.reduce.input"))
    if reducers == 0 or binary or not all(program.words for program in step.programs().values()):
        raise UsageError(
            f"Sorted values need scripts that pass lines of text to a reducer, which {step.name} does not have.",
            "Leave out --sort-values.",
        )
    chosen = {
        "stream.map.output": "keyonlytext",
        "stream.reduce.input": "keyonlytext",
        "mapreduce.partition.keypartitioner.options": f"-k1,{asked.get(KEY_FIELDS, 1)}",
    }
    if separator := asked.get(KEY_SEPARATOR):
        chosen["mapreduce.map.output.key.field.separator"] = separator
    if step.combiner:  # Streaming reads a combiner's lines with the reducer's settings.
        chosen["stream.reduce.output"] = "keyonlytext"
    return chosen
