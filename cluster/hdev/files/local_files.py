"""Finds the local files that a path stands for, and the names that they take in HDFS."""

import os
import re
import stat
import time
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from hdev.errors import UsageError
from hdev.events import Listener, Note
from hdev.files import formats, globs, local_globs
from hdev.model import wording

# hdev_hive/written_folders.py puts this file into each local folder that Hive writes.
HIVE_RECORD = ".hdev-hive"
_WRITTEN_BY_JOBS = (
    r"_SUCCESS|part-([mr]-)?\d{5,}(\.(gz|bz2|deflate|snappy|lz4|zst|lzo|avro))?"
    r"|part-\d{5,}-[0-9a-f-]{36}(_\d{5})?[-.]c\d{3,}(\.\w+)+"  # By a DataFrame
    r"|\d{6}_\d+(_copy_\d+)?(\.(gz|bz2|deflate|snappy|lz4))?"  # By Hive
)
_OUTPUT_FILE = re.compile(rf"{_WRITTEN_BY_JOBS}|\.({_WRITTEN_BY_JOBS})\.crc")
# Hadoop reads no file whose name starts with one of these characters.
HIDDEN_STARTS = "_."
LEFT_BY_FILE_MANAGERS = re.compile(r"\.DS_Store|Thumbs\.db|[dD]esktop\.ini|\._.*|.*:Zone\.Identifier")
# Litter whose name a user may also have given to data.
_LOOKALIKE = re.compile(r"[^.].*~|~\$.*|.*-\d{8}-\d{6}-[0-9a-f]{9}\.prof")  # Left by editors and by --cprofile
_LITTER = re.compile(
    rf"{LEFT_BY_FILE_MANAGERS.pattern}|{_LOOKALIKE.pattern}|__MACOSX"
    r"|\.git|\.hg|\.svn|\.hdev|__pycache__|\.ipynb_checkpoints"  # Left by tools
    r"|\..*\.sw[op]|.*~|\.#.*|\.~lock\..*#"  # by editors
)
_SETTLED_NS = 2_000_000_000  # The coarsest clock that a file system keeps.


class LocalFile(msgspec.Struct, frozen=True):
    path: Path
    size: int
    # The file's size, times and inode.
    identity: str
    # False for a file so new that a second edit could keep its times.
    settled: bool

    @property
    def stamp(self) -> str:
        """A string that changes whenever the content does. It is empty for a file that is too new to tell."""
        return self.identity if self.settled else ""

    def require_unchanged(self) -> None:
        if not self.path.exists() or identity(self.path.stat()) != self.identity:
            raise UsageError(
                f"The input {self.path} changed before this run had read it.",
                "Run the job again. If something keeps writing to the file, run the job on a copy.",
            )

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Raises an error if the file has changed by the end of the block, in place of any other error."""
        try:
            yield
        except (OSError, UsageError):
            self.require_unchanged()
            raise
        self.require_unchanged()

    def as_it_was(self) -> Iterator[bytes]:
        """Yields the file's bytes, and raises an error if the file has changed since the scan."""
        with self.reading():
            yield from formats.chunks(self.path)

    def converted(self, conversion: formats.Conversion) -> Iterator[bytes]:
        """Returns the file's bytes as a job reads them, converted to UTF-8 if necessary."""
        with self.reading():
            encoding = conversion.source_encoding(self.path.name, formats.head(self.path))
        return formats.to_utf8(self.as_it_was(), encoding, self.path) if encoding else self.as_it_was()


class Tree(msgspec.Struct):
    """The files and folders of a local path. Names are relative to its place in HDFS, which is the empty name."""

    files: dict[str, LocalFile] = msgspec.field(default_factory=dict)
    folders: list[str] = msgspec.field(default_factory=list)
    renamed: dict[Path, str] = msgspec.field(default_factory=dict)
    # The files that were left out.
    litter: list[Path] = msgspec.field(default_factory=list)
    broken_links: dict[str, Path] = msgspec.field(default_factory=dict)

    def emptied(self, lost: Iterable[str]) -> list[str]:
        """Returns the outermost folders that held one of the `lost` files, and now have no data at any depth."""
        empty = set(self.folders)
        for name in self.files:
            empty.difference_update(_holders(name, until_hidden=True))
        enclosing = (empty.intersection([name, *_holders(name)]) for name in lost)
        return sorted({min(folders, key=len) for folders in enclosing if folders})


def _holders(name: str, until_hidden: bool = False) -> Iterator[str]:
    """Yields the folders around a name, from the inside out. `until_hidden` stops at a name that Hadoop skips."""
    while name:
        name, _, last = name.rpartition("/")
        if until_hidden and is_hidden(last):
            return
        yield name


def is_litter(name: str) -> bool:
    return _LITTER.fullmatch(name) is not None


def is_hidden(name: str) -> bool:
    """Returns whether Hadoop skips a name or a relative path when it lists a job's input."""
    return any(part.startswith(tuple(HIDDEN_STARTS)) for part in name.split("/"))


def composed(name: str) -> str:
    """Returns the name with its accents composed. macOS may decompose them, and WebHDFS cannot open such names."""
    return unicodedata.normalize("NFC", name)


