"""What exists on the engine. Labels are hdev's only record of its clusters."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import msgspec

from hdev.engine.docker_api import Engine
from hdev.settings import HeldFlags

CLUSTER = "hdev.cluster"
PROJECT = "hdev.project"
NAME = "hdev.name"
PATH = "hdev.path"
INODE = "hdev.inode"
FORMAT = "hdev.format"
HADOOP = "hdev.hadoop"
USER = "hdev.user"
ROLE = "hdev.role"
LAYOUT = "hdev.layout"
FLAGS = "hdev.flags"
COMPOSE_PROJECT = "com.docker.compose.project"
COMPOSE_SERVICE = "com.docker.compose.service"
COMPOSE_VOLUME = "com.docker.compose.volume"

State = Literal["running", "degraded", "stopped", "absent"]


class ClusterLayout(msgspec.Struct, frozen=True):
    """What a cluster was started with. Every container carries it."""

    fingerprint: str
    profile: str
    workers: int
    datanodes: int
    ports: dict[str, int]
    image_tag: str
    exec_user: str
    task_mb: int
    largest_task_mb: int
    properties: dict[str, str]

    def services(self) -> dict[str, str]:
        """Each service's role, by its name."""
        return {
            "namenode": "namenode",
            **{f"datanode-{number + 1}": "datanode" for number in range(self.datanodes)},
            "resourcemanager": "resourcemanager",
            **{f"nodemanager-{number + 1}": "nodemanager" for number in range(self.workers)},
            "historyserver": "historyserver",
            "gateway": "gateway",
        }

    def address(self, name: str, host: str = "127.0.0.1") -> str:
        return f"http://{host}:{self.ports[name]}"


@dataclass(frozen=True)
class Service:
    name: str
    role: str
    state: str
    container: str | None


@dataclass(frozen=True)
class Urls:
    webhdfs: str | None = None
    hdfs: str | None = None
    yarn: str | None = None
    history: str | None = None


@dataclass(frozen=True)
class Status:
    name: str
    id: str | None
    project: str
    state: State
    profile: str | None = None
    services: list[Service] = field(default_factory=list)
    urls: Urls = Urls()
    flags: dict[str, Any] = field(default_factory=dict)


@dataclass
class Inventory:
    """One cluster's containers, newest first, and its volumes by their short names."""

    id: str
    containers: list[dict[str, Any]] = field(default_factory=list)
    volumes: dict[str, dict[str, Any]] = field(default_factory=dict)

    def label(self, key: str) -> str:
        """Containers are made again when their project moves, so they know better than volumes."""
        carriers = (*self.containers, *self.volumes.values())
        return str(next((item["Labels"][key] for item in carriers if key in item["Labels"]), ""))

    @cached_property
    def layout(self) -> ClusterLayout | None:
        return _decode(self.label(LAYOUT), ClusterLayout)  # type: ignore[no-any-return]

    @property
    def flags(self) -> HeldFlags:
        return _decode(self.label(FLAGS), HeldFlags) or {}

    @property
    def stored_datanodes(self) -> int:
        return max((int(name.split("-")[1]) for name in self.volumes if name.startswith("datanode-")), default=0)

    @cached_property
    def services(self) -> dict[str, Service]:
        expected = self.layout.services() if self.layout else {}
        services = {name: Service(name, role, "missing", None) for name, role in expected.items()}
        for container in reversed(self.containers):
            name, role = container["Labels"][COMPOSE_SERVICE], container["Labels"].get(ROLE)
            if role:
                services[name] = Service(name, role, container["State"], container["Names"][0].lstrip("/"))
        return services

    @property
    def namenode(self) -> str:
        """The container in which clients run."""
        return self.services["namenode"].container or ""

    def not_running(self, roles: Collection[str] | None = None) -> list[Service]:
        """Of those roles, or of any."""
        stopped = (service for service in self.services.values() if service.state != "running")
        return [service for service in stopped if roles is None or service.role in roles]

    @property
    def uniform(self) -> bool:
        """False after an `up` that was stopped halfway through applying new settings."""
        return len({item["Labels"][LAYOUT] for item in self.containers if LAYOUT in item["Labels"]}) == 1

    @property
    def state(self) -> State:
        if not self.containers and not self.volumes:
            return "absent"
        if all(service.state not in ("running", "paused") for service in self.services.values()):
            return "stopped"
        return "degraded" if self.not_running() else "running"

    def status(self) -> Status:
        urls = Urls()
        if layout := self.layout:
            pages = {name: layout.address(name, "localhost") for name in layout.ports}
            urls = Urls(webhdfs=pages["hdfs"], **pages)
        profile = layout.profile if layout else None
        return Status(
            self.label(NAME), self.id, self.label(PATH), self.state, profile, list(self.services.values()), urls
        )


def look(engine: Engine, cluster_id: str) -> Inventory:
    found = Inventory(cluster_id)
    with engine.calling() as api:
        # By Compose's label, which the services of an override file have too.
        containers = api.containers(all=True, filters={"label": f"{COMPOSE_PROJECT}={cluster_id}"})
        volumes = api.volumes(filters={"label": f"{CLUSTER}={cluster_id}"})["Volumes"] or []
    found.containers = [item for item in containers if item["Labels"].get("com.docker.compose.oneoff") != "True"]
    found.volumes = {volume["Labels"][COMPOSE_VOLUME]: volume for volume in volumes}
    return found


def survey(engine: Engine) -> list[Inventory]:
    with engine.calling() as api:
        items = api.containers(all=True, filters={"label": CLUSTER})
        items += api.volumes(filters={"label": CLUSTER})["Volumes"] or []
    return [look(engine, cluster_id) for cluster_id in sorted({item["Labels"][CLUSTER] for item in items})]


def _decode(text: str, shape: Any) -> Any:
    """Nothing, for a label that is missing or that another release wrote: `up` then writes it anew."""
    try:
        return msgspec.json.decode(text, type=shape)
    except msgspec.DecodeError:
        return None
