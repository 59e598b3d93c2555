"""The files that may hold a launch command, each as shell text with its lines where they were."""

import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from hdev.jobs import commands
from hdev.jobs.launch import makefiles
from hdev.storage.formats import Conversion

STREAMING_COMMAND = re.compile(r"(?s)\b(jar|streaming)\b.*\s-mapper\s")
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
_PREPARATION = re.compile(r"(export\s+)?[A-Za-z_]\w*=|cd \S+$")
_PASTED = str.maketrans("“”‘’–—\N{NO-BREAK SPACE}", "\"\"''-- ")


class Text(NamedTuple):
    name: str
    written: str
    # A README or a Makefile is many scripts, so that a line which is no shell spoils no other.
    scripts: list[str]
    # Its commands may be examples that have nothing to do with each other.
    is_prose: bool


def in_folder(folder: Path, names: Iterable[str]) -> list[Text]:
    """Those with a command, and the scripts that start those. Scripts come first, being what is really run."""
    written = candidates(folder, names)
    wanted = [name for name, text in written.items() if re.search(r"-(mapper|reducer)\b", text.translate(_PASTED))]
    for name in wanted:
        callers = (other for other, text in written.items() if PurePosixPath(name).name in text)
        wanted += [other for other in callers if other not in wanted and not _is_prose(other) and not _is_prose(name)]
    return [_as_text(folder, name, text) for name, text in written.items() if name in wanted]


def candidates(folder: Path, names: Iterable[str]) -> dict[str, str]:
    ordered = sorted(names, key=lambda name: (_is_prose(name), name.count("/"), name))
    chosen = (name for name in ordered if _is_prose(name) or _is_makefile(name) or is_script(folder / name))
    return {name: read(folder / name) for name in chosen}


def is_script(path: Path) -> bool:
    if _SCRIPT.fullmatch(path.name):
        return True
    return "." not in path.name and "".join(commands.shebang(path)[:1]).endswith("sh")


def _is_makefile(name: str) -> bool:
    return _MAKEFILE.fullmatch(PurePosixPath(name).name) is not None


def _as_text(folder: Path, name: str, text: str) -> Text:
    def included(other: str) -> str:
        path = (folder / name).parent / other
        return read(path) if os.path.isfile(path) else ""

    if _is_prose(name):
        return Text(name, text, _line_by_line(_from_prose(text)), True)
    return Text(name, text, _line_by_line(makefiles.as_shell(text, included)) if _is_makefile(name) else [text], False)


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
    """Keeps assignments, `cd` and Hadoop's commands, however they are marked up."""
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
        elif _PREPARATION.match(bare.strip("`")):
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
