"""Expands a shell's words, as far as plain variables go. What else they hold is marked as unknown."""

import re
from collections.abc import Callable, Iterable, Sequence
from urllib.parse import quote, unquote

from tree_sitter import Node

from hdev.jobs.relocation import UNKNOWN

MOST_ROUNDS = 20
# The end of a word, and an empty word in quotes. texts.read takes such characters out of a script.
_BREAK, _EMPTY = "\x01", "\x02"
# Among the variables once any of them may have been set unseen.
ANY_MAY_BE_SET = "*set"


def unknown(source: str) -> str:
    return f"\0{quote(source, safe='')}\0"


def shown(text: str) -> str:
    """With each unknown value as the script writes it."""
    return re.sub(r"\$\{(\w+)\}(?!\w)", r"$\1", UNKNOWN.sub(lambda found: unquote(found[0][1:-1]), text))


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


class Expander:
    """`on_substitution` is given each command inside $(...)."""

    def __init__(self, on_substitution: Callable[[Node], None]) -> None:
        self._on_substitution = on_substitution
        # A plain variable is a list of one.
        self.variables: dict[str, list[str]] = {"@": [], "PWD": ["."]}

    def forget(self, names: Iterable[str]) -> None:
        self.variables |= {name: [unknown(f"${name}")] for name in names}

    def value(self, node: Node | None) -> str:
        """As on the right of an assignment."""
        return self._expand(node, quoted=True).replace(_BREAK, " ").replace(_EMPTY, "") if node else ""

    def words(self, nodes: Sequence[Node]) -> list[str]:
        text, previous = "", None
        for node in (node for node in nodes if node.type != "comment"):
            # The parser cuts some words in two, as it does a list that goes on in the next line.
            gap = node.start_byte - previous.end_byte if previous else None
            is_joined = gap == 0 or (gap == len("\\\n") and text.endswith(","))
            text += ("" if is_joined else _BREAK) + self._expand(node, quoted=False)
            previous = node
        return [word.replace(_EMPTY, "") for word in text.split(_BREAK) if word]

    def _expand(self, node: Node, quoted: bool) -> str:
        text = text_of(node)
        match node.type:
            case "word" | "number":
                return re.sub(r"(?s)\\(.)", r"\1", text) if not node.named_children else unknown(text)
            case "raw_string":
                return text[1:-1] or _EMPTY
            case "ansi_c_string":
                return text[2:-1].encode("latin-1", "backslashreplace").decode("unicode_escape", "replace").strip("\0")
            case "string":
                return self._in_quotes(node) or ("" if "@" in text else _EMPTY)
            case "concatenation" | "command_name":
                return "".join(self._expand(child, quoted) for child in node.children)
            case "simple_expansion" | "expansion":
                joined = _BREAK.join(self._value(node))
                if not quoted and not set("".join(self.variables.get("IFS", [])).strip()).isdisjoint(joined):
                    return unknown(text)
                return joined if quoted else re.sub(r"\s+", _BREAK, joined)
            case "brace_expression":
                return _count(*re.findall(r"\d+", text)) or unknown(text)
            case "command_substitution":
                inner = node.named_children[0] if node.named_child_count == 1 else None
                words = self.words(inner.children) if inner and inner.type == "command" else []
                if words[:1] == ["seq"] and (numbers := _count(*["1", *words[1:]][-2:])) and len(words) <= 3:
                    return numbers
                for child in node.named_children:
                    self._on_substitution(child)
                return "." if words == ["pwd"] else unknown(text)
            case "$" | "=" | "==":
                return text
        return unknown(text)

    def _in_quotes(self, node: Node) -> str:
        source, pieces, done = node.text or b"", [], 1
        for child in (child for child in node.named_children if child.type != "string_content"):
            # The parser may count the spaces before an expansion as its own.
            start = child.end_byte - len((child.text or b"").lstrip()) - node.start_byte
            pieces += [_unescaped(source[done:start]), self._expand(child, quoted=True)]
            done = child.end_byte - node.start_byte
        return "".join([*pieces, _unescaped(source[done:-1])])

    def _value(self, node: Node) -> list[str]:
        text = text_of(node).strip()
        plain = re.fullmatch(r"\$\{?(\w+|[@*])(?:\[([@*]|\d+)\])?\}?", text)
        if plain:
            value = self.lookup(plain[1], text)
            if plain[1] in "@*" or plain[2] in ("@", "*"):
                return value
            return value[int(plain[2] or 0) :][:1] or [unknown(text)]
        if default := re.match(r"\$\{(\w+)(:?)([-=])", text):
            value = self.lookup(default[1], text)
            # As its author runs it, with nothing set.
            is_unset = value == [unknown(text)] and (default[1].isdecimal() or ANY_MAY_BE_SET not in self.variables)
            if is_unset or (default[2] and not any(value)):
                value = ["".join(self._expand(child, quoted=True) for child in node.named_children[1:])]
                self.variables |= {default[1]: value} if default[3] == "=" else {}
            return value
        return [unknown(text)]

    def lookup(self, name: str, source: str) -> list[str]:
        if name.isdecimal():
            return self.variables["@"][int(name) - 1 :][: int(name) and 1] or [unknown(source)]
        return self.variables.get("@" if name == "*" else name, [unknown(source)])


def _unescaped(quoted: bytes) -> str:
    return re.sub(r'\\([$`"\\])|\\\n', r"\1", quoted.decode())


def _count(first: str = "", last: str = "", *step: str) -> str:
    """As separate words. Empty where there would be too many to follow."""
    if step or not (first.isdecimal() and last.isdecimal()) or int(last) - int(first) >= MOST_ROUNDS:
        return ""
    return _BREAK.join(map(str, range(int(first), int(last) + 1)))
