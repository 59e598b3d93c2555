"""What the globs of Hadoop and of bash have in common: wildcards, sets of characters, escapes and braces.

hdfs_globs.py and local_globs.py add each program's own rules. Tests compare both with the real program, and a
pattern that they do not cover is refused.
"""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import msgspec

from hdev.errors import UsageError
from hdev.model import wording

MOST_ALTERNATIVES = 10_000
_LONGEST_PATTERN = 4096
# An escaped character, or a plain one.
CHARACTER = re.compile(r"\\.|.", re.DOTALL)
# The same, except that a whole set such as [a-z] is one token.
TOKEN = re.compile(r"\[[!^]?+\]?+(?:\[:\w+:\]|\\.|[^\]\\])*+\]|\\.|.", re.DOTALL)
_MEMBER = re.compile(r"(\[:\w+:\])|(\\.|.)(?:-(\\.|.))?", re.DOTALL)
_CLASSES: dict[str, Callable[[str], bool]] = {
    "[:alpha:]": str.isalpha,
    "[:upper:]": str.isupper,
    "[:lower:]": str.islower,
    "[:digit:]": "0123456789".__contains__,
    "[:xdigit:]": "0123456789abcdefABCDEF".__contains__,
    "[:alnum:]": lambda character: character.isalpha() or character.isdecimal(),
}


class BadGlob(Exception):
    """A glob is refused, for the reason in the message. `explained` turns this into an error for the user."""


class CharacterSet(msgspec.Struct, frozen=True):
    """One character out of several, as in [a-z_]."""

    is_negated: bool
    ranges: Sequence[tuple[str, str]] = ()
    classes: Sequence[Callable[[str], bool]] = ()

    @classmethod
    def parse(cls, token: str) -> "CharacterSet":
        is_negated = token[1] in "!^"
        members = _MEMBER.findall(token[1 + is_negated : -1])
        if unknown := [name for name, _, _ in members if name and name not in _CLASSES]:
            raise BadGlob(f"hdev does not know the class {unknown[0]}")
        ranges = [(first[-1], (last or first)[-1]) for name, first, last in members if not name]
        return cls(is_negated, ranges, [_CLASSES[name] for name, _, _ in members if name])

    def __contains__(self, character: str) -> bool:
        is_in_range = any(first <= character <= last for first, last in self.ranges)
        return (is_in_range or any(test(character) for test in self.classes)) != self.is_negated


class NamePattern:
    """The pattern for one name of a path, after its braces have been expanded."""

    def __init__(self, text: str) -> None:
        tokens = TOKEN.findall(text)
        if "\\" in tokens:
            raise BadGlob("a backslash stands before a slash or at the end")
        # Each item is the characters that may stand at one position. None stands for a star.
        self._items = [_item(token) for token in tokens]
        plain = [item for item in self._items if isinstance(item, str)]
        # The only name that matches, or None if the pattern has a wildcard.
        self.literal = "".join(plain) if len(plain) == len(tokens) else None
        self.starts_with_dot = self._items[:1] == ["."]

    def matches(self, name: str) -> bool:
        # These are the positions in the name at which the items so far can end. Many stars cannot make this slow.
        ends: Sequence[int] = [0]
        for allowed in self._items:
            if allowed is None:
                ends = range(ends[0], len(name) + 1)
            elif not (ends := [end + 1 for end in ends if end < len(name) and name[end] in allowed]):
                return False
        return ends[-1] == len(name)


def _item(token: str) -> str | CharacterSet | None:
    if token == "*":
        return None
    if token == "?":
        return CharacterSet(is_negated=True)
    return CharacterSet.parse(token) if is_set(token) else token[-1]


def is_set(token: str) -> bool:
    return token.startswith("[") and len(token) > 1


def has_syntax(text: str) -> bool:
    return re.search(r"[\\*?\[{]", text) is not None


def escaped(path: str) -> str:
    """Returns a glob that matches only that path."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path)


def unescaped(pattern: str) -> str:
    return "".join(token[-1] for token in CHARACTER.findall(pattern))


def expand_braces(
    pattern: str, tokens: re.Pattern[str], choices: Callable[[list[str]], Sequence[str] | None]
) -> list[str]:
    """Returns the patterns that braces stand for, from left to right.

    `choices` gets the texts between the commas of a pair of braces. It returns what replaces the pair, or None to
    keep the pair.
    """
    if len(pattern) > _LONGEST_PATTERN:
        raise BadGlob(f"it has more than {_LONGEST_PATTERN:,} characters")
    expanded, pending = [], [(pattern, 0)]
    while pending:
        text, offset = pending.pop()
        start = next((token.start() for token in tokens.finditer(text, offset) if token[0] == "{"), None)
        if start is None:
            expanded.append(text)
            continue
        parts, end = _between_braces(text, start, tokens)
        if (chosen := choices(parts)) is None:
            pending.append((text, start + 1))
        else:
            pending += [(text[:start] + choice + text[end:], start) for choice in reversed(chosen)]
        require_few(len(expanded) + len(pending))
    return expanded


def require_few(alternatives: int) -> None:
    if alternatives > MOST_ALTERNATIVES:
        raise BadGlob(f"its braces give more than {MOST_ALTERNATIVES:,} alternatives")


def _between_braces(text: str, start: int, tokens: re.Pattern[str]) -> tuple[list[str], int]:
    """Returns the texts between the commas of the braces that open at `start`, and the position after them."""
    parts, depth, part_start = [], 0, start + 1
    for token in tokens.finditer(text, start):
        if depth == 1 and token[0] in (",", "}"):
            parts.append(text[part_start : token.start()])
            part_start = token.end()
        depth += (token[0] == "{") - (token[0] == "}")
        if depth == 0:
            return parts, token.end()
    raise BadGlob("a { has no }")


@contextmanager
def explained(typed: str) -> Iterator[None]:
    try:
        yield
    except BadGlob as reason:
        raise UsageError(
            f"The glob {wording.visible(typed)} cannot be used: {reason}.",
            "Correct it, or name the paths one by one. A backslash before * ? [ ] { } or \\ makes it plain text.",
        ) from None


def require_one_meaning(typed: str, path: str, select: Callable[[], Sequence[str]]) -> None:
    """Refuses `typed` if it is the exact name of `path`, and as a glob selects other paths too."""
    with suppress(BadGlob):
        if re.search(r"[*?]", typed) and path in (selected := select()) and len(selected) > 1:
            others = wording.some(other for other in selected if other != path)
            raise UsageError(
                f"{typed} is the name of one file or folder, and as a glob it also matches {others}.",
                f"For that one alone, write {shlex.quote(escaped(typed))}. For all of them, rename that one first.",
            )
