"""A client of HDFS through the gateway, with hdev's errors and with writes that are whole or absent."""

import itertools
import json
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar
from urllib.parse import quote, unquote, urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from hdev.errors import ASK_DOCTOR, ClusterError, DiskFull, HdevError, NoInput, UsageError, tells_of_full_disk
from hdev.files import globs
from hdev.files.local_files import composed
from hdev.hadoop import hdfs_globs
from hdev.hadoop.datanodes import CopyLost, Datanodes
from hdev.hadoop.entries import Entry
from hdev.hadoop.loopback import DelegationToken, local_session
from hdev.model import sources, wording

CHUNK = 1 << 20
THREADS = 6
TIMEOUTS = (10, 300)
_MOST_COPIES = 3
# Hadoop writes these phrases when a datanode is dead, or its disk is full.
_DATANODE_FAILURES = ("could only be written to 0", "are bad. Aborting")
_MISSING = ("FileNotFoundException", "ParentNotDirectoryException")
_USERS_FAULT = (
    "FileAlreadyExistsException",
    "IllegalArgumentException",
    "InvalidPathException",
    "PathComponentTooLongException",
    "PathIsNotEmptyDirectoryException",
    "AccessControlException",
    "SnapshotAccessControlException",
    "SnapshotException",
    "DSQuotaExceededException",
    "NSQuotaExceededException",
)

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class _Missing(UsageError):
    pass


def literal(path: str) -> str:
    """Returns a Hadoop glob that matches only that path. Streaming splits at commas, except inside braces."""
    return globs.escaped(path).replace(",", "{\\,}")


def one_glob(paths: Sequence[str]) -> str:
    """Returns one Hadoop glob that matches exactly those absolute paths."""
    if len(paths) == 1:
        return literal(paths[0])
    # Hadoop expands braces that hold a slash first, which takes one backslash off.
    glob = "/{" + ",".join("." + re.sub(r"[\\,{}]", r"\\\g<0>", globs.escaped(path)) for path in paths) + "}"
    # FileInputFormat splits at the commas outside braces, and takes even an escaped } for the end of a pair.
    # So a folder of as many { comes first. Hadoop's Path then drops that folder, together with the `..` after it.
    closing = sum(path.count("}") for path in paths)
    return f"/{'{' * closing}/..{glob}" if closing else glob


