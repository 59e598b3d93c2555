"""Reads what `--files`, `--archives` and `--libjars` name."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hdev.errors import UsageError
from hdev.jobs import sources
from hdev.jobs.model import SideFile
from hdev.jobs.options import listed
from hdev.jobs.sources import JobInput, Local


def parse(given: Any, base: Path, what: str) -> tuple[SideFile, ...]:
    """From a table of names, or from paths that may end in `#name` and may be joined by commas."""
    found = []
    for name, source in named(given, base).items():
        placed = sources.parse(source.removeprefix("file://"), os.path.abspath(base))
        if isinstance(placed, JobInput):
            raise UsageError(f"{what} cannot be {placed}.", "Name a file, hdfs:PATH or an earlier step.")
        if isinstance(placed, Local) and not (placed := Local(str(placed.absolute))).absolute.exists():
            raise UsageError(f"{what}: there is no file {placed}.", "For a file in HDFS, write hdfs:PATH.")
        if name in ("", ".", "..") or re.search(r"[/\n\0]", name):
            raise UsageError(f"{what}: {name!r} cannot be a side file's name.", "Give a plain file name.")
        found.append(SideFile(name, placed))
    return tuple(found)


def named(given: Any, base: Path) -> dict[str, str]:
    """Each path by the name that a task will see."""
    if isinstance(given, Mapping):
        return dict(given)
    items = [part for item in listed(given) for part in ([item] if _is_file_name(item, base) else item.split(","))]
    split = [
        (item, "", "") if os.path.exists(base / item) or "#" not in item else item.rpartition("#") for item in items
    ]
    return {name or Path(source.removeprefix("hdfs:").lstrip("@")).name: source for source, _, name in split}


def _is_file_name(item: str, base: Path) -> bool:
    return os.path.exists(base / item) or os.path.isfile(base / item.rpartition("#")[0])
