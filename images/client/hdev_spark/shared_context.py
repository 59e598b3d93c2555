"""A SparkContext that serves one run after another, and is put back into its first state after each."""

from __future__ import annotations

import errno
import os
import shutil
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pyspark import SparkContext

from hdev_spark import catalogue

# Spark keeps a little of each SparkSession for good, so an application is replaced after this many runs.
_MOST_RUNS = 200
_PATIENCE_SECONDS = 5
SETTINGS = {
    # With isolation, each SparkSession gets a Python daemon of its own, which never ends.
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.ui.retainedJobs": "200",
    "spark.ui.retainedStages": "200",
    "spark.ui.retainedTasks": "10000",
    "spark.sql.ui.retainedExecutions": "50",
}


class SharedContext:
    def __init__(self, fifo: Path, local_folder: Path) -> None:
        self._python = SparkContext(appName="hdev run")
        self._jvm, self._java = self._python._jvm, self._python._jsc
        self._scala = self._java.sc()
        self._fifo, self._local_folder = fifo, local_folder
        self._writer, self._runs = -1, 0
        self._before: dict[str, str | None] = {}
        self._listeners = list(self._scala.listenerBus().listeners())
        self._pages = self._page_names()
        self._first_state = self._state()
        os.mkfifo(fifo)

    @property
    def is_stopped(self) -> bool:
        return bool(self._scala.isStopped())

    def begin(self, conf: Mapping[str, str]) -> None:
        """Prepares for a run that has those settings of its own."""
        self._runs += 1
        self._writer = os.open(self._fifo, os.O_RDWR)
        self._remove_added_pages()
        live = self._scala.conf()
        self._before = {name: live.get(name, None) for name in (*conf, catalogue.WAREHOUSE)}
        for name, value in conf.items():
            live.set(name, value)

    def reset(self) -> bool:
        """Undoes what a run has left, and returns whether the next run can use this context."""
        os.close(self._writer)
        if self.is_stopped or self._runs >= _MOST_RUNS or self._java.statusTracker().getActiveJobIds():
            return False
        if not (_soon(self._has_no_tasks) and _soon(self._has_no_python_workers)):
            return False
        for rdd in self._java.getPersistentRDDs().values():
            rdd.unpersist(True)
        for listener in self._scala.listenerBus().listeners():
            if listener not in self._listeners:
                self._scala.removeSparkListener(listener)
        sessions = getattr(self._jvm, "org.apache.spark.sql.classic.SparkSession")
        sessions.clearDefaultSession()
        self._scala.setCheckpointDir(None)
        self._scala.setLogLevel("WARN")
        live = self._scala.conf()
        for name, value in self._before.items():
            live.remove(name) if value is None else live.set(name, value)
        self._scala.hadoopConfiguration().unset("hive.metastore.warehouse.dir")
        for folder in self._local_folder.glob("spark-*/pyspark-*"):
            shutil.rmtree(folder, ignore_errors=True)
        return self._state() == self._first_state

    def collect_garbage(self) -> None:
        """Has Spark remove the shuffle files and broadcasts of past runs, which it does only after a collection."""
        self._jvm.System.gc()

    def _has_no_tasks(self) -> bool:
        self._scala.listenerBus().waitUntilEmpty()
        return not any(executor.numRunningTasks() for executor in self._scala.statusTracker().getExecutorInfos())

    def _has_no_python_workers(self) -> bool:
        try:
            os.close(os.open(self._fifo, os.O_WRONLY | os.O_NONBLOCK))
        except OSError as error:
            return error.errno == errno.ENXIO  # The FIFO has no reader.
        return False

    def _state(self) -> list[Any]:
        """Returns what a run may have changed for good."""
        scala, store = self._scala, self._scala.statusStore()
        return [
            scala.conf().toDebugString(),
            scala.hadoopConfiguration().getPropsWithPrefix("").hashCode(),
            [added.size() for added in (scala.listFiles(), scala.listJars(), scala.listArchives())],
            store.executorList(False).size() - store.executorList(True).size(),
        ]

    def _page_names(self) -> tuple[int, int]:
        ui = self._scala.ui()
        return (ui.get().getTabs().size(), ui.get().getHandlers().size()) if ui.isDefined() else (0, 0)

    def _remove_added_pages(self) -> None:
        """Removes the last run's SQL tab, since each run adds one. The new tab also lists the older queries."""
        if self._page_names() != self._pages:
            ui, (tabs, handlers) = self._scala.ui().get(), self._pages
            while ui.getTabs().size() > tabs:
                ui.detachTab(ui.getTabs().last())
            while ui.getHandlers().size() > handlers:
                ui.detachHandler(ui.getHandlers().last())


def _soon(is_done: Callable[[], bool]) -> bool:
    give_up = time.monotonic() + _PATIENCE_SECONDS
    while not is_done():
        if time.monotonic() > give_up:
            return False
        time.sleep(0.01)
    return True
