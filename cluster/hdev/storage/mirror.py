"""Makes places in HDFS match local files and folders.

Files are uploaded to temporary names (drafts), recorded in the index, and only then renamed into place. So whenever
hdev is killed, each file is the old version or the new version, and the index knows both as its own.
"""

import hashlib
import itertools
import posixpath
import re
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from hdev.errors import ClusterError, HdevError, UsageError
from hdev.events import Listener, Note, Progress
from hdev.files import formats
from hdev.files.formats import Conversion
from hdev.files.local_files import LocalFile, Tree, composed, is_hidden
from hdev.hadoop.entries import Entry
from hdev.hadoop.webhdfs import CHUNK, WebHdfs, in_parallel
from hdev.model import wording
from hdev.project.folder import Project
from hdev.storage import index
from hdev.storage.index import Index, PutSource, StoredFile

_BATCH_FILES = 2000
_BATCH_BYTES = 512 << 20


class Original(msgspec.Struct, frozen=True):
    """The local files for one place in HDFS. With `exact`, a file that has changed since the scan is an error."""

    local: Path
    tree: Tree
    conversion: Conversion
    data_set: str | None = None
    exact: bool = False


@dataclass(frozen=True)
class PutSummary:
    """What a `put` did. `paths` are the sources' places in HDFS, and the rest count files and the bytes sent."""

    paths: list[str]
    sent: int
    unchanged: int
    removed: int
    sent_bytes: int


class _Upload(msgspec.Struct, frozen=True):
    source: PutSource
    name: str
    target: str
    file: LocalFile
    original: Original


class _Changes(msgspec.Struct):
    uploads: list[_Upload] = msgspec.field(default_factory=list)
    folders: list[str] = msgspec.field(default_factory=list)
    in_the_way: list[str] = msgspec.field(default_factory=list)
    gone: list[Entry] = msgspec.field(default_factory=list)
    # The number of files that were inside a folder which has become a file.
    displaced: int = 0
    unchanged: int = 0


