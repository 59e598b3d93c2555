"""What a cluster costs ten minutes after its last job. The wait passes while other rows are measured."""

import threading
import time
from concurrent.futures import Future
from typing import NamedTuple

import docker

from benchmarks.bench import Bench
from benchmarks.report import Limit, Results

WAIT_SECONDS = 600
WINDOW_SECONDS = 30


class Sample(NamedTuple):
    at: float
    busy_seconds: float
    mebibytes: float


class Idle:
    def __init__(self) -> None:
        self._samples = Future[tuple[Sample, Sample]]()

    def begin(self, bench: Bench) -> None:
        """Runs one job on a cluster that nothing else uses. A failure waits for `finish`, to count as its row's."""
        try:
            bench.resting.up()
            bench.resting.store(bench.line)
            containers = bench.resting.containers()
            bench.resting.count(bench.one_line)
        except Exception as error:
            self._samples.set_exception(error)
            return
        timer = threading.Timer(WAIT_SECONDS, self._watch, [containers])
        timer.daemon = True
        timer.start()
        bench.resting.settle()

    def finish(self, bench: Bench) -> Results:
        try:
            first, last = self._samples.result()
        finally:
            bench.resting.destroy()  # Not from the timer, which would disturb whatever is being timed.
        share = (last.busy_seconds - first.busy_seconds) / (last.at - first.at)
        yield Limit("Idle memory, ten minutes after the last job", last.mebibytes, 650, " MiB")
        yield Limit("Idle processor, at the same time", share * 100, 4, "% of a core")

    def _watch(self, containers: list[str]) -> None:
        try:
            first = _sample(containers)
            time.sleep(WINDOW_SECONDS)
            self._samples.set_result((first, _sample(containers)))
        except Exception as error:
            self._samples.set_exception(error)


def _sample(containers: list[str]) -> Sample:
    api = docker.from_env().api
    readings = [api.stats(name, stream=False, one_shot=True) for name in containers]
    memory = [reading["memory_stats"] for reading in readings]
    # As `docker stats` counts it.
    used = sum(m["usage"] - m["stats"].get("total_inactive_file", m["stats"].get("inactive_file")) for m in memory)
    busy = sum(reading["cpu_stats"]["cpu_usage"]["total_usage"] for reading in readings)
    return Sample(time.monotonic(), busy / 1e9, used / 2**20)
