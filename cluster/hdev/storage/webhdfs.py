"""HDFS through the gateway, with hdev's errors and with writes that are whole or absent."""

import fnmatch
import json
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import hdfs
import requests

from hdev.errors import ClusterError, DiskFull, HdevError, UsageError, tells_of_full_disk
from hdev.loopback import local_session

CHUNK = 1 << 20
THREADS = 6
# The datanode is dead, or its disk is full.
_DATANODE_SIGNS = ("could only be written to 0", "are bad. Aborting")
_USERS_FAULT = (
    "FileAlreadyExistsException",
    "FileNotFoundException",
    "IllegalArgumentException",
    "InvalidPathException",
    "ParentNotDirectoryException",
    "PathComponentTooLongException",
    "PathIsNotEmptyDirectoryException",
    "AccessControlException",
    "DSQuotaExceededException",
    "NSQuotaExceededException",
)

Item = TypeVar("Item")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Entry:
    """A file or folder in HDFS. `modified` is in seconds since 1970."""

    path: str
    type: str
    size: int
    modified: float
    file_id: int

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def is_folder(self) -> bool:
        return self.type == "directory"


class _LiteralClient(hdfs.InsecureClient):  # type: ignore[misc]
    def resolve(self, hdfs_path: str) -> str:
        """The stock client would expand `#LATEST` in a file's name."""
        return hdfs_path


def absolute(typed: str, home: str) -> str:
    path = re.sub(r"^hdfs:(//[^/]*)?", "", typed)
    return "/" + posixpath.normpath(posixpath.join(home, path)).lstrip("/")


def stock_client(url: str, root: str) -> Any:
    return hdfs.InsecureClient(url, user="hadoop", root=root, session=local_session(), timeout=(10, 300))


class WebHdfs:
    """Paths are absolute, except for `absolute` and `matches`, which take what a user typed."""

    def __init__(self, url: str, home: str, diagnose: Callable[[], HdevError]) -> None:
        self.home = home
        self._client = _LiteralClient(url, user="hadoop", session=local_session(), timeout=(10, 300))
        self._diagnose = diagnose

    @contextmanager
    def _calling(self) -> Iterator[Any]:
        try:
            yield self._client
        except hdfs.HdfsError as error:
            if not error.exception:  # The gateway's own page: nothing answered behind it.
                raise self._diagnose() from error
            message = str(error.message).partition("\n\tat ")[0]
            if tells_of_full_disk(message):
                raise DiskFull from error
            if any(sign in message for sign in _DATANODE_SIGNS):
                raise self._diagnose() from error
            if error.exception in _USERS_FAULT:
                raise UsageError(f"HDFS refused: {message}") from error
            raise ClusterError(f"HDFS failed: {message}", "`hdev doctor` checks the cluster.") from error
        except requests.RequestException as error:
            raise self._diagnose() from error

    def absolute(self, typed: str) -> str:
        return absolute(typed, self.home)

    def status(self, path: str) -> Entry | None:
        with self._calling() as client:
            try:
                return _entry(path, client.status(path))
            except hdfs.HdfsError as error:
                if error.exception in ("FileNotFoundException", "ParentNotDirectoryException"):
                    return None
                raise

    def children(self, path: str) -> list[Entry]:
        """What a folder holds, by name; nothing if it is missing."""
        with self._calling() as client:
            try:
                listed = client._list_status(path).json()["FileStatuses"]["FileStatus"]
            except hdfs.HdfsError as error:
                if error.exception == "FileNotFoundException":
                    return []
                raise
        return [_entry(posixpath.join(path, item["pathSuffix"]), item) for item in listed if item["pathSuffix"]]

    def walk(self, top: Entry) -> list[Entry]:
        """`top` and everything under it, parents first."""
        found, level = [top], [top]
        while folders := [entry.path for entry in level if entry.is_folder]:
            level = [child for children in in_parallel(self.children, folders) for child in children]
            found += level
        return found

    def matches(self, typed: str) -> list[Entry]:
        """What a path or a glob names. A file whose own name looks like a glob wins."""
        path = self.absolute(typed)
        if exact := self.status(path):
            return [exact]
        found: dict[str, Entry] = {}
        for pattern in _alternatives(path):
            level = [Entry("/", "directory", 0, 0, 0)]
            for part in pattern.strip("/").split("/"):
                listed = [child for parent in level if parent.is_folder for child in self.children(parent.path)]
                level = [child for child in listed if child.name == part or fnmatch.fnmatchcase(child.name, part)]
            found.update((entry.path, entry) for entry in level)
        return [found[path] for path in sorted(found)]

    def existing(self, typed: str) -> list[Entry]:
        if found := self.matches(typed):
            return found
        local = os.path.exists(typed) and not os.path.isabs(typed)
        cure = "That is a local path: `hdev put` copies it into HDFS." if local else "`hdev ls` shows what is there."
        raise UsageError(f"HDFS has nothing at {self.absolute(typed)}.", cure)

    def read(self, path: str, length: int | None = None) -> Iterator[bytes]:
        with self._calling() as client, client.read(path, length=length, chunk_size=CHUNK) as chunks:
            yield from chunks

    def read_whole(self, entry: Entry) -> Iterator[bytes]:
        """Raises where the stream ends early, which a datanode that dies can make look like success."""
        received = 0
        for chunk in self.read(entry.path) if entry.size else ():
            received += len(chunk)
            yield chunk
        if received < entry.size:
            raise ClusterError(f"Only part of {entry.path} could be read.", "`hdev doctor` checks the cluster.")

    def write(self, path: str, data: bytes | Iterable[bytes]) -> None:
        """Not atomic: write to a draft, then `rename`."""
        with self._calling() as client:
            client.write(path, data, overwrite=True)

    def rename(self, source: str, target: str) -> None:
        """Replaces a file at `target` in one step."""
        with self._calling() as client:
            client._rename(source, destination=target, renameoptions="OVERWRITE")

    def make_folder(self, path: str) -> None:
        with self._calling() as client:
            client.makedirs(path)

    def delete(self, path: str) -> None:
        with self._calling() as client:
            client.delete(path, recursive=True)

    def read_json(self, path: str) -> Any:
        try:
            return json.loads(b"".join(self.read(path)))
        except UsageError:  # There is no such file.
            return None

    def write_json(self, path: str, data: bytes) -> None:
        self.write(path + ".draft", data)
        self.rename(path + ".draft", path)


def in_parallel(action: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    listed = list(items)
    if len(listed) < 2:
        return [action(item) for item in listed]
    pool = ThreadPoolExecutor(THREADS)
    try:
        return list(pool.map(action, listed))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _entry(path: str, status: dict[str, Any]) -> Entry:
    return Entry(path, status["type"].lower(), status["length"], status["modificationTime"] / 1000, status["fileId"])


def _alternatives(pattern: str) -> list[str]:
    """Expands Hadoop's `{a,b}`."""
    if not (group := re.search(r"\{([^{}]*)\}", pattern)):
        return [pattern]
    before, after = pattern[: group.start()], pattern[group.end() :]
    return [expanded for choice in group[1].split(",") for expanded in _alternatives(before + choice + after)]