class Mirror:
    """Uploads files and keeps their index. The caller locks `state`, the HDFS folder of the index and the drafts."""

    def __init__(self, hdfs: WebHdfs, project: Project, listener: Listener, state: str) -> None:
        self._hdfs, self._project, self._listener = hdfs, project, listener
        self._index_path, self._drafts = f"{state}/index.json", f"{state}/drafts"
        self.index: Index = index.load(hdfs, self._index_path)
        self._saved = msgspec.json.encode(self.index)
        self._counting = threading.Lock()
        self._done = self._total = 0
        self._abandoned = False

    def sync(self, originals: Mapping[str, Original], force: bool = False) -> PutSummary:
        """Makes each place in HDFS, which is a key of `originals`, match its local files."""
        changes = _Changes()
        roots = in_parallel(self._hdfs.status, originals)
        for (target, original), root in zip(originals.items(), roots, strict=True):
            self._compare(target, original, self._hdfs.walk(root) if root else [], force, changes)
        self._total = sum(upload.file.size for upload in changes.uploads)
        try:
            for batch in _batches(changes.uploads):
                self._send(batch, changes)
        finally:
            self._abandoned = True  # Ends the uploads that are still under way.
        self._prepare_places(changes)
        in_parallel(self._hdfs.delete, [entry.path for entry in changes.gone if not entry.is_folder])
        for folder in reversed([entry.path for entry in changes.gone if entry.is_folder]):
            if not self._hdfs.children(folder):
                self._hdfs.delete(folder)
        for target, original in originals.items():
            self.index.sources[target].folders = original.tree.folders
        self._save()
        removed = changes.displaced + sum(not entry.is_folder for entry in changes.gone)
        return PutSummary(list(originals), len(changes.uploads), changes.unchanged, removed, self._total)

    def _compare(self, target: str, original: Original, listed: list[Entry], force: bool, changes: _Changes) -> None:
        tree = original.tree
        remote = {entry.path[len(target) + 1 :]: entry for entry in listed}
        local = self._project.shorten(original.local)
        earlier = self.index.sources.get(target) or PutSource(local)
        indexed = {
            name: stored
            for name, entry in remote.items()
            if (stored := earlier.files.get(entry.identity)) and stored.name == name
        }
        if not force:
            _refuse_broken_links(target, tree, indexed)
        if indexed and earlier.local != local and not force:
            raise UsageError(
                f"hdfs:{target} already holds {earlier.local}, so {original.local} was not put.",
                "Put it elsewhere with `--to FOLDER`, or replace the other with --force.",
            )
        conversion, folders = original.conversion, set(tree.folders)
        files = {remote[name].identity: stored for name, stored in indexed.items()}
        source = PutSource(local, conversion.encoding, conversion.raw, original.data_set, earlier.folders, files)
        self.index.sources[target] = source

        made = set(earlier.folders)
        foreign = [name for name, entry in remote.items() if not entry.is_folder and name not in indexed]
        blocking = [name for name, entry in remote.items() if name in (tree.files if entry.is_folder else folders)]
        covered = tuple(f"{name}/" if name else "" for name in blocking)
        clashes = [name for name in foreign if name in tree.files or name in folders or name.startswith(covered)]
        if clashes and not force:
            raise UsageError(
                f"HDFS already has {wording.some(remote[name].path for name in clashes)}, "
                f"which `hdev put` did not write from {original.local}. Nothing was copied.",
                "Put it elsewhere with `--to FOLDER`, or replace them with --force.",
            )
        changes.in_the_way += [remote[name].path for name in blocking]
        changes.folders += [_join(target, name) for name in tree.folders if name not in remote or name in blocking]
        if "" in tree.files and "" not in remote:
            changes.folders.append(posixpath.dirname(target))
        put_names = [name for name, entry in remote.items() if name in indexed or (entry.is_folder and name in made)]
        absent = [name for name in put_names if name not in tree.files and name not in folders]
        gone = [name for name in absent if not name.startswith(covered)]
        if not force:
            _refuse_emptying(target, original, indexed, gone)
        changes.gone += [remote[name] for name in gone]
        changes.displaced += sum(name in indexed and name.startswith(covered) for name in absent)
        same_options = (earlier.encoding, earlier.raw) == (conversion.encoding, conversion.raw)
        unreadable = set(self._hdfs.without_copies(remote[name] for name in indexed if name in tree.files))
        for name, file in tree.files.items():
            with file.reading() if original.exact else nullcontext():
                is_there = name in indexed and is_current(indexed[name], file, conversion, same_options)
            if is_there and remote[name] not in unreadable:
                indexed[name].stamp = file.stamp
                changes.unchanged += 1
            else:
                if name in indexed:
                    indexed[name].stamp = ""  # In case hdev is killed before this file's turn.
                changes.uploads.append(_Upload(source, name, _join(target, name), file, original))
        for path, name in tree.renamed.items():
            self._listener(Note(f"{path} is stored as {name}: HDFS forbids colons."))
        for path in tree.broken_links.values():
            self._listener(Note(f"{path} is left out: it is a link to nothing."))

    def _send(self, batch: list[_Upload], changes: _Changes) -> None:
        self._hdfs.delete(self._drafts)  # A killed put may have left drafts.
        surviving = self._hdfs.datanodes.surviving
        folder = _new_folder(batch, changes)
        named = [(posixpath.basename(each.target) if folder else str(place), each) for place, each in enumerate(batch)]
        try:
            write = self._hdfs.writer_into(self._drafts)
            written = in_parallel(lambda item: surviving(lambda: self._write_draft(write, *item)), named)
        except HdevError:
            self._abandoned = True
            with suppress(HdevError):  # The drafts may be what filled the disk.
                self._hdfs.delete(self._drafts)
            raise
        drafts = {entry.name: entry for entry in self._hdfs.children(self._drafts)}
        for (name, upload), (stored, size) in zip(named, written, strict=True):
            if name not in drafts or drafts[name].size != size:
                raise ClusterError(f"Only part of {upload.file.path} reached HDFS.", "Repeat the command.")
            upload.source.files[drafts[name].identity] = stored
        self._save()
        self._prepare_places(changes)
        if folder:
            self._hdfs.rename(self._drafts, folder)
        else:
            in_parallel(lambda item: self._hdfs.rename(f"{self._drafts}/{item[0]}", item[1].target), named)
        converted: dict[str, list[str]] = {}
        passed_over = []
        for upload, (stored, _) in zip(batch, written, strict=True):
            if stored.converted_from:
                converted.setdefault(stored.converted_from, []).append(str(upload.file.path))
            elif upload.original.conversion.encoding:
                passed_over.append(str(upload.file.path))
        for encoding, paths in sorted(converted.items()):
            names = wording.some(dict.fromkeys(paths))
            self._listener(Note(f"Converted from {encoding} to UTF-8 in HDFS: {names} (--raw keeps a file's bytes)"))
        if passed_over:
            names = wording.some(passed_over)
            self._listener(Note(f"Not converted, being compressed, binary or marked as UTF-8: {names}"))

    def _prepare_places(self, changes: _Changes) -> None:
        in_parallel(self._hdfs.delete, changes.in_the_way)
        in_parallel(self._hdfs.make_folder, dict.fromkeys(changes.folders))
        changes.in_the_way, changes.folders = [], []

    def _write_draft(
        self, write: Callable[[str, bytes | Iterable[bytes]], object], name: str, upload: _Upload
    ) -> tuple[StoredFile, int]:
        file, digest, size = upload.file, hashlib.sha256(), 0
        pieces = file.as_it_was() if upload.original.exact else formats.chunks(file.path)
        first = next(pieces, b"")
        encoding = upload.original.conversion.source_encoding(file.path.name, first)

        def read() -> Iterator[bytes]:
            for piece in itertools.chain([first], pieces):
                if self._abandoned:
                    raise UsageError("The copy was abandoned.")
                digest.update(piece)
                yield piece
                with self._counting:
                    self._done += len(piece)
                    self._listener(Progress("put", min(self._done, self._total), self._total))

        def counted(stored: Iterable[bytes]) -> Iterator[bytes]:
            nonlocal size
            for piece in filter(None, stored):  # An empty chunk would end the upload.
                size += len(piece)
                yield piece

        body = counted(formats.to_utf8(read(), encoding, file.path) if encoding else read())
        write(name, b"".join(body) if len(first) < CHUNK else body)
        return StoredFile(upload.name, file.stamp, digest.hexdigest(), encoding), size

    def _save(self) -> None:
        if (encoded := msgspec.json.encode(self.index)) != self._saved:
            self._hdfs.write_json(self._index_path, encoded)
            self._saved = encoded


