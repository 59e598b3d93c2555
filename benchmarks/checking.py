"""The cases about `hdev check`: its time against the job's own run, and its memory."""

import json
import subprocess
import time
from pathlib import Path

from benchmarks import inputs
from benchmarks.bench import Bench
from benchmarks.inputs import MB
from benchmarks.measuring import Failure, alternate, check, run
from benchmarks.report import Limit, Results, Row

# Each word's average line length, which this cannot give as a combiner too.
_AVERAGE = {
    "mapper.py": "import sys\nfor line in sys.stdin:\n    for word in line.split():\n"
    "        print(word, len(line), sep='\\t')",
    "reducer.py": "import sys, itertools\n"
    "for word, group in itertools.groupby(map(str.split, sys.stdin), lambda pair: pair[0]):\n"
    "    lengths = [float(pair[1]) for pair in group]\n    print(word, sum(lengths) / len(lengths), sep='\\t')",
}
_SAMPLE_MEMORY = "ps -eo rss=,args= | awk '/hdev_check|CheckService/ && !/awk/ { total += $1 } END { print total + 0 }'"


def speed(bench: Bench) -> Results:
    bench.use(bench.fast, bench.baseline)
    text = inputs.prose(bench.data / "to-check", MB)
    for side in bench.rounds():
        (side.project / "jobs/average").mkdir(exist_ok=True)
        for name, source in _AVERAGE.items():
            (side.project / "jobs/average" / name).write_text(source)
    cases: tuple[tuple[str, list[str], list[str], int], ...] = (
        ("A sound job", ["wordcount"], [], 5),
        ("A finding", ["average", "--combiner=reducer.py"], ["combiner"], 15),
    )
    for work, job, hazards, most in cases:
        runs, checks = Row(f"{work} on 1 MB: `run`"), Row(f"{work} on 1 MB: `check`")
        for side in alternate(bench.rounds()):
            runs.add(side.name, side.hdev("run", *job, "--input", text.folder).seconds)
            side.settle()
            done = side.hdev("check", *job, "--input", text.folder, "--json", code=len(hazards))
            check(side.name, [found["hazard"] for found in json.loads(done.stdout)["findings"]], hazards)
            checks.add(side.name, done.seconds)
        yield from (runs, checks)
        yield Limit(f"{work} on 1 MB: `check` against `run`", checks.median("fast") / runs.median("fast"), most, "×")


def memory(bench: Bench) -> Results:
    bench.use(bench.fast)
    small, large = (
        _peak_kb(bench, inputs.prose(bench.data / f"to-check-{size}", size * MB).folder) for size in (1, 10)
    )
    yield Limit("Peak memory of `check` on 1 MB", small / 1000, 1000, " MB")
    yield Limit("The same on 10 MB, against 1 MB", large / small, 1.25, "×")


def _peak_kb(bench: Bench, folder: Path) -> int:
    """Of its processes in the worker's container, without the job's scripts."""
    worker = next(name for name in bench.fast.containers() if "nodemanager" in name)
    words = bench.fast.program, "check", "wordcount", "--input", folder
    peak = 0
    with subprocess.Popen(
        words, cwd=bench.fast.project, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as checking:
        while checking.poll() is None:
            peak = max(peak, int(run("docker", "exec", worker, "sh", "-c", _SAMPLE_MEMORY).stdout))
            time.sleep(0.2)
    if checking.returncode:
        raise Failure(f"`hdev check` gave {checking.returncode}")
    return peak
