"""Waits until a cluster can do work, and stops waiting as soon as it never will."""

import re
import time
from collections.abc import Callable, Collection

from hdev.engine import daemons, inventory
from hdev.engine.daemons import Daemons
from hdev.engine.docker_api import NOT_LOCAL_CURE, Engine
from hdev.engine.inventory import ClusterLayout
from hdev.errors import ClusterError, DiskFull, tells_of_full_disk
from hdev.events import Activity

FOR_FILES = frozenset({"gateway", "namenode", "datanode"})
FOR_JOBS = FOR_FILES | {"resourcemanager", "nodemanager"}
EVERYTHING = FOR_JOBS | {"historyserver"}

_PATIENCE_SECONDS = 600  # An emulated cluster needs minutes.
_GATEWAY_SECONDS = 15
_BLOCK_REPORT_SECONDS = 20


class _Wait:
    def __init__(self, engine: Engine, cluster_id: str, layout: ClusterLayout, roles: Collection[str]) -> None:
        self.engine, self.cluster_id, self.layout, self.roles = engine, cluster_id, layout, roles
        self.daemons = Daemons(layout)
        self.started = time.monotonic()
        self.blocks_missing_since: float | None = None

    def until(self, what: str, service: str, ready: Callable[[], bool]) -> None:
        rounds = 0
        while not ready():
            if rounds == 0:
                self.engine.listener(Activity(f"Waiting for {what}"))
            if rounds % 4 == 3 and (dead := inventory.look(self.engine, self.cluster_id).not_running(self.roles)):
                raise daemons.death(self.engine, dead[0])
            if time.monotonic() - self.started > _PATIENCE_SECONDS:
                raise ClusterError(
                    f"Gave up waiting for {what} after {_PATIENCE_SECONDS} s. {self.daemons.last_failure}".rstrip(),
                    f"See `hdev logs {service}`.",
                )
            rounds += 1
            time.sleep(0.1)

    def gateway(self) -> bool:
        if self.daemons.gateway_answers():
            return True
        if time.monotonic() - self.started > _GATEWAY_SECONDS:
            raise ClusterError(
                f"The gateway runs, but its port {self.layout.ports['history']} cannot be reached on 127.0.0.1: "
                "the Docker engine is remote, or hdev itself runs in a container.",
                NOT_LOCAL_CURE,
            )
        return False

    def hdfs(self) -> bool:
        state = self.daemons.file_system()
        if not state or state["NumLiveDataNodes"] < self.layout.datanodes or not state["CapacityTotal"]:
            return False
        if state["FSState"] == "Operational":
            return self.daemons.make_home()
        reason = self.daemons.safe_mode()
        if tells_of_full_disk(reason):
            full = DiskFull()
            raise DiskFull(f"{full.problem} HDFS is read-only.", f"{full.cure} Then `hdev down`, `hdev up`.")
        leave = "`hdev exec -- hdfs dfsadmin -safemode leave`"
        if "manually" in reason:
            raise ClusterError("HDFS is read-only: its safe mode was turned on by hand.", f"Type {leave}.")
        if missing := re.search(r"needs additional (\d+) blocks", reason):
            self.blocks_missing_since = self.blocks_missing_since or time.monotonic()
            if time.monotonic() - self.blocks_missing_since > _BLOCK_REPORT_SECONDS:
                raise ClusterError(
                    f"HDFS stays in safe mode: no datanode has {missing[1]} of its blocks. Was a volume removed?",
                    f"To give up the damaged files, type {leave}, then `hdev exec -- hdfs fsck / -delete`.",
                )
        return False

    def yarn(self) -> bool:
        nodes = self.daemons.nodes()
        for node in nodes:
            if node["State"] == "UNHEALTHY":
                raise unhealthy(node["HostName"], node["HealthReport"])
        return sum(node["State"] == "RUNNING" for node in nodes) >= self.layout.workers


def wait(engine: Engine, cluster_id: str, layout: ClusterLayout, roles: Collection[str]) -> None:
    waiting = _Wait(engine, cluster_id, layout, roles)
    if "historyserver" in roles or not waiting.hdfs():
        waiting.until("the gateway", "gateway", waiting.gateway)
        waiting.until("HDFS", "namenode", waiting.hdfs)
    if "nodemanager" in roles:
        waiting.until("YARN", "resourcemanager", waiting.yarn)
    if "historyserver" in roles:
        waiting.until("the history server", "historyserver", waiting.daemons.history_answers)


def unhealthy(node: str, report: str) -> ClusterError:
    if tells_of_full_disk(report):
        return DiskFull(f"Docker's disk is full. {node} runs no tasks until there is room.")
    return ClusterError(f"{node} is unhealthy: {report}", f"See `hdev logs {node}`.")
