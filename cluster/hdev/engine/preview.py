"""What the next job would run under."""

import msgspec

from hdev import settings
from hdev.engine import sizing, volumes
from hdev.engine.inventory import Inventory
from hdev.settings import Settings


class Preview(msgspec.Struct, frozen=True):
    settings: Settings
    task_mb: int
    largest_task_mb: int

    @classmethod
    def of(cls, chosen: Settings, found: Inventory, engine_mb: int | None) -> "Preview":
        """Refuses the settings that a start would refuse. `engine_mb` is None without an engine."""
        datanodes = chosen.datanodes or found.stored_datanodes or 1
        volumes.check_datanodes(found, datanodes)
        needed_mb = sizing.needed_mb(chosen.workers, datanodes)
        if engine_mb is None or engine_mb < needed_mb:  # An export does not depend on the engine.
            if not chosen.memory:
                return cls(chosen, *sizing.task_limits(None))
            engine_mb = max(needed_mb, settings.megabytes(chosen.memory))
        return cls(chosen, *sizing.task_limits(sizing.for_settings(chosen, engine_mb, datanodes)))
