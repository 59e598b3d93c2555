"""Makes the plan of a run."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from hdev.errors import NoInput
from hdev.events import Note
from hdev.files import local_files
from hdev.files.formats import Conversion
from hdev.hadoop import properties
from hdev.hadoop.entries import Entry
from hdev.loading import loader
from hdev.model import sources
from hdev.model.python import Python
from hdev.model.sources import Hdfs, Local
from hdev.planning import excerpts, inputs, interpreter, settling
from hdev.spec import manifest, packing
from hdev.spec.job import Job, SideFile, StepSpec
from hdev.spec.options import PathLike, RunOptions, listed
from hdev.spec.plan import JOB_ARCHIVE, Code, HdfsInput, Plan
from hdev.steps import kinds
from hdev.steps.common.measurements import coverage_in_use
from hdev.steps.kind import PlanContext
from hdev.storage import outputs


def make(typed: PathLike, options: RunOptions, context: PlanContext, export_to: Path | None = None) -> Plan:
    """Returns the plan, and leaves the job's archive in `context.scratch`. Checks that need no cluster come first."""
    job = _load(typed, options, context)
    python = interpreter.choose(job, context.settings.python, context.listener)
    output = Local(str(export_to)) if export_to else _output(options)
    expected = [source for source in map(sources.place, listed(options.get("expect"))) if isinstance(source, Local)]

    resolver = inputs.Resolver(job, Conversion(options.get("encoding"), options.get("raw", False)), output, context)
    resolved = resolver.for_export(options) if export_to else resolver.for_run(options)
    local_output = [output] if isinstance(output, Local) else []
    code = _pack(job, python, resolver.local_data, [*expected, *local_output], context)

    if job.steps[0].is_placeholder:
        job = excerpts.chosen(kinds.of(job.steps[0]).expand(job, code, options.get("raw", False), context), options)
    job = _without_doubles(job, code.manifest)
    side_entries = {} if export_to else _side_files_in_hdfs(job, context)
    planned = settling.plan_all(job, resolved, side_entries, context.settings.properties)

    for note in [note for step in planned for note in kinds.of(step).review(step)]:
        context.listener(Note(note))
    inputs.require_text(planned, context)
    if isinstance(output, Hdfs):
        home = context.home(output)
        output = Hdfs(home.hdfs.spelled(output.path))
        outputs.check_remote(home, output.path, options.get("force", False))
    plan = Plan(
        job=job.name,
        code=code,
        steps=planned,
        side_entries=tuple(side_entries.values()),
        output=output,
        output_protocol=job.output_protocol,
        force=options.get("force", False),
        timeout=options.get("timeout"),
        measures=(*(["profile"] if options.get("cprofile") else []), *(["lines"] if coverage_in_use() else [])),
        mrjob_facts=job.mrjob_facts,
    )
    in_hdfs = [root for stored in plan.inputs() if isinstance(stored, HdfsInput) for root in stored.roots]
    if read := [entry.path for entry in (*in_hdfs, *plan.side_entries)]:
        context.keep_from_prune(read)
    # A job of one step needs none of the next three imports.
    if len(planned) > 1 and context.has_hdfs and not export_to:
        from hdev.planning import fingerprints

        plan = replace(plan, fingerprints=fingerprints.Hasher(plan, context).fingerprints())
    if first := options.get("from_step"):
        from hdev.planning import reuse

        plan = reuse.starting_at(plan, first, context)
    if stage := options.get("show"):
        from hdev.steps.streaming import showing

        plan = showing.until(plan, stage, options.get("step"), options.get("key"), context.listener)
    return plan


