"""Notices when a job or its local input changes."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import watchfiles

from hdev.storage.local_files import is_litter


def changes(sources: Iterable[str], output: str | None) -> Iterator[None]:
    """Yields once watching has begun, and then after each change, also one made in the meantime."""
    watched = [_fixed_part(source) for source in sources]
    ignored = Path(os.path.abspath(output)) if output else None

    def matters(_: watchfiles.Change, changed: str) -> bool:
        path = Path(changed)
        inside = [path.relative_to(top).parts for top in watched if path.is_relative_to(top)]
        relevant = any(not any(is_litter(name) or name.startswith(".") for name in parts) for parts in inside)
        return relevant and not (ignored and path.is_relative_to(ignored))

    # A file is watched through its folder, since editors save by replacing it.
    roots = {top if top.is_dir() else top.parent for top in watched}
    started = False
    for changed in watchfiles.watch(
        *roots, watch_filter=matters, yield_on_timeout=True, rust_timeout=100, ignore_permission_denied=True
    ):
        if changed or not started:
            started = True
            yield


def _fixed_part(source: str) -> Path:
    """The path itself, or the folder in which a glob starts."""
    path = Path(os.path.abspath(os.path.expanduser(source)))
    while not path.exists() and (glob.has_magic(str(path)) or not path.parent.exists()):
        path = path.parent
    return path.resolve()
