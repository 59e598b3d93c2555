"""Past runs: their logs, and clearing them away."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hdev.engine.docker_api import Engine
from hdev.errors import UsageError
from hdev.jobs.manifest import Manifest
from hdev.planning.inputs import Input
from hdev.results import records, task_logs
from hdev.results.diagnosis import Scene
from hdev.results.records import Run
from hdev.results.task_logs import TaskLog
from hdev.storage.home import Home
from hdev.storage.webhdfs import in_parallel


def read_logs(engine: Engine, namenode: str, run: Run) -> list[TaskLog]:
    """With the paths that the user knows."""
    scene, given = Scene(Path(run.folder), Manifest(), ""), Input(origins=run.origins)
    return [
        replace(log, text=scene.with_own_paths(log.text), input=log.input and given.origin(log.input))
        for log in task_logs.parse(engine.read_folder(namenode, f"{task_logs.FOLDER}/{run.id}/logs"))
    ]


def log_text(engine: Engine, namenode: str, space: Home, run: Run, tail: int | None, follow: bool) -> Iterator[str]:
    """`tail` counts lines of each task."""
    shown: dict[tuple[str, ...], int] = {}
    latest = None
    while True:
        logs = read_logs(engine, namenode, run)
        for number, log in enumerate(logs):
            lines = log.text.splitlines(keepends=True)
            # A task may start its combiner several times.
            key = (
                log.task,
                log.role,
                str(sum((other.task, other.role) == (log.task, log.role) for other in logs[:number])),
            )
            first = shown.get(key, 0 if tail is None else max(0, len(lines) - tail))
            shown[key] = len(lines)
            if lines[first:]:
                yield f"==> {log.label} <==\n" * (key != latest) + "".join(lines[first:])
                latest = key
        if not (follow and run.state == "running"):
            break
        time.sleep(0.5)
        run = records.load(space, run.id) or run
    if run.error and not any(log.failed for log in logs):
        yield run.error + "\n"


def prune(engine: Engine, namenode: str, space: Home, keep: int) -> list[str]:
    """Removes all but the newest runs, and staged input. What a running job needs stays."""
    if keep < 0:
        raise UsageError("--keep cannot be negative.", "Give 0 to remove every run.")
    known = records.ids(space)
    alive = {run_id for run_id in known if records.is_alive(space, run_id)}
    old = [run_id for run_id in known[: max(0, len(known) - keep)] if run_id not in alive]
    if old:
        engine.execute(namenode, ["rm", "-rf", *(f"{task_logs.FOLDER}/{run_id}" for run_id in old)]).capture()
        in_parallel(space.hdfs.delete, [f"{space.runs}/{run_id}" for run_id in old])
    if not alive:
        space.hdfs.delete(space.staged)
    return old
