"""Runs the Spark Connect server, until its stdin closes.

Usage: python -m hdev_spark.connect PORT
"""

from __future__ import annotations

import select
import sys
from pathlib import Path

from pyspark import SparkContext

from hdev_spark import yarn
from hdev_spark.jvm import Jvm

_LOOK_SECONDS = 0.4
# While this file is fresh, hdev refuses to restart the cluster.
_AT_WORK = Path("/task-logs/.at-work/a query of Spark Connect")


def main(port: str) -> None:
    conf = {
        "spark.app.name": "Spark Connect",
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        # Spark passes its variables on to the executors, whose launch scripts YARN may show on its web pages.
        "spark.executorEnv.SPARK_CONNECT_AUTHENTICATE_TOKEN": "withheld",
        # A notebook's sessions last for hours, so the application holds executors only while it needs them.
        "spark.dynamicAllocation.enabled": "true",
        "spark.dynamicAllocation.shuffleTracking.enabled": "true",
        "spark.dynamicAllocation.schedulerBacklogTimeout": "1s",
        "spark.dynamicAllocation.maxExecutors": "${spark.executor.instances}",
    }
    with Jvm("/dev/stderr", "/dev/stderr") as jvm:
        jvm.start(conf, {})
        context = SparkContext()._jsc.sc()
        print("ready", flush=True)
        crowding = yarn.Crowding()
        _AT_WORK.parent.mkdir(exist_ok=True)
        while not select.select([sys.stdin], [], [], _LOOK_SECONDS)[0] and not context.isStopped():
            if context.statusTracker().getActiveJobIds():
                _AT_WORK.touch()
                crowding.look(may_yield=False)
            elif crowding.look(context.getExecutorIds().nonEmpty()):
                context.schedulerBackend().killExecutors(context.getExecutorIds(), True, False, True)


if __name__ == "__main__":
    main(*sys.argv[1:])
