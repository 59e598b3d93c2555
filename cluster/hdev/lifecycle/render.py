"""Generates the Compose file and Hadoop's settings. The output depends on nothing but the `Blueprint`."""

import base64
import json
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import msgspec

from hdev.docker.addresses import Addresses
from hdev.errors import UsageError
from hdev.hadoop.properties import current
from hdev.lifecycle import images, inventory, volumes
from hdev.lifecycle.inventory import ClusterLayout
from hdev.lifecycle.sizing import DISK_FLOOR_MB, Sizes
from hdev.model import bundled
from hdev.model.shared_code import tuning
from hdev.services import kerberos, table
from hdev.services.definitions import Role
from hdev.services.hdfs import NAMENODE
from hdev.services.table import CLIENT, GATEWAY
from hdev.services.yarn import has_room_for_resident

_SITE_FILES = (
    ("yarn.scheduler.capacity.", "capacity-scheduler.xml"),
    (("yarn.app.mapreduce.", "mapreduce.", "mapred.", "stream.", "hdev."), "mapred-site.xml"),
    ("yarn.", "yarn-site.xml"),
    ("dfs.", "hdfs-site.xml"),
    ("", "core-site.xml"),
)
_OF_CLIENTS = ("dfs.", "fs.", "io.", "hadoop.rpc.protection")
_PATH = "/opt/hadoop/bin:/opt/hadoop/sbin:/opt/java/bin:/usr/local/bin:/usr/bin:/bin"
_MOST_IN_A_VARIABLE = 130_000  # Linux allows 128 KiB.
_JAVA_SERVER_MB = 1792  # With less memory, Java uses the serial collector by default.
_KEYTABS = {kerberos.KEYTABS_VOLUME: f"{kerberos.KEYTABS}:ro"}

Properties = dict[str, list[str]]


@dataclass(frozen=True)
class Blueprint:
    layout: ClusterLayout
    sizes: Sizes | None
    labels: dict[str, str]
    stamps: dict[str, str]  # Volumes have these labels too.
    jobs: Path
    python_bin: str | None
    # The file describes every service, so that the override may name any container. Only these start by default.
    services: Collection[str] = table.DEFAULT_SERVICES


def compose_file(blueprint: Blueprint) -> str:
    layout = blueprint.layout
    settings = {name: text.encode() for name, text in _settings_files(layout, blueprint.sizes).items()}
    packed = base64.b64encode(bundled.packed(settings)).decode()
    if len(packed) > _MOST_IN_A_VARIABLE:
        raise UsageError(
            "The cluster's properties are too long: about 80 kB of them fit.",
            "Move long values to the job that needs them, in job.toml.",
        )
    daemons = layout.daemons(table.described(layout.first_services))
    data_volumes = volumes.names(layout.datanodes, layout.first_services, layout.copies_jobs)
    return _render(
        "compose.yaml",
        layout,
        cluster_id=blueprint.labels[inventory.CLUSTER],
        user=blueprint.stamps[inventory.USER],
        jobs=str(blueprint.jobs),
        packed_settings=packed,
        services=[_service(blueprint, name, role) for name, role in daemons.items()],
        own_variables=_variables_of_own_services(layout),
        own_volumes={"client-settings": "/etc/hdev:ro"} | (_KEYTABS if layout.is_secure else {}),
        volumes=[*data_volumes, *filter(None, [layout.record_volume])],
        volume_labels=blueprint.labels | blueprint.stamps,
    )


def _variables_of_own_services(layout: ClusterLayout) -> dict[str, str]:
    variables = {
        "HADOOP_CONF_DIR": "/etc/hdev",
        "HADOOP_USER_NAME": "hadoop",
        "HDFS_URL": "hdfs://namenode:8020",
        "WEBHDFS_URL": "http://namenode:9870",
    }
    if layout.is_secure:
        variables |= kerberos.login_variables(kerberos.SUPERUSER) | kerberos.realm_variables("/etc/hdev/krb5.conf")
    return variables


def _settings_files(layout: ClusterLayout, sizes: Sizes | None) -> dict[str, str]:
    """Returns the files that each container unpacks as it starts.

    `hadoop/` is HADOOP_CONF_DIR, which suits any client. `hdev/` has what only hdev's own jars and scripts read:
    the copies of Hadoop's defaults in the image include its XML files.
    """
    for_all, hdev_only = _profile("stock", layout, sizes)
    for addition in [*(["fast"] if layout.profile == "fast" else []), *(["kerberos"] if layout.is_secure else [])]:
        added_for_all, added_hdev_only = _profile(addition, layout, sizes)
        for_all, hdev_only = for_all | added_for_all, hdev_only | added_hdev_only
    sites, defaults = _site_files(layout, for_all | _project_properties(layout)), _site_files(layout, hdev_only)
    return {
        **{f"hadoop/{name}": text for name, text in sites.items()},
        **{f"hdev/{name.replace('-site', '-default')}": text for name, text in defaults.items()},
        **{f"hdev/{name}": _render(name, layout) for name in ("hadoop-env.sh", "gateway.conf")},
        **({"hdev/tuning.json": _for_tuning(layout)} if layout.profile == "fast" else {}),
        **({"hadoop/krb5.conf": krb5_conf(layout, f"kdc:{kerberos.TICKETS.inside}")} if layout.is_secure else {}),
    }


def krb5_conf(layout: ClusterLayout, kdc_address: str) -> str:
    return _render("krb5.conf", layout, kdc=kdc_address)


def _for_tuning(layout: ClusterLayout) -> str:
    """Returns what images/client/hdev_adjust.py needs. Of a property's value, only a number matters there."""
    workers = tuning.Workers(layout.workers, layout.task_mb, has_room_for_resident(layout.largest_task_mb))
    values = {name: value[:20] for name, value in current(layout.properties).items()}
    return json.dumps({"workers": workers, "properties": values})