def stored_name(path: Path) -> str:
    """Returns the name that a file gets in HDFS, which forbids colons."""
    name = Path(os.path.abspath(path)).name
    try:
        name.encode()
    except UnicodeEncodeError:
        raise UsageError(f"The name of {os.fsencode(path)!r} is not UTF-8, as HDFS needs.", "Rename it.") from None
    if name in ("", ".snapshot"):
        raise UsageError(f"HDFS cannot store {path} under its own name.", "Rename it, or name the files inside it.")
    return composed(name).replace(":", "-")


def selected(typed: str, base: str = "") -> list[Path]:
    """Returns the paths that a path or a glob names. A file whose own name looks like a glob wins."""
    text = os.path.expanduser(typed)
    for spelling in dict.fromkeys([text, composed(text), unicodedata.normalize("NFD", text)]):
        if os.path.lexists(os.path.join(base, spelling)):
            globs.require_one_meaning(typed, spelling.rstrip("/"), lambda: local_globs.select(text, base))
            return [Path(base, spelling)]
    if not globs.has_syntax(text):
        return []
    with globs.explained(typed):
        names = local_globs.select(text, base)
        names = names if names or text.isascii() else local_globs.select(text, base, composed)
    return [Path(base, name) for name in names]


def is_exact(typed: str, base: str, paths: Collection[Path]) -> bool:
    """Returns whether `paths`, which `typed` has selected, is just the file or folder of that very name."""
    names = {os.path.expanduser(typed), globs.unescaped(os.path.expanduser(typed))}
    return len(paths) == 1 and any(composed(str(Path(base, name))) == composed(str(*paths)) for name in names)


def matches(typed: str, base: str = "") -> list[Path]:
    """Returns the paths as `selected` does, without the backups and tools' files that a glob matches."""
    paths = selected(typed, base)
    return paths if is_exact(typed, base, paths) else [path for path in paths if not is_litter(path.name)]


def report_litter(paths: Iterable[Path], listener: Listener) -> None:
    """Lists the skipped files that a user may have meant as data."""
    if names := [str(wording.path(path)) for path in dict.fromkeys(paths) if _LOOKALIKE.fullmatch(path.name)]:
        listener(Note(f"Skipped, being named like backups or tools' files: {wording.some(names)}"))


def scan(source: Path, include: Callable[[Path], bool] = lambda path: True, allow_broken_links: bool = False) -> Tree:
    """Lists the files under a path. A path that `include` rejects is not even looked at."""
    tree = Tree()
    try:
        _scan(source, "", tree, (), include)
    except OSError as error:
        raise UsageError(f"{error.filename} cannot be read: {error.strerror}.", "Nothing was copied.") from error
    if tree.broken_links and not allow_broken_links:
        raise UsageError(
            f"{next(iter(tree.broken_links.values()))} cannot be read: it is a link to nothing.",
            "Bring back what the link led to, or remove the link. Nothing was copied.",
        )
    return tree


def identity(status: os.stat_result) -> str:
    """Returns a string that changes when the file is written or replaced."""
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_ino}"


def _scan(
    path: Path, name: str, tree: Tree, parents: tuple[tuple[int, int], ...], include: Callable[[Path], bool]
) -> None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        if not path.is_symlink():
            raise
        tree.broken_links[name] = path
        return
    if stat.S_ISREG(status.st_mode):
        settled = time.time_ns() - max(status.st_ctime_ns, status.st_mtime_ns) > _SETTLED_NS
        tree.files[name] = LocalFile(path, status.st_size, identity(status), settled)
        return
    if not stat.S_ISDIR(status.st_mode):
        raise UsageError(f"{path} is neither a file nor a folder.", "For a pipe, use `hdev run --input -`.")
    if (inode := (status.st_dev, status.st_ino)) in parents:
        raise UsageError(f"{path} is a link to a folder that holds it.", "Remove the link.")
    tree.folders.append(name)
    taken: dict[str, Path] = {}
    for child in sorted(path.iterdir()):
        if is_litter(child.name):
            tree.litter.append(child)
        elif include(child):
            stored = claim(stored_name(child), child, taken)
            if ":" in child.name:
                tree.renamed[child] = stored
            _scan(child, f"{name}/{stored}" if name else stored, tree, (*parents, inode), include)


def claim(name: str, path: Path, taken: dict[str, Path]) -> str:
    if taken.setdefault(name, path) != path:
        other, reason = taken[name], ""
        if other.name != path.name:
            is_twin = composed(other.name) == composed(path.name)
            reason = ", being two Unicode spellings of one name" if is_twin else ", since HDFS forbids colons"
        raise UsageError(
            f"{other} and {path} would both be stored as {name}{reason}.", "Rename one of them. Nothing was copied."
        )
    return name


def is_output_file(name: str) -> bool:
    return _OUTPUT_FILE.fullmatch(name) is not None


def is_partition(name: str) -> bool:
    """Returns whether Spark and Hive take a folder of that name for a column and its value, as in year=2024."""
    return "=" in name
