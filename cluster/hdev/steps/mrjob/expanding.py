"""Turns an mrjob job's description of itself into steps."""

import itertools
import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from hdev.errors import UsageError
from hdev.files import local_files
from hdev.hadoop import properties, streaming_words
from hdev.spec import commands, side_files
from hdev.spec.commands import PYTHON, Program
from hdev.spec.job import SCRIPT_ROLES, Job, SideFile, StepSpec
from hdev.spec.options import SIDE_KEYS, flag, is_set
from hdev.spec.plan import MRJOB_HELPER
from hdev.steps.java import main_classes
from hdev.steps.java.step import JavaSpec
from hdev.steps.spark.step import SparkSpec
from hdev.steps.streaming.step import PASSED_ON, StreamingSpec

_SORTING = {"stream.num.map.output.key.fields": "2", "mapreduce.partition.keypartitioner.options": "-k1,1"}
# The task wrapper sets HDEV_PYTHON. Only its name is used, since a setup command may put a virtualenv on the PATH.
_PYTHON_IN_SHELL = '"${HDEV_PYTHON##*/}"'
_PLACEHOLDERS = {"<input>": "@input", "<output>": "@output"}
_GENERIC_ARGS = "<generic args>"
_SPARK_OPTIONS = {
    "--driver-memory": "spark.driver.memory",
    "--executor-memory": "spark.executor.memory",
    "--executor-cores": "spark.executor.cores",
    "--num-executors": "spark.executor.instances",
}


def expand(job: Job, placeholder: StreamingSpec, described: Mapping[str, Any], reads_raw: bool) -> Job:
    """Returns the job with its real steps. `described` is the answer of images/task/describe_mrjob.py."""
    options = _with_hadoop_args(placeholder, described["hadoop_args"])
    _refuse_unsupported(job, placeholder, described["steps"])
    # mrjob packs a folder as an archive, where hdev sends it as it is.
    folders = {name: path for name, path in described["archives"].items() if path.endswith("/")}
    archives = {name: path for name, path in described["archives"].items() if name not in folders}
    shared = replace(
        options,
        files=_merged(_sides(job, (described["files"] | folders).items()), options.files),
        archives=_merged(_sides(job, archives.items()), options.archives),
        libjars=_merged(_sides(job, [(Path(path).name, path) for path in described["libjars"]]), options.libjars),
        cmdenv={name: str(value) for name, value in described["cmdenv"].items()} | options.cmdenv,
    )
    steps: list[StepSpec] = []
    for number, step in enumerate(described["steps"]):
        # Hadoop lets a new name win over the old one, whatever their order.
        jobconf = dict(sorted(step["jobconf"].items(), key=lambda item: item[0] not in properties.new_names()))
        spec = replace(shared, name=f"step-{number + 1}", properties=properties.current(jobconf, options.properties))
        if step["type"] == "jar":
            steps.append(_jar_step(job, spec, step))
        elif step["type"] != "streaming":
            steps.append(_spark_step(job, spec, number, described))
        else:
            steps.append(_streaming_step(job, spec, number, described, reads_raw))
    return replace(job, steps=tuple(steps), output_protocol=described["output_protocol"])


def _streaming_step(
    job: Job, spec: StreamingSpec, number: int, described: Mapping[str, Any], reads_raw: bool
) -> StreamingSpec:
    step = described["steps"][number]
    first, last = number == 0, number == len(described["steps"]) - 1
    programs = {role: _program(job, number, role, described) for role in SCRIPT_ROLES if role in step}
    shuffles = "reducer" in step or spec.reducers or properties.number(spec.properties, properties.REDUCES)
    sorts = (described["sort_values"] or spec.sort_values) and shuffles
    reads_names = bool(step.get("input_manifest"))
    passed_on = {key: spec.passed_on.get(key) or described.get(key) for key in PASSED_ON}
    passed_on["partitioner"] = passed_on["partitioner"] or (properties.KEY_FIELD_PARTITIONER if sorts else None)
    applies = {"inputformat": first and not reads_names, "inputreader": first, "outputformat": last}
    return replace(
        spec,
        commands={"mapper": Program("cat", ("cat",))} | programs,
        passed_on={key: value for key, value in passed_on.items() if value and applies.get(key, True)},
        sort_values=False,
        whole_files=spec.whole_files and not reads_names,
        properties=_SORTING | spec.properties if sorts else spec.properties,
        check_utf8=first and described["decodes_input"] and not (reads_raw or reads_names),
        reads_names=reads_names,
    )


def _jar_step(job: Job, spec: StepSpec, step: Mapping[str, Any]) -> StepSpec:
    if not _PLACEHOLDERS.keys() & set(step["args"]):
        raise UsageError(
            f"The jar of {spec.name} in {job.mrjob} is told neither its input nor its output.",
            "Put INPUT and OUTPUT from mrjob.step among its args.",
        )
    path = step["jar"].removeprefix("file://")
    program = main_classes.from_jar(next(iter(_matches(job, path)), Path(path)), step["main_class"])
    arguments = tuple(_PLACEHOLDERS.get(word, str(word)) for word in step["args"] if word != _GENERIC_ARGS)
    program = replace(program, arguments=arguments)
    # As in mrjob, the job's properties reach the jar only if its step asks for them.
    jobconf = spec.properties if _GENERIC_ARGS in step["args"] else job.steps[0].properties
    return JavaSpec(name=spec.name, program=program, libjars=spec.libjars, properties=jobconf)


