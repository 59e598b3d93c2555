"""YARN: the resourcemanager and the nodemanagers, with MapReduce's history server."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from hdev.errors import ClusterError, DiskFull, UsageError, tells_of_full_disk
from hdev.services.definitions import ComposeService, Port, Role, Service, Waiter
from hdev.services.hdfs import HDFS, NAMENODE

_WAITING_TAGS = frozenset(["hdev-spark", "hdev-hive"])


def unhealthy(node: str, report: str) -> ClusterError:
    if tells_of_full_disk(report):
        return DiskFull(f"Docker's disk is full. {node} runs no tasks until there is room.")
    return ClusterError(f"{node} is unhealthy: {report}", f"See `hdev logs {node}`.")


def has_room_for_resident(largest_task_mb: int) -> bool:
    """Returns whether a worker has memory to spare for a resident JVM, which waits for the next job."""
    return largest_task_mb >= 512


def require_container(service: str, container: str, needed_mb: int, largest_task_mb: int, workers: int) -> None:
    if largest_task_mb < needed_mb:
        raise UsageError(
            f"The cluster has too little memory for {service}. {container} needs {needed_mb} MB, "
            f"and no worker can give a task more than {largest_task_mb} MB.",
            f"Give the cluster more with `hdev up --memory {2 + 2 * workers}g`. Docker must have that much.",
        )


def is_waiting(application: Mapping[str, Any]) -> bool:
    """Returns whether YARN's report is of an application that outlives its runs, and that no run owns."""
    return not _WAITING_TAGS.isdisjoint(application.get("applicationTags", "").split(","))


def _wait_for_nodes(waiter: Waiter) -> None:
    running = sum(worker.state == "running" for worker in waiter.containers(NODEMANAGER.name))

    def have_joined() -> bool:
        nodes = waiter.web_apis.nodes()
        for node in nodes:
            if node["State"] == "UNHEALTHY":
                raise unhealthy(node["HostName"], node["HealthReport"])
        return sum(node["State"] == "RUNNING" for node in nodes) >= running

    waiter.until("YARN", RESOURCEMANAGER.name, have_joined)


def _wait_for_nodemanagers(waiter: Waiter, returned: Sequence[ComposeService], since: float) -> None:
    def has_reported(worker: ComposeService) -> bool:
        reports = (node["LastHealthUpdate"] for node in waiter.web_apis.nodes() if node["HostName"] == worker.name)
        return any(milliseconds / 1000 >= waiter.started_at(worker) for milliseconds in reports)

    for worker in returned:
        waiter.until(worker.name, worker.name, partial(has_reported, worker))


RESOURCEMANAGER = Role("resourcemanager", smallest_mb=224, health_port=8088, page=Port("yarn", 8088, 8088, "YARN"))
NODEMANAGER = Role(
    "nodemanager",
    smallest_mb=672,  # The workers share all the memory that the other roles leave.
    health_port=8041,
    counted_by="workers",
    starts_after=RESOURCEMANAGER.name,
    volumes={"yarn-logs": "/opt/hadoop/logs"},
    runs_jobs=True,
    written_folders=("/tmp/hadoop-hadoop",),
    environment={"PYTHONPATH": ".", "HDEV_WORKERS": "{workers}"},
    # Given time, the daemon would offer its logs to an HDFS that is stopping too, and then delete them.
    compose_keys={"stop_signal": "SIGKILL"},
    wait_until_ready=_wait_for_nodes,
    wait_for_return=_wait_for_nodemanagers,
)
HISTORY_SERVER = Role(
    "historyserver",
    smallest_mb=192,
    health_port=10020,
    is_essential=False,
    starts_after=NAMENODE.name,
    page=Port("history", 19888, 19888, "History"),
    wait_until_ready=lambda waiter: waiter.until(
        "the history server", "historyserver", waiter.web_apis.history_answers
    ),
)
YARN = Service("yarn", (RESOURCEMANAGER, NODEMANAGER, HISTORY_SERVER), needs=(HDFS,))
