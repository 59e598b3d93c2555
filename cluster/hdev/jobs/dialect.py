"""Tells Python 2 source from Python 3, and says which lines show it."""

import ast
import contextlib
import re
import threading
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import Enum
from pathlib import Path

import msgspec

from hdev import settings
from hdev.errors import UsageError
from hdev.jobs import commands

_STRING_OR_COMMENT = re.compile(r"""#[^\n]*|("{3}|'{3})(?:\\.|[^\\])*?\1|(["'])(?:\\.|[^\\\n])*?\2""", re.DOTALL)
# These are matched against code whose strings are empty.
_PRINT_STATEMENT = re.compile(r"(?m)(^|[:;])([ \t]*)print\b[ \t]*(?:>>|(?=[^\s(=.,:)\]}]))")
_PRINT_CALL = re.compile(r"(?<![\w.])print\s*\(")
_OLD_SYNTAX = re.compile(
    r"""(^|[:;])\s*exec\s+[^\s(=]|\bexcept\s+[\w.(), ]+,\s*\w+\s*:|(^|[:;])\s*print\s*\([^()]*\)\s*["']"""
    r"""|\braise\s+[\w.]+\s*,|<>|`.+`|\bur["']|\b\d+L\b|[(,=]\s*0[0-7]{3}\b|\blambda\s*\(|\bdef\s+\w+\((.*,\s*)?\("""
)
_WRITE = re.compile(r"\bstdout\b(?!\.flush)")
_F_STRING = re.compile(r"""\b(?i:f|rf|fr)["']""")
_PRINT_KEYWORD = re.compile(r"\bprint\s*\(.*\b(sep|end|file|flush)\s*=")
_OLD_NAMES = {"xrange", "unicode", "raw_input", "basestring", "unichr", "long", "cmp", "reduce", "reload", "execfile"}
_OLD_METHODS = {"has_key", "iteritems", "iterkeys", "itervalues", "setdefaultencoding"}
_OLD_IMPORTS = {
    *("cPickle", "cStringIO", "StringIO", "urllib2", "urlparse", "ConfigParser", "Queue", "HTMLParser", "sets"),
    *("itertools.izip", "itertools.imap", "itertools.ifilter", "itertools.izip_longest"),
    *("sys.maxint", "string.maketrans", "string.letters", "string.lowercase", "string.uppercase", "string.atoi"),
}
_NEW_IMPORTS = {"pathlib", "statistics", "dataclasses", "typing", "urllib.parse", "urllib.request", "configparser"}
_NEW_NODES = (ast.JoinedStr, ast.NamedExpr, ast.AnnAssign, ast.Nonlocal, ast.YieldFrom, ast.AsyncFunctionDef, ast.Match)
# Python 3.11 fails at times when two threads parse at once.
_PARSING = threading.Lock()


class Kind(Enum):
    """What a line shows. The values are for messages."""

    SHEBANG_2 = "names Python 2"
    PRINT_STATEMENT = "a print statement, as in Python 2"
    OLD_SYNTAX = "Python 2's syntax"
    SLIP = "Python 2, or a slip in Python 3"
    PRINT_CALL = "print with parentheses, as in Python 3"
    PRINT_OF_SEVERAL = "would print a tuple in Python 2"
    WRITE = "writes output in either Python"
    ONLY_3 = "Python 3 only"


_OLD_KINDS = (Kind.SHEBANG_2, Kind.PRINT_STATEMENT, Kind.OLD_SYNTAX, Kind.SLIP)


class Sign(msgspec.Struct, frozen=True):
    kind: Kind
    script: str
    number: int
    line: str

    @property
    def major(self) -> int:
        return 2 if self.kind in _OLD_KINDS else 3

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
                    if name not in found:
                        found.append(name)
    return found


def decisive_sign(folder: Path, scripts: Iterable[str], expects_2: bool = False) -> Sign | None:
    """The line that shows which Python a job is written for; None if no line speaks against the expected one.

    Where both readings stand it raises, since the wrong one could run to the end with another meaning of `/`.
    """
    scripts = list(scripts)
    found = [sign for name in modules(folder, scripts) for sign in _signs(name, folder / name, name in scripts)]
    old, shebangs, only_3 = _of(found, *_OLD_KINDS), _of(found, Kind.SHEBANG_2), _of(found, Kind.ONLY_3)
    new = only_3 + _of(found, Kind.PRINT_OF_SEVERAL)
    if not old or (only_3 and not shebangs):
        return next(iter(new), None)
    if shebangs and not new:
        return shebangs[0]
    if not only_3 and _is_old_throughout(found):
        return _of(found, Kind.PRINT_STATEMENT, Kind.OLD_SYNTAX)[0]
    if expects_2 and not new:
        return None
    shown = old[:5] + (new + _of(found, Kind.PRINT_CALL))[:3]
    raise UsageError(
        "This job could be Python 2, or Python 3 with a mistake, and `/` divides differently in the two:\n"
        + "\n".join(f"  {sign}  ({sign.kind.value})" for sign in shown),
        f"Say which with `--python 2.7` or `--python {settings.IMAGE_PYTHON}`, or with python in job.toml.",
    )


