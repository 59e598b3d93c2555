"""Divides the cluster's memory between its containers."""

import math
from collections.abc import Collection

import msgspec

from hdev.errors import ClusterError, UsageError
from hdev.project.settings import Settings, megabytes
from hdev.services import table
from hdev.services.table import NAMED_SERVICES, ROLES, WORKER

DISK_FLOOR_MB = 512

_SMALLEST_MB = {role.name: role.smallest_mb for role in ROLES.values() if role is not WORKER}
# The nodemanager's own JVM takes this much of a worker's memory.
_NODEMANAGER_MB = 160
_MOST_BY_DEFAULT_MB = 12 * 1024


class Sizes(msgspec.Struct, frozen=True):
    limits_mb: dict[str, int]
    node_mb: int

    @property
    def largest_task_mb(self) -> int:
        return self.node_mb // 2

    @property
    def task_mb(self) -> int:
        return min(1024, self.largest_task_mb)

    @property
    def master_mb(self) -> int:
        return min(512, self.largest_task_mb)

    def heap_mb(self, role: str) -> int:
        if role == WORKER.name:
            return min(384, 64 + self.node_mb // 16)
        return self.limits_mb[role] * 2 // 5


def needed_mb(workers: int, datanodes: int, services: Collection[str] = NAMED_SERVICES) -> int:
    return sum(
        role.smallest_mb for role in table.containers(datanodes, workers, services).values() if not role.is_on_top
    )


def for_settings(chosen: Settings, engine_mb: int, datanodes: int, services: Collection[str]) -> Sizes | None:
    """Returns the sizes for those settings, or None for a stock cluster that has no memory limit.

    If there is room for every service, the sizes allow for all, so that a service can start beside the running ones.
    """
    if chosen.profile != "fast" and not chosen.memory:
        return None
    room_mb = min(engine_mb, megabytes(chosen.memory)) if chosen.memory else engine_mb
    planned = NAMED_SERVICES if room_mb >= needed_mb(chosen.workers, datanodes) else services
    return divide(chosen.memory, engine_mb, chosen.workers, datanodes, planned)


def task_limits(sizes: Sizes | None) -> tuple[int, int]:
    """Returns a task's default and largest memory. Hadoop's are 1024, and 8192 less the ApplicationMaster's 2048."""
    return (sizes.task_mb, sizes.largest_task_mb) if sizes else (1024, 6144)


def divide(
    memory: str | None, engine_mb: int, workers: int, datanodes: int, services: Collection[str] = NAMED_SERVICES
) -> Sizes:
    needed, has_workers = needed_mb(workers, datanodes, services), WORKER.name in table.roles_of(services)
    nodes = f"workers = {workers} and datanodes = {datanodes}" if has_workers else f"HDFS and datanodes = {datanodes}"
    if needed > engine_mb:
        raise ClusterError(
            f"Docker has too little memory: {engine_mb} MiB, where {nodes} need {needed} MiB.",
            "Give Docker more (Docker Desktop: Settings, Resources; Colima: `colima start --memory 4`), "
            "or use fewer nodes.",
        )
    total = megabytes(memory) if memory else _default_mb(engine_mb, needed)
    if total < needed:
        raise UsageError(f"memory = {memory} is too little: {nodes} need {needed}m.", "Raise it, or use fewer nodes.")
    if total > engine_mb * 1.1:  # An engine that was given 2 GiB reports a little less.
        raise UsageError(f"memory = {memory} is more than Docker's {engine_mb} MiB.", "Lower it, or give Docker more.")

    growth = min(2.0, max(1.0, math.sqrt(total / (needed + 256))))
    limits = {role: int(smallest * growth) for role, smallest in _SMALLEST_MB.items()}
    limits[WORKER.name] = (total - _daemons_mb(limits, datanodes)) // workers if has_workers else WORKER.smallest_mb
    return Sizes(limits, (limits[WORKER.name] - _NODEMANAGER_MB) // 256 * 256)


def _daemons_mb(limits: dict[str, int], datanodes: int) -> int:
    """Returns the memory of all containers other than the workers."""
    return sum(limits[role.name] for role in table.containers(datanodes, workers=0).values() if not role.is_on_top)


def _default_mb(engine_mb: int, needed: int) -> int:
    # The containers seldom reach their limits together, so the limits may add up to all of a small engine's memory.
    share = min(max(engine_mb * 3 // 4, min(engine_mb, 3072)), _MOST_BY_DEFAULT_MB)
    return max(share, min(engine_mb, needed * 3 // 2))
