"""Explains why a PySpark script failed. In client mode YARN calls an application a success whatever the script does."""

import re
import shlex

from hdev.errors import ASK_DOCTOR, ClusterError, DiskFull, HdevError, JobFailed, tells_of_full_disk
from hdev.model import wording
from hdev.steps.common import cures, diagnosis
from hdev.steps.common.diagnosis import FailureAnalyzer
from hdev.steps.common.program_output import last_lines
from hdev.steps.common.task_logs import with_own_paths
from hdev.steps.spark.journal import SparkLog
from hdev.steps.spark.step import SparkStep

_SEE_LOGS = "`hdev logs` shows all that the script, its executors and Spark printed."
_JAVA_FRAME = re.compile(r"\s+(at \S+\(|\.\.\. \d+ more)")
# Spark 4 also logs some exceptions as a line of JSON.
_LOGGED_AS_JSON = re.compile(r'\{"ts": "')
_EXISTING = re.compile(r"(?:Output directory|Path) hdfs://[^/]*(/.*?) already exists")
# The keeper of an application gives YARN this reason when the driver's JVM has died.
_DRIVER_DIED = "The driver's JVM has ended"
_CURES = {
    "above the max threshold|Invalid resource request": f"Ask for less memory or fewer cores. {cures.MORE_MEMORY}",
    "hdev does not let a job": "The input comes first among the arguments. `-- @output @input` changes the order.",
    r"PACKAGE_NOT_INSTALLED|>= \S+ must be installed": "Add the lines `pandas` and `pyarrow` to requirements.txt.",
    "OutOfMemoryError|[eE]xit (code|status):? (is )?(52|137)": (
        f"Spark ran out of memory. -D spark.executor.memory=2g or spark.driver.memory gives more. {cures.MORE_MEMORY}"
    ),
    r"(?m)JVM gave no answer|Py4JNetworkError|Py4JError: An error occurred while calling \S+$": (
        f"Spark's driver has died, perhaps for lack of memory. {cures.MORE_MEMORY}"
    ),
    "maxResultSize": "Write the result to the output, in place of collecting it in the driver.",
    "Python worker exited unexpectedly": f"A function ended its process, or was killed for lack of memory. {_SEE_LOGS}",
    "UnknownHostException|ConnectException: Call From|Wrong FS|No FileSystem for scheme": (
        "The script names another cluster's address. Take it out: hdfs:///PATH means this cluster."
    ),
    "No such file or directory: 'hdfs:": "Only Spark reads a path in HDFS. For Python's own open(), give --files PATH.",
    r"\bargv\[.*\n(\s+[~^]+\n)?IndexError|= sys\.argv.*\n(\s+[~^]+\n)?ValueError: not enough": (
        "The script wants more arguments. Give --input PATH, or words after `--`."
    ),
    r"NameError: name '(sc|spark)' is": "Only a shell has that name. Make it with SparkSession.builder.getOrCreate().",
    "'NoneType' object has no attribute '(sc|setCallSite)'": "The script uses Spark after stop(). Move that call.",
    r"google\.colab": "The script sets itself up for Google Colab. Take those lines out.",
}


def own_lines(stderr: str) -> str:
    return last_lines(
        [line for line in stderr.splitlines() if not (_JAVA_FRAME.match(line) or _LOGGED_AS_JSON.match(line))]
    )


def explain(step: SparkStep, log: SparkLog, analyzer: FailureAnalyzer) -> HdevError | None:
    events, code = log.events, analyzer.code
    script = step.script if step.title != step.name else f"{step.script} of {step.name}"
    if "ended" not in events:
        return ClusterError(f"hdev could not run {script}:\n{last_lines(list(log.said))}", ASK_DOCTOR)
    ended = events["ended"]
    exit_code = events.get("exit_called", 0) % 256 or ended["code"]
    if not exit_code and "failure" not in events:
        if "stopped" in events:
            return JobFailed(
                f"{script} ran a job after stop(), which Spark refuses.", "Move stop() to the script's end."
            )
        return None
    application = analyzer.web_apis.application(log.application_id or "")
    if application.get("finalStatus") == "KILLED" and _DRIVER_DIED not in application["diagnostics"]:
        return diagnosis.killed(script, application["diagnostics"])
    if tells_of_full_disk(str(events)) and analyzer.disk_is_full():
        return DiskFull()
    if "failure" in events:
        return _of_exception(script, events["failure"], ended["spark"], analyzer)
    if exit_code in (-9, 137):
        return JobFailed(f"{script} was killed, most likely for lack of memory.", cures.MORE_MEMORY)
    if "began" not in events or (step.deploy_mode == "cluster" and "exit_called" not in events):
        reason = own_lines(ended["spark"])
        return JobFailed(
            f"Spark could not run {script}:\n\n{reason}\n", diagnosis.find_cure(reason, _CURES) or _SEE_LOGS
        )
    logged = [line for line in ended["spark"].splitlines() if " ERROR " in line]  # A script may use Spark's log.
    shown = own_lines(ended["stderr"]) or last_lines(ended["stdout"].splitlines() or logged)
    shown = with_own_paths(code.folder, shown)
    ending = f"was ended by signal {-exit_code}" if exit_code < 0 else f"exited with code {exit_code}"
    cure = _about_arguments(step) if re.search(r"(?i)\busage\b", shown) else _cure(shown, analyzer)
    return JobFailed(f"{script} {ending}" + (f":\n\n{shown}\n" if shown else "."), cure or _SEE_LOGS)


def _of_exception(script: str, failure: dict[str, str], spark_log: str, analyzer: FailureAnalyzer) -> JobFailed:
    folder = analyzer.code.folder
    traceback = with_own_paths(folder, failure["traceback"])
    lines = traceback.splitlines()
    parts = [
        "\n".join(
            wording.visible(line.expandtabs(), 1000)
            for line in (lines if len(lines) <= 80 else [*lines[:40], "...", *lines[-39:]])
        )
    ]
    if failure["call"]:
        parts.append(f"The call was: {wording.visible(failure['call'], 2000)}")
    if failure["driver_frames"]:
        parts.append(f"The driver was at:\n{with_own_paths(folder, failure['driver_frames']).rstrip()}")
    if "Spark's driver" in lines[-1]:
        parts.append(own_lines(spark_log))
    place = " in an executor" if failure["driver_frames"] or failure["call"] else ""
    body = "\n\n".join(parts)
    return JobFailed(f"{script} failed{place}:\n\n{body}\n", _cure(traceback, analyzer) or _SEE_LOGS)


def _cure(text: str, analyzer: FailureAnalyzer) -> str:
    if absent := cures.absent_input(analyzer.code, text, analyzer.hdfs.home):
        return absent
    if existing := _EXISTING.search(text):
        return (
            f"HDFS keeps what earlier runs wrote. Remove the folder with `hdev rm -r {shlex.quote(existing[1])}`, "
            "or have the script write to the path that `-- @output` gives it."
        )
    return diagnosis.find_cure(text, _CURES) or cures.cure(analyzer.code, text)


def _about_arguments(step: SparkStep) -> str:
    given = shlex.join(step.all_arguments()) or "none"
    return f"Its arguments were: {given}. Words after `--` choose them, as in `--input data -- @input 5`."
