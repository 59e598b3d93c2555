"""The cases for the commands around a run, and for the fixtures, at a usual size and at ten times that size."""

import itertools
import json
import shutil
from collections.abc import Callable
from functools import partial

from benchmarks import inputs
from benchmarks.bench import Bench
from benchmarks.inputs import MB, Text
from benchmarks.measuring import check, run
from benchmarks.report import Results, Row
from benchmarks.sides import Side

_numbers = itertools.count()
_CHATTY = "import sys\nfor line in sys.stdin:\n    print(line, file=sys.stderr)\n    print(len(line))\n"
_STEPS = """
from mrjob.job import MRJob
from mrjob.step import MRStep

class Steps(MRJob):
    def split(self, _, line):
        for word in line.split():
            yield word, 1

    def add(self, word, counts):
        yield word, sum(counts)

    def steps(self):
        return [MRStep(mapper=self.split, reducer=self.add)] + [MRStep(reducer=self.add)] * 15

if __name__ == "__main__":
    Steps.run()
"""
_TESTS = """
import pytest

@pytest.mark.parametrize("word", [f"w{number}" for number in range(%d)])
def test_count(hadoop, word):
    assert hadoop.run("wordcount", text=f"{word} {word}").lines == [f"{word}\\t2"]
"""
# It prints the seconds of the call, which leave out Python's start and the first imports.
_LIBRARY = """
import sys, time, hdev
cluster, lines = hdev.Cluster(), int(sys.argv[1])
cluster.ls()
started = time.perf_counter()
assert cluster.run("wordcount", text="a b\\n" * lines).lines == [f"a\\t{lines}", f"b\\t{lines}"]
print(time.perf_counter() - started)
"""


def _both(bench: Bench, work: str, attempt: Callable[[Side], float]) -> Row:
    return bench.measure(Row(work), bench.rounds(), attempt)


def getting(bench: Bench) -> Results:
    bench.use(bench.fast, bench.baseline)
    for work, size, files in (
        ("20 MB", 20 * MB, 1),
        ("200 MB", 200 * MB, 1),
        ("100 files", MB, 100),
        ("1,000 files", MB, 1000),
    ):
        text = inputs.prose(bench.data / f"to-get-{size}-{files}", size, files)
        for side in (bench.fast, bench.baseline):
            side.store(text)
        yield _both(bench, f"`get` of {work}", partial(_get, text))


def _get(text: Text, side: Side) -> float:
    seconds, copy = side.hdev("get", text.folder.name).seconds, side.project / text.folder.name
    sizes = ({path.name: path.stat().st_size for path in folder.iterdir()} for folder in (copy, text.folder))
    check(side.name, *sizes)
    shutil.rmtree(copy)
    return seconds


def insight(bench: Bench) -> Results:
    bench.use(bench.fast, bench.baseline)
    for files in (10, 100):
        text = inputs.prose(bench.data / f"logged-{files}", 2000 * files, files)
        for side in (bench.fast, bench.baseline):
            side.store(text)
            (side.project / "jobs/wordcount/chatty.py").write_text(_CHATTY)
            side.hdev("run", "wordcount", f"--input=hdfs:{text.folder.name}", "--mapper=chatty.py", "--reducer=cat")
        yield _both(bench, f"`logs` of {files} tasks", partial(_printing, ["logs"], f"{files - 1}.txt"))
        yield _both(bench, f"`report` of {files} tasks", partial(_printing, ["report"], "reduce"))
    for side in (bench.fast, bench.baseline):
        side.broken(bench.line)
    yield _both(bench, "`debug` of a failed task", lambda side: side.hdev("debug", code=1).seconds)


def _printing(words: list[str], sign: str, side: Side) -> float:
    done = side.hdev(*words)
    check(side.name, sign.encode() in done.stdout.lower() + done.stderr, True)
    return done.seconds


def exporting(bench: Bench) -> Results:
    bench.use(bench.fast, bench.baseline)

    def export(job: str, side: Side) -> float:
        done = side.hdev("export", job, f"exported-{next(_numbers)}", "--no-check")
        check(side.name, b"run.sh" in done.stdout, True)
        return done.seconds

    for work, job in (("a word count", "wordcount"), ("an mrjob job, which now carries mrjob's wheels", "mrjob_top")):
        export(job, bench.fast)  # This fetches the wheels.
        yield _both(bench, f"`export` of {work}", partial(export, job))


def long_check(bench: Bench) -> Results:
    bench.use(bench.fast, bench.baseline)

    def attempt(side: Side) -> float:
        (side.project / "jobs/steps").mkdir(exist_ok=True)
        (side.project / "jobs/steps/steps.py").write_text(_STEPS)
        done = side.hdev("check", "steps", "--input", bench.line.folder, "--json")
        check(side.name, json.loads(done.stdout)["findings"], [])
        return done.seconds

    yield _both(bench, "`check` of an mrjob job with 16 steps", attempt)


def library(bench: Bench) -> Results:
    bench.use(bench.fast, bench.baseline)

    def attempt(lines: int, side: Side) -> float:
        side.edit("wordcount/mapper.py")
        return float(run(side.program.with_name("python"), "-c", _LIBRARY, str(lines), folder=side.project).stdout)

    for lines in (10_000, 100_000):
        yield _both(bench, f"`Cluster.run` in Python, on a text of {lines:,} lines", partial(attempt, lines))


def fixtures(bench: Bench) -> Results:
    bench.use()

    def attempt(count: int, side: Side) -> float:
        (side.project / "test_counts.py").write_text(_TESTS % count)
        done = run(side.program.with_name("python"), "-m", "pytest", "test_counts.py", folder=side.project)
        check(side.name, f"{count} passed".encode() in done.stdout, True)
        return done.seconds

    for count in (1, 10):
        yield _both(bench, f"pytest from no cluster, with {count} job{'s' * (count > 1)}", partial(attempt, count))
