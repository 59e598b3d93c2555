"""A Makefile's recipes as shell text, with make's plain variables filled in. All else stays an unknown value."""

import re
from collections.abc import Callable

_ASSIGNMENT = re.compile(r"(?:([^=]*?): +)?((?:export |override )*) *([\w.-]+) *([:?+!]*)= *(.*)")
_DEEPEST = 5


def as_shell(text: str, included: Callable[[str], str]) -> str:
    """Each line stays where it was. `included` gives the text of another file."""
    variables = _Variables(included)
    variables.read(text, 0)
    values = {name: variables.expand(f"$({name})").replace('"', '\\"') for name in variables.exported}
    exports = "".join(f'export {name}="{value}"; ' for name, value in values.items())
    shell = []
    for line in _lines(text):
        recipe = variables.expand(line.lstrip("\t @+-").removesuffix("\n")) if line[0] == "\t" else "#"
        # make starts a shell for each line.
        is_plain = ".ONESHELL" in text or re.search(r"(^|\s)#|<<", recipe) or not recipe.strip()
        command = exports + (recipe if is_plain else f"( {recipe} )") + "\n"
        shell.append("\n" * line.count("\n") if recipe.startswith("#") else command.replace("$$", "$"))
    return "".join(shell)


def _lines(text: str) -> list[str]:
    """Each with the lines that continue it."""
    return re.findall(r"(?:\\\n|[^\n])*\n", text + "\n")


class _Variables:
    def __init__(self, included: Callable[[str], str]) -> None:
        self._included, self._values = included, dict[str, str]()
        self._settled: set[str] = set()
        self.exported: list[str] = []

    def read(self, text: str, depth: int) -> None:
        conditions = 0
        for line in (line for line in _lines(text) if not line.startswith("\t")):
            conditions += bool(re.match(r"\s*ifn?(eq|def)\b", line)) - bool(re.match(r"\s*endif\b", line))
            plain = " ".join(line.replace("\\\n", " ").partition("#")[0].split())
            if (include := re.match(r"[-s]?include (.*)", plain)) and depth < _DEEPEST:
                for name in self.expand(include[1]).split():
                    self.read(self._included(name), depth + 1)
            elif (found := _ASSIGNMENT.fullmatch(plain)) and found[3] not in self._settled:
                self._assign(found, is_certain=not (conditions or found[1] or found[4] == "!"))

    def _assign(self, found: re.Match[str], is_certain: bool) -> None:
        _, marks, name, kind, value = found.groups()
        if not is_certain:
            self._values[name] = f"$(value {name})"
        elif kind == "+":
            self._values[name] = f"{self._values.get(name, '')} {value}"
        elif kind != "?" or name not in self._values:
            self._values[name] = self.expand(value) if ":" in kind else value
        self._settled |= {name} if found[1] or "override" in marks else set()
        self.exported += [name] if "export" in marks and name.isidentifier() else []

    def expand(self, text: str, around: tuple[str, ...] = ()) -> str:
        def value(found: re.Match[str]) -> str:
            name = found[1] or found[2]
            if name not in self._values or name in around:
                return f"$(value {found[3]})" if found[3] else found[0]
            return self.expand(self._values[name], (*around, name))

        return re.sub(r"\$(?:\$|\(([\w.-]+)\)|\{([\w.-]+)\}|([@<^*]))", value, text)
