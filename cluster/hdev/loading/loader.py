"""Makes a `Job` from a folder, its job.toml and the user's options."""

from pathlib import Path

import msgspec

from hdev.errors import UsageError, nearest
from hdev.hadoop import properties
from hdev.loading import locating, one_step, step_tables
from hdev.loading.step_tables import Layer
from hdev.model import bundled, tomlfile
from hdev.model.python import check_python
from hdev.model.sources import Hdfs, JobInput, Local, Source, StepOutput
from hdev.spec.job import Job, StepSpec
from hdev.spec.options import ONE_STEP_KEYS, JobOptions, JobTable, PathLike, StepTable, flag, is_set, words
from hdev.steps import kinds
from hdev.steps.kind import OneStepJob

_MOST_STEPS = 1000


def load(typed: PathLike, jobs_folder: Path, options: JobOptions) -> Job:
    path = locating.locate(typed, jobs_folder)
    folder = locating.folder_of(path)
    job_file = path if path.is_file() and path.suffix == ".toml" else folder / "job.toml"
    where = str(job_file) if job_file.is_file() else ""
    table = tomlfile.convert(tomlfile.read(job_file), JobTable, where) if where else JobTable()
    if table.python is not None:
        check_python(table.python, f"{job_file}: python")
    if python := options.get("python"):
        check_python(python, "--python")
    flags = step_tables.from_flags(options)
    typed_arguments = words(options.get("args"))
    if path.is_file() and path != job_file:
        table = _for_named_file(msgspec.structs.replace(table, args=typed_arguments or table.args), path, folder)

    if table.steps:
        steps, mrjob, notes = _pipeline(table, flags, folder, where), None, tuple[str, ...]()
    else:
        reads_launch = not where and options.get("launch") is not False
        request = OneStepJob(folder, flags, reads_launch, bool(typed_arguments))
        step, mrjob, notes = one_step.settle(table, request, where)
        steps = [step]
    if arguments := typed_arguments or table.args:
        steps = _with_arguments(steps, arguments)
    if options.get("python") and not any(step.runs_python for step in steps):
        raise UsageError(f"--python has no effect on a {steps[0].title} job.", "Leave it out.")
    has_variables = flags.hivevar or table.hivevar or any("hivevar" in step for step in table.steps)
    if has_variables and not any(step.takes_variables for step in steps):
        raise UsageError(f"--hivevar has no effect on a {steps[0].title} job.", "Leave it out.")
    job = Job(
        name=locating.name_of(path),
        folder=folder,
        steps=tuple(steps),
        python=options.get("python") or table.python,
        input=_job_input(table, folder, str(job_file)),
        bundled=folder.parent == bundled.folder("examples").resolve(),
        mrjob=mrjob,
        ships_folder=all(side.source != Local(str(path)) for step in steps for side in step.separate_files()),
        installs_requirements=options.get("requirements") is not False,
        notes=notes,
    )
    _check_references(job, str(job_file))
    return job


def _for_named_file(table: JobTable, path: Path, folder: Path) -> JobTable:
    """Returns the table for a file that the user has named as the job, without job.toml's choice of programs."""
    name = path.relative_to(folder).as_posix()
    cleared = dict.fromkeys(["mapper", *(key for kind in kinds.KINDS for key in kind.keys)])
    keys = next(filter(None, (kind.recognize_file(folder, name, table) for kind in kinds.KINDS)))
    return msgspec.structs.replace(table, steps=[], **cleared | keys)


def _job_input(table: JobTable, folder: Path, where: str) -> tuple[Local | Hdfs, ...]:
    places = []
    for source in step_tables.inputs(table, folder):
        if not isinstance(source, Local | Hdfs):
            raise UsageError(f"{where}: the job's input cannot be {source}.", "Name a local path or hdfs:PATH.")
        places.append(source)
    return tuple(places)


def _pipeline(table: JobTable, flags: StepTable, folder: Path, where: str) -> list[StepSpec]:
    for key in (*ONE_STEP_KEYS, "mrjob", "name"):
        if is_set(table, key):
            raise UsageError(f"{where}: {key} stands outside [[steps]].", "Move it into the step that it belongs to.")
    if len(table.steps) > _MOST_STEPS:
        raise UsageError(
            f"{where} has {len(table.steps):,} steps, and the limit is {_MOST_STEPS:,}.", "Split it into several jobs."
        )
    tables = [tomlfile.convert(raw, StepTable, f"{where}, step {n}") for n, raw in enumerate(table.steps, 1)]
    for key in filter(lambda key: is_set(flags, key), ONE_STEP_KEYS):
        if len(tables) > 1:
            raise UsageError(
                f"{flag(key)} belongs to one step, and this job has {len(tables)}.",
                f"Set {key} under that step in {where}.",
            )
        setattr(tables[0], key, getattr(flags, key))
    steps = []
    for number, step in enumerate(tables, 1):
        step.name = step.name or f"step-{number}"
        place = f"{where}, step {number}"
        if kinds.named_in(step) is kinds.DEFAULT:
            if not (step.mapper or step.reducer):
                raise UsageError(f"{place} has neither mapper nor reducer.", 'Add one, as in mapper = "mapper.py".')
            step.mapper = step.mapper or "cat"
        if step.reducer is None and step.reducers is None:  # A step's own count holds even with no reducer.
            step.reducers = properties.number(properties.current(step.properties), properties.REDUCES)
        layers = [Layer(table, folder, where), Layer(step, folder, place), Layer(flags, Path.cwd(), "")]
        steps.append(step_tables.make(step, layers, folder, place))
    return steps


def _with_arguments(steps: list[StepSpec], arguments: list[str]) -> list[StepSpec]:
    if (changed := [step.with_arguments(arguments) for step in steps]) == steps:
        cure = "Give --hivevar NAME=VALUE." if steps[0].takes_variables else "Put them in --mapper or --reducer."
        raise UsageError(f"The job has no script to take {' '.join(arguments)}.", cure)
    return changed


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