def _of(found: Iterable[Sign], *kinds: Kind) -> list[Sign]:
    return [sign for sign in found if sign.kind in kinds]


def _is_old_throughout(found: list[Sign]) -> bool:
    """Whether Python 2's syntax is the job's habit, and not a slip or one pasted script."""
    old = _of(found, Kind.PRINT_STATEMENT, Kind.OLD_SYNTAX)
    if calls := _of(found, Kind.PRINT_CALL):
        olds, news = Counter(sign.script for sign in old), Counter(sign.script for sign in calls)
        return not _of(found, Kind.PRINT_OF_SEVERAL) and all(olds[name] > 2 * news[name] for name in news)
    is_all_the_output = bool(_of(old, Kind.PRINT_STATEMENT)) and not _of(found, Kind.WRITE)
    return len(old) > 1 or is_all_the_output


def _signs(name: str, path: Path, is_script: bool) -> list[Sign]:
    text = _text(path)
    code = _STRING_OR_COMMENT.sub(_emptied, text)
    lines = text.split("\n")

    def matching(pattern: re.Pattern[str], kind: Kind) -> list[tuple[int, Kind]]:
        return [(number, kind) for number, line in enumerate(code.split("\n"), 1) if pattern.search(line)]

    found = matching(_WRITE, Kind.WRITE)
    if (words := commands.shebang(path)) and (version := commands.python_version(words[0])):
        # A module is never started by its first line, so a borrowed one may keep any.
        old_kind = Kind.SHEBANG_2 if is_script else Kind.SLIP
        found.append((1, old_kind if version.startswith("2") else Kind.ONLY_3))
    if "print_function" not in code:
        found += matching(_PRINT_CALL, Kind.PRINT_CALL)
    try:
        found += _in_tree(parse(text.encode()))
    except (SyntaxError, ValueError) as error:
        if isinstance(error, TabError):  # Python 2 took a tab for eight spaces.
            found.append((error.lineno or 1, Kind.SLIP))
        found += matching(_PRINT_STATEMENT, Kind.PRINT_STATEMENT)
        found += matching(_OLD_SYNTAX, Kind.OLD_SYNTAX) + matching(_F_STRING, Kind.ONLY_3)
        if "print_function" not in code:
            found += matching(_PRINT_KEYWORD, Kind.ONLY_3)
        with contextlib.suppress(SyntaxError, ValueError):  # Without its print statements, the rest may be readable.
            found += _in_tree(parse(_PRINT_STATEMENT.sub(r"\1\2_ = ", code).expandtabs().encode()))
    in_order = sorted(dict.fromkeys(found), key=lambda pair: pair[0])
    return [Sign(kind, name, number, lines[min(number, len(lines)) - 1]) for number, kind in in_order]


def _emptied(found: re.Match[str]) -> str:
    """Nothing for a comment; for a string, an empty one on as many lines."""
    if found[0].startswith("#"):
        return ""
    return "'''" + "\n" * found[0].count("\n") + "'''"


def parse(source: bytes) -> ast.Module:
    with _PARSING, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(source)


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from error


def _in_tree(tree: ast.Module) -> list[tuple[int, Kind]]:
    nodes = list(ast.walk(tree))
    bound = {getattr(node, "name", None) for node in nodes} | {getattr(node, "asname", None) for node in nodes}
    bound |= {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    certain = (node for node in _unguarded(tree) if isinstance(node, ast.expr | ast.stmt))
    return [(node.lineno, kind) for node in certain if (kind := _kind(node, bound))]


def _kind(node: ast.AST, bound: set[str | None]) -> Kind | None:
    match node:
        case ast.BinOp(ast.Name("print")):  # print >>sys.stderr
            return Kind.OLD_SYNTAX
        case ast.Call(ast.Name("print"), arguments, keywords) if "print_function" not in bound:
            if keywords or any(isinstance(argument, ast.Starred) for argument in arguments):
                return Kind.ONLY_3
            return Kind.PRINT_OF_SEVERAL if len(arguments) > 1 else None
    if _is_old(node, bound):
        return Kind.SLIP
    return Kind.ONLY_3 if _is_new(node) else None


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
        case ast.Expr(ast.Name("print") | ast.Subscript(ast.Name("print"))):
            return True
        case ast.BinOp(first) | ast.Attribute(first) | ast.Expr(ast.Tuple([first, *_])):  # print (a) % b
            if isinstance(first, ast.Call) and ast.unparse(first.func) == "print":
                return True
    return not _dotted_names(node).isdisjoint(_OLD_IMPORTS)


def _is_new(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(ast.Attribute(ast.Name("sys")), "buffer"):
            return True
        case ast.FunctionDef(args=arguments, returns=returns):
            return bool(returns or arguments.kwonlyargs or any(argument.annotation for argument in arguments.args))
        case ast.Starred(ctx=ast.Store()):
            return True
    return isinstance(node, _NEW_NODES) or not _dotted_names(node).isdisjoint(_NEW_IMPORTS)
