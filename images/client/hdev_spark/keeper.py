"""Owns one driver's JVM, and lends it to scripts.

Usage: python -m hdev_spark.keeper SOCKET START [STEP_FOLDER]

SOCKET is the number of a listening socket, and START the file in which slots.py describes the application. Without
a step, the application replaces one that a run has spoilt, and starts before any script asks for it.
"""

from __future__ import annotations

import json
import os
import select
import shutil
import socket
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from hdev_spark import catalogue, sharing, step_folder, tracebacks, yarn
from hdev_spark.jvm import Jvm
from hdev_spark.shared_context import SETTINGS, SharedContext

APPLICATIONS = Path("/task-logs/.spark/applications")
_LOOK_SECONDS = 0.4
_RUNS_BETWEEN_COLLECTIONS = 10


def _log_files(step: str | None) -> tuple[str | None, str | None]:
    return (f"{step}/{step_folder.STDOUT}", f"{step}/spark.log") if step else (None, None)


class Keeper:
    def __init__(self, listener: socket.socket, start: dict[str, Any], jvm: Jvm, folder: Path) -> None:
        self._listener, self._start, self._jvm, self._folder = listener, start, jvm, folder
        self._link = folder / "step"
        self._context: SharedContext | None = None
        self._failure = ""
        self._uncollected = 0

    def start(self, is_wanted: bool) -> None:
        start, os.environ[step_folder.VARIABLE] = self._start, str(self._link)
        defaults = {**start["defaults"], f"spark.executorEnv.{step_folder.VARIABLE}": str(self._link)}
        try:
            self._jvm.start(defaults | (SETTINGS if start["may_share"] else {}), start["conf"], start["folder"])
        except Exception as error:
            self._failure = f"Spark's driver did not start: {error}"
        if not is_wanted:
            self._shared_context()

    def _shared_context(self) -> SharedContext:
        self._context = self._context or SharedContext(self._folder / step_folder.LEASE_FIFO, self._jvm.folder)
        return self._context

    def serve(self) -> bool:
        """Serves runs until the application must end, and returns whether another should take its place."""
        while connection := self._next_connection():
            with connection, socket.SocketIO(connection, "rwb") as lines:
                request = _read(lines)
                if "end" in request:
                    break
                if "step" not in request or (self._context and not self._can_honour(request["conf"])):
                    continue
                try:
                    is_orderly = self._lend(request, lines)
                except Exception as error:
                    self._jvm.stderr.turn_to(None)
                    _write(lines, {"error": tracebacks.message_of(error)})
                    break
            if not self._context:
                break
            if not (is_orderly and self._jvm.is_alive and self._context.reset()):
                return True
            self._uncollected += 1
        return False

    def _next_connection(self) -> socket.socket | None:
        """Waits for a script. Returns None if none comes, or if other jobs wait for YARN's memory."""
        give_up, crowding = time.monotonic() + max(sharing.idle_seconds(self._start["conf"]), 1), yarn.Crowding()
        if self._uncollected >= _RUNS_BETWEEN_COLLECTIONS:
            self._collect_garbage()
        while not select.select([self._listener], [], [], _LOOK_SECONDS)[0]:
            if crowding.look() or time.monotonic() > give_up or self._has_died():
                return None
            if self._uncollected and give_up - time.monotonic() < sharing.idle_seconds(self._start["conf"]) - 3:
                self._collect_garbage()
        return None if self._has_died() else self._listener.accept()[0]

    def _has_died(self) -> bool:
        return bool(self._context and (not self._jvm.is_alive or self._context.is_stopped))

    def _collect_garbage(self) -> None:
        assert self._context
        self._context.collect_garbage()
        self._uncollected = 0

    def _can_honour(self, conf: dict[str, str]) -> bool:
        names = [name for name in conf if name.startswith("spark.sql.") and name not in catalogue.READ_BY_EACH_RUN]
        java = self._jvm.gateway.jvm
        return not names or all(map(java.org.apache.spark.sql.internal.SQLConf().isModifiable, names))

    def _lend(self, request: dict[str, Any], lines: socket.SocketIO) -> bool:
        """Lends the JVM until the script ends. Returns whether the script has said that it is done."""
        if self._failure:
            raise RuntimeError(self._failure)
        self._turn_to(request["step"])
        java = self._jvm.gateway.jvm
        if self._context or (self._start["may_share"] and self._can_honour(request["conf"])):
            self._shared_context().begin(request["conf"])
        # The end of this server frees every object that the script has made.
        server = java.org.apache.spark.api.python.Py4JServer(java.SparkConf())
        server.start()
        answer = {"port": server.getListeningPort(), "secret": server.secret(), "has_context": bool(self._context)}
        _write(lines, answer | {"tags": self._jvm.tags(self._start["conf"])})
        is_orderly = "done" in _read(lines)
        self._turn_to(None)
        _write(lines, {"done": True})
        if self._jvm.is_alive:
            server.shutdown()
        return is_orderly

    def _turn_to(self, step: str | None) -> None:
        stdout, stderr = _log_files(step)
        self._jvm.stdout.turn_to(stdout)
        self._jvm.stderr.turn_to(stderr)
        self._link.unlink(missing_ok=True)
        if step:
            self._link.symlink_to(step)


def _read(lines: socket.SocketIO) -> dict[str, Any]:
    try:
        return dict(json.loads(lines.readline()))
    except (OSError, ValueError):
        return {}


def _write(lines: socket.SocketIO, message: dict[str, Any]) -> None:
    with suppress(OSError):  # The script was killed.
        lines.write(json.dumps(message).encode() + b"\n")


def main(descriptor: str, start_file: str, step: str | None = None) -> None:
    start, variables = json.loads(Path(start_file).read_bytes()), dict(os.environ)
    listener, folder = socket.socket(fileno=int(descriptor)), APPLICATIONS / uuid.uuid4().hex
    folder.mkdir(parents=True)
    try:
        with Jvm(*_log_files(step)) as jvm:
            keeper = Keeper(listener, start, jvm, folder)
            keeper.start(is_wanted=step is not None)
            if not (is_replaced := keeper.serve()):
                listener.close()
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    # Meanwhile a script may have given the slot to another application.
    if is_replaced and json.loads(Path(start_file).read_bytes()) == start:
        os.chdir("/")
        os.execve(sys.executable, [sys.executable, "-m", "hdev_spark.keeper", descriptor, start_file], variables)


if __name__ == "__main__":
    main(*sys.argv[1:])
