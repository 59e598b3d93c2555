"""Replaces a local folder for INSERT OVERWRITE LOCAL DIRECTORY, but only if Hive wrote all that the folder holds."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# This file lists the digest of each file that Hive wrote.
_RECORD = ".hdev-hive"
_OF_FILE_MANAGERS = (".DS_Store", "Thumbs.db", "desktop.ini")


class NotWrittenByHive(Exception):
    pass


def _digest(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files(folder: Path) -> Iterator[tuple[str, Path]]:
    """Yields the files and links one by one, since a mistaken folder may be huge."""
    for parent, folders, names in os.walk(folder, onerror=_refuse_unreadable):
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        for path in (Path(parent, name) for name in sorted([*names, *links]) if name not in _OF_FILE_MANAGERS):
            yield path.relative_to(folder).as_posix(), path


def _refuse_unreadable(error: OSError) -> None:
    raise NotWrittenByHive(f"{error.filename} cannot be read, so Hive may not replace it.")


def require_replaceable(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir() or Path.cwd().is_relative_to(folder.resolve()):
        raise NotWrittenByHive(f"{folder} is {'in use' if folder.is_dir() else 'a file'}, so Hive may not replace it.")
    try:
        written = dict(json.loads((folder / _RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        written = {}
    for name, path in _files(folder):
        if name != _RECORD and (name not in written or written[name] != _digest(path)):
            raise NotWrittenByHive(f"{folder} holds {name}, which Hive did not write. So Hive may not replace it.")


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Yields an empty draft, which takes the folder's place if the block succeeds."""
    folder = folder.resolve()
    draft, old = (folder.with_name(f".hdev-{os.urandom(4).hex()}.{kind}") for kind in ("part", "old"))
    draft.mkdir(parents=True)
    try:
        yield draft
        (draft / _RECORD).write_text(json.dumps({name: _digest(path) for name, path in _files(draft)}))
        require_replaceable(folder)
        if folder.exists():
            folder.rename(old)
        draft.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)
        shutil.rmtree(draft, ignore_errors=True)
        shutil.rmtree(old, ignore_errors=True)
