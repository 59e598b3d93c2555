"""Cuts a script into statements, which HiveServer2 takes only one at a time."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_STRING = r"'(?:[^'\\]|\\.)*'|\"(?:[^\"\\]|\\.)*\"|`[^`]*`"
_SQL = re.compile(rf"(?s){_STRING}|--[^\n]*|/\*.*?\*/|\\;|/\*|[^'\"`;\\/-]+|.")
# In a command, as in `dfs -ls /*` or `set a=it's`, only a comment and the semicolon have a meaning.
_COMMAND = re.compile(r"(?s)'[^'\n]*'|\"[^\"\n]*\"|(?<!\S)--[^\n]*|\\;|.")
_COMMAND_START = re.compile(r"(?i)!|(set|reset|dfs|add|list|source|delete(?!\s+from\b))\b")
_BETWEEN = re.compile(r"(?s)(?:[\s;]|--[^\n]*|/\*.*?\*/)*")
_OPENERS = ("'", '"', "`", "/*")


class Statement(NamedTuple):
    """A statement without its `--` comments and its semicolon. `line` is the script's line on which it starts."""

    line: int
    text: str
    has_semicolon: bool


class Unclosed(ValueError):
    def __init__(self, line: int, opener: str) -> None:
        super().__init__(f"The {'comment' if opener == '/*' else f'quote {opener}'} is never closed.")
        self.line = line


def split(script: str) -> list[Statement]:
    statements, position, line = list[Statement](), 0, 1
    while True:
        start = _BETWEEN.match(script, position).end()  # type: ignore[union-attr]
        if start == len(script):
            return statements
        line += script.count("\n", position, start)
        is_command, pieces, position = bool(_COMMAND_START.match(script, start)), list[str](), len(script)
        for token in (_COMMAND if is_command else _SQL).finditer(script, start):
            if token[0] in _OPENERS and not is_command:
                raise Unclosed(line + script.count("\n", start, token.start()), token[0])
            if token[0] == ";":
                position = token.start()
                break
            if not token[0].startswith("--"):
                pieces.append(";" if token[0] == "\\;" else token[0])
        statements.append(Statement(line, "".join(pieces).rstrip(), position < len(script)))
        line += script.count("\n", start, position)


def typed(read_line: Callable[[str], str]) -> Iterator[str]:
    """Yields what is typed at a prompt, whenever it ends with a whole statement. Ctrl-C drops the typed lines."""
    text = ""
    while True:
        try:
            text += read_line("    > " if text else "hive> ") + "\n"
            statements = split(text)
        except EOFError:
            return
        except KeyboardInterrupt:
            print()
            text = ""
        except Unclosed:
            continue
        else:
            if not statements or statements[-1].has_semicolon or text.strip().lower() in ("quit", "exit"):
                yield text
                text = ""