def _new_folder(batch: list[_Upload], changes: _Changes) -> str | None:
    """Returns the new folder that holds just the batch's files, if there is one. A single rename then delivers them."""
    folder, first = posixpath.dirname(batch[0].target), batch[0]
    is_flat = all(re.fullmatch(rf"{re.escape(folder)}/[\w.-]+", upload.target, re.ASCII) for upload in batch)
    is_new = first.name and folder in changes.folders and not _under(folder, set(changes.folders) - {folder})
    return folder if is_flat and is_new and all(upload.original is first.original for upload in batch) else None


def _refuse_broken_links(target: str, tree: Tree, indexed: Collection[str]) -> None:
    for link, path in tree.broken_links.items():
        if inside := _under(link, map(composed, indexed)):
            raise _would_remove(_join(target, link), len(inside), f"{path} is now a link to nothing")
        raise UsageError(
            f"{path} cannot be read: it is a link to nothing. Nothing was changed.",
            "Bring back what the link led to, or remove the link. --force leaves the link out.",
        )


def _refuse_emptying(target: str, original: Original, indexed: Collection[str], gone: Iterable[str]) -> None:
    """Refuses to empty a folder in HDFS, which may have the only copy. The local drive may just be unmounted."""
    tree = original.tree
    data = {name for name in indexed if not is_hidden(name)} or set(indexed)
    if data and data <= {name for name in gone if composed(name) not in tree.files}:
        raise _would_remove(target, len(data), f"{original.local} has none of them any more")
    lost = {composed(name) for name in indexed} - tree.files.keys()
    if emptied := tree.emptied(lost):
        folder, *others = emptied
        also = f" (as are {wording.some(str(original.local / other) for other in others)})" if others else ""
        reason = f"{original.local / folder} is empty now{also}"
        raise _would_remove(_join(target, folder), len(_under(folder, lost)), reason)


def _under(place: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if not place or f"{name}/".startswith(f"{place}/")]


def _would_remove(place: str, count: int, reason: str) -> UsageError:
    return UsageError(
        f"This `put` would remove {wording.counted(count, 'file')} from hdfs:{place}, since {reason}. "
        "Nothing was changed.",
        "If that is what you want, add --force. `hdev get` copies the files back.",
    )


def is_current(stored: StoredFile, file: LocalFile, conversion: Conversion, same_options: bool) -> bool:
    if file.stamp and file.stamp == stored.stamp and same_options:
        return True
    digest, encoding = hashlib.sha256(), conversion.source_encoding(file.path.name, b"")
    for number, piece in enumerate(formats.chunks(file.path)):
        if number == 0:
            encoding = conversion.source_encoding(file.path.name, piece)
        digest.update(piece)
    return (digest.hexdigest(), encoding) == (stored.sha256, stored.converted_from)


def _batches(uploads: list[_Upload]) -> Iterator[list[_Upload]]:
    batch: list[_Upload] = []
    size = 0
    for upload in uploads:
        batch.append(upload)
        size += upload.file.size
        if len(batch) >= _BATCH_FILES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _join(target: str, name: str) -> str:
    return f"{target}/{name}" if name else target
