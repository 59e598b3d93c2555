"""Spark: the container in which drivers run, with the port of Spark Connect. The executors run on YARN."""

import re

from hdev.services.definitions import SIZES, Port, Role, Service
from hdev.services.yarn import RESOURCEMANAGER, YARN, require_container

SMALLEST_EXECUTOR_MB = 640
# One of Spark's commands, outside a comment. `pyspark` is also a package, and so counts only at a command's start.
COMMAND = re.compile(
    r"(?m)^[^#\n]*?((^|[\s;&|(/])spark-(submit|sql|shell)|(^|[;&|(]|\bexec )\s*(\S*/bin/)?pyspark)(?![\w./-])"
)
# Not Spark's usual port, which a Spark on the host may take before this service starts.
CONNECT = Port("spark-connect", 23000, 15002)
DRIVERS = Role(
    "spark",
    smallest_mb=1536,
    health_port=CONNECT.inside,
    is_on_top=True,
    starts_after=RESOURCEMANAGER.name,
    ports=(CONNECT,),
    runs_jobs=True,
    environment={"PYTHONPATH": "/opt/hadoop/client", **SIZES},
)
SPARK = Service("spark", (DRIVERS,), needs=(YARN,))


def require_room(largest_task_mb: int, workers: int) -> None:
    require_container("Spark", "An executor", SMALLEST_EXECUTOR_MB, largest_task_mb, workers)
