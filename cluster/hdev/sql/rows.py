"""A query's rows, with Python's types."""

import datetime
import json
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from hdev.errors import HdevError
from hdev.sql.shared_code import values


class Rows(list[tuple[Any, ...]]):
    """A list of tuples. `columns` has the names of the columns."""

    def __init__(self, columns: Sequence[str] = ()) -> None:
        super().__init__()
        self.columns = list(columns)


def _with_zone(text: str) -> datetime.datetime:
    moment, _, zone = text.rpartition(" ")
    return datetime.datetime.fromisoformat(moment).replace(tzinfo=datetime.UTC if zone == "UTC" else ZoneInfo(zone))


def _duration(text: str) -> datetime.timedelta:
    days, hours, minutes, seconds = map(float, re.split("[ :]", text.removeprefix("-")))
    length = datetime.timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
    return -length if text.startswith("-") else length


_READERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("tinyint", "smallint", "int", "bigint"), int),
    **dict.fromkeys(("float", "double"), float),
    "decimal": Decimal,
    "boolean": "true".__eq__,
    "binary": bytes.fromhex,
    "date": datetime.date.fromisoformat,
    "timestamp": datetime.datetime.fromisoformat,
    "timestamp with local time zone": _with_zone,
    "interval_day_time": _duration,
}


def _simple(type_name: str, text: str) -> Any:
    try:
        return _READERS.get(type_name, str)(text)
    except (ValueError, KeyError, OverflowError):
        raise HdevError(f"Python has no {type_name} such as {text}.", "Write CAST(... AS string) around it.") from None


def _column(kind: values.Type, texts: Sequence[str | None]) -> list[Any]:
    if kind.inner:
        return [None if text is None else values.parse_nested(text, kind, _simple) for text in texts]
    return [None if text is None else _simple(kind.name, text) for text in texts]


def of_batch(types: Sequence[str], batch: str) -> Iterator[tuple[Any, ...]]:
    """Returns the rows of a batch that the client has sent in its format `python`."""
    return zip(*map(_column, map(values.parse_type, types), json.loads(batch)), strict=True)
