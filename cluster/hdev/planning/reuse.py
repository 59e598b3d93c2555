"""`--from`: the same plan, with the output of its first steps taken from an earlier run."""

import hashlib
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from hdev import wording
from hdev.errors import UsageError
from hdev.events import Note
from hdev.jobs.sources import Hdfs, Local
from hdev.planning.plan import HdfsInput, LocalInput, Plan, PlannedStep, StepInput, StreamingStep
from hdev.results import records
from hdev.results.records import Run
from hdev.storage import local_files
from hdev.storage.home import Home

_WHOLE_JOB = "Leave out --from to run every step."


def starting_at(plan: Plan, step_name: str, home: Home) -> Plan:
    earlier = plan.steps[: plan.steps.index(plan.step_named(step_name, "--from"))]
    if not earlier:
        home.listener(Note(f"{step_name} is the first step, so there is nothing to reuse."))
        return plan
    names = [step.name for step in earlier]
    last = _last_run(plan, names, home)
    reused = {done.name: done.output for done in last.steps if done.name in names and done.output}
    for step in earlier:
        run, old_plan = _maker(home, reused[step.name], step.name)
        old = old_plan.step_named(step.name, "--from")
        if change := _change_of_input(step, old, run, home) or _change_of_side_files(step, plan, old_plan, run):
            raise UsageError(
                f"The input has changed, or was saved again, since {step.name} last finished, "
                f"in the run {run.id}: {change}.",
                _WHOLE_JOB,
            )
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(run.started))
        home.listener(Note(f"Reusing the output of {step.name} from {when}, run {run.id}."))
        if edits := _edits(plan, step, old, run):
            home.listener(Note(f"That output does not show what was edited since: {wording.some(edits)}."))
    return replace(plan, reused=reused)


def _last_run(plan: Plan, names: Sequence[str], home: Home) -> Run:
    for run_id in reversed(records.ids(home)):
        run = records.load(home, run_id)
        finished = {step.name for step in run.steps if step.output} if run else set()
        if run and (run.job, run.folder) == (plan.job, str(plan.code.folder)) and finished >= set(names):
            return run
    raise UsageError(f"No run of {plan.job} has finished {wording.some(names)}, so --from has no output.", _WHOLE_JOB)


def _maker(home: Home, output: str, step_name: str) -> tuple[Run, Plan]:
    """The last run may itself have reused it."""
    run_id = output.removeprefix(f"{home.runs}/").partition("/")[0]
    run, plan = records.load(home, run_id), records.load_plan(home, run_id)
    if not (run and plan and home.hdfs.status(output)):
        raise UsageError(f"The output of {step_name} has been removed from {Hdfs(output)}.", _WHOLE_JOB)
    return run, plan


def _change_of_input(step: PlannedStep, old: PlannedStep, run: Run, home: Home) -> str:
    now = dict(pair for given in step.inputs for pair in _identities(given, None, home))
    before = dict(pair for given in old.inputs for pair in _identities(given, run, home))
    changed = sorted(name for name in now.keys() | before.keys() if now.get(name) != before.get(name))
    return wording.some(changed) or ("it is given differently" if len(step.inputs) != len(old.inputs) else "")


def _identities(given: StepInput, of_run: Run | None, home: Home) -> Iterator[tuple[str, object]]:
    if isinstance(given, HdfsInput):
        yield from ((str(Hdfs(entry.path)), entry.identity) for entry in given.files)
    elif isinstance(given, LocalInput) and not given.is_fleeting:
        yield from ((name, (file.identity, given.conversion)) for name, file in given.files.items())
    elif isinstance(given, LocalInput):  # Text and stdin are new files each time, and a run keeps its copy of them.
        for name, file in given.files.items():
            stored = home.hdfs.status(f"{given.place(f'{home.runs}/{of_run.id}', '')}/files/{name}") if of_run else None
            yield (
                name,
                _digest(home.hdfs.read(stored) if stored else () if of_run else file.converted(given.conversion)),
            )
    else:
        yield str(given), True


def _digest(pieces: Iterable[bytes]) -> str:
    total = hashlib.sha256()
    for piece in pieces:
        total.update(piece)
    return total.hexdigest()


def _change_of_side_files(step: PlannedStep, plan: Plan, old_plan: Plan, run: Run) -> str:
    old = {side.name: side.source for side in old_plan.step_named(step.name, "--from").attachments()}
    rewritten = {Hdfs(entry.path) for entry in set(plan.side_entries) - set(old_plan.side_entries)}
    for side in step.attachments():
        if isinstance(side.source, Local):
            files = local_files.scan(side.source.absolute).files.values()
            is_changed = any(file.path.suffix != ".py" and _is_newer(file.path, run) for file in files)
            was = old.get(side.name)
            is_changed |= not isinstance(was, Local) or Path(str(was)).name != side.source.absolute.name
        else:
            is_changed = side.source in rewritten or old.get(side.name) != side.source
        if is_changed:
            return f"the side file {side.name}"
    return ""


def _is_newer(path: Path, run: Run) -> bool:
    about = path.stat()
    return max(about.st_mtime, about.st_ctime) > run.started


def _edits(plan: Plan, step: PlannedStep, old: PlannedStep, run: Run) -> list[str]:
    """In the job's files, other than the scripts of other steps, and in the step's options."""
    streaming = [other for other in plan.steps if isinstance(other, StreamingStep)]
    scripts = {other.name: {program.script for program in other.programs().values()} for other in streaming}
    of_others = set().union(*scripts.values()) - scripts.get(step.name, set())
    names = [name for name in plan.code.manifest.sizes if name not in of_others and name != "job.toml"]
    edits = [name for name in names if _is_newer(plan.code.folder / name, run)]
    bare = {"inputs": (), "files": (), "archives": (), "libjars": ()}
    return edits + ([] if replace(step, **bare) == replace(old, **bare) else ["its options"])
