"""Reports where a run's time and records went, from its record, the history server and its reducers' counts."""

import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hdev.hadoop.counters import Counters, add_counters
from hdev.hadoop.web_apis import WebApis
from hdev.hadoop.webhdfs import in_parallel
from hdev.model import wording
from hdev.runs.results import stages
from hdev.runs.results.stages import StageReport
from hdev.steps.common import task_logs
from hdev.steps.common.task_logs import Task
from hdev.storage.records import Run, StepRun

_KEYS = 10
_OF_TASKS = "org.apache.hadoop.mapreduce.TaskCounter"
_ROLES = {"MAP": "mapper", "REDUCE": "reducer"}
# Below this limit, an uneven share is chance and costs nothing.
_FEW_RECORDS = 20


@dataclass(frozen=True)
class TaskReport:
    """The time and the records of a task. `start` is in seconds after the start of the step's first task."""

    id: str
    role: str
    state: str
    input: str
    start: float
    seconds: float
    records_in: int
    records_out: int

    @property
    def name(self) -> str:
        return task_logs.short_name(self.id)

    @property
    def job(self) -> str:
        return task_logs.attempt_order(self.id)[0].replace("attempt", "job")


@dataclass(frozen=True)
class HeavyKey:
    key: str
    records: int


@dataclass(frozen=True)
class StepReport:
    """The counters and tasks of a step. `heavy_keys` count the records that reached the reducers."""

    name: str
    counters: Counters
    tasks: list[TaskReport]
    heavy_keys: list[HeavyKey]
    remarks: list[str]
    # A PySpark step has stages, and neither tasks nor keys.
    stages: list[StageReport] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    id: str
    job: str
    state: str
    seconds: float | None
    steps: list[StepReport]


def make(run: Run, web_apis: WebApis, logs: Mapping[str, bytes], scripts: Sequence[Task]) -> Report:
    """Returns a run's report. `logs` has the files of the run's logs folder, and `scripts` the tasks in them."""
    steps = run.steps or [StepRun(run.job, run.application_ids, run.counters)]
    return Report(run.id, run.job, run.state, run.seconds, [_of_step(step, web_apis, logs, scripts) for step in steps])


def _of_step(step: StepRun, web_apis: WebApis, logs: Mapping[str, bytes], scripts: Sequence[Task]) -> StepReport:
    if statements := logs.get(f"{step.name}/0.0.script.statements.log"):  # Of a Hive script
        return StepReport(step.name, step.counters, [], [], statements.decode(errors="replace").splitlines()[1:])
    if not step.application_ids:
        remark = "It did not run: its output is an earlier run's." if step.output else "It submitted no job."
        return StepReport(step.name, step.counters, [], [], [remark])
    if (of_spark := stages.of_step(step.name, logs)) is not None:
        remarks = list(stages.skew(of_spark)) if of_spark else ["It ran no stage, or was killed before it saved them."]
        return StepReport(step.name, step.counters, [], [], [*remarks, *stages.forgotten(step.name, logs)], of_spark)
    jobs = [web_apis.history_tasks(application) for application in step.application_ids]
    relevant = (script for script in scripts if script.role != "combiner" or script.failed)
    of_tasks = {script.id.rpartition("_")[0]: script for script in relevant}
    all_tasks = [task for tasks in jobs for task in tasks or ()]
    states = in_parallel(lambda task: _state(task, of_tasks, web_apis), all_tasks)
    listed = [{**task, "state": state} for task, state in zip(all_tasks, states, strict=True) if state]
    counters = in_parallel(lambda task: web_apis.task_counters(task["id"]), listed)
    first = min((task["startTime"] for task in listed), default=0)
    tasks = [_of_task(task, counts, first, of_tasks) for task, counts in zip(listed, counters, strict=True)]
    if not tasks:  # Hadoop keeps no history of a job that was killed.
        tasks = _from_scripts([script for script in of_tasks.values() if script.step == step.name])
    tasks.sort(key=lambda task: task_logs.attempt_order(task.id))
    keys = heaviest(
        [content for name, content in logs.items() if name.startswith(f"{step.name}/") and name.endswith(".keys")]
    )
    remarks = list(dominating(tasks, keys)) if len(jobs) == 1 and jobs[0] else []
    if None in jobs:
        remarks.append("Hadoop kept no history of this job, as when one is killed. So there are no counts of records.")
    elif any(task.state != "succeeded" for task in tasks):
        remarks.append("The counters leave out the tasks that did not finish.")
    return StepReport(step.name, _with_script_counters(step.counters, counters), tasks, keys, remarks)


