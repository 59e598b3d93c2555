"""The files that may hold a launch command, each as shell text with its lines where they were."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from hdev.jobs import commands
from hdev.storage.formats import Conversion

_LARGEST = 1 << 20
_PROSE = re.compile(
    r"(?i)read_?me(\.\w+|.*\.txt)?|.*\.(md|markdown|rst|bat|cmd)|.*(command|cmd|run|launch|instruction|how).*\.txt|commands?"
)
_MAKEFILE = re.compile(r"(?i)(gnu)?makefile|.*\.mk")
_SCRIPT = re.compile(r"(?i).*\.(sh|bash|zsh|ksh|pbs|qsub|sbatch|slurm)|(run|launch|submit|start)[^.]*")
_PROMPT = re.compile(
    r"^[\s>]*(?:[-*+]\s+|\d+[.)]\s+)?(?:(?:\(\w+\) )?(?:\[[^\]]*@[^\]]*\]|\S+@\S+)\s?[$#%]|[$%!]\s|!)?\s*"
)
_START = re.compile(
    r"(?:[^\s`]*/)?(?:hadoop|yarn)(?:\.cmd)?\s+(?:--config \S+\s+)?(?:jar|d?fs)\s|(?:[^\s`]*/)?mapred\s+streaming\b"
    r"|\$\{?\w+\}?\s+(?:jar|streaming|-[a-zA-Z]+)\s|(?:[^\s`]*/)?hdfs\s+dfs\s"
)
_ASSIGNMENT = re.compile(r"(export\s+)?[A-Za-z_]\w*=")
_PASTED = str.maketrans("“”‘’–—\N{NO-BREAK SPACE}", "\"\"''-- ")


class Text(NamedTuple):
    name: str
    # A README or a Makefile is many scripts, so that a line which is no shell spoils no other.
    scripts: list[str]
    # Its commands may be examples that have nothing to do with each other.
    is_prose: bool


def in_folder(folder: Path, names: Iterable[str]) -> Iterator[Text]:
    """Scripts first, since they are what is really run."""
    for name in sorted(names, key=lambda name: (_is_prose(name), name.count("/"), name)):
        file = PurePosixPath(name).name
        is_named = any(kind.fullmatch(file) for kind in (_PROSE, _MAKEFILE, _SCRIPT))
        if not is_named and ("." in file or not "".join(commands.shebang(folder / name)[:1]).endswith("sh")):
            continue
        if re.search(r"-(mapper|reducer)\b", (text := read(folder / name)).translate(_PASTED)):
            convert = _from_prose if _is_prose(name) else _from_makefile if _MAKEFILE.fullmatch(file) else None
            yield Text(name, _line_by_line(convert(text)) if convert else [text], _is_prose(name))


def read(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(_LARGEST)
    text = data.decode(Conversion().source_encoding("", data) or "utf-8-sig", "replace")
    # A space or a comment after the backslash would end the command, which is never meant.
    return re.sub(r"\\[ \t]+(#.*)?\n", "\\\n", re.sub(r"\r\n?", "\n", re.sub(r"[\0-\x08]", "", text)))


def _line_by_line(text: str) -> list[str]:
    return ["\n" * text.count("\n", 0, line.start()) + line[0] for line in re.finditer(r"(?:\\\n|.)+", text)]


def _is_prose(name: str) -> bool:
    return _PROSE.fullmatch(PurePosixPath(name).name) is not None


def _from_prose(text: str) -> str:
    """Keeps assignments and Hadoop's commands, however they are marked up."""
    kept: list[str] = []
    goes_on = is_in_command = False
    for line in text.translate(_PASTED).split("\n"):
        line = re.sub(r"</?(code|pre|br|p|b|li)\s*/?>", " ", line).rstrip()
        bare = line.lstrip(" \t>") if goes_on else line[_PROMPT.match(line).end() :]  # type: ignore[union-attr]
        start = None if bare.startswith("#") and not _START.match(bare, 2) else _START.search(bare)
        if is_in_command and (goes_on or re.match(r"--?[a-zA-Z]", bare)):
            line = bare
        elif start:
            line, is_in_command = bare[start.start() :], True
            if mark := re.search(r"""(`|\*\*|["'])\s*$""", bare[: start.start()]):
                line = line.rpartition(mark[1])[0] if mark[1] in "\"'" else line.partition(mark[1])[0]
        elif _ASSIGNMENT.match(bare.strip("`")):
            line, is_in_command = bare.strip("`"), True
        else:
            line, is_in_command = "", is_in_command and not bare
        if line.count("`") % 2 or "```" in line:
            line = line.partition("`")[0]
        line = re.sub(r"\s\^$", " \\\\", line)  # As cmd.exe continues a line.
        goes_on = line.endswith("\\") or (goes_on and not bare)
        kept.append("\\" if goes_on and not line else _without_placeholders(line))
    return "\n".join(kept)


def _without_placeholders(line: str) -> str:
    """<your input> and %1 become values that cannot be known, but not <page> in begin=<page>."""

    def unknown(found: re.Match[str]) -> str:
        return "${" + re.sub(r"\W+", "_", found[0][1:].strip("<>[]%")).upper() + "}"

    return re.sub(
        r"(?<!begin=)(?<!end=)<[A-Za-z][^<>]*>|%\w+%|(?<=\s)%\d|(?<=\s)\[[A-Za-z][\w ]*\](?=\s|$)", unknown, line
    )


def _from_makefile(text: str) -> str:
    """The recipes, with make's plain variables filled in. All else of make's stays, as a value that is not known."""
    # Each with the lines that continue it.
    lines = re.findall(r"(?:\\\n|[^\n])*\n", text + "\n")
    variables: dict[str, str] = {}
    conditions = 0
    for line in (line for line in lines if not line.startswith("\t")):
        conditions += bool(re.match(r"\s*ifn?(eq|def)\b", line)) - bool(re.match(r"\s*endif\b", line))
        plain = re.sub(r"\s*\\\n\s*", " ", line).partition("#")[0].strip()
        if found := re.fullmatch(r"(?:export |override )?\s*([\w.-]+)\s*([:?+!]*)=\s*(.*)", plain):
            name, kind, value = found.groups()
            if conditions or kind == "!":
                variables[name] = f"$(value {name})"
            elif kind == "+":
                variables[name] = f"{variables.get(name, '')} {value}"
            elif kind != "?" or name not in variables:
                variables[name] = _expand(value, variables) if ":" in kind else value
    recipes = (
        _expand(line.lstrip("\t @+-"), variables).replace("$$", "$") if line[0] == "\t" else "\n" * line.count("\n")
        for line in lines
    )
    return "".join(recipes)


def _expand(text: str, variables: dict[str, str]) -> str:
    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        if name not in variables:
            return f"$(value {found[3]})" if found[3] else found[0]
        return _expand(variables[name], {other: text for other, text in variables.items() if other != name})

    return re.sub(r"\$(?:\$|\(([\w.-]+)\)|\{([\w.-]+)\}|([@<^*]))", value, text)
