"""The table of services. Images, containers, memory, ports, volumes and waits are all worked out from this table."""

from collections.abc import Collection, Iterable

from hdev.services.definitions import Port, Role, Service
from hdev.services.hdfs import HDFS, NAMENODE
from hdev.services.hive import HIVE
from hdev.services.kerberos import KERBEROS
from hdev.services.spark import SPARK
from hdev.services.yarn import NODEMANAGER, YARN

SERVICES = {service.name: service for service in (HDFS, YARN, SPARK, HIVE, KERBEROS)}
# The services that users name, and that any cluster has room for. Only the setting `security` adds Kerberos.
NAMED_SERVICES = tuple(name for name in SERVICES if name != KERBEROS.name)
DEFAULT_SERVICES = (HDFS.name, YARN.name)
# Every cluster has this web server, through which the host reaches each role's web page and REST API.
GATEWAY = Role("gateway", smallest_mb=32, health_port=9870, is_java=False, starts_after=NAMENODE.name)
ROLES = {role.name: role for role in (*(role for service in SERVICES.values() for role in service.roles), GATEWAY)}
# hdev runs Hadoop's clients on CLIENT, and a task's script outside YARN on WORKER.
CLIENT, WORKER = NAMENODE, NODEMANAGER
PAGES = tuple(role.page for role in ROLES.values() if role.page)
# The ports that users see, and that hdev.toml may fix.
NAMED_PORTS = {
    port.name: port for port in (*PAGES, *(port for role in ROLES.values() for port in role.ports)) if port.title
}
_VOLUMES_FOR_JOBS = {"task-logs": "/task-logs", "pythons": "/opt/pythons:ro"}


def essential_roles(service: Service) -> frozenset[str]:
    """Returns the roles that each need a running container for the service to work."""
    names = (role.name for role in (*service.roles, GATEWAY) if role.is_essential)
    return frozenset(names).union(*map(essential_roles, service.needs))


FOR_FILES, FOR_JOBS = essential_roles(HDFS), essential_roles(YARN)
# While one container of each of these roles runs, jobs go on, and dead containers can be started again singly.
VITAL_ROLES = frozenset(name for name in FOR_JOBS if ROLES[name].is_java)


def with_needs(services: Iterable[str]) -> frozenset[str]:
    """Returns those services, and all that they depend on."""
    names = frozenset(services)
    return names.union(*(with_needs(needed.name for needed in SERVICES[name].needs) for name in names))


def described(services: Collection[str]) -> frozenset[str]:
    """Returns all that the Compose file of a cluster with those services describes."""
    return frozenset((*NAMED_SERVICES, *services))


def services_of(roles: Collection[str]) -> frozenset[str]:
    """Returns the services that must run for those roles to run. Any other name is ignored."""
    return with_needs(name for name, service in SERVICES.items() if any(role.name in roles for role in service.roles))


def roles_of(services: Collection[str]) -> dict[str, Role]:
    """Returns the roles of a cluster that has those services."""
    return {name: role for name, role in ROLES.items() if services_of([name]) <= set(services)}


def containers(datanodes: int, workers: int, services: Collection[str] = NAMED_SERVICES) -> dict[str, Role]:
    """Returns the role of each of a cluster's containers, by the container's name in Compose."""
    counts, roles = {"datanodes": datanodes, "workers": workers}, dict[str, Role]()
    for role in roles_of(services).values():
        numbers = range(1, counts[role.counted_by] + 1) if role.counted_by else [0]
        roles |= {f"{role.name}-{number}" if number else role.name: role for number in numbers}
    return roles


def ports_of(name: str, role: Role) -> list[Port]:
    """Returns the ports that the container of that name publishes."""
    number = int(name.rpartition("-")[2]) if role.counted_by else 0
    ports = PAGES if role is GATEWAY else role.ports
    return [port._replace(name=port.name.format(name=name), usual=port.usual + number) for port in ports]


def volumes_of(name: str, role: Role) -> dict[str, str]:
    """Returns the mount point of each volume in the container of that name."""
    volumes = {**role.volumes, **(_VOLUMES_FOR_JOBS if role.runs_jobs else {})}
    return {volume.format(name=name): mount_point for volume, mount_point in volumes.items()}