def for_the_host(layout: ClusterLayout, addresses: Addresses) -> dict[str, str]:
    """Returns the files for the HADOOP_CONF_DIR of an HDFS client on the host."""
    stock, _ = _profile("stock", layout, None)
    properties = {name: entry for name, entry in stock.items() if name.startswith(("dfs.replication", "dfs.client."))}
    if layout.is_secure:
        properties |= _profile("kerberos", layout, None)[0]
    properties |= {name: entry for name, entry in _project_properties(layout).items() if name.startswith(_OF_CLIENTS)}
    properties["fs.defaultFS"] = [addresses.for_users("rpc", "hdfs"), "The namenode's published port."]
    return _site_files(layout, properties)


def _site_files(layout: ClusterLayout, properties: Properties) -> dict[str, str]:
    by_file: dict[str, Properties] = {}
    for name, entry in properties.items():
        site = next(file_name for prefix, file_name in _SITE_FILES if name.startswith(prefix))
        by_file.setdefault(site, {})[name] = entry
    return {file_name: _render("site.xml", layout, properties=entries) for file_name, entries in by_file.items()}


def _profile(name: str, layout: ClusterLayout, sizes: Sizes | None) -> tuple[Properties, Properties]:
    """Returns a profile's properties for any client, and its properties for the JVMs that have hdev's classes."""
    for_all = tomllib.loads(_render(f"{name}.toml", layout, sizes=sizes, disk_floor_mb=DISK_FLOOR_MB))
    hdev_only = for_all.pop("hdev-only")
    return for_all, hdev_only


def _project_properties(layout: ClusterLayout) -> Properties:
    return {name: [value, "Set by this project."] for name, value in layout.properties.items()}


def _render(name: str, layout: ClusterLayout, **values: Any) -> str:
    return _templates().get_template(f"{name}.j2").render(msgspec.structs.asdict(layout), **values)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(bundled.folder("compose")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals |= {"realm": kerberos.REALM, "keytabs": kerberos.KEYTABS}
    # JSON is YAML, and Compose reads `$$` as a dollar sign.
    templates.filters["yaml"] = lambda value: json.dumps(value, ensure_ascii=False).replace("$", "$$")
    return templates


def _java_limits(limit_mb: int) -> str:
    """Returns the options that tell a JVM its container's limit. On some kernels Java finds no limit by itself."""
    options = [f"-XX:MaxRAM={limit_mb}m"]
    if limit_mb < _JAVA_SERVER_MB:
        # This pair picks the serial collector, which needs no threads and little memory. See images/etc/fast.args.
        options += ["-XX:+NeverActAsServerClassMachine", "-XX:+TieredCompilation"]
    return " ".join(options)


def _service(blueprint: Blueprint, name: str, role: Role) -> dict[str, Any]:
    """Returns the values for one service of compose.yaml.j2."""
    layout, sizes = blueprint.layout, blueprint.sizes
    environment = {"HDEV_ROLE": role.name, "HDEV_PROFILE": layout.profile}
    options = [f"-Xmx{sizes.heap_mb(role.name)}m", "-XX:+ExitOnOutOfMemoryError"] if sizes else []
    if layout.profile == "fast":
        # Start small, and give memory back after a busy moment.
        options += ["-Xms40m", "-Xmn12m", "-XX:MinHeapFreeRatio=20", "-XX:MaxHeapFreeRatio=40"]
        environment["MALLOC_ARENA_MAX"] = "1"
        if role is CLIENT and has_room_for_resident(layout.largest_task_mb):
            environment["HDEV_RESIDENT"] = "true"
    if role is CLIENT:
        environment["HDEV_FIRST_SERVICES"] = " ".join(layout.first_services)
    if role.is_java:
        environment["HDEV_DAEMON_OPTS"] = " ".join(options)
        if sizes:
            environment["HDEV_JAVA_LIMITS"] = _java_limits(sizes.limits_mb[role.name])
    values = msgspec.structs.asdict(layout) | {"memory_mb": sizes.limits_mb[role.name] if sizes else ""}
    environment |= {variable: value.format_map(values) for variable, value in role.environment.items()}
    if role.runs_jobs and blueprint.python_bin:
        environment |= {"HDEV_PYTHON_BIN": blueprint.python_bin, "PATH": f"{blueprint.python_bin}:{_PATH}"}
    mounts = table.volumes_of(name, role)
    if role.runs_jobs and layout.copies_jobs:
        mounts[volumes.COPY_OF_JOBS] = "/app"
    if role is NAMENODE and layout.record_volume:  # `docker volume prune` spares a volume that is mounted.
        mounts[layout.record_volume] = "/mnt/record:ro"
    starts_after = role.starts_after
    if layout.is_secure and role is not GATEWAY:
        environment |= {"KRB5_CONFIG": "/opt/hadoop/etc/hadoop/krb5.conf"} | kerberos.login_variables(
            kerberos.SUPERUSER
        )
        mounts = _KEYTABS | mounts
        starts_after = kerberos.KDC.name if role is NAMENODE else starts_after
    return {
        "name": name,
        "role": role,
        "starts_after": starts_after,
        "is_wanted": role.name in table.roles_of(blueprint.services),
        "image": images.name(role.name, layout.image_tag),
        "memory_mb": sizes and sizes.limits_mb[role.name],
        "ports": table.ports_of(name, role),
        "volumes": mounts,
        "environment": environment,
        "labels": blueprint.labels
        | {inventory.ROLE: role.name, inventory.LAYOUT: msgspec.json.encode(layout).decode()},
    }
