"""What a cluster offers a job."""

from collections.abc import Mapping
from typing import NamedTuple

from hdev.errors import UsageError
from hdev.files import formats
from hdev.hadoop import properties
from hdev.model.shared_code import tuning
from hdev.services.yarn import has_room_for_resident
from hdev.spec.plan import PlannedStep

_MEMORY = ("mapreduce.map.memory.mb", "mapreduce.reduce.memory.mb", "yarn.app.mapreduce.am.resource.mb")


class Capacity(NamedTuple):
    """The properties, workers and memory that the cluster offers a job."""

    properties: Mapping[str, str]
    workers: int
    task_mb: int
    largest_task_mb: int
    profile: str

    @property
    def largest_container_mb(self) -> int:
        return properties.number(self.properties, "yarn.scheduler.maximum-allocation-mb") or self.largest_task_mb

    def require_room(self, step: PlannedStep) -> None:
        effective = properties.current(self.properties, step.properties)
        for name in _MEMORY:
            self.require_container(name, properties.number(effective, name) or 0)

    def require_container(self, asker: str, megabytes: int) -> None:
        if megabytes > self.largest_container_mb:
            raise UsageError(
                f"{asker} asks for {megabytes} MB of memory, "
                f"and no node can give a task more than {self.largest_container_mb} MB.",
                "Ask for less, or give the cluster more with `hdev up --memory`.",
            )

    def quick_properties(self, own: Mapping[str, str], needs: tuning.Needs, sizes: Mapping[str, int]) -> dict[str, str]:
        """Returns the properties that make a job quick. `own` has the job's properties, and `sizes` its files."""
        if self.profile != "fast":
            return {}
        inputs = [(size, formats.is_compressed(name, b"")) for name, size in sizes.items()]
        has_room = has_room_for_resident(self.largest_task_mb), self.largest_task_mb >= 2 * self.task_mb
        workers = tuning.Workers(self.workers, self.task_mb, *has_room)
        return tuning.for_job(own, properties.current(self.properties, own), needs, inputs, workers)
