"""Makes a `Job` from a folder, its job.toml and the user's options."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from hdev import bundled, settings, tomlfile, wording
from hdev.errors import UsageError, nearest
from hdev.jobs import commands, discovery, manifest, properties, sources
from hdev.jobs.model import Job, SideFile, Step
from hdev.jobs.options import ONE_STEP_KEYS, JobOptions, JobTable, PathLike, StepTable, flag, listed, words
from hdev.jobs.sources import Hdfs, JobInput, Local, Source, StepOutput
from hdev.project import Project

ROLES = ("mapper", "combiner", "reducer")
_IO_TYPES = ("text", "rawbytes", "typedbytes", "keyonlytext")


def job_names() -> list[str]:
    """The jobs of the current project, and the bundled examples."""
    root = Project.find(Path.cwd()).root
    return _names(root / settings.load(root).jobs)


def _names(jobs_folder: Path) -> list[str]:
    own = [path for path in jobs_folder.iterdir() if path.name[0] not in "._"] if jobs_folder.is_dir() else []
    return sorted({*(path.name for path in own if path.is_dir() or path.suffix == ".py"), *bundled.examples()})


def locate(typed: PathLike, jobs_folder: Path) -> Path:
    """The job's folder or file."""
    name = os.fspath(typed)
    for path in (Path(name), jobs_folder / name, jobs_folder / f"{name}.py") if name else ():
        if os.path.exists(path):
            return path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    if name in bundled.examples():
        return (bundled.folder("examples") / name).resolve()
    known = _names(jobs_folder)
    raise UsageError(
        f"There is no job {name}: no such path, nothing of that name in {jobs_folder}, and no such example.",
        f"{nearest(name, known)}The jobs are {wording.some(known, 20)}.",
    )


def name_of(path: Path) -> str:
    """Of the job that `locate` found there."""
    if path.is_dir():
        return path.name
    return path.parent.name if path.suffix == ".toml" else path.stem


def load(typed: PathLike, jobs_folder: Path, options: JobOptions) -> Job:
    path = locate(typed, jobs_folder)
    folder = path if path.is_dir() else path.parent
    named_script = path.name if path.is_file() and path.suffix != ".toml" else None
    job_file = path if path.is_file() and not named_script else folder / "job.toml"
    table = tomlfile.convert(tomlfile.read(job_file), JobTable, str(job_file)) if job_file.is_file() else JobTable()
    if table.python is not None:
        settings.check_python(table.python, f"{job_file}: python")
    if python := options.get("python"):
        settings.check_python(python, "--python")
    flags = _from_flags(options)
    if named_script:
        # The file is the job, so job.toml's own choice of scripts does not apply.
        table = msgspec.structs.replace(table, steps=[], mrjob=None, mapper=None)
        if discovery.is_mrjob(path):
            table.mrjob = named_script
        elif discovery.role_of(named_script) in (None, "mapper"):
            table.mapper = named_script
        else:
            raise UsageError(f"{path} is neither a mapper nor an mrjob job.", f"Run its folder: `hdev run {folder}`.")

    shared = [(table, folder, str(job_file)), (flags, Path.cwd(), "")]
    mrjob = None
    if table.steps:
        steps = _pipeline(table, flags, shared, folder, str(job_file))
    else:
        own = {key: getattr(flags if _is_set(flags, key) else table, key) for key in ONE_STEP_KEYS}
        flagged = [key for key in ROLES if _is_set(flags, key)]
        where = "" if flagged or not job_file.is_file() else str(job_file)
        mrjob = _discover(folder, table.mrjob, own, flagged, where)
        steps = [_step(StepTable(name=table.name or "step-1", **own), shared, folder, where)]
    if arguments := words(options.get("args")) or table.args:
        steps = _with_arguments(steps, arguments)
    job = Job(
        name=name_of(path),
        folder=folder,
        steps=tuple(steps),
        python=options.get("python") or table.python,
        input=_job_input(table, folder, str(job_file)),
        bundled=folder.parent == bundled.folder("examples").resolve(),
        mrjob=mrjob,
    )
    _check_references(job, str(job_file))
    return job


