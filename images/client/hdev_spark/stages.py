"""Saves what Spark knows of a run's stages, for `hdev report`."""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JError

# Spark forgets no stage of a run that has fewer.
_MANY = 100


class Recorder:
    """Records the stages that begin from now on. A shared application also remembers those of earlier runs."""

    def __init__(self, jvm: Any, context: Any) -> None:
        self._jvm, self._context = jvm, context
        self._no_quantiles = jvm.java.util.stream.DoubleStream.empty().toArray()
        self._first = next((stage.stageId() + 1 for stage in self._newest_first()), 0)

    def _newest_first(self) -> Iterator[Any]:
        listed = self._context.statusStore().stageList(None, False, False, self._no_quantiles, [])
        return map(listed.apply, range(listed.size()))

    def save(self, folder: str) -> None:
        """Writes the stages with the fields of Spark's REST API, and with times in milliseconds."""
        with suppress(Py4JError):  # The driver has died, which the script's own error says.
            self._context.listenerBus().waitUntilEmpty()
            store = self._context.statusStore()
            mapper = getattr(getattr(self._jvm.org.apache.spark.util, "JsonProtocol$"), "MODULE$").mapper()
            stages = list(itertools.takewhile(lambda stage: stage.stageId() >= self._first, self._newest_first()))
            with_tasks = (store.newStageData(stage, True, [], False, self._no_quantiles) for stage in stages)
            own = list(map(mapper.writeValueAsString, with_tasks))
            with open(f"{folder}/{time.time():.6f}.stages", "w", encoding="utf-8") as file:
                file.write(f"[{','.join(reversed(own))}]")
            numbers = {stage.stageId() for stage in stages} if len(stages) > _MANY else ()
            if numbers and (forgotten := max(numbers) + 1 - self._first - len(numbers)):
                Path(f"{folder}/{time.time():.6f}.forgotten").write_text(str(forgotten))
