"""Where `--output` sends a result. Nothing is replaced before success, and nothing but a job's output ever."""

import os
import posixpath
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from hdev import wording
from hdev.errors import UsageError
from hdev.jobs.manifest import is_output_file
from hdev.jobs.model import HDFS
from hdev.storage.home import STATE
from hdev.storage.local_files import is_litter
from hdev.storage.webhdfs import WebHdfs


def check_local(path: Path, force: bool) -> None:
    if os.path.lexists(path):
        is_folder = path.is_dir() and not path.is_symlink()
        names = [child.name + "/" * child.is_dir() for child in path.iterdir()] if is_folder else None
        _check_replaceable(str(path), names, force)
    parent = next(parent for parent in Path(os.path.abspath(path)).parents if parent.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise UsageError(f"The output {path} cannot be made in {parent}.", "Choose another --output.")


def check_remote(hdfs: WebHdfs, path: str, force: bool) -> None:
    if ":" in path or path == hdfs.home or f"{path}/".startswith(f"{STATE}/"):
        raise UsageError(f"{HDFS}{path} cannot be a job's output.", "Name a new folder, with no colon in its name.")
    if entry := hdfs.status(path):
        names = [child.name + "/" * child.is_folder for child in hdfs.children(path)] if entry.is_folder else None
        _check_replaceable(HDFS + path, names, force)
    for parent in map(hdfs.status, map(str, Path(path).parents)):
        if parent and not parent.is_folder:
            raise UsageError(
                f"{HDFS}{parent.path} is a file, so it cannot hold the output.", "Choose another --output."
            )


def deliver_local(path: Path, force: bool, write: Callable[[Path], object]) -> None:
    """`write` makes the folder that it is given."""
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


def deliver_remote(hdfs: WebHdfs, finished: str, path: str, force: bool) -> None:
    check_remote(hdfs, path, force)
    hdfs.make_folder(posixpath.dirname(path))
    if hdfs.status(path):
        # Moved aside, not deleted, so that a crash between the two steps loses neither result.
        hdfs.rename(path, f"{finished}.replaced")
    hdfs.rename(finished, path)
    hdfs.delete(f"{finished}.replaced")


def _check_replaceable(shown: str, names: Iterable[str] | None, force: bool) -> None:
    if not force:
        raise UsageError(
            f"The output {shown} already exists.", "Choose another, or add --force to replace an earlier job's output."
        )
    if names is None:
        raise UsageError(
            f"{shown} is not a folder of a job's output, so --force leaves it.", "Choose another --output."
        )
    if foreign := [name for name in names if not is_output_file(name) and not is_litter(name)]:
        raise UsageError(
            f"{shown} holds more than a job's output ({wording.some(foreign)}), so --force leaves it.",
            "Choose another --output.",
        )
