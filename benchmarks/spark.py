"""PySpark through `hdev run`, against PySpark's local mode on the host and against stock `spark-submit` on YARN."""

import itertools
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from benchmarks import inputs
from benchmarks.bench import WARM_UP_JOBS, Bench
from benchmarks.inputs import Text
from benchmarks.measuring import alternate, check_lines, run
from benchmarks.report import Results, Row
from hdev.model.python import DEFAULT_SPARK

_SCRIPTS = {
    "an RDD word count": """
import sys
from operator import add
from pyspark import SparkContext
sc = SparkContext(appName="count")
counts = sc.textFile(sys.argv[1]).flatMap(str.split).map(lambda word: (word, 1)).reduceByKey(add)
counts.map(lambda pair: f"{pair[0]}\\t{pair[1]}").saveAsTextFile(sys.argv[2])
sc.stop()
""",
    "a DataFrame job with a UDF": """
import sys
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.config("spark.sql.execution.pythonUDF.arrow.enabled", "false").getOrCreate()
words = spark.read.text(sys.argv[1]).select(F.explode(F.udf(str.split, "array<string>")("value")).alias("word"))
words.groupBy("word").count().select(F.concat_ws("\\t", "word", "count")).write.text(sys.argv[2])
spark.stop()
""",
}
_numbers = itertools.count()


class _Ways:
    """The ways of running one script. Each checks its answer, and returns its seconds."""

    def __init__(self, bench: Bench, script: str, text: Text) -> None:
        self._bench, self._script, self._text = bench, script, text

    def _edited(self, project: Path) -> Path:
        path = project / "jobs/spark/count.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"{self._script}# Edit {next(_numbers)}\n")
        return path

    def fast(self, *flags: str) -> float:
        side = self._bench.fast
        done = side.hdev("run", self._edited(side.project), f"--input=hdfs:{self._text.folder.name}", *flags)
        check_lines(side.name, done.stdout, self._text.answer)
        return done.seconds

    def new_application(self) -> float:
        return self.fast(f"-Dspark.executorEnv.NUMBER={next(_numbers)}")

    def stock(self) -> float:
        side, output = self._bench.stock, f"counts-{next(_numbers)}"
        self._edited(side.project)
        timed = 'TIMEFORMAT=%R; { time spark-submit --master yarn spark/count.py "$@" &>/dev/null; } 2>&1'
        seconds = float(
            side.hdev("exec", "--service=spark", "--", "bash", "-c", timed, "-", self._text.folder.name, output).stdout
        )
        check_lines(side.name, side.hdev("cat", output).stdout, self._text.answer)
        return seconds

    def local(self) -> float:
        folder, output = self._bench.data / "pyspark", self._bench.data / f"counts-{next(_numbers)}"
        if not folder.exists():
            run(sys.executable, "-m", "uv", "venv", "--python", sys.executable, folder)
            run(
                sys.executable,
                "-m",
                "uv",
                "pip",
                "install",
                "--compile-bytecode",
                "--python",
                folder,
                f"pyspark=={DEFAULT_SPARK}",
            )
        variables = [f"PATH={folder / 'bin'}:{os.environ['PATH']}", "SPARK_LOCAL_IP=127.0.0.1"]
        done = run("env", *variables, "python", self._edited(self._bench.fast.project), self._text.folder, output)
        check_lines("local", b"".join(part.read_bytes() for part in output.glob("part-*")), self._text.answer)
        return done.seconds


def _measure(bench: Bench, rounds: Mapping[Callable[[], float], int]) -> list[list[float]]:
    seconds: dict[Callable[[], float], list[float]] = {way: [] for way in rounds}
    for way in alternate({way: count * bench.scale for way, count in rounds.items()}):
        seconds[way].append(round(way(), 3))
        bench.fast.settle()
    return list(seconds.values())


def _row(work: str, fast: list[float], other: list[float], goal: float) -> Row:
    return Row(f"PySpark, {work}", {"stock": goal}, {"fast": fast, "stock": other})


def small(bench: Bench) -> Results:
    bench.use(bench.fast, bench.stock)
    for work, script in _SCRIPTS.items():
        ways = _Ways(bench, script, bench.line)
        for untimed in (*[ways.fast] * WARM_UP_JOBS, ways.local):
            untimed()
        later, local, stock = _measure(bench, {ways.fast: 7, ways.local: 3, ways.stock: 3})
        (new,) = _measure(bench, {ways.new_application: 3})
        yield _row(f"{work}: a later run, with local mode in place of stock", later, local, 4)
        yield _row(f"{work}: a later run", later, stock, 15)
        yield _row(f"{work}: a run that needs a new application", new, stock, 3)


def large(bench: Bench) -> Results:
    bench.use(bench.fast, bench.stock)
    text = inputs.prose(bench.data / "200mb", 200 * inputs.MB, files=2)
    for side in (bench.fast, bench.stock):
        side.store(text)
    for work, script in _SCRIPTS.items():
        _Ways(bench, script, bench.line).fast()
        ways = _Ways(bench, script, text)
        fast, stock = _measure(bench, {ways.fast: 3, ways.stock: 3})
        yield _row(f"{work}: 200 MB", fast, stock, 1)