def side_files(given: Any, base: Path, what: str) -> tuple[SideFile, ...]:
    """From a table of names, or from paths that may end in `#name` and may be joined by commas."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        items = [part for item in listed(given) for part in ([item] if _is_file_name(item, base) else item.split(","))]
        split = [
            (item, "", "") if os.path.exists(base / item) or "#" not in item else item.rpartition("#") for item in items
        ]
        pairs = [(name or Path(source.removeprefix("hdfs:").lstrip("@")).name, source) for source, _, name in split]
    found = []
    for name, source in pairs:
        placed = sources.parse(source.removeprefix("file://"), os.path.abspath(base))
        if isinstance(placed, JobInput):
            raise UsageError(f"{what} cannot be {placed}.", "Name a file, hdfs:PATH or an earlier step.")
        if isinstance(placed, Local) and not (placed := Local(str(placed.absolute))).absolute.exists():
            raise UsageError(f"{what}: there is no file {placed}.", "For a file in HDFS, write hdfs:PATH.")
        if name in ("", ".", "..") or re.search(r"[/\n\0]", name):
            raise UsageError(f"{what}: {name!r} cannot be a side file's name.", "Give a plain file name.")
        found.append(SideFile(name, placed))
    return tuple(found)


def _is_file_name(item: str, base: Path) -> bool:
    return os.path.exists(base / item) or os.path.isfile(base / item.rpartition("#")[0])


def _inputs(table: StepTable, folder: Path) -> tuple[Source, ...]:
    return tuple(sources.parse(text, os.path.relpath(folder)) for text in listed(table.input))


def _job_input(table: JobTable, folder: Path, where: str) -> tuple[Local | Hdfs, ...]:
    places = []
    for source in _inputs(table, folder):
        if not isinstance(source, Local | Hdfs):
            raise UsageError(f"{where}: the job's input cannot be {source}.", "Name a local path or hdfs:PATH.")
        places.append(source)
    return tuple(places)


def _is_set(table: StepTable, key: str) -> bool:
    return getattr(table, key) is not None and getattr(table, key) is not False


def _from_flags(options: JobOptions) -> StepTable:
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    for key in ("files", "archives", "libjars"):
        if isinstance(value := given.get(key), Mapping):
            given[key] = dict(zip(value, listed(list(value.values())), strict=True))
        elif value is not None:
            given[key] = listed(value)
    keys = set(StepTable.__struct_fields__) - {"input"}
    return tomlfile.convert({key: value for key, value in given.items() if key in keys}, StepTable, "The run's options")


def _discover(folder: Path, mrjob: str | None, own: dict[str, Any], flagged: list[str], where: str) -> str | None:
    """Fills the open roles of `own`. Returns the script, for an mrjob job."""
    if own["reducer"] == "NONE":
        own.update(reducer=None, reducers=0)
    if not mrjob:
        wanted = [role for role in ROLES if own[role] is None and (role == "mapper" or own["reducers"] != 0)]
        if commands.is_none(own["combiner"]):
            own["combiner"] = None
        taken = {role: _program(own[role], folder, role, where).script or "" for role in ROLES if own[role]}
        if wanted:
            shipped = manifest.scan(folder)
            scripts = discovery.survey(folder, shipped.sizes, shipped.left_out)
            chosen = discovery.choose(folder, scripts, wanted, taken)
            mrjob = chosen.pop("mrjob", None)
            own.update(chosen)
    if mrjob:
        if flagged:
            role = flagged[0]
            raise UsageError(f"{mrjob} is an mrjob job, which has its own {role}.", f"Leave out {flag(role)}.")
        own.update(mapper=mrjob, reducer=None, combiner=None)
    return mrjob


def _pipeline(
    table: JobTable, flags: StepTable, shared: list[tuple[StepTable, Path, str]], folder: Path, where: str
) -> list[Step]:
    for key in (*ONE_STEP_KEYS, "mrjob", "name"):
        if _is_set(table, key):
            raise UsageError(f"{where}: {key} stands outside [[steps]].", "Move it into the step that it belongs to.")
    own_tables = [tomlfile.convert(raw, StepTable, f"{where}, step {n}") for n, raw in enumerate(table.steps, 1)]
    for key in filter(lambda key: _is_set(flags, key), ONE_STEP_KEYS):
        if len(own_tables) > 1:
            raise UsageError(
                f"{flag(key)} belongs to one step, and this job has {len(own_tables)}.",
                f"Set {key} under that step in {where}.",
            )
        setattr(own_tables[0], key, getattr(flags, key))
    steps = []
    for number, own in enumerate(own_tables, 1):
        own.name = own.name or f"step-{number}"
        place = f"{where}, step {number}"
        if not (own.mapper or own.reducer):
            raise UsageError(f"{place} has neither mapper nor reducer.", 'Add one, as in mapper = "mapper.py".')
        own.mapper = own.mapper or "cat"
        if own.reducer is None and own.reducers is None:  # The step's own count is not one meant for the others.
            own.reducers = properties.number(properties.current(own.properties), properties.REDUCES)
        if commands.is_none(own.combiner):
            own.combiner = None
        steps.append(_step(own, [shared[0], (own, folder, place), shared[1]], folder, place))
    return steps


def _program(text: str, folder: Path, role: str, where: str) -> commands.Program:
    try:
        return commands.parse(text, folder, role)
    except UsageError as error:
        raise UsageError(f"{where}: {role}: {error.problem}" if where else error.problem, error.cure) from error


def _step(own: StepTable, layers: list[tuple[StepTable, Path, str]], folder: Path, where: str) -> Step:
    """`layers` hold what accumulates, each with the folder that its paths start from. A later one wins."""
    prefix = f"{where}: " if where else ""
    if own.io and own.io not in _IO_TYPES:
        raise UsageError(f"{prefix}io cannot be {own.io!r}.", f"{nearest(own.io, _IO_TYPES)}It is one of {_IO_TYPES}.")
    if not re.fullmatch(r"[^\W_][\w-]*", own.name or "") or f"@{own.name}" == str(JobInput()):
        raise UsageError(f"{prefix}name cannot be {own.name!r}.", "Use letters, digits, - and _, and not `input`.")
    programs = {role: _program(text, folder, role, where) for role in ROLES if (text := getattr(own, role)) is not None}

    def gathered(key: str) -> tuple[SideFile, ...]:
        named = ((layer, base, f"{place}: {key}" if place else flag(key)) for layer, base, place in layers)
        found = (side for layer, base, what in named for side in side_files(getattr(layer, key), base, what))
        return tuple({side.name: side for side in found}.values())

    cmdenv = {name: value for layer, _, _ in layers for name, value in layer.cmdenv.items()}
    for name in cmdenv:
        if not re.fullmatch(r"[^\s=\0]+", name):
            raise UsageError(f"{name!r} cannot be the name of an environment variable.", "Write NAME=VALUE.")
    return Step(
        name=own.name or "",
        mapper=programs["mapper"],
        reducer=programs.get("reducer"),
        combiner=programs.get("combiner"),
        reducers=own.reducers,
        partitioner=own.partitioner,
        inputformat=own.inputformat,
        outputformat=own.outputformat,
        io=own.io,
        sort_values=own.sort_values,
        whole_files=any(layer.whole_files for layer, _, _ in layers),
        input=_inputs(own, folder),
        files=gathered("files"),
        archives=gathered("archives"),
        libjars=gathered("libjars"),
        cmdenv=cmdenv,
        properties=properties.current(*(layer.properties for layer, _, _ in layers)),
    )


def _with_arguments(steps: list[Step], arguments: list[str]) -> list[Step]:
    if not any(program.script for step in steps for program in step.programs().values()):
        raise UsageError(f"The job has no script to take {' '.join(arguments)}.", "Put them in --mapper or --reducer.")
    changes: list[dict[str, Any]] = [
        {role: program.with_arguments(arguments) for role, program in step.programs().items()} for step in steps
    ]
    return [replace(step, **change) for step, change in zip(steps, changes, strict=True)]


def _check_references(job: Job, where: str) -> None:
    earlier: list[Source] = []
    for step in job.steps:
        if StepOutput(step.name) in earlier:
            raise UsageError(f"{where}: two steps have the name {step.name}.", "Rename one.")
        uses: dict[str, tuple[list[Source], list[Source]]] = {
            "input": (list(step.input), [JobInput(), *earlier]),
            "files": ([side.source for side in step.files], earlier),
            "archives": ([side.source for side in (*step.archives, *step.libjars)], []),
        }
        for key, (named, allowed) in uses.items():
            for source in named:
                if isinstance(source, StepOutput) and source not in allowed:
                    names = list(map(str, allowed))
                    raise UsageError(
                        f"{where}: {key} of the step {step.name} cannot be {source}.",
                        f"{nearest(str(source), names)}Here it can name {', '.join(names) or 'no step'}.",
                    )
        earlier.append(StepOutput(step.name))
