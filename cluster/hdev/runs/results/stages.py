"""The stages of a PySpark step, from the files that images/client/hdev_spark/stages.py has written."""

import json
import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hdev.model import wording

# Below these limits, an uneven share is chance and costs nothing.
_FEW_BYTES, _FEW_SECONDS = 50_000, 1.0
_STATES = {"COMPLETE": "succeeded", "FAILED": "failed"}


@dataclass(frozen=True)
class StageReport:
    """A stage of Spark. `start` is in seconds after the start of the first stage. Each list has a value per task."""

    number: int
    name: str
    state: str
    start: float
    seconds: float
    bytes_out: int
    task_seconds: list[float]
    task_bytes: list[int]


def of_step(step_name: str, logs: Mapping[str, bytes]) -> list[StageReport] | None:
    """Returns the stages that have run, or None for a step that is no PySpark script."""
    names = sorted(name for name in logs if name.startswith(f"{step_name}/") and name.endswith(".stages"))
    if not names:
        return None
    ran = [stage for name in names for stage in json.loads(logs[name] or "[]") if stage.get("submissionTime")]
    ran.sort(key=lambda stage: stage["submissionTime"])
    return [_stage(number, stage, ran[0]["submissionTime"]) for number, stage in enumerate(ran)]


def forgotten(step_name: str, logs: Mapping[str, bytes]) -> Iterator[str]:
    """Yields a sentence if the step had more stages than Spark keeps."""
    if count := sum(int(text) for name, text in logs.items() if re.fullmatch(rf"{step_name}/.*\.forgotten", name)):
        yield f"Spark keeps only its latest stages, so this report lacks {count:,}, and numbers the others from 0."


def _stage(number: int, stage: Mapping[str, Any], first: int) -> StageReport:
    tasks = sorted((stage.get("tasks") or {}).values(), key=lambda task: task["index"])
    began = stage["submissionTime"]
    return StageReport(
        number=number,
        name=_name(stage),
        state=_STATES.get(stage["status"], "killed"),
        start=(began - first) / 1000,
        seconds=((stage.get("completionTime") or began) - began) / 1000,
        bytes_out=stage["outputBytes"] + stage["shuffleWriteBytes"],
        task_seconds=[(task.get("duration") or 0) / 1000 for task in tasks],
        task_bytes=[_bytes_read(task.get("taskMetrics")) for task in tasks],
    )


def _name(stage: Mapping[str, Any]) -> str:
    """Returns the call that began the stage. Where Spark knows only its own Java, the stage's work stands in."""
    action, _, place = str(stage["name"]).partition(" at ")
    if re.search(r"\.py:\d+$", place):
        return f"{action} at {place.rpartition('/shipped/job/')[2]}"
    reads = "shuffle" if stage["shuffleReadBytes"] else "input" if stage["inputBytes"] else "data"
    return f"{reads} to {'shuffle' if stage['shuffleWriteBytes'] else 'output' if stage['outputBytes'] else 'driver'}"


def _bytes_read(metrics: Mapping[str, Any] | None) -> int:
    if not metrics:
        return 0
    shuffled = metrics["shuffleReadMetrics"]
    return int(metrics["inputMetrics"]["bytesRead"] + shuffled["localBytesRead"] + shuffled["remoteBytesRead"])


def skew(stages: Sequence[StageReport]) -> Iterator[str]:
    """Yields a sentence for each task that has far more than its share of a stage's data or time."""
    for stage in (stage for stage in stages if stage.state == "succeeded" and len(stage.task_bytes) > 1):
        total, most = sum(stage.task_bytes), max(stage.task_bytes)
        if total >= _FEW_BYTES and most >= max(3 * (total - most) / (len(stage.task_bytes) - 1), total / 10):
            task = stage.task_bytes.index(most)
            yield f"In stage {stage.number}, task {task} got {wording.percent(most, total)} of the data."
        if (usual := usual_beside_straggler(stage.task_seconds)) is not None:
            task = stage.task_seconds.index(slowest := max(stage.task_seconds))
            yield f"In stage {stage.number}, task {task} took {slowest:.1f} s, and the usual task {usual:.1f} s."


def usual_beside_straggler(seconds: Sequence[float]) -> float | None:
    """Returns the usual time of the other tasks, if one task took far longer than that."""
    *others, slowest = sorted(seconds)
    usual = statistics.median(others or [slowest])
    return usual if slowest >= max(3 * usual, usual + _FEW_SECONDS) else None
