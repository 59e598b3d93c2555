"""The cases about hdev's own work on the host: copying files, its memory, its start and its images."""

import itertools
import json
import statistics
import sys
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.inputs import ONE_LINE
from benchmarks.measuring import run
from benchmarks.report import Limit, Results, Row

FILES = 1000
BIG_MB = 2000
_places = (f"put-{number}" for number in itertools.count())
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
"""


def putting(bench: Bench) -> Results:
    bench.use(*bench.sides)
    sizes: dict[int, dict[str, float]] = {100: {"stock": 3}, 300: {"baseline": 1.3}, FILES: {}}
    for count, goals in sizes.items():
        folder, row = _small_files(bench, count), Row(f"`put` of {count:,} small files", goals)
        rounds = bench.rounds(fast=5, baseline=5, stock=3 * ("stock" in goals))
        yield bench.measure(row, rounds, lambda side: side.put(folder, next(_places)))  # noqa: B023
    place = next(_places)
    for side in bench.rounds():
        side.put(folder, place)
    again = Row(f"The same `put` of {FILES:,} files again, unchanged")
    yield bench.measure(again, bench.rounds(), lambda side: side.put(folder, place))


def scaling(bench: Bench) -> Results:
    bench.use(bench.fast)
    before, many, after = (bench.fast.put(_small_files(bench, FILES * n), next(_places)) for n in (1, 10, 1))
    yield Limit(f"`put` of {10 * FILES:,} files, against {FILES:,}", many / statistics.mean([before, after]), 12, "×")


def memory(bench: Bench) -> Results:
    """The host process's peak, for 2 GB each way."""
    bench.use(bench.fast)
    big = bench.data / "big.txt"
    with big.open("wb") as file:
        file.writelines([(b"x" * 9_998 + b"\t\n") * 100] * BIG_MB)
    commands: dict[str, list[str | Path]] = {
        "`put`": ["put", big],
        "`get`": ["get", big.name, big, "--force"],
        "`run`, piped": ["run", "wordcount", f"--input=hdfs:{big.name}", "--mapper=cat", "--reducers=0"],
    }
    for work, words in commands.items():
        peak = run(sys.executable, "-c", _PEAK, bench.fast.program, *words, folder=bench.fast.project).stdout
        yield Limit(f"Peak memory of {work}, 2 GB", float(peak), 150, " MB")


def footprint(bench: Bench) -> Results:
    imports = bench.fast.program.with_name("python"), "-c", "import typer, rich.console"
    pairs = [(bench.fast.hdev("--help").seconds, run(*imports).seconds) for _ in range(15)]
    own, floor = (statistics.median(side) for side in zip(*pairs, strict=True))
    yield Limit("`hdev --help`, against importing typer and rich", own / floor, 1.5, "×")
    # The gateway's image holds every layer of the others.
    ours, base = json.loads(run("docker", "inspect", bench.images[-1], "debian:bookworm-slim").stdout)
    yield Limit("Images, above the base", (ours["Size"] - base["Size"]) / 1e6, 550, " MB")


def _small_files(bench: Bench, count: int) -> Path:
    folder = bench.data / f"files-{count}"
    folder.mkdir(exist_ok=True)
    for number in range(count):
        (folder / f"{number}.txt").write_text(f"{number} {ONE_LINE}" * 10)
    return folder
