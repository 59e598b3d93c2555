"""Follows a shell script, to tell the commands that it would give. Nothing is executed."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from hdev.jobs.launch import parsing, texts
from hdev.jobs.launch.expansion import ANY_MAY_BE_SET, MOST_ROUNDS, Expander, shown, text_of, unknown
from hdev.jobs.relocation import UNKNOWN

# Gives what a path names, for a shell in that folder.
Find = Callable[[str, Path], Path | None]

_DEEPEST = 8
_MOST_STEPS = 50_000
_LONGEST_VALUE = 100_000
_ONLY_TALK = ("echo", "printf", "cat", "alias", "hdev")
_BRANCHES = ("if_statement", "case_statement")
_ARMS = ("elif_clause", "else_clause", "case_item")
_LOOPS = ("for_statement", "c_style_for_statement", "while_statement")
_ASSIGNED = re.compile(r"(\w+) *(?:[-+*/]?=(?!=)|\+\+|--(?!\w))|(?:\+\+|\(--)(\w+)")
# Kept among the variables, since a branch or a subshell bounds it in the same way.
_FOLDER, _LAST_FOLDER = "*folder", "*last folder"


class Command(NamedTuple):
    words: list[str]
    line: int
    folder: Path
    # Where its stdout goes.
    into: str | None
    in_loop: bool
    # The other scripts through which it was reached.
    through: tuple[Path, ...]


class TooInvolved(Exception):
    pass


def commands(scripts: Sequence[str], path: Path, find: Find) -> list[Command]:
    """The `scripts` of the file `path` share their variables."""
    reader = _Reader(path, find)
    for script in scripts:
        reader.follow(script)
    for name in [name for name in reader.functions if name not in reader.called]:
        reader.call(name, [unknown(f"${number}") for number in range(1, 10)])  # It may be called as "$1".
    return reader.commands


class _Reader(Expander):
    def __init__(self, path: Path, find: Find) -> None:
        super().__init__(self._walk)
        self._files, self._find = [path], find
        self.commands: list[Command] = []
        self.functions: dict[str, Node] = {}
        self.called: set[str] = set()
        self._exported = {"PWD", _FOLDER, ANY_MAY_BE_SET}
        self._line: int | None = None
        self._depth = self._loops = self._steps = 0

    def follow(self, script: str) -> None:
        root = parsing.parse(script)
        if root.has_error and parsing.loses_a_command(root):
            raise TooInvolved
        self._nested(root)

    def call(self, name: str, arguments: list[str]) -> None:
        self.called.add(name)
        body, before = text_of(self.functions[name]), dict(self.variables)
        own = {"@", *re.findall(r"\blocal\s+(\w+)", body)}
        outer, self.variables["@"] = {name: self.lookup(name, f"${name}") for name in own}, arguments
        self._nested(self.functions[name])
        if re.search(r"\breturn\b", body):
            self.forget([name for name, value in self.variables.items() if value != before.get(name)])
        self.variables |= outer

    @property
    def _folder(self) -> Path:
        (folder,) = self.variables.get(_FOLDER, ["\0"])
        return self._files[0].parent if "\0" in folder else Path(folder)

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

    @contextmanager
    def _own_shell(self) -> Iterator[None]:
        outer = dict(self.variables)
        yield
        self.variables = outer

    def _walk(self, node: Node) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise TooInvolved
        body = node.child_by_field_name("body")
        if node.type == "variable_assignment":
            self._assign(node)
        elif node.type == "declaration_command":
            self._declare(node)
        elif text_of(next(iter(node.children), None)) == "((" or (node.type == "command" and text_of(node)[:2] == "(("):
            self._forget_assigned(node)
        elif node.type == "command":
            self._command(node, [])
        elif node.type == "redirected_statement" and body and body.type == "command":
            self._command(body, node.children_by_field_name("redirect"))
        elif node.type == "function_definition" and body:
            self.functions[text_of(node.child_by_field_name("name"))] = body
        elif node.type in _BRANCHES:
            arms = [[child] for child in node.named_children if child.type in _ARMS]
            self._one_of([[child for child in node.named_children if child.type not in _ARMS], *arms])
        elif node.type == "list":
            self._walk(node.children[0])
            self._one_of([node.children[1:]], may_differ=not _cannot_fail(node))
        elif node.type in _LOOPS:
            self._loop(node)
        elif node.type == "subshell":
            with self._own_shell():
                self._one_of([node.named_children])
        elif node.type == "unset_command":
            self.variables |= {text_of(name): [""] for name in node.named_children}
        else:
            for child in node.named_children:
                self._walk(child)

    def _one_of(self, arms: Sequence[Sequence[Node]], may_differ: bool = True) -> None:
        """Afterwards a variable is known only if it does not matter which arm ran, if any."""
        before, changed = self.variables, dict[str, list[str]]()
        for arm in arms:
            self.variables = dict(before)
            for node in arm:
                self._walk(node)
            changed |= {name: value for name, value in self.variables.items() if value != before.get(name)}
        self.variables = before | changed
        self.forget(changed if may_differ else ())

    def _loop(self, node: Node) -> None:
        name = text_of(node.child_by_field_name("variable"))
        values = self.words(node.children_by_field_name("value"))
        body = node.child_by_field_name("body") or node.named_children[-1]
        if 0 < len(values) <= MOST_ROUNDS and not any(UNKNOWN.search(value) or "*" in value for value in values):
            for value in values:
                self.variables[name] = [value]
                self._walk(body)
            return
        self.forget([name])
        self._forget_assigned(node)
        self._loops += 1
        self._one_of([node.named_children])
        self._loops -= 1

    def _forget_assigned(self, node: Node) -> None:
        self.forget(map("".join, _ASSIGNED.findall(text_of(node))))

    def _declare(self, node: Node) -> None:
        words = self.words([child for child in node.named_children if child.type != "variable_assignment"])
        names = [text_of(child).partition("=")[0] for child in node.named_children]
        self._exported.update(names if text_of(node).startswith("export") else ())
        for child in node.named_children:
            self._walk(child)
        if any(re.match(r"-\w*[ilnu]", word) for word in words):  # These change what is assigned.
            self.forget(names)
        if any(child.type.endswith(("substitution", "expansion", "string")) for child in node.named_children):
            self.forget([ANY_MAY_BE_SET])

    def _assign(self, node: Node) -> None:
        name, value = text_of(node.child_by_field_name("name")), node.child_by_field_name("value")
        earlier = self.lookup(name, f"${name}") if node.children[1].type == "+=" else []
        if "[" in name:
            self.forget([name.partition("[")[0]])
        elif value and value.type == "array":
            self.variables[name] = earlier + self.words(value.named_children)
        else:
            self.variables[name] = ["".join(earlier[:1]) + self.value(value)]
        if sum(len(item) + 1 for item in self.variables.get(name, ())) > _LONGEST_VALUE:
            raise TooInvolved

    def _command(self, node: Node, redirects: Sequence[Node]) -> None:
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        targets = [redirect.children_by_field_name("destination") for redirect in redirects]
        words = self.words([*parts, *(word for target in targets for word in target[1:])])
        words += [unknown("what follows a syntax error")] if words and node.has_error else []
        if (
            not words
            or self._is_the_shells_own(node, words)
            or words[0] in _ONLY_TALK
            or self._runs_script(node, words)
        ):
            return
        if words[0].startswith("-") and self.commands:  # The backslash that continues a line was left out.
            self.commands[-1].words.extend(words)
            return
        # As for `bash -c`, `docker exec` and `ssh`.
        here = (text_of(part) for redirect in redirects for part in redirect.children if part.type == "heredoc_body")
        for inner in filter(texts.STREAMING_COMMAND.search, [*words[1:], *here]):
            self._follow_within(node, shown(inner))
        written = (self.words(t[:1]) for t, r in zip(targets, redirects, strict=True) if text_of(r)[0] == ">")
        line, into = self._line or node.start_point.row + 1, "".join(next(written, [])) or None
        self.commands.append(Command(words, line, self._folder, into, self._loops > 0, tuple(self._files[1:])))

    def _is_the_shells_own(self, node: Node, words: list[str]) -> bool:
        """If so, it takes effect."""
        match words:
            case [name, *arguments] if name in self.functions:
                self.call(name, arguments)
            case ["source" | ".", path, *_] if (file := self._find(path, self._folder)) and file.is_file():
                self._follow_file(node, file)
            case ["eval", *arguments]:
                self.forget([ANY_MAY_BE_SET] if UNKNOWN.match("".join(arguments)) else [])
                self._follow_within(node, shown(" ".join(arguments)))
            case ["read" | "let" | "getopts" | "mapfile" | "readarray", *names] | ["printf", "-v", *names]:
                self.forget(re.split(r"\W", name)[0] for name in names)
            case ["shift", *count]:
                self.variables["@"] = self.variables["@"][int(count[0]) if "".join(count).isdecimal() else 1 :]
            case ["set", "--", *arguments]:
                self.variables["@"] = arguments
            case ["popd"] | ["cd", "-"]:
                self.variables[_FOLDER] = self.variables.get(_LAST_FOLDER, ["\0"])
            case ["cd" | "pushd", path]:
                found = self._find(path, self._folder)
                self.variables[_LAST_FOLDER] = [str(self._folder)]
                # What is not found is mostly the script's own folder, as in `cd $(dirname $0)`.
                self.variables[_FOLDER] = [str(found if found and found.is_dir() else self._files[-1].parent)]
            case _:
                return False
        return True

    def _runs_script(self, node: Node, words: list[str]) -> bool:
        """Whether it starts another of the job's shell scripts, which is then followed."""
        while len(words) > 1 and words[0].rpartition("/")[2] in ("bash", "sh", "-x", "-e", "time", "exec", "nohup"):
            words = words[1:]
        file = self._find(words[0], self._folder) if re.search(r"/|\.", words[0]) else None
        if not (file and file.is_file() and texts.is_script(file)) or file in self._files:
            return False
        with self._own_shell():
            for prefix in (child for child in node.children if child.type == "variable_assignment"):
                self._assign(prefix)
            kept = {*self._exported, *(text_of(child).partition("=")[0] for child in node.children)}
            self.variables = {name: value for name, value in self.variables.items() if name in kept} | {"@": words[1:]}
            self._follow_file(node, file)
        return True

    def _follow_file(self, node: Node, file: Path) -> None:
        self._files.append(file)
        self._follow_within(node, texts.read(file))
        self._files.pop()


def _cannot_fail(chain: Node) -> bool:
    """As in `N=1 && cd here && ...`, whose last part always runs."""
    first = chain.children[0]
    is_plain = first.type == "variable_assignment" or text_of(first).startswith("cd ")
    return text_of(chain.children[1]) == "&&" and (_cannot_fail(first) if first.type == "list" else is_plain)
