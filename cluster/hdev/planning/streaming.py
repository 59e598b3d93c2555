"""The exact arguments of `mapred streaming` for a step. `run`, `--dry-run` and `export` all use them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from hdev.errors import UsageError
from hdev.jobs import properties
from hdev.jobs.commands import Program
from hdev.jobs.model import Job, SideFile, Step

WRAPPER = "hdev_task.py"
JOB_ARCHIVE = "hdev_job.tar"
KEY_FIELD_PARTITIONER = "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"
_PLAIN = "/=:,+@-_.[]*?"


@dataclass(frozen=True)
class Site:
    """What differs between the clusters that a plan may run on."""

    python: str
    # URIs of the wrapper and the job's archive, and of a side file.
    shipped: Sequence[str]
    locate: Callable[[SideFile], str]
    cmdenv: Mapping[str, str] = field(default_factory=dict)
    # The cluster's own settings, which hdev's defaults must not hide.
    properties: Mapping[str, str] = field(default_factory=dict)


def reducer_count(job: Job, step: Step, site_properties: Mapping[str, str]) -> int:
    if step.reducers is not None:
        return step.reducers
    own = properties.number(properties.current(step.properties), properties.REDUCES)
    if step.reducer is None:
        # As in Streaming, a lone step may sort without a reducer. In a pipeline, -D is meant for the others.
        return (own or 0) if len(job.steps) == 1 and not job.mrjob else 0
    everywhere = properties.number(properties.current(site_properties), properties.REDUCES)
    return next(count for count in (own, everywhere, 1) if count is not None)


def arguments(
    job: Job, step: Step, site: Site, inputs: Sequence[str], output: str, tuning: Mapping[str, str] | None = None
) -> list[str]:
    """`inputs` are Hadoop globs: pass literal paths through `literal`."""
    reducers = reducer_count(job, step, site.properties)
    if reducers == 0 and step.combiner and not job.mrjob:
        raise UsageError(
            f"The combiner {step.combiner.text} would never run, since {step.name} is map-only.",
            "Give a reducer too, or `--reducers 1`.",
        )
    own = properties.current(step.properties)
    defaults = {
        properties.JOB_NAME: job.name if len(job.steps) == 1 else f"{job.name}: {step.name}",
        "mapreduce.input.fileinputformat.input.dir.recursive": "true",
        **(tuning or {}),
    }
    if sum(map(len, inputs)) > 20_000:  # Streaming puts their list in one variable, which Linux limits.
        defaults["stream.jobconf.truncate.limit"] = "20000"
    cluster_wide = properties.current(site.properties)
    chosen = {name: value for name, value in defaults.items() if name not in cluster_wide}
    chosen |= (_sorted_values(step, own, reducers) if step.sort_values else {}) | own
    chosen.pop(properties.REDUCES, None)

    words = [word for name, value in chosen.items() for word in ("-D", f"{name}={value}")]
    words += ["-files", ",".join([*site.shipped, *(_aliased(site, side, "file") for side in step.files)])]
    if step.archives:
        words += ["-archives", ",".join(_aliased(site, side, "archive") for side in step.archives)]
    if step.libjars:
        words += ["-libjars", ",".join(map(site.locate, step.libjars))]
    words += [word for path in inputs for word in ("-input", path)]
    words += ["-output", output, "-numReduceTasks", str(reducers)]

    environment = {**site.cmdenv, **step.cmdenv}
    plain = {name: value for name, value in environment.items() if _encode(name + value) == name + value}
    words += [word for name, value in plain.items() for word in ("-cmdenv", f"{name}={value}")]
    awkward = {name: value for name, value in environment.items() if name not in plain}
    for role, program in step.programs().items():
        if role == "mapper" or reducers:
            command = " ".join([site.python, "-ES", WRAPPER, *wrapper_arguments(step, role, program, awkward)])
            words += [f"-{role}", command if program.words else program.text]
    partitioner = step.partitioner or (KEY_FIELD_PARTITIONER if step.sort_values else None)
    formats = {"partitioner": partitioner, "inputformat": step.inputformat, "outputformat": step.outputformat}
    return words + [word for name, value in {**formats, "io": step.io}.items() if value for word in (f"-{name}", value)]


def wrapper_arguments(step: Step, role: str, program: Program, environment: Mapping[str, str]) -> list[str]:
    """Streaming splits a command at spaces and quotes, with no escape. So each word is percent-encoded."""
    words = [role, *(f"--env={name}={value}" for name, value in environment.items())]
    words += [f"--link={_link_name(side, kind)}/{side.name}" for side, kind in _links(step)]
    words += ["--utf8"] * (step.check_utf8 and role == "mapper")
    return [_encode(word) or "%" for word in (*words, *program.words)]


def link_names(step: Step) -> dict[str, SideFile]:
    """Each side file, by the name that it has where the wrapper starts."""
    return {_link_name(side, kind): side for side, kind in _links(step)}


def literal(path: str) -> str:
    """A path as a glob that matches only itself. Streaming splits at commas, except inside braces."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path).replace(",", "{\\,}")


def _links(step: Step) -> list[tuple[SideFile, str]]:
    return [*((side, "file") for side in step.files), *((side, "archive") for side in step.archives)]


def _link_name(side: SideFile, kind: str) -> str:
    """Its own name where that is safe in a URI and in YARN's launch script, and is not one of YARN's."""
    if re.fullmatch(r"[\w.-]+", side.name, re.ASCII) and side.name not in ("tmp", "job.jar", "job.xml", WRAPPER):
        return side.name
    return f"{kind}-{side.name.encode().hex()[:200]}"


def _aliased(site: Site, side: SideFile, kind: str) -> str:
    return f"{site.locate(side)}#{_link_name(side, kind)}"


def _encode(word: str) -> str:
    return quote(word, safe=_PLAIN, errors="surrogateescape")


def _sorted_values(step: Step, own: Mapping[str, str], reducers: int) -> dict[str, str]:
    """The whole line becomes the key, so Hadoop sorts it; only the real key's fields pick the reducer."""
    binary = step.io not in (None, "text") or any(name in own for name in ("stream.map.output", "stream.reduce.input"))
    if reducers == 0 or binary or not all(program.words for program in step.programs().values()):
        raise UsageError(
            f"Sorted values need scripts that pass lines of text to a reducer, which {step.name} does not have.",
            "Leave out --sort-values.",
        )
    chosen = {
        "stream.map.output": "keyonlytext",
        "stream.reduce.input": "keyonlytext",
        "mapreduce.partition.keypartitioner.options": f"-k1,{own.get('stream.num.map.output.key.fields', 1)}",
    }
    if separator := own.get("stream.map.output.field.separator"):
        chosen["mapreduce.map.output.key.field.separator"] = separator
    if step.combiner:  # Streaming reads a combiner's lines with the reducer's settings.
        chosen["stream.reduce.output"] = "keyonlytext"
    return chosen
