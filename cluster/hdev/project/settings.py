"""A cluster's settings: hdev.toml, and the flags of `up`, which override the file."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec

from hdev.errors import UsageError, nearest
from hdev.model import tomlfile
from hdev.model.python import check_python
from hdev.services.kerberos import KERBEROS, require_hdfs_alone
from hdev.services.table import DEFAULT_SERVICES, NAMED_PORTS, NAMED_SERVICES, with_needs

PROFILES = ("fast", "stock")
SECURITY = ("simple", KERBEROS.name)
MOST_NODES = 64

# Each flag's value, and the value that its key had in hdev.toml when the flag was given.
StoredFlags = dict[str, tuple[Any, Any]]
_PROPERTY = "-D "


class Settings(msgspec.Struct, frozen=True):
    services: tuple[str, ...] = DEFAULT_SERVICES
    workers: Annotated[int, msgspec.Meta(ge=1, le=MOST_NODES)] = 1
    datanodes: Annotated[int, msgspec.Meta(ge=1, le=MOST_NODES)] | None = None
    python: str | None = None
    jobs: str = "jobs"
    profile: str = "fast"
    memory: str | None = None
    images: str | None = None
    ports: dict[str, int] = {}
    properties: dict[str, str] = {}
    security: str = "simple"

    @property
    def all_services(self) -> frozenset[str]:
        """Returns the services that `up` starts."""
        return with_needs((*self.services, KERBEROS.name) if self.security == KERBEROS.name else self.services)


def load(root: Path) -> Settings:
    return resolve(root, {}, {})[0]


def resolve(root: Path, stored_flags: StoredFlags, new_flags: Mapping[str, Any]) -> tuple[Settings, StoredFlags]:
    """Returns the settings in force, and the flags to store. A flag lasts until its key in hdev.toml is edited."""
    path = root / "hdev.toml"
    table = tomlfile.read(path) if path.is_file() else {}
    in_file = _by_key({**table, "properties": _checked(table, str(path)).properties})
    flags = {key: pair for key, pair in stored_flags.items() if pair[1] == in_file.get(key)}
    flags.update({key: (value, in_file.get(key)) for key, value in _by_key(new_flags).items()})

    merged = _as_table({**in_file, **{key: pair[0] for key, pair in flags.items()}})
    chosen = _checked(merged, "The cluster's options")
    if chosen.security == KERBEROS.name:
        is_flag = "services" in flags
        cure = "Type `hdev up --services hdfs`." if is_flag else 'Write services = ["hdfs"] in hdev.toml.'
        require_hdfs_alone(chosen.services, "The cluster's services include", cure)
    return chosen, flags


def flag_values(stored_flags: StoredFlags) -> dict[str, Any]:
    """Returns the values of the stored flags, in the shape of hdev.toml."""
    return _as_table({key: pair[0] for key, pair in stored_flags.items()})


def megabytes(memory: str, where: str = "memory") -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([mg])(?:i?b)?", memory.lower())
    if not match:
        raise UsageError(f"{where} cannot be {memory!r}.", 'Give a size with its unit, such as "4g" or "2560m".')
    return int(float(match[1]) * (1024 if match[2] == "g" else 1))


def check_registry(registry: str, where: str) -> None:
    if not re.fullmatch(r"[a-zA-Z0-9][a-zA-Z0-9.-]*(:\d+)?(/[a-z0-9]+([._-]+[a-z0-9]+)*)*/?", registry):
        raise UsageError(
            f"{where} cannot be {registry!r}.",
            "Give REGISTRY/PREFIX, such as registry.example.org/course: in small letters, with no https:// and no tag.",
        )


def _check_ports(ports: Mapping[str, int], where: str) -> None:
    if unknown := [name for name in ports if name not in NAMED_PORTS]:
        raise UsageError(
            f"{where}: unknown port {unknown[0]}.",
            f"{nearest(unknown[0], NAMED_PORTS)}They are {', '.join(NAMED_PORTS)}.",
        )
    for name, port in ports.items():
        if not 0 < port < 1 << 16:
            raise UsageError(f"{where}: the port {name} cannot be {port}.", "Give a number from 1 to 65535.")
    if len(set(ports.values())) < len(ports):
        raise UsageError(f"{where}: two of the ports have the same number.", "Give each its own.")


def _by_key(values: Mapping[str, Any]) -> dict[str, Any]:
    properties = tomlfile.flatten(values.get("properties") or {}, "properties")
    plain = {key: value for key, value in values.items() if key != "properties" and value is not None}
    return plain | {_PROPERTY + name: value for name, value in properties.items()}


def _as_table(by_key: Mapping[str, Any]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in by_key.items():
        if key.startswith(_PROPERTY):
            table.setdefault("properties", {})[key.removeprefix(_PROPERTY)] = value
        else:
            table[key] = value
    return table


def _checked(table: Mapping[str, Any], where: str) -> Settings:
    settings = tomlfile.convert(table, Settings, where)
    if settings.profile not in PROFILES:
        raise UsageError(
            f"{where}: profile cannot be {settings.profile!r}.",
            f"{nearest(settings.profile, PROFILES)}The profiles are {' and '.join(PROFILES)}.",
        )
    if settings.security not in SECURITY:
        raise UsageError(
            f"{where}: security cannot be {settings.security!r}.",
            f"{nearest(settings.security, SECURITY)}Give {' or '.join(SECURITY)}.",
        )
    for name in settings.services or ["empty"]:
        if name not in NAMED_SERVICES:
            hint = 'Kerberos comes with security = "kerberos". ' if name == KERBEROS.name else ""
            raise UsageError(
                f"{where}: services cannot be {name}.",
                f"{hint or nearest(name, NAMED_SERVICES)}Give one or more of {', '.join(NAMED_SERVICES)}.",
            )
    if settings.memory is not None:
        megabytes(settings.memory, f"{where}: memory")
    if settings.python is not None:
        check_python(settings.python, f"{where}: python")
    if settings.images is not None:
        check_registry(settings.images, f"{where}: images")
    _check_ports(settings.ports, where)
    for name, value in settings.properties.items():
        if re.search(r"[\x00-\x08\x0b-\x1f]", name + value):
            raise UsageError(
                f"{where}: {name} holds a control character, which Hadoop's XML files cannot.",
                "Set it for the job instead, in job.toml or with `hdev run -D`.",
            )
    return settings
