"""Runs the cases. Progress goes to stderr, and the tables to stdout."""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from benchmarks import afterwards, checking, doors, hive, host, jobs, programs, spark, starts
from benchmarks.bench import Bench
from benchmarks.idle import Idle
from benchmarks.measuring import Failure
from benchmarks.report import Report, Results

IDLE = Idle()
# In this order the job rows stop each cluster once, and the idle cluster's wait is over by its turn.
CASES: dict[str, Callable[[Bench], Results]] = {
    "hdfs": starts.hdfs_alone,
    "kerberos": starts.kerberos,
    "up": starts.first_up,
    "restart": starts.restart,
    "line": jobs.line,
    "reducers": jobs.reducers,
    "broken": jobs.broken,
    "mrjob": jobs.mrjob,
    "5mb": jobs.two_files,
    "60mb": jobs.four_files,
    "combiner": jobs.combiner,
    "distinct": jobs.distinct,
    "600mb": jobs.large,
    "overhead": jobs.overhead,
    "java": doors.java,
    "typed": doors.typed,
    "300-files": jobs.many_tasks,
    "putting": host.putting,
    "get": afterwards.getting,
    "insight": afterwards.insight,
    "api": afterwards.library,
    "export": afterwards.exporting,
    "check-steps": afterwards.long_check,
    "driver": programs.driver,
    "maven": programs.maven,
    "spark": spark.small,
    "spark-200mb": spark.large,
    "hive": hive.small,
    "hive-200mb": hive.large,
    "check": checking.speed,
    "check-memory": checking.memory,
    "idle": IDLE.finish,
    "pipe": jobs.one_file,
    "tiny": jobs.tiny_files,
    "scaling": host.scaling,
    "memory": host.memory,
    "pytest": afterwards.fixtures,
    "footprint": host.footprint,
}
USUAL = [case for case in CASES if case != "overhead"]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("--only", nargs="+", choices=CASES, default=USUAL, metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--baseline", default="693abc2", metavar="COMMIT", help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=1, metavar="N", help="N times the usual rounds of each side")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every measurement here")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    return options


def measure(bench: Bench, cases: list[str], report: Report, file: Path | None) -> None:
    def save() -> None:
        if file:
            file.write_text(report.json())

    started = time.monotonic()
    if "idle" in cases:
        IDLE.begin(bench)
    for case in cases:
        say(f"{case}, at {(time.monotonic() - started) / 60:.1f} minutes")
        try:
            IDLE.wake_if_due(bench)
            for result in CASES[case](bench):
                report.add(result)
                save()
                say(result)
        except Exception as error:
            report.failures[case] = f"{type(error).__name__}: {error}"
            save()
            say(report.failures[case])
            bench.after_failure()


def say(message: object) -> None:
    print(message, file=sys.stderr, flush=True)


def main() -> int:
    options = parse()
    report = Report(options.baseline)
    with tempfile.TemporaryDirectory(prefix="hdev-bench-") as folder, ExitStack() as cleanup:
        say(f"Installing this checkout and {options.baseline}, and building their images")
        bench = Bench(Path(folder).resolve(), options.baseline, options.rounds)
        for side in (*bench.sides, *bench.resting):
            cleanup.callback(side.destroy)
        try:
            measure(bench, [case for case in CASES if case in options.only], report, options.json)
        finally:
            print(report.markdown(), flush=True)
    return 1 if report.failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(str(failure))
