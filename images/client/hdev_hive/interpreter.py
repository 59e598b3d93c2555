"""Runs scripts in one session of Hive, and does what Hive's own command line does beside the server."""

import json
import re
import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from hdev_hive import dfs, messages, statements
from hdev_hive.connection import Connection, HiveError, Result
from hdev_hive.places import ClientFolder
from hdev_hive.statements import Statement

_NEEDS_STAND_IN = re.compile(r"hdev needs (hdev\.local\.(source|target)\.([0-9a-f]*))")
_ADD = re.compile(r"(?is)add\s+(file|jar|archive)s?\s+(.*)")
_SOURCE = re.compile(r"(?is)source\s+(.*)")
_OTHER_ENGINE = re.compile(r"(?i)set\s+(hiveconf:)?hive\.execution\.engine\s*=\s*(mr|spark)")
_HEADER = re.compile(r"(?i)set\s+(?:hiveconf:)?hive\.cli\.print\.header\s*=\s*(true|false)")
_DFS = re.compile(r"(?is)dfs\s+(.*)")
_SHOWS_ROWS = re.compile(r"(?i)(set|list)\b")
_IN_THE_CLUSTER = re.compile(r"(?!file:)\w+://|/opt/(hive|hadoop)/")
_DEEPEST_SOURCE = 20


class Refused(Exception):
    """The user's machine lacks a path that a statement names, or keeps it from Hive."""


class Failed(Exception):
    """A statement has failed. `details` has the script's name, the line, and Hive's sentence."""

    def __init__(self, script: str, line: int, sentence: str, **more: Any) -> None:
        self.details = {"script": script, "line": line, "sentence": sentence, **more}


class Quit(Exception):
    pass


class User(Protocol):
    """The side on which the statements were typed, which has the LOCAL paths."""

    def fetch(self, typed: str, folder: Path, is_data: bool) -> None:
        """Copies what a path or a glob names into the folder. Data is the content of a folder, and else the folder."""

    def require_replaceable(self, typed: str) -> None: ...

    def replace(self, typed: str, folder: Path) -> None: ...

    def show(self, result: Result) -> None: ...

    def note(self, text: str) -> None: ...

    def while_running(self, place: str, seconds: float) -> None:
        """Is called often while a statement runs. Raises to cancel the statement."""

    def has_run(self, place: str, text: str, seconds: float) -> None: ...


