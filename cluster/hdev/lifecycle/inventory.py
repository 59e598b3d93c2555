"""Finds the containers and volumes of clusters. Docker's labels are hdev's only record of its clusters."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

import msgspec

from hdev.docker.engine import Engine
from hdev.errors import UsageError, nearest
from hdev.model.version import VERSION
from hdev.project.identity import FolderIdentity
from hdev.project.settings import Settings, StoredFlags
from hdev.services import table
from hdev.services.definitions import USER_SERVICE, ComposeService, Role
from hdev.services.hdfs import DATANODE, NAMENODE
from hdev.services.kerberos import KDC, KERBEROS

CLUSTER = "hdev.cluster"
PROJECT = "hdev.project"
NAME = "hdev.name"
PATH = "hdev.path"
CALLER = "hdev.caller"
INODE = "hdev.inode"
BORN = "hdev.born"
FORMAT = "hdev.format"
HADOOP = "hdev.hadoop"
USER = "hdev.user"
ROLE = "hdev.role"
LAYOUT = "hdev.layout"
RECORD = "hdev.record"
COMPOSE_PROJECT = "com.docker.compose.project"
COMPOSE_SERVICE = "com.docker.compose.service"
COMPOSE_VOLUME = "com.docker.compose.volume"
RECORD_VOLUME = "record-"

Condition = Literal["running", "degraded", "stopped", "absent"]


class ClusterLayout(msgspec.Struct, frozen=True):
    """The values that a cluster was started with. Every container of Hadoop carries them in a label."""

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
    # The user's services, and whether each must keep running or may end once its work is done.
    own: dict[str, bool] = {}
    release: str = ""
    # The services of the start. `ClusterState.started_services` also has those that a command has added since.
    first_services: tuple[str, ...] = table.DEFAULT_SERVICES
    # True if the engine cannot see the jobs folder, so that /app is a volume with a copy.
    copies_jobs: bool = False

    @property
    def is_secure(self) -> bool:
        return KERBEROS.name in self.first_services

    def daemons(self, services: Collection[str]) -> dict[str, Role]:
        return table.containers(self.datanodes, self.workers, services)


class Applied(msgspec.Struct, frozen=True):
    """The settings of a start: hdev.toml with the flags on top, and the text of hdev.override.yaml."""

    settings: Settings
    override: bytes


class ClusterRecord(msgspec.Struct, frozen=True):
    """The flags, ports and settings that last as long as a cluster's data, even without containers."""

    flags: StoredFlags
    ports: dict[str, int]
    applied: Applied | None = None


