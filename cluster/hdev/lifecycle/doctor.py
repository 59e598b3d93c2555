"""Checks everything that a cluster depends on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hdev.docker.engine import Engine
from hdev.errors import ClusterError, DiskFull, HdevError, tells_of_full_disk
from hdev.lifecycle import images, readiness, sizing, volumes
from hdev.lifecycle.inventory import ClusterState
from hdev.lifecycle.manager import Lifecycle
from hdev.model import wording
from hdev.project import settings
from hdev.services.definitions import ComposeService
from hdev.services.hdfs import DATANODE
from hdev.services.table import ROLES
from hdev.services.yarn import YARN


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str
    cure: str = ""


def examine(lifecycle: Lifecycle) -> Iterator[Check]:
    engine = lifecycle.engine
    yield (reached := _check("engine", lambda: f"Docker {engine.info['ServerVersion']}, {engine.info['NCPU']} cores"))
    if not reached.ok:
        return
    for plugin in ("compose", "buildx"):
        yield _check(plugin, _plugin, engine, plugin)
    state = lifecycle.look()
    yield _check("memory", _memory, lifecycle, state)
    yield _check("architecture", _architecture, engine)
    yield _check("disk", _disk, engine, state)
    yield _check("volumes", _volumes, state)
    if state.condition in ("absent", "stopped"):
        yield Check("cluster", True, f"{state.condition}; `hdev up` starts it")
        return
    for service in state.services.values():
        yield _check(service.name, _service, engine, service)
    if not state.lacking(ROLES):
        yield _check("cluster", _usable, engine, state)


def _check(name: str, probe: Callable[..., str], *arguments: object) -> Check:
    try:
        return Check(name, True, probe(*arguments))
    except HdevError as error:
        return Check(name, False, error.problem, error.cure)


def _plugin(engine: Engine, name: str) -> str:
    engine.require_plugin(name)
    return f"`{' '.join(engine.command_line([name]))}` works"


def _memory(lifecycle: Lifecycle, state: ClusterState) -> str:
    chosen, _ = settings.resolve(lifecycle.project.root, state.record.flags, {})
    engine_mb = lifecycle.engine.memory_mb
    services = chosen.all_services
    sizes = sizing.divide(chosen.memory, engine_mb, chosen.workers, state.datanodes_under(chosen), services)
    if YARN.name not in services:
        return f"Docker has {engine_mb} MiB"
    return f"Docker has {engine_mb} MiB; a task may ask for up to {sizes.largest_task_mb} MiB"


def _architecture(engine: Engine) -> str:
    architecture = images.architecture(engine)
    if architecture != engine.architecture:
        raise ClusterError(
            f"The cluster is {architecture}, emulated on an {engine.architecture} engine, and so many times slower.",
            "Unset DOCKER_DEFAULT_PLATFORM.",
        )
    return f"{architecture}, native"


def _disk(engine: Engine, state: ClusterState) -> str:
    image = images.name(DATANODE.name, images.tag(engine))
    words = ["run", "--rm", "--pull=never", "--network=none"]
    if blocks := state.volumes.get(f"{DATANODE.name}-1"):
        words.append(f"--volume={blocks['Name']}:/data:ro")
    done = engine.command([*words, image, "df", "--output=avail", "--block-size=1", "/data"])
    if tells_of_full_disk(done.stdout):
        raise DiskFull
    if done.returncode:
        return "not measured until the images are built; they need about 2 GB"
    free = int(done.stdout.split()[-1])
    if free < sizing.DISK_FLOOR_MB << 20:
        raise DiskFull(f"Docker's disk is full. It has {wording.size(free)} free.")
    return f"{wording.size(free)} free"


def _volumes(state: ClusterState) -> str:
    volumes.check(state, state.stored_datanodes)
    return f"format {volumes.FORMAT_VERSION}" if state.volumes else "none yet"


def _service(engine: Engine, service: ComposeService) -> str:
    readiness.require_healthy(engine, service)
    return service.health or service.state


def _usable(engine: Engine, state: ClusterState) -> str:
    if not state.live_layout:
        raise ClusterError("Another release of hdev started the cluster, or an `up` was cut short.", "Type `hdev up`.")
    readiness.wait(engine, state, state.live_layout, ROLES)
    return "HDFS is writable" + (", and YARN can run jobs" if YARN.name in state.started_services else "")
