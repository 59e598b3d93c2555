"""Turns what an mrjob job says of itself into Streaming steps. mrjob is never imported on the host."""

import ast
import json
import os
import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from hdev import tomlfile
from hdev.errors import UsageError
from hdev.jobs import commands, loading, properties
from hdev.jobs.commands import PYTHON, Program
from hdev.jobs.model import Job, SideFile, Step
from hdev.jobs.options import flag

_OWN_RUNNER = "mrjob's own runner can: `hdev exec -- python JOB.py -r hadoop INPUT`."


def job_arguments(job: Job) -> list[str]:
    words = job.steps[0].mapper.words
    return list(words[2:])


def expand(job: Job, described: dict[str, Any]) -> Job:
    """`described` is the answer of images/task/describe_mrjob.py."""
    options = job.steps[0]
    _refuse_unsupported(job, options, described)
    files = [*_sides(job, described["files"]), *_sides(job, described["dirs"])]
    passed = []
    for argument in described["arguments"]:
        if isinstance(argument, dict):  # A file argument: it travels, and the job gets its name there.
            (side,) = loading.side_files([argument["path"]], Path.cwd(), "A file argument")
            taken = {other.name for other in files if other.source != side.source}
            name = argument["name"] or side.name
            files.append(SideFile(f"{len(files)}-{name}" if name in taken else name, side.source))
            argument = files[-1].name
        passed.append(argument)

    steps = []
    for number, step in enumerate(described["steps"]):
        first, last = number == 0, number == len(described["steps"]) - 1
        programs = {role: _program(job, number, role, step[role], passed) for role in loading.ROLES if role in step}
        own = {**described["jobconf"], **step.get("jobconf", {})}
        own = tomlfile.flatten({name: value for name, value in own.items() if value is not None}, "jobconf")
        jobconf = properties.current(own, options.properties)
        shuffles = "reducer" in step or options.reducers or properties.number(jobconf, properties.REDUCES)
        sorts = (described["sort_values"] or options.sort_values) and shuffles
        sorting = {"stream.num.map.output.key.fields": "2", "mapreduce.partition.keypartitioner.options": "-k1,1"}
        steps.append(
            Step(
                name=f"step-{number + 1}",
                mapper=programs.get("mapper", Program("cat", ("cat",))),
                combiner=programs.get("combiner"),
                reducer=programs.get("reducer"),
                reducers=options.reducers,
                partitioner=options.partitioner
                or described["partitioner"]
                or (properties.KEY_FIELD_PARTITIONER if sorts else None),
                inputformat=(options.inputformat or described["inputformat"]) if first else None,
                outputformat=(options.outputformat or described["outputformat"]) if last else None,
                io=options.io,
                whole_files=options.whole_files,
                files=tuple(dict.fromkeys([*files, *options.files])),
                archives=(*_sides(job, described["archives"]), *options.archives),
                libjars=(*_sides(job, described["libjars"]), *options.libjars),
                cmdenv={**described["cmdenv"], **options.cmdenv},
                properties=sorting | jobconf if sorts else jobconf,
                check_utf8=first and described["decodes_input"],
            )
        )
    return replace(job, steps=tuple(steps), output_protocol=described["output_protocol"])


def decoder(protocol: str) -> Callable[[str], tuple[Any, Any]]:
    """Reads a line of output as mrjob's protocol of that name would."""
    family = protocol.removeprefix("mrjob.protocol.").removesuffix("Protocol")
    value_only, family = family.endswith("Value"), family.removesuffix("Value")
    readers: dict[str, Callable[[str], Any]] = {
        "Repr": ast.literal_eval,
        "Text": str,
        "Bytes": lambda text: text.encode(errors="surrogateescape"),
    }
    read = json.loads if family.endswith("JSON") and "." not in family else readers.get(family)
    if not read:
        raise UsageError(f"hdev cannot decode the output protocol {protocol}.", "Use the result's `lines`.")
    if value_only:
        # Hadoop adds a tab to a line that has none.
        return lambda line: (None, read(line.removesuffix("\t") if line.count("\t") == 1 else line))
    return lambda line: (read(line.partition("\t")[0]), read(line.partition("\t")[2]))


def _refuse_unsupported(job: Job, options: Step, described: dict[str, Any]) -> None:
    if described["input_paths"]:
        paths = " ".join(f"--input {shlex.quote(path)}" for path in described["input_paths"])
        raise UsageError("Input does not go after --.", f"Give it to hdev: {paths}")
    if runner_options := described["runner_options"]:
        raise UsageError(
            f"{runner_options[0]} is an option of mrjob's runners, which hdev replaces.", f"Leave it out. {_OWN_RUNNER}"
        )
    for number, step in enumerate(described["steps"], 1):
        if step["type"] != "streaming" or step.get("input_manifest"):
            kind = "mapper_raw" if step.get("input_manifest") else f"a {step['type']} step"
            raise UsageError(f"Step {number} of {job.mrjob} is {kind}, which `hdev run` cannot run.", _OWN_RUNNER)
    if len(described["steps"]) > 1:
        for key in ("reducers", "partitioner", "io", "sort_values"):
            if getattr(options, key) is not None and getattr(options, key) is not False:
                raise UsageError(
                    f"{flag(key)} belongs to one step, and {job.mrjob} has {len(described['steps'])}.",
                    "Set it in that step's jobconf. `-D mapreduce.job.reduces=N` sets every step's reducers.",
                )


def _sides(job: Job, paths: list[str]) -> list[SideFile]:
    """mrjob's FILES are relative to the script; what was typed after --, to the current folder."""
    found: list[SideFile] = []
    for path in paths:
        base = job.folder if os.path.exists(job.folder / path.partition("#")[0]) else Path.cwd()
        found += loading.side_files([path], base, str(job.mrjob))
    return found


def _program(job: Job, number: int, role: str, described: dict[str, str], passed: list[str]) -> Program:
    if described["type"] == "command":
        return commands.parse(described["command"], job.folder, role)
    words = (PYTHON, str(job.mrjob), f"--step-num={number}", f"--{role}", *passed)
    if pre_filter := described.get("pre_filter"):
        words = ("sh", "-c", f"{pre_filter} | {shlex.join(words)}")
    return Program(str(job.mrjob), words, job.mrjob)
