"""Tells Python 2 source from Python 3, and says which line shows it."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hdev.errors import UsageError
from hdev.jobs import commands

_OLD_SYNTAX = re.compile(
    r"""(^|[:;])\s*print\b\s*([^\s(=.]|\(.*\)\s*[%+,\w"'])|(^|[:;])\s*exec\s+[^\s(=]|\bexcept\s+[\w.(), ]+,\s*\w+\s*:"""
    r"""|\braise\s+[\w.]+\s*,|<>|`.+`|\bur["']|\b\d+L\b|[(,=]\s*0[0-7]{3}\b|\blambda\s*\(|\bdef\s+\w+\((.*,\s*)?\("""
)
_F_STRING = re.compile(r"""^[^#"']*(?<![\w%\\])(?i:f|rf|fr)["'].*\{""")
_OLD_NAMES = {"xrange", "unicode", "raw_input", "basestring", "unichr", "long", "cmp", "reduce", "reload", "execfile"}
_OLD_METHODS = {"has_key", "iteritems", "iterkeys", "itervalues", "setdefaultencoding"}
_OLD_IMPORTS = {
    *("cPickle", "cStringIO", "StringIO", "urllib2", "urlparse", "ConfigParser", "Queue", "HTMLParser", "sets"),
    *("itertools.izip", "itertools.imap", "itertools.ifilter", "itertools.izip_longest"),
    *("sys.maxint", "string.maketrans", "string.letters", "string.lowercase", "string.uppercase", "string.atoi"),
}
_NEW_IMPORTS = {"pathlib", "statistics", "dataclasses", "typing", "urllib.parse", "urllib.request", "configparser"}
_NEW_NODES = (ast.JoinedStr, ast.NamedExpr, ast.AnnAssign, ast.Nonlocal, ast.YieldFrom, ast.AsyncFunctionDef, ast.Match)


@dataclass(frozen=True)
class Sign:
    major: int
    script: str
    number: int
    line: str

    def __str__(self) -> str:
        return f"{self.script}, line {self.number}: {self.line.strip()[:80]}"


def modules(folder: Path, scripts: Iterable[str]) -> list[str]:
    """The scripts, and the job's own modules that they always import."""
    found = list(scripts)
    for script in found:
        here = Path(script).parent
        for match in re.finditer(r"(?m)^(?:from +(\.*)([\w.]*) +)?import +\(?([\w., ]+)", _text(folder / script)):
            dots, package, names = match.groups(default="")
            bases = [here.joinpath(*[".."] * (len(dots) - 1))] if dots else [here, Path()]
            dotted = [package, *(f"{package}.{name.split()[0]}" for name in names.split(",") if name.strip())]
            stems = (base.joinpath(*filter(None, name.split("."))) for base in bases for name in dotted if name)
            for path in (folder / option for stem in stems for option in (f"{stem}.py", stem / "__init__.py")):
                if path.is_file() and path.resolve().is_relative_to(folder):
                    name = path.resolve().relative_to(folder).as_posix()
                    found += [name] * (name not in found)
    return found


def decisive_sign(folder: Path, scripts: Iterable[str]) -> Sign | None:
    """The line that shows which Python a job is written for. Any sign of Python 3 rules out Python 2."""
    found = [sign for name in modules(folder, scripts) for sign in signs(name, folder / name)]
    return max(found, key=lambda sign: sign.major, default=None)


def signs(name: str, path: Path) -> list[Sign]:
    lines = _text(path).split("\n")
    found: list[tuple[int, int]] = []
    if (words := commands.shebang(path)) and (version := commands.python_version(words[0])):
        found.append((int(version[0]), 1))
    try:
        found += _in_tree(parse(path.read_bytes()))
    except (SyntaxError, ValueError) as error:
        number = getattr(error, "lineno", None) or 1
        # Python 2 took a tab for eight spaces.
        if isinstance(error, TabError) or _OLD_SYNTAX.search(lines[min(number, len(lines)) - 1]):
            found.append((2, number))
            found += [(3, at) for at, line in enumerate(lines, 1) if _F_STRING.match(line)]
    return [Sign(major, name, number, lines[min(number, len(lines)) - 1]) for major, number in found]


def parse(source: bytes) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(source)


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from error


def _in_tree(tree: ast.Module) -> list[tuple[int, int]]:
    nodes = list(ast.walk(tree))
    bound = {getattr(node, "name", None) for node in nodes} | {getattr(node, "asname", None) for node in nodes}
    bound |= {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    certain = list(_unguarded(tree))
    old = sorted(node.lineno for node in certain if isinstance(node, ast.expr | ast.stmt) and _is_old(node, bound))
    prints = "print_function" not in bound and not old
    new = sorted(node.lineno for node in certain if isinstance(node, ast.expr | ast.stmt) and _is_new(node, prints))
    return [(2, number) for number in old[:1]] + [(3, number) for number in new[:1]]


def _unguarded(node: ast.AST) -> Iterator[ast.AST]:
    """Skips code that is written for both Pythons, and so shows neither."""
    if isinstance(node, ast.Try):
        caught = " ".join(ast.unparse(handler.type) for handler in node.handlers if handler.type)
        only_imports = all(isinstance(line, ast.Import | ast.ImportFrom) for line in node.body)
        if only_imports or re.search(r"ImportError|NameError|AttributeError|ModuleNotFound", caught):
            return
    if isinstance(node, ast.If | ast.IfExp) and re.search(r"version|\bPY[23]\b|hasattr", ast.unparse(node.test)):
        return
    yield node
    for child in ast.iter_child_nodes(node):
        yield from _unguarded(child)


def _dotted_names(node: ast.AST) -> set[str]:
    match node:
        case ast.Import(names):
            return {alias.name for alias in names}
        case ast.ImportFrom(str(module), names):
            return {module, *(f"{module}.{alias.name}" for alias in names)}
        case ast.Attribute(ast.Name(owner), attribute):
            return {f"{owner}.{attribute}"}
    return set()


def _is_old(node: ast.AST, bound: set[str | None]) -> bool:
    match node:
        case ast.Name(name, ast.Load()):
            return name in _OLD_NAMES and name not in bound and "*" not in bound
        case ast.Call(ast.Attribute(owner, method)) if method in _OLD_METHODS:
            return method not in bound and "pandas" not in bound and ast.unparse(owner) != "six"
        case ast.BinOp(ast.Name("print")):  # print >>sys.stderr
            return True
        case ast.Expr(ast.BinOp(ast.Call(ast.Name("print")), ast.Mod() | ast.Add())):
            return True
    return not _dotted_names(node).isdisjoint(_OLD_IMPORTS)


def _is_new(node: ast.AST, prints_count: bool) -> bool:
    match node:
        case ast.Call(ast.Name("print"), arguments, keywords):
            return prints_count and (len(arguments) > 1 or bool(keywords))
        case ast.Attribute(ast.Attribute(ast.Name("sys")), "buffer"):
            return True
        case ast.FunctionDef(args=arguments, returns=returns):
            return bool(returns or arguments.kwonlyargs or any(argument.annotation for argument in arguments.args))
        case ast.Starred(ctx=ast.Store()):
            return True
    return isinstance(node, _NEW_NODES) or not _dotted_names(node).isdisjoint(_NEW_IMPORTS)
