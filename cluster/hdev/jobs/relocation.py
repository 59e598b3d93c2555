"""Finds the files that a command from another machine names, such as /home/me/mapper.py, in the job's folder."""

import glob
import os
import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from hdev.jobs import commands, manifest

# What stands in a word for a value that only a running shell would know.
UNKNOWN = re.compile("\0[^\0]*\0")
_INTERPRETERS = ("bash", "sh", "perl", "ruby", "awk", "gawk")


class Relocator:
    """`bases` are the folders in which the command may have been typed."""

    def __init__(self, folder: Path, shipped: manifest.Manifest, bases: Sequence[Path]) -> None:
        self._folder, self._bases = folder, bases
        self._names = [*shipped.sizes, *shipped.folders, *shipped.left_out]

    def find(self, path: str) -> Path | None:
        path = os.path.expanduser(path)
        exact = [Path(os.path.abspath(base / path)) for base in self._bases if os.path.exists(base / path)]
        if exact and (not os.path.isabs(path) or exact[0].is_relative_to(self._folder)):
            return exact[0]
        # An absolute path may lead to another copy of the job.
        return self._by_ending(path) or next(iter(exact), None)

    def _by_ending(self, path: str) -> Path | None:
        parts = posixpath.normpath(path).split("/")
        for count in range(len(parts), 0, -1):
            ending = "/" + "/".join(parts[-count:])
            found = [self._folder / name for name in self._names if f"/{name}".endswith(ending)]
            beside = [match for match in found if match.parent == self._bases[0]]
            if found:
                return (beside or found)[0] if len(beside or found) == 1 else None
        return None

    def side_files(self, items: Sequence[str]) -> dict[str, Path | str]:
        """By the names that a task sees. What was not found stays text."""
        found: dict[str, Path | str] = {}
        for item in items:
            path, _, name = item.partition("#")
            if matches := self._matches(path):
                found |= {name or match.name: match for match in matches}
            else:
                found[name or posixpath.basename(path.rstrip("/").removeprefix("hdfs:"))] = self.find(path) or path
        return found

    def _matches(self, pattern: str) -> list[Path]:
        if not glob.has_magic(pattern) or UNKNOWN.search(pattern):
            return []
        every = ([base / name for name in sorted(glob.glob(pattern, root_dir=base))] for base in self._bases)
        return [Path(os.path.abspath(path)) for path in next(filter(None, every), [])]

    def program(self, text: str, sides: Mapping[str, Path | str]) -> tuple[list[str], int | None, Path | None]:
        """Its words; and where its script stands among them, with the file if that was found."""
        words = split(text)
        position = script_position(words)
        if position is None:
            return words, None, None
        name = posixpath.normpath(words[position])
        found = sides.get(name) or self.find(name)
        if isinstance(found, Path) and found.is_file() and (found.suffix or found.is_relative_to(self._folder)):
            return words, position, found
        is_script = position or posixpath.splitext(name)[1] in commands.SCRIPT_ENDINGS or UNKNOWN.search(name)
        return words, position if is_script else None, None


def split(text: str) -> list[str]:
    """As Streaming splits a command: at spaces outside quotes, with no escapes."""
    reader = shlex.shlex(text, posix=True)
    reader.whitespace_split, reader.commenters, reader.escape = True, "", ""
    try:
        return list(reader)
    except ValueError:
        return text.split()


def script_position(words: Sequence[str]) -> int | None:
    """None for `python -c` and its like."""
    for position, word in enumerate(words):
        name = posixpath.basename(word)
        if word in ("-c", "-m", "-e") or (name.endswith("awk") and "-f" not in words):
            return None
        leads_to_script = "".join(words[position + 1 : position + 2]).endswith(".py") and UNKNOWN.search(name)
        is_interpreter = name in ("env", *_INTERPRETERS) or commands.python_version(name) is not None
        if not (is_interpreter or leads_to_script or word.startswith("-")):
            return position
    return None


def moved(words: Sequence[str], position: int, script: str) -> list[str]:
    """With the script at its new place. An argument that lay beside it there does so here."""
    there, here = posixpath.dirname(words[position]), posixpath.dirname(script)
    is_elsewhere = there.startswith(("/", "\0", "~"))
    arguments = (
        posixpath.join(here, word[len(there) + 1 :]) if is_elsewhere and word.startswith(f"{there}/") else word
        for word in words[position + 1 :]
    )
    return [*words[:position], script, *arguments]


def with_plain_python(words: Sequence[str], position: int) -> list[str]:
    """Another machine's python3.6 or $PYTHON becomes a name that hdev's clusters have."""
    if not position or not words[position].endswith(".py"):
        return list(words)
    versions = (commands.python_version(posixpath.basename(word)) or "" for word in words[:position])
    options = [word for word in words[:position] if word.startswith("-")]
    return [commands.PYTHON + "".join(versions)[:1], *options, *words[position:]]
