"""Reads Hive's types, and the text in which HiveServer2 sends an array, a map or a struct."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

_NAME = re.compile(r"([^<>,(]*)(\([^)]*\))?")
# The text is like JSON, but has no quotes around an interval, NaN, or a key that is no string.
_BARE = re.compile(r"-?\d+ \d+:\d+:[\d.]+|[^,:\]}]+")
_DECODER = json.JSONDecoder()


class Type(NamedTuple):
    """A type such as `map`, with the types inside it. A struct also has the names of its fields."""

    name: str
    inner: tuple["Type", ...] = ()
    fields: tuple[str, ...] = ()

    def holds(self, name: str) -> bool:
        return any(inner.name == name or inner.holds(name) for inner in self.inner)


# Turns the text of a value that is no array, map or struct into any form.
Convert = Callable[[str, str], Any]


def parse_type(text: str) -> Type:
    return _type_at(text, 0)[0]


def _type_at(text: str, position: int) -> tuple[Type, int]:
    match = _NAME.match(text, position)
    assert match
    name, position, inner, fields = match[1], match.end(), list[Type](), list[str]()
    if not text.startswith("<", position):
        return Type(name), position
    while text[position] != ">" and text[position + 1] != ">":
        position += 1
        if name == "struct":
            fields.append(text[position : (colon := text.index(":", position))])
            position = colon + 1
        found, position = _type_at(text, position)
        inner.append(found)
    return Type(name, tuple(inner), tuple(fields)), text.index(">", position) + 1


def parse_nested(text: str, kind: Type, convert: Convert) -> Any:
    """Returns lists and dicts, in which `convert` has made each simple value from its type's name and its text."""
    return _value_at(text, 0, kind, convert)[0]


def _value_at(text: str, position: int, kind: Type, convert: Convert) -> tuple[Any, int]:
    if text.startswith("null", position):
        return None, position + len("null")
    if text[position] == '"':
        string, end = _DECODER.raw_decode(text, position)
        return convert(kind.name, string), end
    if text[position] not in "[{":
        bare = _BARE.match(text, position)
        assert bare
        return convert(kind.name, bare[0]), bare.end()
    if text[position + 1] in "]}":
        return ([] if kind.name == "array" else {}), position + 2
    keys, values = list[Any](), list[Any]()
    while text[position] not in "]}":
        position, of_value = position + 1, kind.inner[-1]
        if kind.name == "struct":
            of_value, field = kind.inner[len(keys)], kind.fields[len(keys)]
            keys.append(convert("string", field))
            position = text.index('":', position) + 2
        elif kind.name != "array":
            key, position = _value_at(text, position, kind.inner[0] if kind.name == "map" else Type("int"), convert)
            of_value = of_value if kind.name == "map" else kind.inner[int(key)]
            keys.append(key)
            position += 1
        value, position = _value_at(text, position, of_value, convert)
        values.append(value)
    return (values if kind.name == "array" else dict(zip(keys, values, strict=True))), position + 1
