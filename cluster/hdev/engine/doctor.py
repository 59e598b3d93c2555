"""Checks everything that a cluster depends on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hdev import settings, wording
from hdev.engine import images, own_services, readiness, sizing, volumes
from hdev.engine.docker_api import Engine
from hdev.engine.inventory import Inventory, Service
from hdev.engine.lifecycle import Lifecycle
from hdev.errors import ClusterError, DiskFull, HdevError, tells_of_full_disk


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
    found = lifecycle.look()
    yield _check("memory", _memory, lifecycle, found)
    yield _check("architecture", _architecture, engine)
    yield _check("disk", _disk, engine, found)
    yield _check("volumes", _volumes, found)
    if found.state in ("absent", "stopped"):
        yield Check("cluster", True, f"{found.state}; `hdev up` starts it")
        return
    for service in found.services.values():
        yield _check(service.name, _service, engine, service)
    if not found.lacking(readiness.EVERYTHING):
        yield _check("cluster", _usable, engine, found)


def _check(name: str, probe: Callable[..., str], *arguments: object) -> Check:
    try:
        return Check(name, True, probe(*arguments))
    except HdevError as error:
        return Check(name, False, error.problem, error.cure)


def _plugin(engine: Engine, name: str) -> str:
    engine.require_plugin(name)
    return f"`{' '.join(engine.command_line([name]))}` works"


def _memory(lifecycle: Lifecycle, found: Inventory) -> str:
    chosen, _ = settings.resolve(lifecycle.project.root, found.flags, {})
    engine_mb = lifecycle.engine.memory_mb
    sizes = sizing.divide(chosen.memory, engine_mb, chosen.workers, chosen.datanodes or found.stored_datanodes or 1)
    return f"Docker has {engine_mb} MiB; a task may ask for up to {sizes.largest_task_mb} MiB"


def _architecture(engine: Engine) -> str:
    wanted = images.architecture(engine)
    if wanted != engine.architecture:
        raise ClusterError(
            f"The cluster is {wanted}, emulated on an {engine.architecture} engine, and so many times slower.",
            "Unset DOCKER_DEFAULT_PLATFORM.",
        )
    return f"{wanted}, native"


def _disk(engine: Engine, found: Inventory) -> str:
    image = images.name("datanode", images.tag(engine))
    words = ["run", "--rm", "--pull=never", "--network=none"]
    if "datanode-1" in found.volumes:
        words.append(f"--volume={found.volumes['datanode-1']['Name']}:/data:ro")
    done = engine.command([*words, image, "df", "--output=avail", "--block-size=1", "/data"])
    if tells_of_full_disk(done.stdout):
        raise DiskFull
    if done.returncode:
        return "not measured until the images are built; they need about 2 GB"
    free = int(done.stdout.split()[-1])
    if free < sizing.DISK_FLOOR_MB << 20:
        raise DiskFull(f"Docker's disk is full. It has {wording.size(free)} free.")
    return f"{wording.size(free)} free"


def _volumes(found: Inventory) -> str:
    volumes.check(found, found.stored_datanodes)
    return f"format {volumes.FORMAT_VERSION}" if found.volumes else "none yet"


def _service(engine: Engine, service: Service) -> str:
    own_services.require_sound(engine, service)
    return service.health or service.state


def _usable(engine: Engine, found: Inventory) -> str:
    if not found.layout:
        raise ClusterError("Another release of hdev started the cluster.", "`hdev up` updates it.")
    readiness.wait(engine, found, found.layout, readiness.EVERYTHING)
    return "HDFS is writable, and YARN can run jobs"
