"""Delivers a result to `--output`. Only an earlier job's output is ever replaced, and only after success."""

import os
import posixpath
import shutil
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from hdev.errors import UsageError
from hdev.files.local_files import LEFT_BY_FILE_MANAGERS, is_output_file, is_partition
from hdev.hadoop.entries import Entry
from hdev.hadoop.webhdfs import WebHdfs
from hdev.model import wording
from hdev.model.sources import Hdfs
from hdev.storage.home import STATE, Home

_ANOTHER = "Choose another --output."


def check_local(path: Path, force: bool) -> None:
    if os.path.lexists(path):
        is_folder = path.is_dir() and not path.is_symlink()
        children = _local_content(path) if is_folder and force else ()
        is_file = {str(child.relative_to(path)): child.is_file() and not child.is_symlink() for child in children}
        _check_replaceable(str(path), is_file if is_folder else None, force)
    parent = next(parent for parent in Path(os.path.abspath(path)).parents if parent.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise UsageError(f"The output {path} cannot be made in {parent}.", _ANOTHER)


def _local_content(folder: Path) -> Iterator[Path]:
    """Yields the folder's children, with each partition's own content in place of that partition."""
    for child in folder.iterdir():
        is_folder = child.is_dir() and not child.is_symlink()
        yield from _local_content(child) if is_folder and is_partition(child.name) else [child]


def _stored_content(hdfs: WebHdfs, folder: str) -> Iterator[Entry]:
    for child in hdfs.children(folder):
        yield from _stored_content(hdfs, child.path) if child.is_folder and is_partition(child.name) else [child]


def check_remote(home: Home, path: str, force: bool) -> None:
    hdfs, shown = home.hdfs, str(Hdfs(path))
    if ":" in path or path == hdfs.home or f"{path}/".startswith(f"{STATE}/"):
        raise UsageError(f"{shown} cannot be a job's output.", f"Name a new folder outside {STATE}, with no colon.")
    if entry := hdfs.status(path):
        children = list(_stored_content(hdfs, path)) if entry.is_folder and force else []
        is_file = {child.path.removeprefix(f"{path}/"): not child.is_folder for child in children}
        _check_replaceable(shown, is_file if entry.is_folder else None, force)
        put = {identity for source in home.sources_put().values() for identity in source.files}
        if any(child.identity in put for child in children):
            raise UsageError(
                f"{shown} holds what `hdev put` stored, so --force leaves it.",
                "Choose another --output, or remove it with `hdev rm -r`.",
            )
    for parent in map(hdfs.status, map(str, PurePosixPath(path).parents)):
        if parent and not parent.is_folder:
            raise UsageError(f"{Hdfs(parent.path)} is a file, so it cannot hold the output.", _ANOTHER)


def deliver_local(path: Path, force: bool, write: Callable[[Path], object]) -> None:
    """Puts a new folder at the path, whole or not at all. `write` makes the folder that it is given."""
    path = Path(os.path.abspath(path))
    draft, old = (path.with_name(f".hdev-{os.urandom(4).hex()}.{kind}") for kind in ("part", "old"))
    try:
        write(draft)
        check_local(path, force)
        if path.exists():
            path.rename(old)
        draft.rename(path)
    finally:
        if old.exists() and not path.exists():
            old.rename(path)
        shutil.rmtree(draft, ignore_errors=True)
        shutil.rmtree(old, ignore_errors=True)


def deliver_remote(home: Home, finished: str, path: str, force: bool) -> None:
    hdfs = home.hdfs
    check_remote(home, path, force)
    hdfs.make_folder(posixpath.dirname(path))
    if hdfs.status(path):
        # The old output is moved aside, so that a crash between the two renames loses neither result.
        hdfs.rename(path, f"{finished}.replaced")
    hdfs.rename(finished, path)
    hdfs.delete(f"{finished}.replaced")


def _check_replaceable(shown: str, is_plain: Mapping[str, bool] | None, force: bool) -> None:
    """Refuses to replace anything but a job's output. `is_plain` tells a folder's plain files, or is None."""
    if not force:
        raise UsageError(
            f"The output {shown} already exists.", "Choose another, or add --force to replace an earlier job's output."
        )
    if is_plain is None:
        raise UsageError(f"{shown} is not a folder of a job's output, so --force leaves it.", _ANOTHER)
    own_names = {name: posixpath.basename(name) for name, is_file in is_plain.items() if is_file}
    names = [name for name in is_plain if not LEFT_BY_FILE_MANAGERS.fullmatch(own_names.get(name, ""))]
    if foreign := sorted(name for name in names if not is_output_file(own_names.get(name, ""))):
        raise UsageError(
            f"{shown} holds more than a job's output ({wording.some(foreign)}), so --force leaves it.", _ANOTHER
        )
    if names and "_SUCCESS" not in names:
        raise UsageError(
            f"{shown} has no _SUCCESS, so nothing shows that a job wrote it, and --force leaves it.", _ANOTHER
        )
