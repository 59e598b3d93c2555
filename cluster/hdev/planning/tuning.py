"""Picks the quickest way to run a step on the fast profile that a script cannot tell from the usual way."""

import re
from collections.abc import Mapping

from hdev.jobs import properties
from hdev.planning.plan import StreamingStep

# Below this, starting a JVM for each task costs more than running the tasks one after another.
SMALL_BYTES = 4 << 20
COMPRESSION_FACTOR = 5
_MASTER_OPTIONS = "yarn.app.mapreduce.am.command-opts"

# Settings that only a task's own JVM or container honours, or that ask for another attempt.
_NEEDS_CONTAINERS = re.compile(
    r"\.env(\.|$)|\.opts$|opts\.|memory\.mb$|vcores$|\.resource\.|attempts$|speculative|failures\.(max)?percent"
    r"|\.timeout$|\.profile|debug\.script|log\.level$|classpath|classloader|\.cache\.|\.skip\.|ubertask"
)


def for_step(step: StreamingStep, input_bytes: int, cluster: Mapping[str, str], task_mb: int) -> dict[str, str]:
    """Properties that the user's own still override."""
    asked = properties.current(cluster, step.properties)
    tuned = {}
    map_mb = properties.number(asked, "mapreduce.map.memory.mb") or task_mb
    own_heap = any(name.endswith("java.opts") for name in asked)
    if input_bytes > SMALL_BYTES:
        if not own_heap:
            # Fewer spills to merge. A heap is 80% of its container.
            tuned["mapreduce.task.io.sort.mb"] = str(max(16, min(256, map_mb // 4)))
            if step.reducer and step.reducer.words:
                # A script needs none of the JVM's heap, so what the shuffle holds need not go to disk first.
                tuned["mapreduce.reduce.input.buffer.percent"] = "0.7"
        return tuned

    # A task clears its whole sort buffer at the start, and the optimising compiler would not pay back.
    tuned |= {"mapreduce.task.io.sort.mb": "16", "hdev.jit": "-XX:TieredStopAtLevel=1"}
    if any(name.startswith("yarn.app.mapreduce.am.") for name in asked):
        return tuned
    tuned[_MASTER_OPTIONS] = f"-Xmx{min(512, task_mb) * 3 // 4}m -Xms96m"
    if step.reducers <= 1 and not step.libjars and not any(map(_NEEDS_CONTAINERS.search, asked)):
        tuned |= {
            "mapreduce.job.ubertask.enable": "true",
            "mapreduce.job.ubertask.maxmaps": "100000",
            # Hadoop runs tasks inside the master only if its container is as large as theirs.
            "yarn.app.mapreduce.am.resource.mb": str(task_mb),
            _MASTER_OPTIONS: f"-Xmx{task_mb * 4 // 5}m -Xms96m",
        }
    return tuned
