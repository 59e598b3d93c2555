"""Writes Spark's configuration folder. docs/spark.md lists the settings that a script can notice."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

from hdev_spark import catalogue

# The service makes this folder when the container's settings are in place.
STATE = Path("/tmp/hdev-spark")
_HADOOP = "/opt/hadoop"
_EXTENSIONS = f"{_HADOOP}/share/hadoop/common/lib/hdev-extensions.jar"
# The optimising compiler is for loops over records. On small input it would cost more than it saves.
_LATE_COMPILER = (
    "-XX:Tier4InvocationThreshold=100000 -XX:Tier4MinInvocationThreshold=30000 -XX:Tier4CompileThreshold=200000"
)
_LOGGING = """\
rootLogger.level = warn
rootLogger.appenderRef.stderr.ref = console
appender.console.type = Console
appender.console.name = console
appender.console.target = SYSTEM_ERR
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %d{HH:mm:ss} %p %c{1}: %m%n%ex
logger.native.name = org.apache.hadoop.util.NativeCodeLoader
logger.native.level = error
"""


def is_fast() -> bool:
    return os.environ["HDEV_PROFILE"] == "fast"


def wait_for_container() -> None:
    while not STATE.exists():
        time.sleep(0.01)


def write(folder: Path, more: Mapping[str, str]) -> dict[str, str]:
    """Fills the folder, and returns the variables with which `spark-submit` uses it."""
    home = Path(os.environ["SPARK_HOME"])
    as_released = (home / "jars").resolve().parent
    variables = {"SPARK_CONF_DIR": str(folder), "SPARK_DIST_CLASSPATH": _EXTENSIONS}
    chosen = _for_any_profile() | catalogue.settings()
    folder.mkdir(parents=True, exist_ok=True)
    if is_fast():
        chosen |= _tuned(f"{as_released}-classes-{os.environ['HDEV_IMAGE_TAG']}")
        (folder / "log4j2.properties").write_text(_LOGGING)
        # Every worker has Spark at this path, so nothing is uploaded.
        variables["PYSPARK_ARCHIVES_PATH"] = f"local:{(home / 'python/pyspark').resolve().parent}"
        variables["SPARK_LAUNCHER_OPTS"] = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"
    else:
        variables["SPARK_HOME"] = str(as_released)
    lines = (f"{_escaped(name)}={_escaped(value)}\n" for name, value in {**chosen, **_of_project(), **more}.items())
    (folder / "spark-defaults.conf").write_text("".join(lines))
    return variables


def _escaped(text: str) -> str:
    """Returns a text as a Java properties file reads it back."""
    units = text.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    return "".join(chr(int(unit, 16)) if _is_plain(int(unit, 16)) else f"\\u{unit}" for unit in units)


def _is_plain(code: int) -> bool:
    return code < 128 and (chr(code).isalnum() or chr(code) in "./-_,@+")


def _of_project() -> dict[str, str]:
    entries = ElementTree.parse(f"{_HADOOP}/etc/hadoop/core-site.xml").getroot()
    pairs = ((entry.findtext("name", ""), entry.findtext("value", "")) for entry in entries)
    return {name: value for name, value in pairs if name.startswith("spark.")}


def _for_any_profile() -> dict[str, str]:
    chosen = {
        "spark.master": "yarn",
        # Any web site may link to the Spark UI, where a link kills a job.
        "spark.ui.killEnabled": "false",
        "spark.yarn.stagingDir": "hdfs:///tmp/spark-staging",
    }
    for name in ("PYTHONUSERBASE", "PYSPARK_PYTHON"):
        chosen[f"spark.executorEnv.{name}"] = chosen[f"spark.yarn.appMasterEnv.{name}"] = os.environ[name]
    if int(os.environ["HDEV_LARGEST_TASK_MB"]) < 1024 + 384:  # Spark's default does not fit a YARN container.
        for process in ("executor", "driver", "yarn.am"):
            chosen |= {f"spark.{process}.memory": "512m", f"spark.{process}.memoryOverhead": "128m"}
    return chosen


def _tuned(classes: str) -> dict[str, str]:
    workers = int(os.environ["HDEV_WORKERS"])
    java = f"@{_HADOOP}/etc/fast.args -XX:SharedArchiveFile={classes}/spark.jsa -Xlog:cds=off -Xms160m"
    return {
        # The class archive needs spark-all.jar first on each class path.
        "spark.yarn.jars": f"local:{classes}/spark-all.jar",
        "spark.driver.extraClassPath": f"{classes}/spark-all.jar",
        "spark.executor.extraClassPath": f"{classes}/spark-all.jar",
        "spark.driver.defaultJavaOptions": f"{java} -XX:TieredStopAtLevel=1",
        "spark.yarn.am.defaultJavaOptions": f"{java} -XX:TieredStopAtLevel=1",
        "spark.executor.defaultJavaOptions": f"{java} {_LATE_COMPILER}",
        # Spark's own default is also two cores in all, so the numbers of partitions are the same.
        "spark.executor.instances": str(workers),
        "spark.executor.cores": "2" if workers == 1 else "1",
        "spark.yarn.report.interval": "50ms",
        "spark.yarn.scheduler.initial-allocation.interval": "20ms",
        "spark.locality.wait": "0",
        "spark.hadoop.yarn.client.application-client-protocol.poll-interval-ms": "10",
        # Else each task of a shuffle opens a file for each of Spark SQL's 200 partitions.
        "spark.shuffle.sort.bypassMergeThreshold": "16",
        # A broken script fails the same way four times. With several workers, a retry may outlive a dead worker.
        **({"spark.task.maxFailures": "1"} if workers == 1 else {}),
        "spark.yarn.maxAppAttempts": "1",
        "spark.ui.showConsoleProgress": "false",
        # To Spark, a laptop's sleep is a silence of every executor.
        "spark.network.timeout": "20d",
    }
