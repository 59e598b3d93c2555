"""Spark's daemon for Python workers, with each worker set up for the run that the application serves at present.

Spark starts this module in place of pyspark.daemon.
"""

from __future__ import annotations

import fcntl
import gc
import os
import select
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pyspark.daemon
import pyspark.worker

from hdev_spark import step_folder, tracebacks

_LARGEST_LOG_BYTES = 4 << 20
_CUT = b"\nhdev: a part of this log is left out here.\n"


class _Worker:
    """A forked worker. Spark gives it one task after another, but only of one run."""

    def __init__(self) -> None:
        _end_with_lease()
        request = step_folder.request()
        self._sources = [os.getcwd(), request["job"]]
        sys.dont_write_bytecode = True  # Else the job's folder would seem to have new files.
        os.chdir(tempfile.mkdtemp(dir=step_folder.path("")))
        sys.path[:0] = [os.path.dirname(os.path.join(request["job"], request["script"])), request["job"]]
        os.environ.update(request["variables"], PATH=":".join([*request["path"], os.environ["PATH"]]))
        name = f"{time.time():.6f}.executor-{os.uname().nodename}.stderr.log"
        self._log = os.open(f"{request['logs']}/{name}", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
        os.write(self._log, b"\n")
        os.dup2(self._log, 1)
        os.dup2(self._log, 2)
        if numpy_random := sys.modules.get("numpy.random"):  # Else every worker would draw the daemon's numbers.
            numpy_random.seed()

    def before_task(self) -> None:
        """Links the job's files, and those that Spark has fetched into the executor's folder."""
        for source in self._sources:
            for name in set(os.listdir(source)) - set(os.listdir()):
                os.symlink(os.path.join(source, name), name)

    def after_task(self) -> None:
        sys.stdout.flush()
        if os.fstat(self._log).st_size > _LARGEST_LOG_BYTES + len(_CUT):
            os.ftruncate(self._log, _LARGEST_LOG_BYTES)
            os.write(self._log, _CUT)


def _end_with_lease() -> None:
    """Has the kernel kill this process when the run ends, so that nothing in its memory reaches the next run."""
    with suppress(FileNotFoundError):  # An application that serves only one run has no such FIFO.
        folder = os.path.dirname(os.environ[step_folder.VARIABLE])
        fifo = os.open(os.path.join(folder, step_folder.LEASE_FIFO), os.O_RDONLY | os.O_NONBLOCK)
        fcntl.fcntl(fifo, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(fifo, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(fifo, fcntl.F_SETFL, os.O_NONBLOCK | os.O_ASYNC)
        with suppress(BlockingIOError):
            os.read(fifo, 1)  # This returns only if the run has ended already.
            os._exit(1)


def _serving(serve: Callable[..., int]) -> Callable[..., int]:
    workers: list[_Worker] = []

    def serve_task(connection: Any, is_authenticated: bool) -> int:
        if not workers:
            workers.append(_Worker())
        if is_authenticated:
            select.select([connection], [], [])  # Spark fetches a task's files before it sends the task.
        if connection.family != socket.AF_UNIX:  # Else each task waits 40 ms for a delayed acknowledgement.
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, True)
        workers[0].before_task()
        try:
            return serve(connection, is_authenticated)
        finally:
            workers[0].after_task()

    return serve_task


def _recording(run_task: Callable[..., None]) -> Callable[..., None]:
    def run(*streams: Any) -> None:
        try:
            run_task(*streams)
        except SystemExit as ending:  # PySpark exits while it handles the task's exception.
            if ending.__context__:
                with suppress(Exception):  # Spark's own message remains.
                    tracebacks.record_in_executor(ending.__context__)
            raise

    return run


if __name__ == "__main__":
    pyspark.daemon.worker = _serving(pyspark.daemon.worker)
    pyspark.worker.main = _recording(pyspark.worker.main)
    if hasattr(pyspark.daemon, "worker_main"):  # Before Spark 4.1, the daemon has chosen its function by now.
        pyspark.daemon.worker_main = _recording(pyspark.daemon.worker_main)
    for jar in [entry for entry in sys.path if entry.endswith(".jar") and "/spark-core_" in entry]:
        sys.path.remove(jar)  # It has no Python, and each worker would read its long list of files again.
        sys.path_importer_cache.pop(jar, None)
    gc.freeze()  # Each worker collects garbage after each task, and would copy all of PySpark's pages.
    pyspark.daemon.manager()
