"""The cases that time a job on a running cluster. Every side gets at least three rounds."""

from collections.abc import Mapping
from dataclasses import replace

from benchmarks import inputs
from benchmarks.bench import Bench
from benchmarks.inputs import MB
from benchmarks.report import Limit, Results, Row
from benchmarks.sides import Pipe, Side, WordCount

FEW_FILES, MANY_FILES = 100, 1000


def line(bench: Bench) -> Results:
    row = Row("Word count of one line", {"stock": 22, "baseline": 1.2})
    yield _count(bench, row, bench.one_line, bench.rounds(fast=25, baseline=25, stock=3), pipe=3)


def reducers(bench: Bench) -> Results:
    row = Row("One line, with 3 reducers", {"stock": 15})
    yield _count(bench, row, replace(bench.one_line, reducers=3), bench.rounds(fast=5, stock=3))


def broken(bench: Bench) -> Results:
    bench.use(*bench.sides)
    row = Row("A broken mapper", {"stock": 18})
    yield bench.measure(row, bench.rounds(fast=5, stock=3), lambda side: side.broken(bench.line))


def mrjob(bench: Bench) -> Results:
    bench.use(*bench.sides)
    row = Row("A two-step mrjob", {"stock": 11})
    yield bench.measure(row, bench.rounds(stock=3), lambda side: side.mrjob(bench.line))


def two_files(bench: Bench) -> Results:
    job = WordCount(inputs.prose(bench.data / "two-files", 5 * MB, files=2))
    row = Row("5 MB in two files, so two mappers", {"stock": 10})
    yield _count(bench, row, job, bench.rounds(fast=5, stock=3), pipe=3)


def four_files(bench: Bench) -> Results:
    job = WordCount(inputs.prose(bench.data / "four-files", 60 * MB, files=4))
    row = Row("60 MB in four files, so four mappers", {"stock": 3.3})
    yield _count(bench, row, job, bench.rounds(stock=3), pipe=3)


def combiner(bench: Bench) -> Results:
    job = WordCount(inputs.prose(bench.data / "one-file", 60 * MB), combiner=True)
    row = Row("60 MB in one file, with a combiner")
    yield _count(bench, row, job, bench.rounds())


def distinct(bench: Bench) -> Results:
    job = WordCount(inputs.distinct(bench.data / "distinct", 60 * MB))
    row = Row("60 MB in one file, with distinct keys")
    yield _count(bench, row, job, bench.rounds())


def large(bench: Bench) -> Results:
    job = WordCount(inputs.prose(bench.data / "large", 600 * MB))
    row = Row("600 MB in five blocks, so five mappers")
    yield _count(bench, row, job, bench.rounds())


def one_file(bench: Bench) -> Results:
    job = WordCount(inputs.prose(bench.data / "one-file", 60 * MB))
    row = _count(bench, Row("60 MB in one file, so one mapper"), job, bench.rounds(), pipe=3)
    yield row
    yield Limit("60 MB in one file, against the bare pipe", row.median("fast") / row.median("pipe"), 1.3, "×")


def overhead(bench: Bench) -> Results:
    """Equal rounds, enough to see 3%: for a baseline just before a change that should cost a good run nothing."""
    large = WordCount(inputs.prose(bench.data / "four-files", 60 * MB, files=4))
    for work, job, rounds in (("One line", bench.one_line, 30), ("60 MB in four files", large, 6)):
        row = _count(bench, Row(f"{work}, in equal rounds"), job, bench.rounds(fast=rounds, baseline=rounds))
        yield row
        yield Limit(f"{work}, against the baseline", row.median("fast") / row.median("baseline"), 1.03, "×")


def many_tasks(bench: Bench) -> Results:
    job = WordCount(inputs.prose(bench.data / "tiny-300", 200 * 300, 300))
    yield _count(bench, Row("300 tiny files, with a mapper each", {"baseline": 1.7}), job, bench.rounds())


def tiny_files(bench: Bench) -> Results:
    seconds = {}
    for files in (FEW_FILES, MANY_FILES):
        job = WordCount(inputs.prose(bench.data / f"tiny-{files}", 200 * files, files))
        row = _count(bench, Row(f"{files:,} tiny files, with a mapper each"), job, bench.rounds(baseline=0))
        seconds[files] = row.median("fast")
        yield row
    work = f"A job on {MANY_FILES:,} tiny files"
    yield Limit(work, seconds[MANY_FILES] / MANY_FILES, 0.1, " s a file")
    yield Limit(f"{work}, against {FEW_FILES}", seconds[MANY_FILES] / seconds[FEW_FILES], 12, "×")


def _count(bench: Bench, row: Row, job: WordCount, rounds: Mapping[Side, int], pipe: int = 0) -> Row:
    bench.use(*rounds)
    for side in rounds:
        side.store(job.text)
    everyone: dict[Side | Pipe, int] = dict(rounds.items())
    everyone[bench.pipe] = pipe * bench.scale
    return bench.measure(row, everyone, lambda side: side.count(job))
