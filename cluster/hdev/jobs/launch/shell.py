"""Follows a shell script's plain variables, to tell the commands that it would give. Nothing is executed."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from tree_sitter import Node

from hdev.jobs.launch import parsing
from hdev.jobs.relocation import UNKNOWN

_MOST_ROUNDS = 20
_DEEPEST = 8
_MOST_STEPS = 50_000
_LONGEST_VALUE = 100_000
# The end of a word, and an empty word in quotes. texts.read takes such characters out of a script.
_BREAK, _EMPTY = "\x01", "\x02"
_ONLY_TALK = ("echo", "printf", "cat", "alias", "hdev")
_BRANCHES = ("if_statement", "case_statement")
_ARMS = ("elif_clause", "else_clause", "case_item")
_LOOPS = ("for_statement", "c_style_for_statement", "while_statement")


class Command(NamedTuple):
    words: list[str]
    line: int
    # Where its stdout goes.
    into: str | None
    in_loop: bool


class TooInvolved(Exception):
    pass


def unknown(source: str) -> str:
    return f"\0{quote(source, safe='')}\0"


def shown(text: str) -> str:
    """With each unknown value as the script writes it."""
    return re.sub(r"\$\{(\w+)\}(?!\w)", r"$\1", UNKNOWN.sub(lambda found: unquote(found[0][1:-1]), text))


def commands(scripts: Sequence[str], read: Callable[[str], str | None]) -> list[Command]:
    """The `scripts` share their variables. `read` gives the text of a file that one of them sources."""
    reader = _Reader(read)
    for script in scripts:
        reader.follow(script)
    for name in [name for name in reader.functions if name not in reader.called]:
        reader.call(name, [unknown(f"${number}") for number in range(1, 10)])  # It may be called as "$1".
    return reader.commands


def _text(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


class _Reader:
    def __init__(self, read: Callable[[str], str | None]) -> None:
        self._read = read
        self.commands: list[Command] = []
        self.functions: dict[str, Node] = {}
        self.called: set[str] = set()
        # A plain variable is a list of one.
        self._variables: dict[str, list[str]] = {"@": [], "PWD": ["."]}
        self._line: int | None = None
        self._depth = self._loops = self._steps = 0

    def follow(self, script: str) -> None:
        root = parsing.parse(script)
        if root.has_error and parsing.loses_a_command(root):
            raise TooInvolved
        self._nested(root)

    def call(self, name: str, arguments: list[str]) -> None:
        self.called.add(name)
        own = {"@", *re.findall(r"\blocal\s+(\w+)", _text(self.functions[name]))}
        outer, self._variables["@"] = {name: self._lookup(name, f"${name}") for name in own}, arguments
        self._nested(self.functions[name])
        self._variables |= outer

    def _nested(self, node: Node) -> None:
        if self._depth < _DEEPEST:
            self._depth += 1
            self._walk(node)
            self._depth -= 1

    def _follow_within(self, node: Node, script: str) -> None:
        """Its commands count as standing on the line of `node`."""
        outer, self._line = self._line, self._line or node.start_point.row + 1
        self.follow(script)
        self._line = outer

    def _walk(self, node: Node) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise TooInvolved
        body = node.child_by_field_name("body")
        if node.type == "variable_assignment":
            self._assign(node)
        elif node.type == "command":
            self._command(node, [])
        elif node.type == "redirected_statement" and body and body.type == "command":
            self._command(body, node.children_by_field_name("redirect"))
        elif node.type == "function_definition" and body:
            self.functions[_text(node.child_by_field_name("name"))] = body
        elif node.type in _BRANCHES:
            arms = [[child] for child in node.named_children if child.type in _ARMS]
            self._one_of([[child for child in node.named_children if child.type not in _ARMS], *arms])
        elif node.type == "list":
            self._walk(node.children[0])
            self._one_of([node.children[1:]], may_differ=node.children[0].type != "variable_assignment")
        elif node.type in _LOOPS:
            self._loop(node)
        elif node.type == "subshell":
            outer = dict(self._variables)
            self._one_of([node.named_children])
            self._variables = outer
        elif node.type == "unset_command":
            self._variables |= {_text(name): [""] for name in node.named_children}
        else:
            for child in node.named_children:
                self._walk(child)

    def _one_of(self, arms: Sequence[Sequence[Node]], may_differ: bool = True) -> None:
        """Afterwards a variable is known only if it does not matter which arm ran, if any."""
        before, changed = self._variables, dict[str, list[str]]()
        for arm in arms:
            self._variables = dict(before)
            for node in arm:
                self._walk(node)
            changed |= {name: value for name, value in self._variables.items() if value != before.get(name)}
        self._variables = before | {name: [unknown(f"${name}")] if may_differ else changed[name] for name in changed}

    def _loop(self, node: Node) -> None:
        name = _text(node.child_by_field_name("variable"))
        values = self._words(node.children_by_field_name("value"))
        body = node.child_by_field_name("body") or node.named_children[-1]
        if 0 < len(values) <= _MOST_ROUNDS and not any(UNKNOWN.search(value) or "*" in value for value in values):
            for value in values:
                self._variables[name] = [value]
                self._walk(body)
            return
        assigned = re.findall(r"(\w+)(?:\+?=|\+\+|--)", _text(node))
        self._forget([name, *assigned])
        self._loops += 1
        self._one_of([node.named_children])
        self._loops -= 1

    def _forget(self, names: Sequence[str]) -> None:
        self._variables |= {name: [unknown(f"${name}")] for name in names}

    def _assign(self, node: Node) -> None:
        name, value = _text(node.child_by_field_name("name")), node.child_by_field_name("value")
        earlier = self._lookup(name, f"${name}") if node.children[1].type == "+=" else []
        if "[" in name:
            self._forget([name.partition("[")[0]])
        elif value and value.type == "array":
            self._variables[name] = earlier + self._words(value.named_children)
        else:
            text = self._expand(value, quoted=True).replace(_BREAK, " ").replace(_EMPTY, "") if value else ""
            self._variables[name] = ["".join(earlier[:1]) + text]
        if sum(map(len, self._variables.get(name, ()))) + len(self._variables.get(name, ())) > _LONGEST_VALUE:
            raise TooInvolved

    def _command(self, node: Node, redirects: Sequence[Node]) -> None:
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        targets = [redirect.children_by_field_name("destination") for redirect in redirects]
        words = self._words([*parts, *(word for target in targets for word in target[1:])])
        if not words:
            return
        if node.has_error:
            words.append(unknown("what follows a syntax error"))
        first, *rest = words
        if first in self.functions:
            self.call(first, rest)
        elif first in ("source", ".") and rest and (script := self._read(rest[0])):
            self._follow_within(node, script)
        elif first in ("read", "let", "getopts", "mapfile", "readarray"):
            self._forget([re.split(r"\W", word)[0] for word in rest])
        elif first == "shift":
            self._variables["@"] = self._variables["@"][int(rest[0]) if "".join(rest).isdecimal() else 1 :]
        elif first == "set" and "--" in rest:
            self._variables["@"] = rest[rest.index("--") + 1 :]
        elif first.startswith("-") and self.commands:  # The backslash that continues a line was left out.
            self.commands[-1].words.extend(words)
        elif first not in _ONLY_TALK:
            for inner in [" ".join(rest)] if first == "eval" else self._inner_scripts(rest, redirects):
                self._follow_within(node, shown(inner))
            if first != "eval":
                written = (self._words(t[:1]) for t, r in zip(targets, redirects, strict=True) if _text(r)[0] == ">")
                line = self._line or node.start_point.row + 1
                self.commands.append(Command(words, line, "".join(next(written, [])) or None, self._loops > 0))

    def _inner_scripts(self, arguments: Sequence[str], redirects: Sequence[Node]) -> Iterator[str]:
        """As for `bash -c`, `docker exec` and `ssh`."""
        here = (_text(part) for redirect in redirects for part in redirect.children if part.type == "heredoc_body")
        return (text for text in (*arguments, *here) if re.search(r"(?s)\b(jar|streaming)\b.*\s-mapper\s", text))

    def _words(self, nodes: Sequence[Node]) -> list[str]:
        text, previous = "", None
        for node in (node for node in nodes if node.type != "comment"):
            # The parser cuts some words in two, as it does a list that goes on in the next line.
            gap = node.start_byte - previous.end_byte if previous else None
            is_joined = gap == 0 or (gap == len("\\\n") and text.endswith(","))
            text += ("" if is_joined else _BREAK) + self._expand(node, quoted=False)
            previous = node
        return [word.replace(_EMPTY, "") for word in text.split(_BREAK) if word]

    def _expand(self, node: Node, quoted: bool) -> str:
        text = _text(node)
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
                return joined if quoted else re.sub(r"\s+", _BREAK, joined)
            case "brace_expression":
                return _count(*re.findall(r"\d+", text)) or unknown(text)
            case "command_substitution":
                inner = node.named_children[0] if node.named_child_count == 1 else None
                words = self._words(inner.children) if inner and inner.type == "command" else []
                if words[:1] == ["seq"] and (numbers := _count(*["1", *words[1:]][-2:])) and len(words) <= 3:
                    return numbers
                for child in node.named_children:
                    self._walk(child)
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
        text = _text(node).strip()
        plain = re.fullmatch(r"\$\{?(\w+|[@*])(?:\[([@*]|\d+)\])?\}?", text)
        if plain:
            value = self._lookup(plain[1], text)
            if plain[1] in "@*" or plain[2] in ("@", "*"):
                return value
            return value[int(plain[2] or 0) :][:1]
        if default := re.match(r"\$\{(\w+):?([-=])", text):
            value = self._lookup(default[1], text)
            if value == [unknown(text)] or not any(value):  # As its author runs it, with nothing set.
                value = ["".join(self._expand(child, quoted=True) for child in node.named_children[1:])]
                self._variables |= {default[1]: value} if default[2] == "=" else {}
            return value
        return [unknown(text)]

    def _lookup(self, name: str, source: str) -> list[str]:
        if name.isdecimal():
            return self._variables["@"][int(name) - 1 :][: int(name) and 1] or [unknown(source)]
        return self._variables.get("@" if name == "*" else name, [unknown(source)])


def _unescaped(quoted: bytes) -> str:
    return re.sub(r'\\([$`"\\])|\\\n', r"\1", quoted.decode())


def _count(first: str = "", last: str = "", *step: str) -> str:
    """As separate words. Empty where there would be too many to follow."""
    if step or not (first.isdecimal() and last.isdecimal()) or int(last) - int(first) >= _MOST_ROUNDS:
        return ""
    return _BREAK.join(map(str, range(int(first), int(last) + 1)))
