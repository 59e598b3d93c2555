"""Checks a job: chooses the sample, and falls back on a real run where only that can tell."""

import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import msgspec

from hdev.errors import ClusterError, HdevError, NoInput, Unsound, UsageError
from hdev.events import Activity, Note, ignore
from hdev.loading import loader
from hdev.model import wording
from hdev.model.sources import Hdfs, JobInput, Local, place
from hdev.planning import planner
from hdev.runs import on_yarn, staged_input
from hdev.runs.check import verdict
from hdev.runs.check.request import Request, Sample
from hdev.runs.check.verdict import Example, Finding, Verdict
from hdev.runs.connection import Connection
from hdev.runs.head_start import HeadStart
from hdev.runs.results import history
from hdev.runs.session import RunSession, WorkerSession
from hdev.spec.options import PathLike, RunOptions, listed
from hdev.spec.plan import JOB_ARCHIVE, VISIBLE, Plan
from hdev.steps.streaming.step import StreamingStep

_BUDGET = 1_200_000
# The samples for a job that prints very much, and those for a job that fails on a part of its input.
_SMALLER = tuple(Sample("KEYS", _BUDGET // 8**power) for power in range(4))
_MORE_COMPLETE = (Sample("WHOLE_FILES", 4 * _BUDGET), Sample("STARTS", _BUDGET))
_LESS_INPUT = "Give a smaller --input that the job can run on."


def check(
    connection: Connection, job: PathLike, options: RunOptions, seed: int, is_introduced: bool = False
) -> Verdict:
    if not isinstance(seed, int) or not 0 <= seed < 2**31:
        raise UsageError(f"--seed cannot be {seed!r}.", "Give a whole number from 0 to 2147483647.")
    with WorkerSession(connection) as session:
        session.listener = ignore if is_introduced else session.listener
        plan = msgspec.structs.replace(planner.make(job, options, session), measures=())
        session.listener = connection.listener
        _require_streaming_end(plan)
        outcome = _Check(_past_unvaried_steps(plan, session, job), session, job, seed).run()
        session.listener(Activity(""))
    return outcome


def require_sound(connection: Connection, job: PathLike, options: RunOptions, exported: Plan) -> None:
    """Refuses a job that has findings or cannot be checked. `export --check` has described the job already."""
    try:
        _require_streaming_end(exported)
        _require_input(connection, job, options)
        outcome = check(connection, job, options, 0, is_introduced=True)
    except HdevError as error:
        error.cure = f"{error.cure}\nNothing was exported. Without --check, `export` runs no task.".strip()
        raise
    if not outcome:
        raise Unsound(
            f"The job's check has findings, so nothing was exported.\n\n{outcome}\n",
            "Cure the findings, or leave out --check to export the job as it is.",
        )
    connection.listener(Note(str(outcome)))


def _varied_steps(plan: Plan) -> dict[str, StreamingStep]:
    """Returns, by name, the steps after the last step of another kind. Only Streaming's scripts run in trials."""
    return {step.name: step for step in plan.steps[len(_unvaried_steps(plan)) :] if isinstance(step, StreamingStep)}


def _unvaried_steps(plan: Plan) -> dict[str, str]:
    """Returns, by their names, the other steps, each with the reason why a check cannot vary it."""
    reasons, reason = {}, ""
    for step in reversed(plan.steps):
        if not isinstance(step, StreamingStep):
            reasons[step.name] = reason = f"a check cannot vary {step.kind_title}"
        elif reason:
            reasons[step.name] = f"{reason}, or a step before it"
    return dict(reversed(reasons.items()))


def _require_streaming_end(plan: Plan) -> None:
    if not _varied_steps(plan):
        raise _nothing_varied(plan, _unvaried_steps(plan), "Test the job's result with `hdev run --expect`.")


def _nothing_varied(plan: Plan, reasons: Mapping[str, str], cure: str) -> UsageError:
    return UsageError("\n".join([f"{plan.job} cannot be checked.", *_not_varied(reasons)]), cure)


def _not_varied(reasons: Mapping[str, str]) -> list[str]:
    return [f"The step {name} was not varied: {reason}." for name, reason in reasons.items()]


def _require_input(connection: Connection, typed: PathLike, options: RunOptions) -> None:
    """Refuses a job whose input is in HDFS while there is no cluster, since a new cluster would hold nothing."""
    job = loader.load(typed, connection.lifecycle.project.root / connection.lifecycle.next_settings().jobs, options)
    own = [Local(str(job.folder / "input"))] if (job.folder / "input").is_dir() else [Hdfs(".")]
    named = [*map(place, listed(options.get("input")))] or job.input or own
    read = [source for number in range(len(job.steps)) for source in job.inputs_of(number)]
    needed = [
        *read,
        *(named if JobInput() in read else ()),
        *(side.source for step in job.steps for side in step.side_files()),
    ]
    if any(isinstance(source, Hdfs) for source in needed):
        try:
            is_absent = connection.lifecycle.look().condition == "absent"
        except ClusterError:
            is_absent = True
        if is_absent:
            raise NoInput("The job cannot be checked: its input is not known here.", "Give a local --input.")


def _run_for_real(plan: Plan, worker: WorkerSession, job: PathLike) -> dict[str, str]:
    """Runs the plan on YARN, and returns the folder of each step's output."""
    connection = worker.connection
    with HeadStart(connection.lifecycle) as head_start, RunSession(connection, job, head_start) as session:
        shutil.copy(worker.scratch / JOB_ARCHIVE, session.scratch)
        result = on_yarn.run(plan, session)
        return {step.name: step.output or result.output for step in session.recorder.run.steps}


def _past_unvaried_steps(plan: Plan, session: WorkerSession, job: PathLike) -> Plan:
    if not (last := len(_unvaried_steps(plan))):
        return plan
    start = msgspec.structs.replace(plan, steps=plan.steps[:last])
    return msgspec.structs.replace(plan, reused=_run_for_real(start, session, job))


class _Check:
    def __init__(self, plan: Plan, session: WorkerSession, job: PathLike, seed: int) -> None:
        self._plan, self._session, self._job, self._seed = plan, session, job, seed
        self._varied = _varied_steps(plan)
        self._origins: dict[str, str] = {}

    def run(self) -> Verdict:
        answer = self._ask(_SMALLER, "too-much")
        if answer["ending"] == "failed":
            where = "in every way" if answer["is_whole"] else "on a sample of its input"
            self._session.listener(Note(f"{self._plan.job} fails {where}. A real run will tell more."))
            _run_for_real(self._plan, self._session, self._job)
            answer = answer if answer["is_whole"] else self._ask(_MORE_COMPLETE, "failed", "too-much")
        if answer["ending"] == "too-much":
            raise UsageError(
                f"{self._plan.job} prints more than a check can hold, even for a few records.", _LESS_INPUT
            )
        if answer["ending"] == "failed":
            raise UsageError(
                f"{self._plan.job} runs on YARN, but fails in the check"
                + (f":\n{answer['reason']}" if answer["is_whole"] else ", which takes only a part of so much input."),
                "It may depend on chance, or on something that only a YARN task has."
                if answer["is_whole"]
                else _LESS_INPUT,
            )
        findings, unvaried = list(map(self._finding, answer["findings"])), self._unvaried(answer)
        if not findings and len(unvaried) == len(self._plan.steps):
            raise _nothing_varied(self._plan, unvaried, "Give an --input that brings several records to each step.")
        covered = [*self._covered(answer, unvaried), *_not_varied(unvaried)]
        return Verdict(self._plan.job, self._seed, findings, covered, list(unvaried))

    def _unvaried(self, answer: Mapping[str, Any]) -> dict[str, str]:
        """Returns the reason for each step that ran in only one variant or in none."""
        reasons, tried = _unvaried_steps(self._plan), {step["name"]: step for step in answer["steps"]}
        for name in (step.name for step in self._plan.steps if step.name not in reasons):
            if name not in tried:
                reasons[name] = "a step before it fails"
            elif not tried[name]["records"]:
                reasons[name] = "it got no records"
            elif not tried[name]["ways"]:
                reasons[name] = "it has no script, no reducer, and no file that Hadoop can cut"
        return reasons

    def _ask(self, samples: tuple[Sample, ...], *retried: str) -> dict[str, Any]:
        """Returns the answer for the first sample whose ending is not among `retried`, or else the last answer."""
        plan, session = self._plan, self._session
        with session.placement(plan, session.run_folder.run_id) as placement:
            session.callback(session.home().hdfs.delete, placement.folder)
            self._origins = {placement.output(step.name): f"@{step.name}" for step in plan.steps}
            for given in plan.inputs():
                self._origins |= staged_input.origins(given, placement)
            request = Request(session, placement, self._varied.values(), self._seed)
            for sample in samples:
                if (answer := request.ask(sample))["ending"] not in retried:
                    break
        return answer

    def _finding(self, fields: Mapping[str, Any]) -> Finding:
        step, hazard = self._varied[fields["step"]], fields["hazard"]
        examples = []
        for record in fields["records"]:
            in_hdfs = re.sub(r"^hdfs://[^/]*", "", record["path"]).replace(f"/{VISIBLE}", "/")
            path = history.known_name(self._origins, in_hdfs)
            path = path if path.startswith("hdfs:") else os.path.normpath(path)
            is_numbered = record["path"] and "NLine" not in (step.inputformat or "")
            line = f"{path}:{record['number']}" if is_numbered else ""
            examples.append(Example(line, record["text"], record["follows_a_cut"]))
        sides = verdict.results(fields["expected_when"], fields["expected"], fields["got_when"], fields["got"])
        if failed := fields["failed"]:
            elsewhere = "" if failed["step"] == step.name else f" of {failed['step']}"
            who = "Hadoop" if failed["role"] == "Hadoop" else f"the {failed['role']}{elsewhere}"
            usual = verdict.result(fields["expected_when"], fields["expected"])
            sides = [*([usual] if examples else []), (f"{fields['got_when']}, {who} fails:", fields["got"])]
        explanation = verdict.explain(hazard, self._title(step), examples, sides, fields["cure"])
        texts = [example.text for example in examples]
        return Finding(hazard, step.name, texts, fields["expected"], fields["got"], fields["cure"], explanation)

    def _title(self, step: StreamingStep) -> str:
        return step.label if len(self._plan.steps) == 1 else f"step {step.name}"

    def _covered(self, answer: Mapping[str, Any], unvaried: Collection[str]) -> Iterator[str]:
        plan = self._plan
        if not answer["is_whole"]:
            sizes = [size for given in plan.inputs() for size in given.sizes.values()]
            whole = f" of {wording.size(sum(sizes))} in {wording.counted(len(sizes), 'file')}" if sizes else ""
            yield f"The check took a sample{whole}. Another --seed takes another."
        for tried in (step for step in answer["steps"] if step["name"] not in unvaried):
            step = self._varied[tried["name"]]
            files = f"{wording.size(tried['bytes'])} in {wording.counted(tried['files'], 'file')}"
            amount = f"{wording.counted(tried['records'], 'record')} ({files})"
            ways = wording.counted(sum(tried["ways"].values()), "way")
            yield f"{self._title(step)} ran on {amount} in {ways}: {', '.join(tried['ways'])}."
            if "splits" not in tried["ways"]:
                otherwise = "each is a single record, or one that Hadoop cannot cut"
                yield f"No file was cut: {'the job declares so' if step.whole_files else otherwise}."
            if step.reducers and step.declares_reducers:
                followed = f", of which {tried['followed_reducers']} ran" if tried["followed_reducers"] else ""
                yield f"It kept the {wording.counted(step.reducers, 'reducer')} that it declares{followed}."
        if answer["is_unstable"]:
            yield "The answer changes by itself, which hides every other hazard. Check again after the cure."
