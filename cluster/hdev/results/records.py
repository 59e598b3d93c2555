"""The record of each run, kept in HDFS beside its output."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from hdev.errors import ClusterError, UsageError, nearest
from hdev.results.result import Counters
from hdev.storage.home import Home
from hdev.storage.webhdfs import in_parallel

FORMAT_VERSION = 1


class Run(msgspec.Struct):
    """`state` is running, succeeded, failed, killed, or interrupted when hdev itself died."""

    id: str
    job: str
    folder: str
    started: float
    state: str = "running"
    seconds: float | None = None
    output: str | None = None
    application_ids: list[str] = []
    counters: Counters = {}
    error: str | None = None
    # The user's name for each staged input.
    origins: dict[str, str] = {}
    format: int = FORMAT_VERSION


def new_id() -> str:
    """Ids sort by time."""
    now = time.time()
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(now))}-{int(now % 1 * 1000):03}{os.urandom(1).hex()}"


@contextmanager
def held(space: Home, run_id: str) -> Iterator[None]:
    """Marks a run as alive, in a way that a killed process cannot leave behind."""
    try:
        with space.project.lock(f"run-{run_id}"):
            yield
    finally:
        space.project.forget_lock(f"run-{run_id}")


def is_alive(space: Home, run_id: str) -> bool:
    return space.project.is_locked(f"run-{run_id}")


def save(space: Home, run: Run) -> None:
    space.hdfs.write_json(f"{space.runs}/{run.id}/run.json", msgspec.json.encode(run))


def ids(space: Home) -> list[str]:
    return sorted(entry.name for entry in space.hdfs.children(space.runs))


def load(space: Home, run_id: str) -> Run | None:
    alive = is_alive(space, run_id)  # Asked first: a run that ends between the two questions is not interrupted.
    stored = space.hdfs.read_json(f"{space.runs}/{run_id}/run.json")
    if stored is None:
        return None
    if stored["format"] > FORMAT_VERSION:
        raise ClusterError(f"The run {run_id} was recorded by a newer hdev.", "Upgrade hdev.")
    run = msgspec.convert(stored, Run)
    if run.state == "running" and not alive:
        run.state = "interrupted"
    return run


def load_all(space: Home) -> list[Run]:
    """Newest first."""
    return [run for run in in_parallel(lambda run_id: load(space, run_id), reversed(ids(space))) if run]


def find(space: Home, wanted: str | None, other_names: list[str]) -> Run:
    """By its id, an application's id or its job's name; else the latest."""
    known = ids(space)
    for run_id in [wanted] if wanted in known else reversed(known):
        run = load(space, run_id or "")
        if run and wanted in (None, run.id, run.job, *run.application_ids):
            return run
    if wanted is None:
        raise UsageError("No job has run on this cluster.", "`hdev run` runs one; `hdev logs namenode` shows a daemon.")
    raise UsageError(
        f"There is no run or service {wanted}.",
        f"{nearest(wanted, [*known, *other_names])}`hdev runs` lists the runs, and `hdev status` the services.",
    )