def _spark_step(job: Job, spec: StepSpec, number: int, described: Mapping[str, Any]) -> StepSpec:
    step = described["steps"][number]
    if described["setup"]:
        raise UsageError(
            f"{job.mrjob} has setup commands or py_files, which hdev does not run before a Spark step.",
            "Put modules into the job's folder, and packages into requirements.txt.",
        )
    if step["type"] == "spark":
        script = str(job.mrjob)
        arguments = (f"--step-num={number}", "--spark", *described["arguments"], "@input", "@output")
    else:
        path = next(iter(_matches(job, step["script"])), Path(step["script"])).resolve()
        if not (path.is_relative_to(job.folder) and path.is_file()):
            raise UsageError(
                f"The script {step['script']} of {job.mrjob} is not in the job's folder.", "Copy it there."
            )
        script = path.relative_to(job.folder).as_posix()
        arguments = tuple(_PLACEHOLDERS.get(word, str(word)) for word in step["args"])
    conf = {**_spark_settings(job, [*described["spark_args"], *step["spark_args"]]), **spec.properties}
    sides = {key: getattr(spec, key) for key in SIDE_KEYS}
    return SparkSpec(name=spec.name, script=script, arguments=arguments, cmdenv=spec.cmdenv, properties=conf, **sides)


def _spark_settings(job: Job, words: Sequence[str]) -> dict[str, str]:
    """Returns the settings for which those options of `spark-submit` stand."""
    settings = {}
    split = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    for option, value in itertools.zip_longest(split[::2], split[1::2], fillvalue=""):
        name, _, value = value.partition("=") if option == "--conf" else (_SPARK_OPTIONS.get(option, ""), "", value)
        if not (name and value):
            raise UsageError(
                f"hdev cannot take {option} among the spark_args of {job.mrjob}.", "Write it as `--conf NAME=VALUE`."
            )
        settings[name] = value
    return settings


def _with_hadoop_args(options: StreamingSpec, words: Sequence[str]) -> StreamingSpec:
    """Returns the job's options, merged over the arguments that mrjob would pass straight to Streaming."""
    extra = streaming_words.parse(words)
    if others := [*extra.unread, *extra.inputs, *extra.sides, *(extra.single.keys() - {"partitioner", "reducers"})]:
        raise UsageError(
            f"hdev cannot take {others[0]} among mrjob's Hadoop arguments.", "Give it to `hdev run` itself."
        )
    reducers = {properties.REDUCES: extra.single.pop("reducers")} if "reducers" in extra.single else {}
    changes: dict[str, Any] = {
        "passed_on": {**extra.single, **options.passed_on},
        "cmdenv": extra.pairs.get("cmdenv", {}) | options.cmdenv,
        "properties": properties.current(extra.pairs["properties"], reducers, options.properties),
    }
    return StreamingSpec(**asdict(options) | changes)  # `replace` would give another placeholder.


def _refuse_unsupported(job: Job, options: StreamingSpec, steps: Sequence[Mapping[str, Any]]) -> None:
    if not steps:
        raise UsageError(f"{job.mrjob} has no steps.", "Give its class a mapper, a reducer or steps().")
    for number, step in enumerate(steps, 1):
        if step["type"] == "spark_jar":
            raise UsageError(
                f"Step {number} of {job.mrjob} is a Spark jar, and hdev runs only PySpark.",
                "Type its command as `hdev exec spark-submit --class CLASS JAR`.",
            )
    if all(step["type"].startswith("spark") for step in steps):
        for key in ("reducers", "sort_values", "whole_files", *PASSED_ON):
            if is_set(options, key) or key in options.passed_on:
                raise UsageError(f"{flag(key)} does not apply to the Spark steps of {job.mrjob}.", "Leave it out.")
    if len(steps) > 1:
        for key in ("reducers", "partitioner", "io", "sort_values"):
            if is_set(options, key) or key in options.passed_on:
                raise UsageError(
                    f"{flag(key)} belongs to one step, and {job.mrjob} has {len(steps)}.",
                    "Set it in that step's jobconf. `-D mapreduce.job.reduces=N` sets every step's reducers.",
                )


def _matches(job: Job, path: str) -> list[Path]:
    """Returns the paths that match from the current folder, as in mrjob, or else from the job's folder."""
    return local_files.matches(path) or local_files.matches(path, str(job.folder))


def _sides(job: Job, named: Iterable[tuple[str, str]]) -> list[SideFile]:
    paths: list[tuple[str, str]] = []
    for name, path in named:
        matches = [] if "://" in path else _matches(job, path.rstrip("/"))
        is_glob = name == os.path.basename(path)
        paths += [(match.name if is_glob else name, os.path.abspath(match)) for match in matches] or [(name, path)]
    return list(side_files.parse(side_files.by_name(paths, Path.cwd()), Path.cwd(), str(job.mrjob)))


def _merged(described: Sequence[SideFile], typed: Sequence[SideFile]) -> tuple[SideFile, ...]:
    return tuple({side.name: side for side in (*described, *typed)}.values())


def _program(job: Job, number: int, role: str, described: Mapping[str, Any]) -> Program:
    task = described["steps"][number][role]
    if task["type"] == "command":
        return commands.parse(task["command"], job.folder, role)
    words = (PYTHON, MRJOB_HELPER, str(job.mrjob), f"--step-num={number}", f"--{role}", *described["arguments"])
    if described["setup"] or "pre_filter" in task:
        setup = [line.replace("HDEV_PYTHON", _PYTHON_IN_SHELL) for line in described["setup"] if line[:1] not in "#"]
        pipe = f"{task['pre_filter']} |" if "pre_filter" in task else "exec"
        script = "\n".join([*setup, f"{pipe} {_PYTHON_IN_SHELL} {shlex.join(words[1:])}"])
        words = (*(described["shell"] or ["sh", "-e"]), "-c", script)
    return Program(str(job.mrjob), words, job.mrjob)