@dataclass
class ClusterState:
    """One cluster's containers, newest first, and its volumes by their short names."""

    id: str
    containers: list[dict[str, Any]] = field(default_factory=list)
    volumes: dict[str, dict[str, Any]] = field(default_factory=dict)

    def label(self, key: str) -> str:
        return str(next((item["Labels"][key] for item in self._labelled() if key in item["Labels"]), ""))

    def _labelled(self) -> list[dict[str, Any]]:
        """Returns the record volume, the containers and the data volumes, with the freshest labels first."""
        # The record follows a moved folder at once, the containers at a restart, and the data volumes never.
        record = [self.volumes[self.record_volume]] if self.record_volume else []
        return [*record, *self.containers, *self._data_volumes()]

    def _data_volumes(self) -> list[dict[str, Any]]:
        return [volume for name, volume in self.volumes.items() if not name.startswith(RECORD_VOLUME)]

    @property
    def has_namenode_volume(self) -> bool:
        return NAMENODE.name in self.volumes

    @property
    def record_volumes(self) -> dict[int, str]:
        """Returns the names of the record volumes by their serial numbers."""
        return {int(name.removeprefix(RECORD_VOLUME)): name for name in self.volumes if name.startswith(RECORD_VOLUME)}

    @property
    def record_volume(self) -> str:
        """Returns the name of the newest record volume. A record means nothing once the data is gone."""
        written = [name for _, name in sorted(self.record_volumes.items()) if RECORD in self.volumes[name]["Labels"]]
        return written[-1] if written and self.has_namenode_volume else ""

    @cached_property
    def record(self) -> ClusterRecord:
        stored: ClusterRecord | None = _decode(self.label(RECORD), ClusterRecord)
        # Version 0.1.0 wrote no record. It stored the flags in a label of the gateway, and the ports in the layout.
        flags, ports = _decode(self.label("hdev.flags"), StoredFlags), self.layout and self.layout.ports
        return stored or ClusterRecord(flags or {}, ports or {})

    @property
    def folder(self) -> FolderIdentity | None:
        """Returns the folder that the cluster was last known to belong to."""
        labels = next((item["Labels"] for item in self._labelled() if item["Labels"].get(INODE)), None)
        if not labels:
            return None
        return FolderIdentity(labels[PATH], int(labels[INODE]), int(labels[BORN]) if labels.get(BORN) else None)

    @property
    def folder_known_since(self) -> float:
        """Returns when the first container or volume that names the folder's inode was made."""
        return min(
            item.get("Created") or datetime.fromisoformat(item["CreatedAt"]).timestamp()
            for item in self._labelled()
            if item["Labels"].get(INODE) == self.label(INODE)
        )

    @cached_property
    def layout(self) -> ClusterLayout | None:
        return _decode(self.label(LAYOUT), ClusterLayout)  # type: ignore[no-any-return]

    @property
    def live_layout(self) -> ClusterLayout | None:
        """Returns the layout of a cluster that can be used as it runs.

        Returns None if another release of hdev started the cluster, or if an `up` stopped halfway through a change.
        """
        layouts = [
            _decode(item["Labels"][LAYOUT], ClusterLayout) for item in self.containers if LAYOUT in item["Labels"]
        ]
        is_uniform = all(layout and layout == self.layout and layout.release == VERSION for layout in layouts)
        return self.layout if is_uniform and self.condition != "stopped" else None

    @property
    def stored_datanodes(self) -> int:
        names = (name.partition("-") for name in self.volumes)
        return max((int(number) for role, _, number in names if role == DATANODE.name), default=0)

    def datanodes_under(self, settings: Settings) -> int:
        return settings.datanodes or self.stored_datanodes or 1

    @property
    def started_services(self) -> frozenset[str]:
        """Returns the services, such as YARN, that have a container in any state, or that the cluster must have."""
        needed = KDC if self.layout and self.layout.is_secure else NAMENODE
        return table.services_of({needed.name, *(item["Labels"].get(ROLE, "") for item in self.containers)})

    def lacks(self, services: Collection[str]) -> frozenset[str]:
        """Returns those of the services that were never started, or whose start was cut short."""
        waiting = table.services_of({service.role for service in self.services.values() if service.state == "created"})
        return frozenset(services) - (self.started_services - waiting) - table.services_of([NAMENODE.name])

    @cached_property
    def services(self) -> dict[str, ComposeService]:
        user_services = self.layout.own if self.layout else {}
        daemons = self.layout.daemons(self.started_services) if self.layout else {}
        expected = {name: role.name for name, role in daemons.items()} | dict.fromkeys(user_services, USER_SERVICE)
        services = {name: ComposeService(name, role, "missing", None) for name, role in expected.items()}
        for item in reversed(self.containers):
            name, container = item["Labels"][COMPOSE_SERVICE], item["Names"][0].lstrip("/")
            if role := item["Labels"].get(ROLE):
                services[name] = ComposeService(name, role, item["State"], container)
            elif name in user_services or item["State"] == "running":  # `hdev compose` may have started a profile.
                is_done = not user_services.get(name) and item["Status"].startswith("Exited (0)")
                health = re.search(r"\((?:health: )?(starting|healthy|unhealthy)\)", item["Status"])
                state = "finished" if is_done else item["State"]
                services[name] = ComposeService(name, USER_SERVICE, state, container, health[1] if health else None)
        return services

    def of_role(self, role: str) -> list[ComposeService]:
        return [service for service in self.services.values() if service.role == role]

    def matching(self, name: str) -> list[ComposeService]:
        """Returns the service of that name, or else the services of that role."""
        return [self.services[name]] if name in self.services else self.of_role(name)

    def named(self, name: str) -> ComposeService:
        """Returns the service of that name. For the name of a role, a running service is preferred."""
        if not (matching := self.matching(name)):
            known = self.services
            raise UsageError(f"There is no service {name}.", f"{nearest(name, known)}There are {', '.join(known)}.")
        return min(matching, key=lambda service: service.is_down)

    def not_running(self, roles: Collection[str]) -> list[ComposeService]:
        return [service for service in self.services.values() if service.is_down and service.role in roles]

    def running(self, role: str) -> list[ComposeService]:
        return [service for service in self.of_role(role) if service.state == "running"]

    def lacking(self, roles: Collection[str]) -> list[ComposeService]:
        """Returns the services that are down, of those roles that have no running container at all."""
        return [service for service in self.not_running(roles) if not self.running(service.role)]

    def ailing(self) -> list[ComposeService]:
        return [service for service in self.services.values() if service.is_down or service.health == "unhealthy"]

    @property
    def published_ports(self) -> set[int]:
        live = (item for item in self.containers if item["State"] in ("running", "paused") and ROLE in item["Labels"])
        return {port["PublicPort"] for item in live for port in item["Ports"] or () if port.get("PublicPort")}

    @property
    def condition(self) -> Condition:
        if not self.containers and not self._data_volumes():
            return "absent"
        daemons = (service for service in self.services.values() if service.role != USER_SERVICE)
        if all(service.state not in ("running", "paused") for service in daemons):
            return "stopped"
        return "degraded" if self.ailing() else "running"


def look(engine: Engine, cluster_id: str) -> ClusterState:
    with engine.calling() as api:
        # The filter is Compose's label, which the services of an override file have too.
        containers = api.containers(all=True, filters={"label": f"{COMPOSE_PROJECT}={cluster_id}"})
        volumes = api.volumes(filters={"label": f"{CLUSTER}={cluster_id}"})["Volumes"] or []
    containers = [item for item in containers if item["Labels"].get("com.docker.compose.oneoff") != "True"]
    return ClusterState(cluster_id, containers, {volume["Labels"][COMPOSE_VOLUME]: volume for volume in volumes})


def survey(engine: Engine) -> list[ClusterState]:
    with engine.calling() as api:
        items = api.containers(all=True, filters={"label": CLUSTER})
        items += api.volumes(filters={"label": CLUSTER})["Volumes"] or []
    clusters = (look(engine, cluster_id) for cluster_id in sorted({item["Labels"][CLUSTER] for item in items}))
    return [state for state in clusters if state.condition != "absent"]


def own_clusters(engine: Engine) -> list[ClusterState]:
    """Returns the clusters that --all means. On the engine's host those are all, and in a CI job only that job's."""
    return [state for state in survey(engine) if engine.caller in ("", state.label(CALLER))]


def find(engine: Engine, cluster_id: str) -> ClusterState:
    clusters = {state.id: state for state in survey(engine)}
    if cluster_id not in clusters:
        raise UsageError(f"hdev has no cluster with the id {cluster_id}.", "`hdev list` shows the ids.")
    return clusters[cluster_id]


def _decode(text: str, shape: Any) -> Any:
    """Returns a label's value, or None if the label is missing or unreadable. `up` then writes the label anew."""
    try:
        return msgspec.json.decode(text, type=shape)
    except msgspec.DecodeError:
        return None
