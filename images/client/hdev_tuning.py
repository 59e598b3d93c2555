"""Picks the quickest settings for a job on the fast profile, among those that a script cannot notice."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

# With this property, a job's tasks run inside its ApplicationMaster.
SIDE_BY_SIDE = "hdev.side-by-side"
# With this variable, YARN starts the ApplicationMaster in the JVM that stays from job to job.
IN_RESIDENT_MASTER = "JAVA_HOME=/opt/hadoop/resident"
# Up to this size Java's optimising compiler would not pay back, nor would spreading a job over several workers.
SMALL_BYTES = 4 << 20
_COMPRESSION_FACTOR = 5
_FEW_FILES = 10
_MASTER = "yarn.app.mapreduce.am."
_SORT_MB = "mapreduce.task.io.sort.mb"

# Settings that only a task's own JVM or container honours, or that ask for another attempt.
_NEEDS_CONTAINERS = re.compile(
    r"\.env(\.|$)|\.opts$|opts\.|memory\.mb$|vcores$|\.resource\.|attempts$|speculative|failures\.(max)?percent"
    r"|\.timeout$|\.profile|debug\.script|log\.level$|classpath|classloader|\.cache\.|\.skip\.|ubertask"
    rf"|^{_MASTER}|\.running\.\w+\.limit|\.local-fs\.|collector\.class|\.plugin\.class|process-tree"
)
# A JVM reads these settings once, and keeps them for every later job.
_NEEDS_NEW_JVM = re.compile(r"(d?fs|hadoop|ipc|io|net|yarn|zlib|bzip2)\.|.*(counters|encrypted|end-notification)")


class Workers(NamedTuple):
    number: int
    task_mb: int
    has_room_for_resident: bool
    # True if an ApplicationMaster of a task's size leaves room for a task's container.
    has_room_for_two: bool = False


class Needs(NamedTuple):
    """The facts about a job's tasks that limit how the job may be tuned."""

    # In a shared JVM, the user's classes would share their static fields, as they never do on a big cluster.
    has_own_classes: bool
    may_set_heap_in_code: bool = False
    reduces_in_script: bool = False
    # True for a Java program whose tasks need only its own jar. The Java class SharedJvmJob then judges each job.
    may_be_plain_java: bool = False


def needs_new_jvm(property_names: Iterable[str]) -> bool:
    return any(map(_NEEDS_NEW_JVM.match, property_names))


def may_reuse_jvms(own: Iterable[str], needs: Needs) -> bool:
    return not needs.has_own_classes and not needs_new_jvm(own)


def for_job(
    own: Mapping[str, str],
    effective: Mapping[str, str],
    needs: Needs,
    inputs: Sequence[tuple[int, bool]],
    cluster: Workers,
) -> dict[str, str]:
    """Returns the properties that make a job quick. The user's own properties must still override them.

    `own` has the job's properties, and `effective` the project's too. `inputs` has the size of each input file, and
    whether that file is compressed.
    """
    input_bytes = sum(size * _COMPRESSION_FACTOR if is_compressed else size for size, is_compressed in inputs)
    input_files = len(inputs)
    is_small = input_bytes <= SMALL_BYTES
    # Each poll takes five calls, and uses cores that a large job needs.
    tuned = {"mapreduce.client.progressmonitor.pollinterval": "20" if is_small and input_files <= _FEW_FILES else "100"}
    if is_small:
        tuned[_SORT_MB] = "16"
    elif not needs.may_set_heap_in_code and not _sets_heap(effective):
        # A larger sort buffer leaves fewer spills to merge. A heap is 80% of its container.
        map_mb = _number(effective, "mapreduce.map.memory.mb") or cluster.task_mb
        tuned[_SORT_MB] = str(max(16, min(256, map_mb // 4)))
    fits_in_master = (
        not any(map(_NEEDS_CONTAINERS.search, effective)) and _number(effective, _SORT_MB) <= cluster.task_mb // 2
    )
    if fits_in_master and not needs.has_own_classes and (is_small or cluster.number == 1):
        return tuned | _in_application_master(may_reuse_jvms(own, needs), is_small, cluster)
    # Each container's JVM would optimise its code anew, and a small map is done before that pays back.
    if is_small or input_bytes <= SMALL_BYTES * min(input_files, _FEW_FILES) // 2:
        tuned["hdev.jit"] = "-XX:TieredStopAtLevel=1"
    tuned |= _in_containers(needs, is_small, effective, cluster)
    may_share = needs.may_be_plain_java and cluster.has_room_for_two and not needs_new_jvm(own)
    return tuned | _offer_to_java(cluster) if may_share and fits_in_master and is_small else tuned


def _offer_to_java(cluster: Workers) -> dict[str, str]:
    """Returns the properties with which the ApplicationMaster runs a Java job's tasks itself, if that is safe."""
    in_master = _in_application_master(True, True, cluster)
    at_start = {name: value for name, value in in_master.items() if name.endswith(("resource.mb", "opts", "env"))}
    at_start[f"{_MASTER}env"] = ",".join(filter(None, [at_start.get(f"{_MASTER}env"), "HDEV_JAVA_TASKS=1"]))
    if_accepted = {f"hdev.in-master.{name}": value for name, value in in_master.items() if name not in at_start}
    return at_start | if_accepted | {"hdev.java-tasks.most-bytes": str(SMALL_BYTES)}


def _in_application_master(may_be_resident: bool, is_small: bool, cluster: Workers) -> dict[str, str]:
    tuned = {
        "mapreduce.job.ubertask.enable": "true",
        **{f"mapreduce.job.ubertask.max{what}": str(2**31 - 1) for what in ("maps", "reduces")},
        "mapreduce.job.ubertask.maxbytes": str(2**63 - 1),
        SIDE_BY_SIDE: "true",
        # Hadoop runs tasks inside the ApplicationMaster only if its container is as large as theirs.
        f"{_MASTER}resource.mb": str(cluster.task_mb),
        f"{_MASTER}command-opts": f"@/opt/hadoop/etc/side-by-side.args -XX:TieredStopAtLevel={1 if is_small else 4}",
        f"{_MASTER}scheduler.heartbeat.interval-ms": "5",
    }
    if may_be_resident and cluster.has_room_for_resident:
        tuned[f"{_MASTER}env"] = IN_RESIDENT_MASTER
    return tuned


def _in_containers(needs: Needs, is_small: bool, effective: Mapping[str, str], cluster: Workers) -> dict[str, str]:
    tuned = {}
    if f"{_MASTER}profile" in effective:
        # Hadoop puts the profiler's options after the name of hdev's ApplicationMaster, so Hadoop's own must run.
        tuned[f"{_MASTER}admin-command-opts"] = "${hdev.jvm}"
    if is_small:
        if not any(name.startswith(_MASTER) for name in effective):
            tuned[f"{_MASTER}command-opts"] = f"-Xmx{min(512, cluster.task_mb) * 3 // 4}m -Xms96m"
    elif needs.reduces_in_script and not _sets_heap(effective):
        # A script needs none of the JVM's heap, so the shuffled records need not go to disk first.
        tuned["mapreduce.reduce.input.buffer.percent"] = "0.7"
    return tuned


def _sets_heap(effective: Mapping[str, str]) -> bool:
    return any(name.endswith(("java.opts", "heap.memory-mb.ratio")) for name in effective)


def _number(properties: Mapping[str, str], name: str) -> int:
    """Returns 0 for a value that is absent or no number. Hadoop itself refuses the second."""
    return int(text) if (text := properties.get(name, "").strip()).isdecimal() else 0
