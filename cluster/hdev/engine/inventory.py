"""What exists on the engine. Labels are hdev's only record of its clusters."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

import msgspec

from hdev.engine.docker_api import Engine
from hdev.errors import UsageError, nearest
from hdev.folder_identity import FolderIdentity
from hdev.settings import HeldFlags, Settings, flag_values

CLUSTER = "hdev.cluster"
PROJECT = "hdev.project"
NAME = "hdev.name"
PATH = "hdev.path"
INODE = "hdev.inode"
BORN = "hdev.born"
FORMAT = "hdev.format"
HADOOP = "hdev.hadoop"
USER = "hdev.user"
ROLE = "hdev.role"
LAYOUT = "hdev.layout"
RECORD = "hdev.record"
FLAGS = "hdev.flags"  # On the gateway, from before there were records.
COMPOSE_PROJECT = "com.docker.compose.project"
COMPOSE_SERVICE = "com.docker.compose.service"
COMPOSE_VOLUME = "com.docker.compose.volume"
RECORD_VOLUME = "record-"
OWN = "own"  # The role of a service that hdev.override.yaml adds.

State = Literal["running", "degraded", "stopped", "absent"]


class ClusterLayout(msgspec.Struct, frozen=True):
    """What a cluster was started with. Every container carries it."""

    fingerprint: str
    profile: str
    workers: int
    datanodes: int
    ports: dict[str, int]
    image_tag: str
    task_mb: int
    largest_task_mb: int
    properties: dict[str, str]
    jobs_inode: int = 0
    record_volume: str = ""
    # The user's services, and whether each must keep running. Another may end once its work is done.
    own: dict[str, bool] = {}

    def daemons(self) -> dict[str, str]:
        return daemon_roles(self.datanodes, self.workers)

    def address(self, name: str, host: str = "127.0.0.1") -> str:
        return f"http://{host}:{self.ports[name]}"

    @property
    def rpc_address(self) -> str | None:
        """None while the cluster runs as an earlier release started it."""
        return f"hdfs://localhost:{self.ports['rpc']}" if "rpc" in self.ports else None


def daemon_roles(datanodes: int, workers: int) -> dict[str, str]:
    """By the services' names."""
    return {
        "namenode": "namenode",
        **{f"datanode-{number + 1}": "datanode" for number in range(datanodes)},
        "resourcemanager": "resourcemanager",
        **{f"nodemanager-{number + 1}": "nodemanager" for number in range(workers)},
        "historyserver": "historyserver",
        "gateway": "gateway",
    }


class Applied(msgspec.Struct, frozen=True):
    """hdev.toml with the flags on top, and hdev.override.yaml."""

    settings: Settings
    override: bytes


class Record(msgspec.Struct, frozen=True):
    """What outlasts a cluster's containers."""

    flags: HeldFlags
    ports: dict[str, int]
    applied: Applied | None = None


@dataclass(frozen=True)
class Service:
    """`state` is Docker's, or missing, or finished. Only the user's own services have a `health`."""

    name: str
    role: str
    state: str
    container: str | None
    health: str | None = None

    @property
    def is_down(self) -> bool:
        return self.state not in ("running", "finished")


@dataclass(frozen=True)
class Blocks:
    """Those that have fewer copies than their files ask for, and those of them that have none."""

    under_replicated: int
    missing: int


@dataclass(frozen=True)
class Urls:
    webhdfs: str | None = None
    hdfs: str | None = None
    yarn: str | None = None
    history: str | None = None
    rpc: str | None = None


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
    blocks: Blocks | None = None


