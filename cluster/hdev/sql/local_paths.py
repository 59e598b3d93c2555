"""The host's side of LOAD DATA LOCAL, ADD FILE and INSERT OVERWRITE LOCAL DIRECTORY."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hdev.errors import UsageError
from hdev.events import Listener, Note
from hdev.files import local_files
from hdev.files.formats import Conversion
from hdev.files.local_files import LocalFile, is_hidden
from hdev.model import wording
from hdev.model.node import Node
from hdev.spec.plan import VISIBLE
from hdev.sql.shared_code import written_folders
from hdev.storage import node_files


@dataclass(frozen=True)
class LocalPaths:
    """The local paths of statements. A relative path starts at `base`, and `node` has what Hive wrote."""

    base: Path
    node: Node
    listener: Listener

    def pieces(self, typed: str, is_data: bool) -> Iterator[tuple[str, bytes]]:
        """Yields the files that a path or a glob names, in pieces. Data is converted, as by `put`."""
        for name, file in self._files(_without_scheme(typed), is_data).items():
            yield name, b""
            yield from ((name, piece) for piece in file.converted(Conversion(raw=not is_data)))

    def _files(self, typed: str, is_data: bool) -> dict[str, LocalFile]:
        if not (paths := local_files.matches(typed, str(self.base))):
            start = "" if os.path.isabs(os.path.expanduser(typed)) else f" in {self.base}"
            raise UsageError(f"{typed} does not exist{start}.")
        is_named = local_files.is_exact(typed, str(self.base), paths)
        files, taken, skipped = dict[str, LocalFile](), dict[str, Path](), list[str]()

        def is_wanted(path: Path) -> bool:
            is_skipped = is_data and is_hidden(path.name)
            skipped.extend([path.name] if is_skipped and path.name[0] == "_" and path.name != "_SUCCESS" else [])
            return not is_skipped

        for path in paths if is_named else filter(is_wanted, paths):
            own_name = local_files.stored_name(path)
            for inner, file in local_files.scan(path, is_wanted).files.items():
                name = (inner or own_name) if is_data else posixpath.join(own_name, inner).rstrip("/")
                files[local_files.claim(VISIBLE * (is_data and is_hidden(name)) + name, file.path, taken)] = file
        if skipped:
            self.listener(Note(f"Skipped, as Hive skips names that start with _: {wording.some(skipped)}"))
        if not files:
            raise UsageError(f"{typed} holds no files.")
        return files

    def require_replaceable(self, typed: str) -> None:
        with _explained():
            written_folders.require_replaceable(self._folder(typed))

    def replace(self, typed: str, on_node: str, files: Sequence[str]) -> None:
        with _explained(), written_folders.replacing(self._folder(typed)) as draft:
            node_files.fetch(self.node, {path: draft / path.removeprefix(f"{on_node}/") for path in files})
            if sum(path.is_file() for path in draft.rglob("*")) != len(files):
                raise UsageError(f"Not all of Hive's files for {typed} have arrived.")
        self.listener(Note(f"Wrote {wording.path(self._folder(typed))}"))

    def _folder(self, typed: str) -> Path:
        return self.base / os.path.expanduser(_without_scheme(typed))


def _without_scheme(typed: str) -> str:
    return typed.removeprefix("file://") if typed.startswith("file:///") else typed.removeprefix("file:")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except written_folders.NotWrittenByHive as error:
        raise UsageError(str(error), "Name a new folder.") from error
    except OSError as error:
        raise UsageError(f"{error.filename} cannot be written: {error.strerror}.") from error
