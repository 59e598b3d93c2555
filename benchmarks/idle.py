"""What a cluster costs ten minutes after its last job. The wait passes while other rows are measured."""

import threading
import time
from concurrent.futures import Future
from typing import NamedTuple

import docker

from benchmarks.bench import Bench
from benchmarks.report import Limit, Results, Row
from benchmarks.sides import Side

WAIT_SECONDS = 600
WINDOW_SECONDS = 30
ROUNDS = 3


class Sample(NamedTuple):
    at: float
    busy_seconds: float
    mebibytes: float


class Idle:
    def __init__(self) -> None:
        self._samples: list[Future[tuple[Sample, Sample]]] = []
        self._woken = Row("One line, as the first job after ten idle minutes")
        self._due = float("inf")

    def begin(self, bench: Bench) -> None:
        self._samples = [_leave_alone(bench, side) for side in bench.resting]
        self._due = time.monotonic() + WAIT_SECONDS

    def wake_if_due(self, bench: Bench) -> None:
        """Times one round of a job on the resting clusters. Call it only while nothing else is being timed."""
        if time.monotonic() < self._due or not all(samples.done() for samples in self._samples):
            return
        self._due = float("inf")
        for side, name in zip(bench.resting, ("fast", "baseline"), strict=True):
            self._woken.add(name, side.count(bench.one_line))
            side.settle()
        if len(self._woken.seconds["fast"]) < ROUNDS:
            self._due = time.monotonic() + WAIT_SECONDS

    def finish(self, bench: Bench) -> Results:
        try:
            (first, last), (_, baseline) = (samples.result() for samples in self._samples)
            while self._due < float("inf"):
                time.sleep(1)
                self.wake_if_due(bench)
        finally:
            for side in bench.resting:
                side.destroy()  # Not from the timer, which would disturb whatever is being timed.
        yield self._woken
        share = (last.busy_seconds - first.busy_seconds) / (last.at - first.at)
        yield Limit("Idle memory, ten minutes after the last job", last.mebibytes, 650, " MiB")
        yield Limit("Idle memory, against the baseline's", last.mebibytes / baseline.mebibytes, 1.05, "×")
        yield Limit("Idle processor, at the same time", share * 100, 4, "% of a core")


def _leave_alone(bench: Bench, side: Side) -> Future[tuple[Sample, Sample]]:
    """Runs one job on a cluster that nothing else uses. A failure waits for `finish`, to count as its row's."""
    samples = Future[tuple[Sample, Sample]]()

    def watch() -> None:
        try:
            first = sample(containers)
            time.sleep(WINDOW_SECONDS)
            samples.set_result((first, sample(containers)))
        except Exception as error:
            samples.set_exception(error)

    try:
        side.up()
        side.store(bench.line)
        containers = side.containers()
        side.count(bench.one_line)
    except Exception as error:
        samples.set_exception(error)
        return samples
    timer = threading.Timer(WAIT_SECONDS, watch)
    timer.daemon = True
    timer.start()
    side.settle()
    return samples


def sample(containers: list[str]) -> Sample:
    api = docker.from_env().api
    readings = [api.stats(name, stream=False, one_shot=True) for name in containers]
    memory = [reading["memory_stats"] for reading in readings]
    # As `docker stats` counts it.
    used = sum(m["usage"] - m["stats"].get("total_inactive_file", m["stats"].get("inactive_file")) for m in memory)
    busy = sum(reading["cpu_stats"]["cpu_usage"]["total_usage"] for reading in readings)
    return Sample(time.monotonic(), busy / 1e9, used / 2**20)
