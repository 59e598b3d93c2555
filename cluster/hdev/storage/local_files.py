"""Finds the local files that a path stands for, and the names that they take in HDFS."""

import glob
import os
import re
import stat
import time
from dataclasses import dataclass, field
from pathlib import Path

from hdev.errors import UsageError

_LITTER = re.compile(
    r"\.DS_Store|Thumbs\.db|[dD]esktop\.ini|__MACOSX|\._.*|.*:Zone\.Identifier"  # Left by file managers
    r"|\.git|\.hg|\.svn|\.hdev|__pycache__|\.ipynb_checkpoints"  # by tools
    r"|\..*\.sw[op]|.*~|~\$.*|\.~lock\..*#"  # by editors
)
_SETTLED_NS = 2_000_000_000  # The coarsest clock that a file system keeps.


@dataclass(frozen=True)
class LocalFile:
    path: Path
    size: int
    # Changes whenever the content does. Empty for a file so new that a second edit could keep its times.
    stamp: str


@dataclass
class Tree:
    """Names are relative to the source's own place in HDFS, which is the empty name."""

    files: dict[str, LocalFile] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    renamed: dict[Path, str] = field(default_factory=dict)


def is_litter(name: str) -> bool:
    return _LITTER.fullmatch(name) is not None


def stored_name(path: Path) -> str:
    """HDFS forbids colons."""
    name = Path(os.path.abspath(path)).name
    try:
        name.encode()
    except UnicodeEncodeError:
        raise UsageError(f"The name of {os.fsencode(path)!r} is not UTF-8, as HDFS needs.", "Rename it.") from None
    if name in ("", ".snapshot"):
        raise UsageError(f"HDFS cannot store {path} under its own name.", "Rename it, or name the files inside it.")
    return name.replace(":", "-")


def matches(typed: str | os.PathLike[str]) -> list[Path]:
    """What a path or a glob names. A file whose own name looks like a glob wins."""
    text = os.path.expanduser(typed)
    if os.path.exists(text):
        return [Path(text)]
    return [Path(found) for found in sorted(glob.glob(text, recursive=True)) if not is_litter(Path(found).name)]


def scan(source: Path) -> Tree:
    tree = Tree()
    try:
        _scan(source, "", tree, ())
    except OSError as error:
        broken = isinstance(error, FileNotFoundError) and os.path.islink(error.filename)
        reason = "it is a link to nothing" if broken else error.strerror
        raise UsageError(f"{error.filename} cannot be read: {reason}.", "Nothing was copied.") from error
    return tree


def _scan(path: Path, name: str, tree: Tree, parents: tuple[tuple[int, int], ...]) -> None:
    about = path.stat()
    if stat.S_ISREG(about.st_mode):
        settled = time.time_ns() - max(about.st_ctime_ns, about.st_mtime_ns) > _SETTLED_NS
        stamp = f"{about.st_size}-{about.st_mtime_ns}-{about.st_ctime_ns}-{about.st_ino}" if settled else ""
        tree.files[name] = LocalFile(path, about.st_size, stamp)
        return
    if not stat.S_ISDIR(about.st_mode):
        raise UsageError(f"{path} is neither a file nor a folder.", "For a pipe, use `hdev run --input -`.")
    if (identity := (about.st_dev, about.st_ino)) in parents:
        raise UsageError(f"{path} is a link to a folder that holds it.", "Remove the link.")
    tree.folders.append(name)
    taken: dict[str, Path] = {}
    for child in sorted(path.iterdir()):
        if not is_litter(child.name):
            stored = claim(stored_name(child), child, taken)
            if stored != child.name:
                tree.renamed[child] = stored
            _scan(child, f"{name}/{stored}" if name else stored, tree, (*parents, identity))


def claim(name: str, path: Path, taken: dict[str, Path]) -> str:
    if taken.setdefault(name, path) != path:
        raise UsageError(
            f"{taken[name]} and {path} would both be stored as {name}"
            + (", since HDFS forbids colons." if ":" in path.name + taken[name].name else "."),
            "Rename one of them. Nothing was copied.",
        )
    return name
