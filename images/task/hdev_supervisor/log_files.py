"""The two files that hdev reads of each script. A full disk must not fail the script for their sake."""

import os
from _json import encode_basestring_ascii

from .stderr import Stderr
from .system import ignoring_errors, write_all, write_file


class LoggedStderr(Stderr):
    """The script's stderr, with a copy in the file STEM.log. The first line of that file names the task's input."""

    def __init__(self, work: str, stem: str, input_file: str) -> None:
        super().__init__(work)
        self._stem, self._heading, self._file = stem, os.fsencode(input_file.replace("\n", " ") + "\n"), 0

    def log(self, text: bytes) -> None:
        ignoring_errors(self._append, text)
        super().log(text)

    def mark_as_failed(self) -> None:
        ignoring_errors(self._append, b"")
        ignoring_errors(os.rename, f"{self._stem}.log", f"{self._stem}.failed")

    def _append(self, text: bytes) -> None:
        if not self._file:
            self._file, text = os.open(f"{self._stem}.log", os.O_WRONLY | os.O_CREAT, 0o666), self._heading + text
        write_all(self._file, text)


def write_report(stem: str, fields: dict[str, object]) -> None:
    """Replace the file STEM.json as a whole."""
    write_file(f"{stem}.draft", _as_json(fields).encode())
    os.rename(f"{stem}.draft", f"{stem}.json")


def _as_json(value: object) -> str:
    """Return the value as JSON. Importing the module json would add a quarter to the supervisor's time."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_json(name)}: {_as_json(inner)}" for name, inner in value.items()) + "}"
    if isinstance(value, str):  # An argument or a variable may hold bytes that are not UTF-8.
        return encode_basestring_ascii(value.encode(errors="surrogateescape").decode(errors="replace"))
    return "null" if value is None else str(value).lower()
