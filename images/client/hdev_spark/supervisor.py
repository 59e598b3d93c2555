"""Runs one PySpark script, copies what it prints into the run's logs, and passes its journal on to hdev.

Usage: python3 -m hdev_spark.supervisor TAG STEP_FOLDER

The current folder is the run's copy of the job. hdev-session finds this process by the run's TAG, and terminates it.
"""

import json
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from hdev_program import Log, place_side_files
from hdev_spark import catalogue, settings, step_folder

_SCRIPT = Path(__file__).with_name("script.py")
_TAIL_BYTES = 1 << 16


def _command(request: dict[str, Any]) -> list[str]:
    if not request["is_in_cluster"]:
        return [os.environ["PYSPARK_PYTHON"], "-m", "hdev_spark.script"]
    conf = {**request["defaults"], **request["conf"]}
    conf["spark.yarn.tags"] = ",".join(filter(None, [request["tag"], conf.get("spark.yarn.tags")]))
    for name in (step_folder.VARIABLE, "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
        conf[f"spark.executorEnv.{name}"] = conf[f"spark.yarn.appMasterEnv.{name}"] = os.environ[name]
    os.environ.update(settings.write(Path(step_folder.path("conf")), conf), HADOOP_USER_NAME=request["spark_user"])
    return [f"{os.environ['SPARK_HOME']}/bin/spark-submit", "--deploy-mode", "cluster", str(_SCRIPT)]


def _tell(kind: str, value: Any) -> None:
    print(json.dumps([kind, value]), flush=True)


def _tail(path: str) -> str:
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
        return file.read().decode(errors="replace")


def _follow(process: "subprocess.Popen[bytes]", logs: dict[str, Log]) -> None:
    """Returns when the process has ended, and all that it wrote is passed on."""
    sources = {name: open(step_folder.path(name), "rb") for name in (*logs, step_folder.JOURNAL)}  # noqa: SIM115
    ended, has_ended, partial_entry = os.pidfd_open(process.pid), False, b""
    while not has_ended:
        has_ended = bool(select.select([ended], [], [], 0.05)[0])
        for name, log in logs.items():
            while data := sources[name].read(1 << 20):
                log.write(data)
        entries, newline, partial_entry = (partial_entry + sources[step_folder.JOURNAL].read()).rpartition(b"\n")
        sys.stdout.buffer.write(entries + newline)
        sys.stdout.flush()


def main(tag: str, folder: str) -> None:
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(1))
    os.environ[step_folder.VARIABLE] = folder
    request = step_folder.request()
    settings.wait_for_container()
    if of_hive := catalogue.settings():  # As defaults, they keep a run from an application that lacks them.
        request["defaults"] |= of_hive
        request["own_conf"] = catalogue.of_run(request["variables"]["HADOOP_USER_NAME"])
    request["conf"] = request.pop("own_conf") | request["conf"]
    Path(step_folder.path("request.json")).unlink()
    Path(step_folder.path("request.json")).write_text(json.dumps(request))
    place_side_files(request["side_files"])
    roles = {step_folder.STDOUT: "stdout", step_folder.STDERR: "stderr", "spark.log": "spark"}
    logs = {name: Log(f"{request['logs']}/{time.time():.6f}.driver.{role}.log") for name, role in roles.items()}
    for name in (*logs, step_folder.JOURNAL):
        Path(step_folder.path(name)).touch()
    Path(request["logs"], "0.stages").write_text("[]")
    os.environ.update(request["variables"])
    with open(step_folder.path("spark.log"), "ab") as spark_log:
        process = subprocess.Popen(_command(request), stdout=spark_log, stderr=spark_log, start_new_session=True)
    try:
        _follow(process, logs)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        for log in logs.values():
            log.close()
    _tell("ended", {"code": process.wait(), **{role: _tail(step_folder.path(name)) for name, role in roles.items()}})


if __name__ == "__main__":
    main(*sys.argv[1:])
