"""Copies local files to a node and back, without holding them in memory."""

import itertools
import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from hdev.errors import UsageError
from hdev.events import Listener, Note
from hdev.model.node import Node

_NAMES_IN_A_COMMAND = 200
# Another command may be writing or removing a file meanwhile.
_PACK = "tar --create --absolute-names --hard-dereference --ignore-failed-read --null --files-from=- || [ $? = 1 ]"


def batches(names: Sequence[str]) -> Iterator[Sequence[str]]:
    return (names[start : start + _NAMES_IN_A_COMMAND] for start in range(0, len(names), _NAMES_IN_A_COMMAND))


def piping(names: Sequence[str], command: str) -> list[str]:
    """Returns the words that give a shell command those names on stdin. Docker's API passes on only UTF-8 as it is."""
    escaped = ("".join(f"\\x{byte:02x}" for byte in os.fsencode(name)) for name in names)
    return ["bash", "-c", f'printf "%b\\0" "$@" | {command}', "bash", *escaped]


@contextmanager
def packed(files: Mapping[str, Path], owner: str, follows_links: bool) -> Iterator[IO[bytes]]:
    """Yields a tar file that has each path under its name, and no folder's content. `owner` is UID:GID."""

    def owned(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid, entry.gid = map(int, owner.split(":"))
        entry.uname = entry.gname = ""
        entry.mode |= 0o700 if entry.isdir() else 0o600
        return entry

    with tempfile.TemporaryFile() as file:
        with tarfile.open(fileobj=file, mode="w", dereference=follows_links) as archive:
            for name, path in sorted(files.items()):
                try:
                    archive.add(path, name, recursive=False, filter=owned)
                except OSError as error:
                    raise UsageError(f"{path} cannot be read: {error.strerror}.") from error
        file.seek(0)
        yield file


def fetch(node: Node, targets: Mapping[str, Path]) -> None:
    """Copies the node's regular files with those absolute paths to their local targets."""
    for paths in batches(list(targets)):
        with tempfile.TemporaryFile() as file:
            file.writelines(node.stream(piping(paths, _PACK)))
            file.seek(0)
            with tarfile.open(fileobj=file) as archive:
                for entry in filter(tarfile.TarInfo.isfile, archive):
                    _replace(targets[entry.name], archive.extractfile(entry), entry.mode)


def beside(path: Path, listener: Listener) -> Path:
    """Returns the place for the cluster's version of a file, where that must not replace the local version."""
    endings = (f"-{number}" if number > 1 else "" for number in itertools.count(1))
    other = next(itertools.filterfalse(os.path.lexists, (Path(f"{path}.from-cluster{end}") for end in endings)))
    listener(Note(f"The cluster has written another version of {path}, which is now {other.name} beside it."))
    return other


def _replace(target: Path, content: IO[bytes] | None, mode: int) -> None:
    assert content
    draft = target.with_name(f".hdev-{os.urandom(4).hex()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            shutil.copyfileobj(content, file)
        draft.chmod(mode & 0o777)
        draft.replace(target)
    except OSError as error:
        raise UsageError(f"{target} cannot be written: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
