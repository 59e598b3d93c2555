"""Turns the text of `--mapper` into a command that works whatever the script's shebang, mode or line ends."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from hdev.errors import UsageError, nearest
from hdev.model.shared_code import interpreters

PYTHON, SCRIPT_ENDINGS = interpreters.PYTHON, interpreters.SCRIPT_ENDINGS
CURLY_QUOTES = "“”‘’"
_JAVA_CLASS = re.compile(r"(?i:aggregate)|([a-z_]\w*\.)+[A-Z][\w$]*|[A-Z]\w*(Mapper|Reducer|Combiner)")
# Linux passes no longer argument to a program.
_LONGEST_COMMAND = 131_072


class Program(msgspec.Struct, frozen=True):
    """A mapper, combiner or reducer. `text` is what the user wrote. A Java class, or `aggregate`, has no words."""

    text: str
    words: tuple[str, ...] = ()
    script: str | None = None
    # The version that the command itself names, as `python2 x.py` does.
    python_hint: str = ""

    @property
    def is_python(self) -> bool:
        return self.words[:1] == (PYTHON,)

    @property
    def runs_python(self) -> bool:
        """Whether the program is Python, or is a shell that starts a Python script."""
        return self.is_python or (self.script or "").endswith(".py")

    def with_arguments(self, arguments: Sequence[str]) -> "Program":
        return replace(self, words=(*self.words, *arguments)) if self.script else self


def is_none(text: str | None) -> bool:
    """Returns whether the text turns a role off, as in `--combiner none`."""
    return text is not None and text.lower() == "none"


def curly_quotes(text: str) -> UsageError:
    return UsageError(
        f"{text} has curly quotes, which a web page or a word processor put there.",
        "Only straight quotes (\" and ') group words. Type them again.",
    )


def parse(text: str, folder: Path, role: str) -> Program:
    if len(text) > _LONGEST_COMMAND:
        raise UsageError(
            f"The {role} has {len(text):,} characters, and the limit is {_LONGEST_COMMAND:,}.",
            "Put the command into a script, or its data into a file of the job.",
        )
    if os.path.isfile(folder / text):  # A file's name may hold spaces or quotes.
        return _for_script(text, text, [], folder)
    if _JAVA_CLASS.fullmatch(text):
        return Program(text)
    if text.strip()[:1] in tuple(CURLY_QUOTES):
        raise curly_quotes(f"The {role} {text}")
    try:
        words = shlex.split(text)
        unquoted = shlex.split(text, posix=False)
    except ValueError as error:
        raise UsageError(f"The {role} {text} cannot be split into words: {error}.", "Check its quotes.") from error
    if not words:
        raise UsageError(f"The {role} is empty.", "Name a script, or a command such as cat.")
    if any(word[0] in "“‘" for word in unquoted):
        raise curly_quotes(f"The {role} {text}")
    if operator := next((word for word in unquoted if word in ("|", "<", ">", ">>", "&&", "||", ";")), None):
        raise UsageError(
            f"The {role} {text} has {operator}, but Streaming runs no shell.",
            f"Put it in a shell script, or write: bash -c {shlex.quote(text)}",
        )
    first, *rest = interpreters.without_env(words)
    if (version := interpreters.python_version(Path(first).name)) is not None:
        return _for_python(text, rest, folder, version)
    if os.path.isfile(folder / first) or Path(first).suffix in SCRIPT_ENDINGS or first.startswith("./"):
        return _for_script(text, first, rest, folder)
    scripts = (word for word in rest[:2] if Path(word).suffix in SCRIPT_ENDINGS and not os.path.isabs(word))
    return Program(text, tuple(words), next((word for word in scripts if os.path.isfile(folder / word)), None))


def _for_python(text: str, arguments: list[str], folder: Path, hint: str) -> Program:
    for position, word in enumerate(arguments):
        if word == "-c":
            break
        if word == "-m":
            module = "".join(arguments[position + 1 : position + 2]).replace(".", "/") + ".py"
            return Program(text, (PYTHON, *arguments), module if os.path.isfile(folder / module) else None, hint)
        if not word.startswith("-") and arguments[position - 1 : position] not in (["-W"], ["-X"]):
            script = _inside(word, folder)
            return Program(text, (PYTHON, *arguments[:position], script, *arguments[position + 1 :]), script, hint)
    return Program(text, (PYTHON, *arguments), None, hint)


def _for_script(text: str, name: str, arguments: list[str], folder: Path) -> Program:
    if os.path.isabs(name) and not Path(name).resolve().is_relative_to(folder) and not Path(name).suffix:
        return Program(text, (name, *arguments))  # Such as /bin/cat, which the host happens to have too.
    script = _inside(name, folder)
    return Program(text, (*interpreters.start_of(folder / script, script), *arguments), script)


def _inside(name: str, folder: Path) -> str:
    path = folder / name
    if not os.path.isfile(path):
        known = [os.path.relpath(file, folder) for pattern in ("*.*", "*/*.*") for file in folder.glob(pattern)]
        raise UsageError(
            f"The job {folder} has no script {name}.",
            f"{nearest(name, known)}Script paths are relative to the job's folder.",
        )
    if not path.resolve().is_relative_to(folder):
        raise UsageError(f"{name} lies outside the job's folder {folder}, so it is not shipped.", "Copy it there.")
    inside = Path(os.path.abspath(path))
    return (inside if inside.is_relative_to(folder) else path.resolve()).relative_to(folder).as_posix()


def parse_at(text: str, folder: Path, role: str, where: str) -> Program:
    """Works as `parse` does. An error names `where`, the place in job.toml, unless that is empty."""
    try:
        return parse(text, folder, role)
    except UsageError as error:
        raise UsageError(f"{where}: {role}: {error.problem}" if where else error.problem, error.cure) from error
