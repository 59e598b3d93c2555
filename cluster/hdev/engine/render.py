"""Generates the Compose project: a pure function of the blueprint."""

import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import msgspec

from hdev import bundled
from hdev.engine import images, inventory, ports
from hdev.engine.inventory import ClusterLayout
from hdev.engine.sizing import DISK_FLOOR_MB, Sizes
from hdev.planning import tuning

_SITE_FILES = (
    ("yarn.scheduler.capacity.", "capacity-scheduler.xml"),
    (("yarn.app.mapreduce.", "mapreduce.", "mapred.", "stream.", "hdev."), "mapred-site.xml"),
    ("yarn.", "yarn-site.xml"),
    ("dfs.", "hdfs-site.xml"),
    ("", "core-site.xml"),
)
# Not those of web pages that a visit would start.
_HEALTH_PORTS = {
    "namenode": 9870,
    "datanode": 9864,
    "resourcemanager": 8088,
    "nodemanager": 8041,
    "historyserver": 10020,
    "gateway": 9870,
}
# A daemon must be able to look up its master's name when it starts.
_NEEDS = {"datanode": "namenode", "historyserver": "namenode", "nodemanager": "resourcemanager"}
_PATH = "/opt/hadoop/bin:/opt/hadoop/sbin:/opt/java/bin:/usr/local/bin:/usr/bin:/bin"


@dataclass(frozen=True)
class Blueprint:
    layout: ClusterLayout
    sizes: Sizes | None
    labels: dict[str, str]
    volume_labels: dict[str, str]
    volumes: list[str]
    folder: Path
    jobs: Path
    user: str
    python_bin: str | None


def files(blueprint: Blueprint) -> dict[str, str]:
    """The content of each generated file, by its name under the blueprint's folder."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(bundled.folder("compose")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    # JSON is YAML, and Compose reads `$$` as a dollar sign.
    templates.filters["yaml"] = lambda value: json.dumps(value, ensure_ascii=False).replace("$", "$$")
    layout = blueprint.layout
    uid, gid = map(int, blueprint.user.split(":"))
    owner_uid, owner_gid = map(int, layout.exec_user.split(":"))
    shared = {
        **msgspec.structs.asdict(layout),
        "uid": uid,
        "gid": gid,
        "owner_uid": owner_uid,
        "owner_gid": owner_gid,
        "sizes": blueprint.sizes,
        "disk_floor_mb": DISK_FLOOR_MB,
    }

    def render(name: str, **values: Any) -> str:
        return templates.get_template(f"{name}.j2").render({**shared, **values})

    properties = tomllib.loads(render("stock.toml"))
    if layout.profile == "fast":
        properties |= tomllib.loads(render("fast.toml"))
    properties |= {name: [value, "Set by this project."] for name, value in layout.properties.items()}

    generated = {f"conf/{name}": render(name) for name in ("hadoop-env.sh", "gateway.conf", "passwd", "group")}
    for _, file_name in _SITE_FILES:
        own = {name: entry for name, entry in properties.items() if site_file(name) == file_name}
        generated[f"conf/{file_name}"] = render("site.xml", properties=own)
    # Compose does not look inside mounted files, so their hash makes it notice a change.
    settings_hash = bundled.digest({name: text.encode() for name, text in generated.items()})

    conf = blueprint.folder / "conf"
    generated["compose.yaml"] = render(
        "compose.yaml",
        cluster_id=blueprint.labels[inventory.CLUSTER],
        services=[_service(blueprint, name, role, settings_hash) for name, role in layout.services().items()],
        inner_ports=ports.INNER,
        volumes=[*blueprint.volumes, *filter(None, [layout.record_volume])],
        volume_labels=blueprint.volume_labels,
        binds={
            "settings": (str(conf), "/etc/hdev", True),
            "passwd": (str(conf / "passwd"), "/etc/passwd", True),
            "group": (str(conf / "group"), "/etc/group", True),
            "jobs": (str(blueprint.jobs), "/app", False),
        },
    )
    return generated


def site_file(property_name: str) -> str:
    return next(file_name for prefix, file_name in _SITE_FILES if property_name.startswith(prefix))


def write(blueprint: Blueprint) -> None:
    conf = blueprint.folder / "conf"
    conf.mkdir(exist_ok=True)
    conf.chmod(0o755)  # Whatever the umask: the daemons may run under another uid.
    for name, text in files(blueprint).items():
        path = blueprint.folder / name
        if not path.is_file() or path.read_bytes() != text.encode():
            draft = blueprint.folder / "draft"
            draft.write_bytes(text.encode())
            draft.chmod(0o644)
            draft.replace(path)


def _service(blueprint: Blueprint, name: str, role: str, settings_hash: str) -> dict[str, Any]:
    layout, sizes = blueprint.layout, blueprint.sizes
    environment = {"HDEV_ROLE": role, "HDEV_PROFILE": layout.profile}
    options = [f"-Xmx{sizes.heap_mb(role)}m", "-XX:+ExitOnOutOfMemoryError"] if sizes else []
    if layout.profile == "fast":
        # Start small, and give memory back after a busy moment.
        options += ["-Xms40m", "-Xmn12m", "-XX:MinHeapFreeRatio=20", "-XX:MaxHeapFreeRatio=40"]
        environment["MALLOC_ARENA_MAX"] = "1"
        if role == "namenode" and tuning.has_room_for_resident(layout.largest_task_mb):
            environment["HDEV_WARM_UP"] = "true"
    if role != "gateway":
        environment["HDEV_DAEMON_OPTS"] = " ".join(options)
    if role == "nodemanager":
        environment |= {"PYTHONPATH": ".", "HDEV_WORKERS": str(layout.workers)}
    if role in ("namenode", "nodemanager") and blueprint.python_bin:
        environment |= {"HDEV_PYTHON_BIN": blueprint.python_bin, "PATH": f"{blueprint.python_bin}:{_PATH}"}
    labels = {
        **blueprint.labels,
        inventory.ROLE: role,
        inventory.LAYOUT: msgspec.json.encode(layout).decode(),
        "hdev.settings": settings_hash,
    }
    return {
        "name": name,
        "role": role,
        "image": images.name(role, layout.image_tag),
        "memory_mb": sizes and sizes.limits_mb[role],
        "needs": _NEEDS.get(role),
        "port": _HEALTH_PORTS[role],
        "environment": environment,
        "labels": labels,
    }
