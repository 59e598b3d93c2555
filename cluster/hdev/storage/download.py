"""Copies files out of HDFS. Each file appears whole or not at all, and only under its destination."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from hdev.errors import UsageError
from hdev.events import Listener, Progress
from hdev.files.local_files import is_hidden
from hdev.hadoop.entries import Entry
from hdev.hadoop.webhdfs import WebHdfs, in_parallel
from hdev.model import wording
from hdev.model.sources import local_path


def visible_files(hdfs: WebHdfs, root: Entry, skips: Callable[[str], bool] = is_hidden) -> list[Entry]:
    """Returns the files at or under `root` that are not hidden, in the order of their paths."""
    visible = hdfs.walk(root, lambda entry: not skips(entry.name))
    return sorted((entry for entry in visible if not entry.is_folder), key=lambda entry: entry.path)


def without_hidden(matches: list[Entry]) -> list[Entry]:
    """Returns a glob's matches that are not hidden. A single match stays, since the user may have named it directly."""
    return matches if len(matches) == 1 else [match for match in matches if not is_hidden(match.name)]


def get(hdfs: WebHdfs, listener: Listener, typed: str, destination: str, merge: bool, force: bool) -> list[Path]:
    destination = local_path(destination)
    sources = hdfs.existing(typed)
    target = Path(destination)
    into_folder = target.is_dir() or destination.endswith(("/", os.sep))
    if merge:
        sources = without_hidden(sources)
        if into_folder:
            if len(sources) != 1:
                raise UsageError(f"{typed} matches several paths.", "Name the file to merge them into.")
            target /= _safe(sources[0].name)
        files = {target: [part for source in sources for part in visible_files(hdfs, source)]}
        _copy(hdfs, listener, files, [], force, target.parent)
        return [target]

    roots = {target / _safe(root.name) if into_folder or len(sources) > 1 else target: root for root in sources}
    if len(roots) < len(sources):
        raise UsageError(f"{typed} matches several paths of the same name.", "Get their folders, or use --merge.")
    files, folders = {}, []
    for local, root in roots.items():
        for entry in hdfs.walk(root):
            path = local.joinpath(*map(_safe, filter(None, entry.path[len(root.path) :].split("/"))))
            if entry.is_folder:
                folders.append(path)
            else:
                files[path] = [entry]
    _copy(hdfs, listener, files, folders, force, next(iter(roots)).parent)
    return list(roots)


def _copy(
    hdfs: WebHdfs, listener: Listener, files: dict[Path, list[Entry]], folders: list[Path], force: bool, root: Path
) -> None:
    """Writes each local file from its parts. `root` is the user's own choice, and no link below it is followed."""
    _check_free(files, folders, force, root)
    total, done, counting = sum(part.size for parts in files.values() for part in parts), 0, threading.Lock()
    drafts = _Drafts()

    def pieces(parts: list[Entry]) -> Iterator[bytes]:
        nonlocal done
        for part in parts:
            for piece in hdfs.read(part):
                drafts.require_wanted()
                yield piece
                with counting:
                    done += len(piece)
                    listener(Progress("get", done, total))

    try:
        for folder in (root, *folders):
            folder.mkdir(parents=True, exist_ok=True)
        in_parallel(lambda path: drafts.write_whole(path, pieces(files[path]), force), files)
    except OSError as error:
        raise UsageError(f"{error.filename or root} cannot be written: {error.strerror}.") from error
    finally:
        drafts.abandon()


def _check_free(files: Iterable[Path], folders: Iterable[Path], force: bool, root: Path) -> None:
    for folder in folders:
        if folder != root and (folder.is_symlink() or folder.is_file()):
            raise UsageError(f"{folder} is a file or a link, where HDFS has a folder.", "Choose another destination.")
    taken = [path for path in files if os.path.lexists(path)]
    for path in taken:
        if path.is_dir() and not path.is_symlink():
            raise UsageError(f"{path} is a folder, where HDFS has a file.", "Choose another destination.")
    if taken and not force:
        raise UsageError(
            f"{wording.some(map(str, taken))} already {'exists' if len(taken) == 1 else 'exist'}. Nothing was copied.",
            "Choose another destination, or overwrite with --force.",
        )


class _Drafts:
    """The files that threads are writing. After a failure or Ctrl-C, hdev exits without waiting for those threads."""

    def __init__(self) -> None:
        self._paths: set[Path] = set()
        self._lock, self._is_abandoned = threading.Lock(), False

    def write_whole(self, path: Path, pieces: Iterable[bytes], force: bool) -> None:
        draft = path.with_name(f".hdev-{os.urandom(4).hex()}.part")
        with self._lock:
            self.require_wanted()
            file = draft.open("xb")
            self._paths.add(draft)
        try:
            with file:
                file.writelines(pieces)
            if not force and os.path.lexists(path):  # This disk takes two names for the same file.
                raise UsageError(
                    f"{path} would be overwritten by a name that differs only in case or accents.", "Get them apart."
                )
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
            self._paths.discard(draft)

    def require_wanted(self) -> None:
        if self._is_abandoned:
            raise UsageError("The copy was abandoned.")

    def abandon(self) -> None:
        with self._lock:
            self._is_abandoned = True
        for draft in self._paths.copy():
            with suppress(OSError):  # Windows cannot remove an open file.
                draft.unlink()


def _safe(name: str) -> str:
    if name in ("", ".", "..") or Path(name).name != name:
        raise UsageError(f"{name or '/'} is not a name that a file here can have.", "Get the paths inside it instead.")
    return name
