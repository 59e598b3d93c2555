"""Reads a Hive script as people save it, and checks its variables."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from hdev.errors import UsageError
from hdev.files import formats
from hdev.model import wording
from hdev.model.sources import local_path
from hdev.spec.options import PathLike


def decoded(content: bytes, name: str) -> str:
    try:
        text = content.decode(formats.Conversion().source_encoding("", content) or "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UsageError(f"Line {line} of {name} is not UTF-8.", "Save the script as UTF-8.") from None
    if "\0" in text:
        raise UsageError(f"{name} has zero bytes, as UTF-16 or a binary file has.", "Save the script as UTF-8.")
    return re.sub(r"\r\n?", "\n", text)


def read(path: Path) -> str:
    return decoded(b"".join(formats.chunks(path)), str(wording.path(path)))


def chosen(query: str | None, file: PathLike | None) -> tuple[str, str]:
    """Returns the script, and its name in messages."""
    if file is not None and query is None:
        return read(Path(local_path(os.fspath(file)))), os.fspath(file)
    if file is not None or not isinstance(query, str):
        raise UsageError("Hive needs either a query as text, or a file.", "Give only one of them.")
    if re.fullmatch(r"\S+\.(hql|sql|q)", query):
        raise UsageError(f"{query} is a file's name, and no statement.", f"Type `hdev sql -f {query}`.")
    return decoded(query.encode(errors="surrogateescape"), "the query"), ""


def as_settings(variables: Mapping[str, object]) -> dict[str, str]:
    """Returns the settings with which a session of Hive starts with those variables."""
    for name in variables:
        if not re.fullmatch(r"[\w.-]+", name):
            raise UsageError(f"{name!r} cannot be the name of a Hive variable.", "Use letters, digits, _, . and -.")
    return {f"set:hivevar:{name}": str(value) for name, value in variables.items()}