class WebHdfs:
    """A WebHDFS client. Methods take absolute paths, except that a parameter `typed` is what a user typed."""

    def __init__(
        self,
        url: str,
        home: str,
        diagnose: Callable[[], HdevError],
        datanodes: Datanodes,
        token: DelegationToken | None = None,
    ) -> None:
        self.home, self.datanodes = home, datanodes
        self._url, self._session, self._diagnose = url, local_session(token), diagnose
        # A kept connection may be closed just as it is used again.
        self._session.mount("http://", HTTPAdapter(max_retries=Retry(total=1, allowed_methods=["GET"])))

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except requests.RequestException as error:
            raise self._diagnose() from error

    def _send(self, method: str, url: str, **options: Any) -> requests.Response:
        with self._reaching():
            answer = self._session.request(method, url, timeout=TIMEOUTS, **options)
            if answer.ok:
                return answer
            refusal = answer.json()["RemoteException"]  # The gateway's own page is no JSON: nothing is behind it.
        message = str(refusal.get("message")).partition("\n\tat ")[0]
        if refusal["exception"] in _MISSING:
            raise _Missing(f"HDFS refused: {message}")
        if refusal["exception"] in _USERS_FAULT:
            raise UsageError(f"HDFS refused: {message}")
        hadoops_words = message.replace(unquote(urlsplit(url).path).partition("/webhdfs/v1")[2], " ")
        if tells_of_full_disk(hadoops_words):
            raise DiskFull
        if any(phrase in hadoops_words for phrase in _DATANODE_FAILURES):
            raise self._diagnose()
        raise ClusterError(f"HDFS failed: {message}", ASK_DOCTOR)

    def _call(
        self, method: str, path: str, params: dict[str, str], server: str = "", **options: Any
    ) -> requests.Response:
        url = f"{self._url}{server}/webhdfs/v1{quote(path, errors='surrogateescape')}"
        return self._send(method, url, params={"user.name": "hadoop", **params}, **options)

    def absolute(self, typed: str) -> str:
        path = sources.in_hdfs(os.fspath(typed)).path
        return "/" + posixpath.normpath(posixpath.join(self.home, path)).lstrip("/")

    def spelled(self, typed: str) -> str:
        """Returns the absolute path with each accent as HDFS already spells it, and composed in a new name."""
        path = "/"
        for part in self.absolute(typed).split("/"):
            if not part.isascii() and not self.status(posixpath.join(path, part)):
                twins = (child.name for child in self.children(path) if composed(child.name) == composed(part))
                part = next(twins, composed(part))
            path = posixpath.join(path, part)
        return path

    def status(self, path: str) -> Entry | None:
        try:
            return _entry(path, self._call("GET", path, {"op": "GETFILESTATUS"}).json()["FileStatus"])
        except _Missing:
            return None

    def children(self, path: str) -> list[Entry]:
        """Returns a folder's entries in the order of their names. A missing folder has none."""
        try:
            listed = self._call("GET", path, {"op": "LISTSTATUS"}).json()["FileStatuses"]["FileStatus"]
        except _Missing:
            return []
        return [_entry(posixpath.join(path, item["pathSuffix"]), item) for item in listed if item["pathSuffix"]]

    def with_snapshots(self) -> list[str]:
        """Returns the folders that have snapshots."""
        listed = self._call("GET", "/", {"op": "GETSNAPSHOTTABLEDIRECTORYLIST"}).json()["SnapshottableDirectoryList"]
        used = (item for item in listed or () if item["snapshotNumber"])
        return [posixpath.join(item["parentFullPath"] or "/", item["dirStatus"]["pathSuffix"]) for item in used]

    def walk(self, root: Entry, include: Callable[[Entry], bool] = lambda entry: True) -> list[Entry]:
        """Returns `root` and everything under it, parents first. A folder that `include` rejects is not listed."""
        entries, level = [root], [root]
        while folders := [entry.path for entry in level if entry.is_folder]:
            level = [child for children in in_parallel(self.children, folders) for child in children if include(child)]
            entries += level
        return entries

    def matches(self, typed: str) -> list[Entry]:
        """Returns the entries that a path or a glob names. A file whose own name looks like a glob wins."""
        pattern = sources.in_hdfs(typed).path
        if exact := self.status(self.spelled(typed)):
            globs.require_one_meaning(typed, exact.path, lambda: [e.path for e in hdfs_globs.select(self, pattern)])
            return [exact]
        if not globs.has_syntax(pattern):
            return []
        with globs.explained(typed):
            selected = hdfs_globs.select(self, pattern)
            return selected if selected or pattern.isascii() else hdfs_globs.select(self, pattern, composed)

    def existing(self, typed: str) -> list[Entry]:
        if entries := self.matches(typed):
            return entries
        local = os.path.exists(typed) and not os.path.isabs(typed)
        cure = (
            "That is a local path: `hdev put` copies it into HDFS, and `--input` reads it where it is."
            if local
            else "`hdev ls` shows what is there."
        )
        if "[" in typed or "{" in typed:
            cure += " In a glob, write \\[ or \\{ for a bracket that is part of a name."
        raise NoInput(f"HDFS has nothing at {self.absolute(typed)}.", cure)

    def require_copies(self, path: str, **window: str) -> None:
        """Refuses a file with a block on no running datanode. Hadoop would try for a minute, and then name a block."""
        if down := self.datanodes.down():
            answer = self._call("GET", path, {"op": "GETFILEBLOCKLOCATIONS", **window}).json()
            for block in answer["BlockLocations"]["BlockLocation"]:
                if block["length"] and set(block["hosts"]) <= set(down):
                    raise CopyLost(
                        f"hdfs:{path} cannot be read: the only copy of a block is on a datanode that is down "
                        f"({wording.some(block['hosts'] or down)}).",
                        "Nothing is lost: `hdev up` brings it back. `dfs.replication` sets the copies of new files.",
                    )

    def without_copies(self, entries: Iterable[Entry]) -> list[Entry]:
        """Returns the files that cannot be read while a datanode is down."""

        def is_lost(entry: Entry) -> bool:
            try:
                self.require_copies(entry.path)
            except CopyLost:
                return True
            return False

        files = list(entries) if self.datanodes.down() else []
        return list(itertools.compress(files, in_parallel(is_lost, files)))

    def checksum(self, entry: Entry) -> str:
        """Returns HDFS's own checksum of the content. A datanode works it out without reading the blocks."""
        self.require_copies(entry.path)
        url = self._at_datanode("GET", f"/.reserved/.inodes/{entry.file_id}", {"op": "GETFILECHECKSUM"})
        return str(self._send("GET", url).json()["FileChecksum"]["bytes"])

    def _at_datanode(self, method: str, path: str, params: dict[str, str]) -> str:
        return self.datanodes.route(self._call(method, path, params, allow_redirects=False).headers["Location"])

    def _open(self, path: str, **window: str) -> Iterator[bytes]:
        self.require_copies(path, **window)
        if self.datanodes.count == 1:  # The namenode would have no choice to make.
            params = {"op": "OPEN", "namenoderpcaddress": "namenode:8020", **window}
            answer = self._call("GET", path, params, server="/dn/1", stream=True)
        else:
            answer = self._send("GET", self._at_datanode("GET", path, {"op": "OPEN", **window}), stream=True)
        # The datanode that serves the file would try for a minute to fetch a block from a dead one.
        with answer, self.datanodes.watched(lambda: _break_off(answer)), self._reaching():
            yield from answer.iter_content(CHUNK)

    def read(self, entry: Entry, offset: int = 0, length: int | None = None) -> Iterator[bytes]:
        """Yields a file's bytes. Raises if the stream ends early, which looks like success when a datanode dies."""
        by_id = f"/.reserved/.inodes/{entry.file_id}"
        # The namenode's redirect composes accents, and so would lead to no file or to another.
        path = entry.path if composed(entry.path) == entry.path else by_id
        end = entry.size if length is None else min(entry.size, offset + length)
        while offset < end:
            down = self.datanodes.down()
            window = {"offset": str(offset)} | ({} if length is None else {"length": str(end - offset)})
            try:
                for chunk in self._open(path, **window):
                    offset += len(chunk)
                    yield chunk
                if offset < end:
                    raise ClusterError(f"Only part of {entry.path} could be read.", ASK_DOCTOR)
            except CopyLost:
                raise
            except ClusterError:
                if not self.datanodes.lost_one_since(down):
                    raise
                self.require_copies(entry.path, offset=str(offset))
                path = by_id  # The rest must be of the same file.

    def read_start(self, entry: Entry) -> Iterator[bytes]:
        """Yields a file's bytes for a reader that will stop early. Each request asks for more than the last."""
        offset, length = 0, 1 << 13
        while offset < entry.size:
            yield b"".join(self.read(entry, offset, length))
            offset, length = offset + length, min(length * 16, 4 * CHUNK)

    def write(self, path: str, data: bytes | Iterable[bytes], **options: str) -> None:
        """Writes a file, not atomically and only once. Write a draft under `datanodes.surviving`, then `rename` it."""
        self._send("PUT", self._at_datanode("PUT", path, {"op": "CREATE", "overwrite": "true", **options}), data=data)

    def writer_into(self, folder: str) -> Callable[[str, bytes | Iterable[bytes]], object]:
        """Returns a `write` for many files of one folder, whose names need no escape in a URL."""
        if self.datanodes.count > 1:  # The namenode spreads the files.
            return lambda name, data: self.write(f"{folder}/{name}", data)
        first = self._at_datanode("PUT", f"{folder}/0", {"op": "CREATE", "overwrite": "true"})
        address, _, query = first.partition("?")
        return lambda name, data: self._send("PUT", f"{address.removesuffix('0')}{name}?{query}", data=data)

    def rename(self, source: str, target: str) -> None:
        """Replaces a file or an empty folder at `target` in one step."""
        self._call("PUT", source, {"op": "RENAME", "destination": target, "renameoptions": "OVERWRITE"})

    def open_to_all(self, path: str) -> None:
        self._call("PUT", path, {"op": "SETPERMISSION", "permission": "1777"})

    def give_to(self, path: str, user: str) -> None:
        self._call("PUT", path, {"op": "SETOWNER", "owner": user})

    def make_folder(self, path: str) -> None:
        self._call("PUT", path, {"op": "MKDIRS"})

    def delete(self, path: str) -> None:
        self._call("DELETE", path, {"op": "DELETE", "recursive": "true"})

    def read_json(self, path: str) -> Any:
        try:
            return json.loads(self.datanodes.surviving(lambda: b"".join(self._open(path))))
        except _Missing:
            return None

    def write_json(self, path: str, data: bytes) -> None:
        """Writes one of hdev's own records, with several replicas if possible, since every command needs them."""
        copies = str(min(self.datanodes.count, _MOST_COPIES))
        self.datanodes.surviving(lambda: self.write(path + ".draft", data, replication=copies))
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


def _break_off(answer: requests.Response) -> None:
    with suppress(ValueError, RuntimeError, OSError):  # The transfer has just ended.
        answer.raw.shutdown()


def _entry(path: str, status: dict[str, Any]) -> Entry:
    return Entry(path, status["type"].lower(), status["length"], status["modificationTime"] / 1000, status["fileId"])