def _load(typed: PathLike, options: RunOptions, context: PlanContext) -> Job:
    job = loader.load(typed, context.project.root / context.settings.jobs, options)
    if not job.steps[0].is_placeholder:
        job = excerpts.chosen(job, options)
    if job.bundled:
        context.listener(Note(f"{job.name} is hdev's bundled example."))
    for note in job.notes:
        context.listener(Note(note))
    for script in job.scripts():
        source = (job.folder / script).read_text(encoding="utf-8", errors="replace")
        for name, new in properties.absent_variables(source).items():
            context.listener(Note(f"{script} asks for the variable {name}, which Hadoop 3 does not set. It has {new}."))
    if job.steps[0].is_placeholder:
        context.listener(Note(f"Job: {kinds.of(job.steps[0]).introduce(job)}"))
    else:
        for step in settling.plan_all(job, {}, {}, context.settings.properties):
            title = f"Step {step.name}" if job.has_several_steps else "Job"
            context.listener(Note(f"{title}: {step.summary()}"))
    return job


def _output(options: RunOptions) -> Local | Hdfs | None:
    """Returns the output that the user has named. A local output is checked at once."""
    if not (named := listed(options.get("output"))):
        return None
    output = sources.place(named[0])
    if isinstance(output, Local):
        outputs.check_local(Path(str(output)), options.get("force", False))
    return output


def _pack(job: Job, python: Python, read: Sequence[Local], others: Sequence[Local], context: PlanContext) -> Code:
    """Packs the job's folder, without the input that it has `read` and the `others`, such as the output."""
    scripts = [job.folder / name for name in job.own_files()]
    separate = (side.source for step in job.steps for side in step.separate_files())
    others = [*others, *(source for source in separate if isinstance(source, Local))]
    built = [path for step in job.steps for path in step.build_folders()[1]]

    def without(data: Sequence[Local], has_input: bool) -> manifest.Manifest:
        matches = [*built, *(path for source in data for path in local_files.matches(source.path, source.base))]
        left_out = [path for path in matches if not any(script.is_relative_to(path.resolve()) for script in scripts)]
        return manifest.scan(job.folder, left_out, job.own_files(), has_input)

    is_whole = any(step.works_in_folder for step in job.steps)
    shipped = without(others, has_input=True) if is_whole else manifest.Manifest()
    if job.ships_folder and (not is_whole or shipped.is_too_large):
        shipped = without([*read, *others], has_input=False)
    manifest.check_size(job.folder, shipped)
    with (context.scratch / JOB_ARCHIVE).open("w+b") as archive:
        packing.write_archive(job.folder, job.own_files(), shipped, archive, keeps_times=is_whole)
        archive.seek(0)
        digest = hashlib.file_digest(archive, "sha256").hexdigest()
    return Code(job.folder, shipped, digest, python, job.python is not None, tuple(job.scripts()), job.mrjob)


def _without_doubles(job: Job, shipped: manifest.Manifest) -> Job:
    """Drops side files that a task gets anyway with the job, where they are writable and have mended line ends."""
    if any(b"_cache_" in (job.folder / script).read_bytes() for script in job.scripts()):
        return job  # A script looks its side files up in Hadoop's list of cached files.

    def is_double(side: SideFile) -> bool:
        lacking = (why for name, why in shipped.left_out.items() if name.startswith(f"{side.name}/"))
        is_whole = side.name in shipped.sizes or (side.name in shipped.folders and set(lacking) <= {manifest.LITTER})
        return is_whole and side.source == Local(str(job.folder / side.name))

    def thinned(step: StepSpec) -> StepSpec:
        files = tuple(side for side in step.files if not is_double(side))
        return replace(step, files=files) if step.tasks_have_job_files() else step

    return replace(job, steps=tuple(map(thinned, job.steps)))


def _side_files_in_hdfs(job: Job, context: PlanContext) -> dict[Hdfs, Entry]:
    entries = {}
    for source in (side.source for step in job.steps for side in step.side_files()):
        if isinstance(source, Hdfs):
            hdfs = context.home(source).hdfs
            if not (entry := hdfs.status(hdfs.spelled(source.path))):
                raise NoInput(f"The side file {source} does not exist.", "`hdev ls` shows what is in HDFS.")
            entries[source] = entry
    return entries
