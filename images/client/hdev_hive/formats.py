"""Writes a query's rows as text. docs/hive.md describes each format."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

from hdev_hive import values
from hdev_hive.connection import Batch, HiveError, Result

_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
_NEEDS_QUOTES = re.compile(r'[",\r\n]|^$')
_BARE_IN_JSON = ("tinyint", "smallint", "int", "bigint", "float", "double", "decimal", "boolean")
_NOT_NUMBERS = ("NaN", "Infinity", "-Infinity")
_quoted = json.JSONEncoder(ensure_ascii=False).encode


def _as_in_java(number: float) -> str:
    """Returns a number as Hive itself writes it, in a file or inside an array."""
    if 1e-3 <= abs(number) < 1e7 or number == 0:
        return repr(number)
    if not math.isfinite(number):
        return json.dumps(number)
    first, _, exponent = f"{Decimal(repr(number)).normalize():E}".partition("E")
    return f"{first if '.' in first else f'{first}.0'}E{int(exponent)}"


def _texts(kind: values.Type, column: list[Any]) -> list[str | None]:
    as_text: Callable[[Any], str]
    if kind.name == "binary":
        as_text = lambda value: value.hex().upper()  # noqa: E731
    elif kind.name == "boolean":
        as_text = ("false", "true").__getitem__
    else:
        as_text = _as_in_java if kind.name in ("float", "double") else str
    return [None if value is None else as_text(value) for value in column]


def _columns(result: Result, batch: Batch) -> Iterator[tuple[values.Type, list[str | None]]]:
    return ((kind, _texts(kind, column)) for kind, column in zip(result.kinds, batch, strict=True))


def _lines(columns: Iterable[Sequence[str]], separator: str) -> str:
    return "\n".join(map(separator.join, zip(*columns, strict=True))) + "\n"


def _tab_separated(result: Result, escapes: bool) -> Iterator[str]:
    def cells(kind: values.Type, texts: list[str | None]) -> list[str]:
        if escapes and kind.name in ("string", "varchar", "char"):
            return ["NULL" if text is None else text.translate(_ESCAPES) for text in texts]
        return ["NULL" if text is None else text for text in texts]

    if result.has_header:
        yield "\t".join(result.names) + "\n"
    for batch in result.batches:
        yield _lines((cells(*column) for column in _columns(result, batch)), "\t")


def _text_table(result: Result) -> Iterator[str]:
    """Yields the rows as Hive reads them back from a text table whose columns end at tabs."""
    for batch in result.batches:
        columns = [["\\N" if text is None else text for text in texts] for _, texts in _columns(result, batch)]
        if any(re.search(r"[\t\n\r]", "".join(column)) for column in columns):
            raise HiveError("A value has a tab or a line end, so the next step could not read it. Use replace().")
        yield _lines(columns, "\t")


def _csv_cell(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _csv(result: Result) -> Iterator[str]:
    yield ",".join(map(_csv_cell, result.names)) + "\n"
    # Most readers skip an empty line, so a row's only value is quoted even if it is null.
    null = '""' if len(result.names) == 1 else ""
    for batch in result.batches:
        columns = (texts for _, texts in _columns(result, batch))
        yield _lines(([null if text is None else _csv_cell(text) for text in texts] for texts in columns), ",")


def _json_simple(type_name: str, text: str) -> str:
    return text if type_name in _BARE_IN_JSON and text not in _NOT_NUMBERS else _quoted(text)


def _json_joined(value: Any) -> str:
    """Returns the JSON of lists and dicts whose simple values are JSON already."""
    if isinstance(value, list):
        return f"[{', '.join(map(_json_joined, value))}]"
    if isinstance(value, dict):
        keys = (key if key[0] == '"' else f'"{key}"' for key in map(_json_joined, value))
        return "{" + ", ".join(map("{}: {}".format, keys, map(_json_joined, value.values()))) + "}"
    return "null" if value is None else str(value)


def _json_value(kind: values.Type, text: str | None) -> str:
    if text is None:
        return "null"
    return _json_joined(values.parse_nested(text, kind, _json_simple)) if kind.inner else _json_simple(kind.name, text)


def _distinct(names: Sequence[str]) -> list[str]:
    """Returns the names with a number after each repeated name, since an object has each key once."""
    keys: list[str] = []
    for name in names:
        numbered = (f"{name}_{number}" for number in range(2, len(names) + 2))
        keys.append(next(key for key in numbered if key not in (*names, *keys)) if name in keys else name)
    return keys


def _json(result: Result) -> Iterator[str]:
    keys, before = [f"{_quoted(name)}: " for name in _distinct(result.names)], "[\n"
    for batch in result.batches:
        columns = zip(keys, _columns(result, batch), strict=True)
        members = [[key + _json_value(kind, text) for text in texts] for key, (kind, texts) in columns]
        yield before + ",\n".join(f"  {{{', '.join(row)}}}" for row in zip(*members, strict=True))
        before = ",\n"
    yield "[]\n" if before == "[\n" else "\n]\n"


def _for_python(result: Result) -> Iterator[str]:
    """Yields each batch as a JSON list of columns, in which each value is a text or null."""
    return (json.dumps([texts for _, texts in _columns(result, batch)]) for batch in result.batches)


FORMATS: dict[str, Callable[[Result], Iterator[str]]] = {
    "tsv": partial(_tab_separated, escapes=True),
    "hive": partial(_tab_separated, escapes=False),
    "text table": _text_table,
    "csv": _csv,
    "json": _json,
    "python": _for_python,
}
