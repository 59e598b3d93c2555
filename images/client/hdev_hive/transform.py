"""Runs the command of a TRANSFORM on the job's Python, and keeps its stderr for hdev's client.

Usage: python3 transform.py COMMAND [ARGUMENT...]

Hive gives a command each setting of the session as a variable, so `hdev_client` names the client's folder.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

_CLIENTS = Path("/task-logs/.hive/clients")
_PYTHON = re.compile(r"(.*/)?python[\d.]*")
_KEPT_BYTES, _LARGEST_LOG_BYTES = 1 << 14, 4 << 20


def _link_files(client: Path, folder: str) -> None:
    """Gives the folder the container's files, and the Python files that reach a script without Tez."""
    for name, path in {path.name: path for path in (*Path.cwd().iterdir(), *(client / "scripts").iterdir())}.items():
        os.symlink(path, os.path.join(folder, name))


def _on_jobs_python(words: list[str], python: str, folder: str) -> list[str]:
    if _PYTHON.fullmatch(words[0]):
        return [python, *words[1:]]
    if words[0].endswith(".py"):
        return [python, *words]
    return words if shutil.which(words[0]) or not os.path.exists(f"{folder}/{words[0]}") else ["bash", *words]


def _run(words: list[str], client: Path, job: dict[str, Any]) -> int:
    os.environ.update(job["variables"], PATH=":".join([*job["path"], os.environ["PATH"]]), PYTHONDONTWRITEBYTECODE="1")
    log_name = f"{job['logs']}/{time.time():.6f}.task-{os.getpid()}.transform.log" if job["logs"] else os.devnull
    with tempfile.TemporaryDirectory(dir=".") as folder, open(log_name, "wb", buffering=0) as log:
        _link_files(client, folder)
        log.write(b"\n")
        words, end = _on_jobs_python(words, job["python"], folder), b""
        try:
            script = subprocess.Popen(words, cwd=folder, stderr=subprocess.PIPE, bufsize=0)
        except OSError as error:
            code, end = 127, f"{words[0]}: {error.strerror}".encode()
        else:
            assert script.stderr
            sys.stdin.close()  # Hive must see a broken pipe if the script stops reading.
            os.close(0)
            while data := script.stderr.read(_KEPT_BYTES):
                end = (end + data)[-_KEPT_BYTES:]
                sys.stderr.buffer.write(data)  # Hive reads a script's counters here.
                if log.tell() < _LARGEST_LOG_BYTES:
                    log.write(data)
            code = script.wait()
        if code:
            stderr = end.decode(errors="replace").replace(f"{os.path.abspath(folder)}/", "")
            failure = {"code": code, "stderr": stderr.replace(f"{client}/scripts/", "")}
            with (client / "failures").open("a") as failures:
                failures.write(json.dumps(failure) + "\n")
    return code


def main(*words: str) -> None:
    if "hdev_client" not in os.environ:
        os.execvp(words[0], words)
    client = _CLIENTS / os.environ["hdev_client"]  # noqa: SIM112
    sys.exit(_run(list(words), client, json.loads((client / "scripts.json").read_bytes())))


if __name__ == "__main__":
    main(*sys.argv[1:])
