"""The cases for the other ways into a cluster than a Streaming job's `hdev run`."""

import itertools
import shutil
from collections import Counter

from benchmarks import inputs
from benchmarks.bench import Bench
from benchmarks.inputs import Text
from benchmarks.installing import ROOT
from benchmarks.measuring import check, check_lines
from benchmarks.report import Results, Row
from benchmarks.sides import Side

_numbers = itertools.count()


def java(bench: Bench) -> Results:
    bench.use(bench.fast, bench.baseline)
    twenty = inputs.prose(bench.data / "twenty", 20 * 2000, 20)
    for work, text, goal in (("A Java job on one line", bench.line, 2), ("A Java job on 20 files", twenty, 5)):
        for side in (bench.fast, bench.baseline):
            shutil.copytree(ROOT / "jobs/java", side.project / "jobs/java", dirs_exist_ok=True)
            side.store(text)
            _word_lengths(side, text)
        rounds = bench.rounds(fast=5)
        yield bench.measure(Row(work, {"baseline": goal}), rounds, lambda side: _word_lengths(side, text))  # noqa: B023


def _word_lengths(side: Side, text: Text) -> float:
    side.edit("java/WordLengths.java")
    done = side.hdev("run", "java", f"--input=hdfs:{text.folder.name}")
    lengths = Counter[int]()
    for word, count in map(str.split, map(bytes.decode, text.answer)):
        lengths[len(word)] += int(count)
    check_lines(side.name, done.stdout, sorted(f"{length}\t{count}".encode() for length, count in lengths.items()))
    return done.seconds


def typed(bench: Bench) -> Results:
    bench.use(bench.fast, bench.baseline)
    name = bench.line.folder.name

    def listing(side: Side) -> float:
        done = side.hdev("fs", "-ls", name)
        check(side.name, done.stdout.split()[-1].decode(), f"{name}/0.txt")
        return done.seconds

    def streaming(side: Side) -> float:
        side.edit("wordcount/mapper.py")
        output = f"typed-{next(_numbers)}"
        words = ["mapred", "streaming", "-files", "wordcount/mapper.py,wordcount/reducer.py", "-input", name]
        words += ["-output", output, "-mapper", "python3 mapper.py", "-reducer", "python3 reducer.py"]
        seconds = side.hdev("exec", "--", *words).seconds
        check_lines(side.name, side.hdev("cat", output).stdout, bench.line.answer)
        return seconds

    rounds = bench.rounds(fast=5)
    yield bench.measure(Row("`hdev fs -ls`", {"baseline": 2}), rounds, listing)
    yield bench.measure(Row("`mapred streaming`, typed in `hdev exec`", {"baseline": 3}), rounds, streaming)