def _state(task: Mapping[str, Any], scripts: Mapping[str, Task], web_apis: WebApis) -> str | None:
    """Returns a task's state, or None if it got nowhere. Hadoop calls all unfinished tasks of a failed job failed."""
    if task["state"] == "SUCCEEDED":
        return "succeeded"
    if script := scripts.get(task["id"].replace("task", "attempt")):
        return "failed" if script.failed else "killed"
    return "failed" if task["startTime"] > 0 and web_apis.failed_attempt(task["id"]) else None


def _of_task(task: Mapping[str, Any], counters: Counters, first: int, scripts: Mapping[str, Task]) -> TaskReport:
    stem, counted = task["id"].replace("task", "attempt"), counters.get(_OF_TASKS, {})
    script = scripts.get(stem)
    records_in = counted.get(f"{task['type']}_INPUT_RECORDS", 0)
    if task["state"] == "failed" and script and script.role != "combiner" and script.report and script.report.reading:
        records_in = script.report.reading.number  # Hadoop's own count is as old as its last report.
    return TaskReport(
        id=task.get("successfulAttempt") or (script.id if script else f"{stem}_0"),
        role=_ROLES[task["type"]],
        state=task["state"],
        input=script.input if script else "",
        start=(task["startTime"] - first) / 1000,
        seconds=max(0, task["elapsedTime"]) / 1000,
        records_in=records_in,
        records_out=counted.get(f"{task['type']}_OUTPUT_RECORDS", 0),
    )


def _from_scripts(scripts: Sequence[Task]) -> list[TaskReport]:
    reported = [(script, script.report) for script in scripts if script.report]
    first = min((report.started for _, report in reported), default=0)
    return [
        TaskReport(
            id=script.id,
            role=task_logs.short_name(script.id).split()[0],
            state="failed" if script.failed else "ended" if report.code == 0 else "killed",
            input=script.input,
            start=round(report.started - first, 3),
            seconds=report.seconds,
            records_in=0,
            records_out=0,
        )
        for script, report in reported
    ]


def _with_script_counters(of_job: Counters, of_tasks: Sequence[Counters]) -> Counters:
    """Returns the job's counters, with the scripts' own added for a failed job, for which Hadoop drops them."""
    if "Map-Reduce Framework" in of_job:
        return of_job
    total: Counters = {}
    for counters in of_tasks:
        custom = {group: counts for group, counts in counters.items() if not group.startswith("org.apache.hadoop.")}
        add_counters(total, custom)
    return total | of_job


def heaviest(files: Sequence[bytes]) -> list[HeavyKey]:
    """Returns the heaviest keys in the files that the Java class hdev.HeavyKeys has written."""
    counts: Counter[str] = Counter()
    for line in (line for content in files for line in content.decode().splitlines()):
        count, _, key = line.partition(" ")
        counts[bytes.fromhex(key).decode(errors="backslashreplace")] += int(count)
    return [HeavyKey(*pair) for pair in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:_KEYS]]


def dominating(tasks: Sequence[TaskReport], keys: Sequence[HeavyKey]) -> Iterator[str]:
    """Yields a sentence for each task or key that has far more than its share."""
    for role in _ROLES.values():
        peers = [task for task in tasks if task.role == role]
        if not peers or any(task.state != "succeeded" for task in peers):
            continue
        total, busiest = sum(task.records_in for task in peers), max(peers, key=lambda task: task.records_in)
        clauses = []
        others = (total - busiest.records_in) / max(1, len(peers) - 1)
        if len(peers) > 1 and total >= _FEW_RECORDS and busiest.records_in >= max(2 * others, total / 10):
            clauses.append(f"{_named(busiest)} got {wording.percent(busiest.records_in, total)} of the records")
        if role == "reducer" and keys and total >= _FEW_RECORDS and _dominates(keys, total):
            share, key = wording.percent(keys[0].records, total), wording.visible(keys[0].key, 60)
            clauses.append(f"key `{key}` alone has {share}{'' if clauses else ' of the records'}")
        if clauses:
            yield "; ".join(clauses) + "."
        if (usual := stages.usual_beside_straggler([task.seconds for task in peers])) is not None:
            slowest = max(peers, key=lambda task: task.seconds)
            yield f"{_named(slowest)} took {slowest.seconds:.1f} s, and the usual {role} {usual:.1f} s."


def _dominates(keys: Sequence[HeavyKey], total: int) -> bool:
    heaviest, others = keys[0].records, keys[1:]
    return heaviest >= total / 4 and (not others or heaviest >= 2 * statistics.mean(key.records for key in others))


def _named(task: TaskReport) -> str:
    return f"{task.name} ({task.input})" if task.input else task.name