@dataclass
class Inventory:
    """One cluster's containers, newest first, and its volumes by their short names."""

    id: str
    containers: list[dict[str, Any]] = field(default_factory=list)
    volumes: dict[str, dict[str, Any]] = field(default_factory=dict)

    def label(self, key: str) -> str:
        return str(next((item["Labels"][key] for item in self._carriers() if key in item["Labels"]), ""))

    def _carriers(self) -> list[dict[str, Any]]:
        """The better informed first: a record follows a move at once, containers at a restart, data never."""
        record = [self.volumes[self.record_volume]] if self.record_volume else []
        return [*record, *self.containers, *self._data_volumes()]

    def _data_volumes(self) -> list[dict[str, Any]]:
        return [volume for name, volume in self.volumes.items() if not name.startswith(RECORD_VOLUME)]

    @property
    def record_volumes(self) -> dict[int, str]:
        """By their serial numbers."""
        return {int(name.removeprefix(RECORD_VOLUME)): name for name in self.volumes if name.startswith(RECORD_VOLUME)}

    @property
    def record_volume(self) -> str:
        """The one in force. A record means nothing once the data is gone."""
        written = [name for _, name in sorted(self.record_volumes.items()) if RECORD in self.volumes[name]["Labels"]]
        return written[-1] if written and "namenode" in self.volumes else ""

    @cached_property
    def record(self) -> Record:
        stored: Record | None = _decode(self.label(RECORD), Record)
        return stored or Record(_decode(self.label(FLAGS), HeldFlags) or {}, self.layout.ports if self.layout else {})

    @property
    def folder(self) -> FolderIdentity | None:
        """The folder that the cluster was last known to belong to."""
        labels = next((item["Labels"] for item in self._carriers() if item["Labels"].get(INODE)), None)
        if not labels:
            return None
        return FolderIdentity(labels[PATH], int(labels[INODE]), int(labels[BORN]) if labels.get(BORN) else None)

    @property
    def folder_known_since(self) -> float:
        """When the first container or volume that names that folder's inode was made."""
        return min(
            item.get("Created") or datetime.fromisoformat(item["CreatedAt"]).timestamp()
            for item in self._carriers()
            if item["Labels"].get(INODE) == self.label(INODE)
        )

    @cached_property
    def layout(self) -> ClusterLayout | None:
        return _decode(self.label(LAYOUT), ClusterLayout)  # type: ignore[no-any-return]

    @property
    def live_layout(self) -> ClusterLayout | None:
        """None unless it runs, and also after an `up` that was stopped halfway through applying new settings."""
        layouts = [
            _decode(item["Labels"][LAYOUT], ClusterLayout) for item in self.containers if LAYOUT in item["Labels"]
        ]
        is_uniform = all(layout == self.layout for layout in layouts)
        return self.layout if is_uniform and self.state != "stopped" else None

    @property
    def flags(self) -> HeldFlags:
        return self.record.flags

    @property
    def stored_datanodes(self) -> int:
        return max((int(name.split("-")[1]) for name in self.volumes if name.startswith("datanode-")), default=0)

    @cached_property
    def services(self) -> dict[str, Service]:
        own = self.layout.own if self.layout else {}
        expected = (self.layout.daemons() if self.layout else {}) | dict.fromkeys(own, OWN)
        services = {name: Service(name, role, "missing", None) for name, role in expected.items()}
        for item in reversed(self.containers):
            name, container = item["Labels"][COMPOSE_SERVICE], item["Names"][0].lstrip("/")
            if role := item["Labels"].get(ROLE):
                services[name] = Service(name, role, item["State"], container)
            elif name in own or item["State"] == "running":  # `hdev compose` may have started one of a profile.
                is_done = not own.get(name) and item["Status"].startswith("Exited (0)")
                health = re.search(r"\((?:health: )?(starting|healthy|unhealthy)\)", item["Status"])
                state = "finished" if is_done else item["State"]
                services[name] = Service(name, OWN, state, container, health[1] if health else None)
        return services

    def matching(self, name: str) -> list[Service]:
        """The service of that name, or else those of that role."""
        by_role = [service for service in self.services.values() if service.role == name]
        return [self.services[name]] if name in self.services else by_role

    def named(self, name: str) -> Service:
        """For a role, one that runs."""
        if not (matching := self.matching(name)):
            known = self.services
            raise UsageError(f"There is no service {name}.", f"{nearest(name, known)}There are {', '.join(known)}.")
        return min(matching, key=lambda service: service.is_down)

    @property
    def namenode(self) -> str:
        """The container in which clients run."""
        return self.services["namenode"].container or ""

    def not_running(self, roles: Collection[str] | None = None) -> list[Service]:
        """Of those roles, or of any."""
        stopped = (service for service in self.services.values() if service.is_down)
        return [service for service in stopped if roles is None or service.role in roles]

    def running(self, role: str) -> list[Service]:
        return [service for service in self.services.values() if service.role == role and service.state == "running"]

    def lacking(self, roles: Collection[str]) -> list[Service]:
        """Those that do not run, where no other of the same role does either."""
        return [service for service in self.not_running(roles) if not self.running(service.role)]

    def ailing(self) -> list[Service]:
        return [service for service in self.services.values() if service.is_down or service.health == "unhealthy"]

    @property
    def held_ports(self) -> set[int]:
        live = (item for item in self.containers if item["State"] in ("running", "paused") and ROLE in item["Labels"])
        return {port["PublicPort"] for item in live for port in item["Ports"] or () if port.get("PublicPort")}

    @property
    def state(self) -> State:
        if not self.containers and not self._data_volumes():
            return "absent"
        daemons = (service for service in self.services.values() if service.role != OWN)
        if all(service.state not in ("running", "paused") for service in daemons):
            return "stopped"
        return "degraded" if self.ailing() else "running"

    def status(self) -> Status:
        urls = Urls()
        if layout := self.layout:
            pages = {name: layout.address(name, "localhost") for name in ("hdfs", "yarn", "history")}
            urls = Urls(webhdfs=pages["hdfs"], rpc=layout.rpc_address, **pages)
        profile = layout.profile if layout else None
        services, flags = list(self.services.values()), flag_values(self.flags)
        return Status(self.label(NAME), self.id, self.label(PATH), self.state, profile, services, urls, flags)


class ReadyCluster(msgspec.Struct, frozen=True):
    """A cluster that is ready for work."""

    found: Inventory
    layout: ClusterLayout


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
    clusters = (look(engine, cluster_id) for cluster_id in sorted({item["Labels"][CLUSTER] for item in items}))
    return [found for found in clusters if found.state != "absent"]


def find(engine: Engine, cluster_id: str) -> Inventory:
    clusters = {found.id: found for found in survey(engine)}
    if cluster_id not in clusters:
        raise UsageError(f"hdev has no cluster with the id {cluster_id}.", "`hdev list` shows the ids.")
    return clusters[cluster_id]


def _decode(text: str, shape: Any) -> Any:
    """Nothing, for a label that is missing or that another release wrote: `up` then writes it anew."""
    try:
        return msgspec.json.decode(text, type=shape)
    except msgspec.DecodeError:
        return None
