"""Notices when a job or its local input changes."""

import glob
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import watchfiles

from hdev import settings
from hdev.connection import Connection
from hdev.errors import HdevError, UsageError
from hdev.jobs import loading, locating, sources
from hdev.jobs.options import PathLike, RunOptions, listed
from hdev.jobs.sources import Local, Source
from hdev.storage.local_files import is_litter


def changes(job: PathLike, options: RunOptions, connection: Connection) -> Iterator[None]:
    """Yields once watching has begun, and then after each change, also one made in the meantime."""
    output = options.get("output")
    watched = [_fixed_part(source) for source in _sources(job, options, connection) if isinstance(source, Local)]
    return _watch(watched, Local(os.fspath(output)).absolute if output else None)


def _sources(job: PathLike, options: RunOptions, connection: Connection) -> list[Source]:
    root = connection.lifecycle.project.root
    jobs = root / settings.load(root).jobs
    path, typed = locating.locate(job, jobs), listed(options.get("input"))
    if "-" in typed:
        raise UsageError("--watch cannot read stdin again.", "Save the input to a file.")
    found: list[Source] = [Local(str(path if path.is_dir() else path.parent)), *map(sources.place, typed)]
    found += map(sources.place, listed(options.get("expect")))
    with suppress(HdevError):  # A broken job is watched until it is mended.
        found.append(Local(str(locating.folder_of(path))))
        loaded = loading.load(job, jobs, options)
        found += loaded.input
        found += [step.java.jar for step in loaded.steps if step.java and step.java.jar]
        found += [source for step in loaded.steps for source in (*step.input, *(s.source for s in step.side_files()))]
        if not typed and not loaded.input and not options.get("local"):
            put = (source for data_set in connection.home().data_sets() for source in data_set.values())
            found += [Local(str(root / source.local)) for source in put]
    return found


def _watch(watched: list[Path], ignored: Path | None) -> Iterator[None]:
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


def _fixed_part(source: Local) -> Path:
    """The path itself, or the folder in which a glob starts."""
    path = source.absolute
    while not path.exists() and (glob.has_magic(str(path)) or not path.parent.exists()):
        path = path.parent
    return path.resolve()
