"""Parses shell text with tree-sitter, in spellings that it reads as bash does."""

import itertools
import re
import shlex
from collections.abc import Iterator

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_BASH = Language(tree_sitter_bash.language())
_MOST_PASSES = 50


def parse(script: str) -> Node:
    source = _respelled(script.encode())
    for _ in range(_MOST_PASSES):
        root = Parser(_BASH).parse(source).root_node
        if not (end := next(_unended_assignments(root, source), None)):
            break
        source = source[:end] + b";" + source[end:]
    return root


def loses_a_command(node: Node) -> bool:
    """Whether a syntax error has swallowed a Streaming command."""
    text = node.text or b""
    if node.type in ("command", "comment", "heredoc_body", "variable_assignment"):
        return node.has_error and b"\n" in text.replace(b"\\\n", b"") and b"-mapper" in text
    return any(map(loses_a_command, node.children)) if node.children else b"-mapper" in text


def _nodes(node: Node) -> Iterator[Node]:
    yield node
    for child in node.named_children:
        yield from _nodes(child)


def _respelled(source: bytes) -> bytes:
    """It misreads `a-$X-$Y`, `"a"\\$`, and two commands in backticks."""
    nodes = list(_nodes(Parser(_BASH).parse(source).root_node))
    unquoted = (node for node in nodes if node.parent and node.parent.type not in ("string", "heredoc_body"))
    ends = {node.end_byte for node in unquoted if node.type in ("string", "expansion", "simple_expansion")}
    literal = (node for node in nodes if node.type in ("raw_string", "ansi_c_string", "comment"))
    untouched = {position for node in literal for position in range(node.start_byte, node.end_byte)}
    backticks = itertools.cycle([b"$( ", b")"])

    def other_spelling(found: re.Match[bytes]) -> bytes:
        if found.start() in ends and found[0][:1] == b"\\" and found[0][1:].isascii():
            return shlex.quote(found[0][1:].decode()).encode()
        if found.start() in untouched or found[0][:1] == b"\\":
            return found[0]
        return b"${" + found[1] + b"}" if found[1] else next(backticks)

    return re.sub(rb"\\.|`|\$([A-Za-z_]\w*|\d)", other_spelling, source)


def _unended_assignments(root: Node, source: bytes) -> Iterator[int]:
    """After a line such as `A=1 B=2`, it takes the next line for the command that those are for."""
    for node in _nodes(root):
        is_prefix = node.parent and node.parent.type in ("command", "variable_assignments", "ERROR")
        is_followed = is_prefix and node.type == "variable_assignment" and node.next_sibling
        if is_followed and re.compile(rb"[ \t]*(#.*)?\n").match(source, node.end_byte):
            yield node.end_byte