class Interpreter:
    def __init__(self, user: User, user_name: str, folder: ClientFolder, settings: dict[str, str]) -> None:
        self._user, self._user_name, self._folder = user, user_name, folder
        self._has_header = settings.get("set:hive.cli.print.header", "").lower() == "true"
        # Only hdev's own wrapper gives a TRANSFORM the Python files that do not travel through Tez.
        self._has_own_wrapper = "set:hive.exec.script.wrapper" not in settings
        self._place, self._started = "", time.monotonic()
        self._connection = Connection(user_name, {"hdev.client": folder.path.name, **settings}, self._between_polls)

    def close(self) -> None:
        self._connection.close()

    def _between_polls(self) -> None:
        self._user.while_running(self._place, time.monotonic() - self._started)

    def run(self, script: str, name: str, depth: int = 0) -> None:
        try:
            listed = statements.split(script)
        except statements.Unclosed as error:
            raise Failed(name, error.line, str(error)) from error
        for statement in listed:
            place = self._place = f"line {statement.line}" + (f" of {name}" if name else "")
            started = self._started = time.monotonic()
            try:
                self._between_polls()
                self._carry_out(statement, depth)
            except Refused as error:
                raise Failed(name, statement.line, str(error), is_refusal=True) from error
            except HiveError as error:
                sentence, line = messages.clean(str(error), self._folder.take_lines("causes"))
                if "'$'" in sentence and (unknown := self._unknown_variable(statement.text)):
                    sentence = f"The variable {unknown} has no value."
                line = min(line, statement.text.count("\n") + 1)
                transform = next(map(json.loads, self._folder.take_lines("failures")), None)
                source = statement.text.split("\n")[line - 1].strip()
                raise Failed(name, statement.line + line - 1, sentence, source=source, transform=transform) from error
            self._user.has_run(place, statement.text, time.monotonic() - started)

    def _carry_out(self, statement: Statement, depth: int) -> None:
        text = statement.text
        if text.lower() in ("quit", "exit"):
            raise Quit
        if text.startswith("!"):
            raise Refused("hdev runs no shell command from a Hive script. For HDFS, write `dfs -ls;` and the like.")
        if re.match(r"(?i)set\s+system:[^=]*=", text):
            raise Refused("A system: property would hold for every session of the server. Write SET hivevar:NAME.")
        if engine := _OTHER_ENGINE.fullmatch(text):
            self._user.note(f"The script's engine {engine[2]} gives way to Tez.")
        elif added := _ADD.fullmatch(text):
            for path in self._substituted(added[2]).split():
                self._add(added[1].upper(), path)
        elif source := _SOURCE.fullmatch(text):
            self._source(self._substituted(source[1]), depth)
        elif command := _DFS.fullmatch(text):
            self._dfs(self._substituted(command[1]))
        else:
            self._execute(text)
            if header := _HEADER.fullmatch(text):
                self._has_header = header[1].lower() == "true"

    def _substituted(self, text: str) -> str:
        """Has Hive put the values of its variables into a text."""
        if "${" not in text:
            return text
        self._execute(f"SET hdev.text={text}")
        with self._connection.running("SET hdev.text", {}) as shown:
            assert shown
            return " ".join(next(shown.batches)[0]).removeprefix("hdev.text=")

    def _unknown_variable(self, text: str) -> str | None:
        return next((name for name in re.findall(r"\$\{[\w:.-]+}", text) if self._substituted(name) == name), None)

    def _source(self, typed: str, depth: int) -> None:
        if depth > _DEEPEST_SOURCE:
            raise Refused(f"More than {_DEEPEST_SOURCE} scripts `source` each other.")
        self._user.fetch(typed, folder := self._folder.new_folder(), is_data=True)
        for path in sorted(folder.iterdir()):
            try:
                self.run(path.read_text(encoding="utf-8-sig"), typed, depth + 1)
            except (UnicodeDecodeError, IsADirectoryError):
                raise Refused(f"{typed} is not a file in UTF-8.") from None

    def _dfs(self, text: str) -> None:
        try:
            words = shlex.split(text)
        except ValueError:
            raise Refused("A quote is never closed.") from None
        if instead := dfs.INSTEAD.get(words[0] if words else ""):
            raise Refused(f"`dfs {words[0]}` would use the files of Hive's container. Type `{instead}` in its place.")
        with self._stand_ins() as (_, provide):
            for number in dfs.local_sources(words):
                folder = provide(words[number], is_target=False, is_data=False)
                words[number] = "\0".join(sorted(path.as_uri() for path in Path(folder).iterdir()))
            with dfs.running("\0".join(words).split("\0"), self._user_name, self._between_polls) as result:
                if result:
                    self._user.show(result)

    def _add(self, kind: str, typed: str) -> None:
        """Adds a resource of the user's machine, or of the cluster."""
        if _IN_THE_CLUSTER.match(typed):
            return self._execute(f"ADD {kind} {typed}")
        if kind == "JAR" and (own := re.search(r"/(hive-(hcatalog-core|serde|exec))[-\d.]*\w*\.jar$", typed)):
            return self._user.note(f"Hive has {own[1]} already, so {typed} is left out.")
        self._user.fetch(typed, folder := self._folder.new_folder(), is_data=False)
        for path in sorted(folder.iterdir()):
            self.add_fetched(kind, path)
        return None

    def add_fetched(self, kind: str, path: Path) -> None:
        # For Tez, each edit of a script would need a new application.
        if kind == "FILE" and path.suffix == ".py" and self._has_own_wrapper:
            shutil.copyfile(path, self._folder.scripts / path.name)
        elif re.search(r"[^\w./+=@~,-]", path.name):
            raise Refused(f"Hive cannot add {path.name}, for a character in its name. Rename it.")
        else:
            self._execute(f"ADD {kind} {path}")

    def _execute(self, text: str) -> None:
        for of_last_statement in ("types", "failures", "causes"):
            self._folder.take_lines(of_last_statement)
        with self._stand_ins() as (stand_ins, provide):
            while True:
                try:
                    with self._connection.running(text, stand_ins) as result:
                        if result:
                            self._show(result, is_command=bool(_SHOWS_ROWS.match(text)))
                    return
                except HiveError as error:
                    needed = _NEEDS_STAND_IN.search(str(error))
                    if not needed or needed[1] in stand_ins:
                        raise
                    stand_ins[needed[1]] = provide(bytes.fromhex(needed[3]).decode(), needed[2] == "target")

    @contextmanager
    def _stand_ins(self) -> Iterator[tuple[dict[str, str], Any]]:
        """Yields a function that makes a folder in place of a LOCAL path. After success, the user gets each target."""
        folders, targets = list[Path](), dict[str, Path]()

        def provide(typed: str, is_target: bool, is_data: bool = True) -> str:
            folders.append(folder := self._folder.new_folder())
            if is_target:
                self._user.require_replaceable(typed)
                targets[typed] = folder
            else:
                self._user.fetch(typed, folder, is_data)
            return str(folder)

        try:
            yield {}, provide
            for typed, folder in targets.items():
                for checksum in folder.rglob(".*.crc"):
                    checksum.unlink()
                self._user.replace(typed, folder)
        finally:
            for folder in folders:
                shutil.rmtree(folder, ignore_errors=True)

    def _show(self, result: Result, is_command: bool) -> None:
        if not is_command:
            # Hive runs a statement again after some failures.
            result.types, result.has_header = self._folder.take_lines("types")[-1].split("\t"), self._has_header
        if any(kind.holds("binary") for kind in result.kinds):
            raise HiveError("Hive cannot send binary data inside an array, a map or a struct. Use hex() or base64().")
        self._user.show(result)
