"""Settles a Streaming step's reducers, and the properties that its options imply."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from hdev.errors import UsageError
from hdev.files import formats
from hdev.hadoop import properties
from hdev.spec.job import SCRIPT_ROLES, Job
from hdev.spec.plan import Input, StepInput
from hdev.steps.streaming.keys import KEY_FIELDS, KEY_SEPARATOR, PARTITION_OPTIONS, PARTITION_SEPARATOR
from hdev.steps.streaming.step import PASSED_ON, StreamingSpec, StreamingStep

_CUT_POINTS = "mapreduce.totalorderpartitioner.path"
_ONE_LINE_EACH = "org.apache.hadoop.mapred.lib.NLineInputFormat"


def plan(job: Job, step: StreamingSpec, shared: dict[str, Any]) -> StreamingStep:
    settings, label, passed_on = shared["properties"], shared["label"], dict(step.passed_on)
    if step.whole_files and "NLine" in passed_on.get("inputformat", ""):
        raise UsageError(
            f"--whole-files never cuts a file, and {passed_on['inputformat']} would.", "Give only one of them."
        )
    reducers, is_fixed = _reducers(job, step, settings)
    # IdentityReducer is Hadoop's default, and without it the step needs no Java under --local.
    identity = ("reducer", properties.IDENTITY_REDUCER)
    commands = {role: program for role, program in step.commands.items() if (role, program.text) != identity}
    step = replace(step, commands=commands)
    is_declared = settings.pop(properties.REDUCES, None) is not None or is_fixed
    if reducers == 0 and "combiner" in step.commands and not job.mrjob:
        raise UsageError(
            f"The combiner {step.commands['combiner'].text} would never run, since {label} is map-only.",
            "Give a reducer too, or `--reducers 1`; or turn it off with `--combiner none`.",
        )
    _require_cut_points(step, label, settings, reducers)
    if step.sort_values:
        sorting = _sorted_values(step, label, settings, reducers)
        shared["implied_properties"] |= {name: value for name, value in sorting.items() if name not in settings}
        passed_on.setdefault("partitioner", properties.KEY_FIELD_PARTITIONER)
    if "SequenceFile" in passed_on.get("inputformat", "") and any(map(_may_have_map_files, shared["inputs"])):
        shared["implied_properties"].pop(properties.RECURSIVE, None)  # Else an index would be read as records.
    if step.reads_names:
        passed_on["inputformat"] = _ONE_LINE_EACH
    options: dict[str, Any] = {**dict.fromkeys((*SCRIPT_ROLES, *PASSED_ON)), **step.commands, **passed_on}
    return StreamingStep(
        **shared,
        **options,
        reducers=reducers,
        reducers_are_fixed=is_fixed,
        declares_reducers=is_declared,
        sort_values=step.sort_values,
        check_utf8=step.check_utf8,
        reads_names=step.reads_names,
    )


def settled_properties(step: StreamingStep, is_mrjob: bool) -> set[str]:
    """Returns the properties, or single values, with which `plan` would give another step or refuse the job."""
    settled = {KEY_FIELDS, KEY_SEPARATOR, "stream.map.output", "stream.reduce.input"} if step.sort_values else set()
    if not step.reducers_are_fixed and (step.sort_values or (step.combiner and not is_mrjob)):
        settled.add(f"{properties.REDUCES}=0")
    return settled


def _require_cut_points(step: StreamingSpec, label: str, settings: Mapping[str, str], reducers: int) -> None:
    has_cut_points = _CUT_POINTS in settings or any(side.name == "_partition.lst" for side in step.files)
    if step.passed_on.get("partitioner", "").endswith("TotalOrderPartitioner") and reducers > 1 and not has_cut_points:
        raise UsageError(
            "TotalOrderPartitioner reads the keys at which it cuts from a SequenceFile, which a Java program samples "
            f"from the mappers' keys beforehand. {label} has no such file.",
            f"With `--reducers 1`, the output is in total order. If you have the file, name it with -D {_CUT_POINTS}.",
        )


def _reducers(job: Job, step: StreamingSpec, settings: Mapping[str, str]) -> tuple[int, bool]:
    """Returns the number of reducers, and whether that number overrides mapreduce.job.reduces."""
    if step.reducers is not None:
        return step.reducers, True
    if "reducer" not in step.commands and job.has_several_steps and not job.mrjob:
        return 0, True  # In a pipeline, a number for the whole job is meant for the steps that reduce.
    # As in Streaming and mrjob, a step with no reducer may still ask for the sort; a cluster's default does not.
    count = properties.number(settings if "reducer" in step.commands else step.properties, properties.REDUCES)
    if count is not None and count < 0:
        raise UsageError(f"{properties.REDUCES} cannot be {count}.", "Give 0 for a map-only job, or more.")
    return (count if count is not None else int("reducer" in step.commands)), False


def _sorted_values(step: StreamingSpec, label: str, settings: Mapping[str, str], reducers: int) -> dict[str, str]:
    """Returns properties that make the whole line the key to sort by, while the real key picks the reducer."""
    binary = step.passed_on.get("io", "text") != "text" or not settings.keys().isdisjoint(
        ("stream.map.output", "stream.reduce.input")
    )
    if reducers == 0 or binary or not all(program.words for program in step.programs().values()):
        raise UsageError(
            f"Sorted values need scripts that pass lines of text to a reducer, which {label} does not have.",
            "Leave out --sort-values.",
        )
    chosen = {
        "stream.map.output": "keyonlytext",
        "stream.reduce.input": "keyonlytext",
        PARTITION_OPTIONS: f"-k1,{settings.get(KEY_FIELDS, 1)}",
    }
    if separator := settings.get(KEY_SEPARATOR):
        chosen[PARTITION_SEPARATOR] = separator
    if "combiner" in step.commands:  # Streaming reads a combiner's lines with the reducer's settings.
        chosen["stream.reduce.output"] = "keyonlytext"
    return chosen


def _may_have_map_files(source: StepInput) -> bool:
    return not isinstance(source, Input) or bool(formats.map_file_indexes(source.sizes))
