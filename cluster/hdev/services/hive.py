"""Hive: HiveServer2 with the metastore. The queries run on YARN, through Tez."""

import re

from hdev.services.definitions import SIZES, Port, Role, Service, Waiter
from hdev.services.yarn import RESOURCEMANAGER, YARN, require_container

SMALLEST_CONTAINER_MB = 512
# Hive's command or one of its jars, outside a comment.
COMMAND = re.compile(
    r"(?m)^[^#\n]*?((^|[;&|(`]|\b(exec|do|then|time) )\s*(\S*/bin/)?hive(?=\s+-|\s*$|\s*<)|/opt/hive/|HIVE_HOME}?/lib)"
)
# Not Hive's usual port, which another program may take before this service starts.
QUERIES = Port("hive", 24000, 10000)
PASSWORD_FILE = "/task-logs/.hive/password"


def _wait_for_server(waiter: Waiter) -> None:
    waiter.until("Hive", SERVER.name, lambda: waiter.listens(SERVER.name, QUERIES.inside))


SERVER = Role(
    "hive",
    smallest_mb=1280,
    health_port=9083,
    is_on_top=True,
    starts_after=RESOURCEMANAGER.name,
    ports=(QUERIES,),
    volumes={"metastore": "/data"},
    runs_jobs=True,
    environment=SIZES,
    # Derby's log makes a sudden end safe, and Hive's own shutdown would wait for HDFS.
    compose_keys={"stop_signal": "SIGKILL"},
    wait_until_ready=_wait_for_server,
)
HIVE = Service("hive", (SERVER,), needs=(YARN,))


def require_room(largest_task_mb: int, workers: int) -> None:
    require_container("Hive", "A Tez container", SMALLEST_CONTAINER_MB, largest_task_mb, workers)
