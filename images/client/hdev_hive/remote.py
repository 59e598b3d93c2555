"""The client that hdev on the host talks to. hdev/sql/conversation.py is the other end, and lists the messages.

Usage: python3 -m hdev_hive.remote
"""

import base64
import fcntl
import itertools
import json
import os
import queue
import threading
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from hdev_hive import connection, messages, places
from hdev_hive.connection import HiveError, Result, ServerLost
from hdev_hive.formats import FORMATS
from hdev_hive.interpreter import Failed, Interpreter, Quit, Refused
from hdev_hive.places import ClientFolder

# The host may be this many pieces behind, so that neither side's memory grows with a result.
_UNCONFIRMED = 2
_QUIET_SECONDS = 1.5


class Cancelled(Exception):
    pass


def _say(*message: Any) -> None:
    try:
        print(json.dumps(message), flush=True)
    except BrokenPipeError:
        raise Cancelled from None


class Host:
    """The user's side of an interpreter, which is at the other end of stdin and stdout."""

    def __init__(self) -> None:
        self._heard: queue.Queue[list[Any]] = queue.Queue(4)
        self._unconfirmed, self._announced, self.has_left = 0, "", False
        self._wants_rows = True
        self.format, self.result_file, self.log = "tsv", "", ""
        self.folder: ClientFolder | None = None
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        for line in open(0, "rb"):  # noqa: SIM115
            if line.endswith(b"\n"):
                self._heard.put(json.loads(line))
        self._heard.put(["left"])

    def _hear(self) -> list[Any]:
        message = ["left"] if self.has_left else self._heard.get()
        self._unconfirmed -= message[0] == "more"
        self.has_left = message[0] == "left"
        self._wants_rows &= message[0] != "no rows"
        if message[0] in ("cancel", "left"):
            raise Cancelled
        return message

    def request(self) -> dict[str, Any] | None:
        """Returns the next request, and skips what was meant for a statement that has ended."""
        while not self.has_left:
            try:
                if (message := self._hear())[0] == "request":
                    self._unconfirmed, self._announced, self._wants_rows = 0, "", True
                    return dict(message[1])
            except Cancelled:
                continue
        return None

    def _answer(self) -> list[Any]:
        while (message := self._hear())[0] in ("more", "no rows"):
            pass
        if message[0] == "refused":
            raise Refused(message[1])
        return message

    def _send(self, *message: Any) -> None:
        while self._unconfirmed >= _UNCONFIRMED:
            self._hear()
        self._unconfirmed += 1
        _say(*message)

    def fetch(self, typed: str, folder: Path, is_data: bool) -> None:
        _say("fetch", typed, is_data)
        while (message := self._answer())[0] == "bytes":
            (path := folder / message[1]).parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(base64.b64decode(message[2]))

    def require_replaceable(self, typed: str) -> None:
        _say("require replaceable", typed)
        self._answer()

    def replace(self, typed: str, folder: Path) -> None:
        _say("replace", typed, str(folder), [str(path) for path in folder.rglob("*") if path.is_file()])
        self._answer()

    def show(self, result: Result) -> None:
        if self.result_file:
            with open(self.result_file, "a") as file:
                file.writelines(FORMATS[self.format](result))
            return
        result.has_header &= self.format != "table"
        _say("columns", result.names, result.types)
        for piece in FORMATS["tsv" if self.format == "table" else self.format](result):
            if not self._wants_rows:
                break
            self._send("rows", piece)
        _say("end of rows")

    def note(self, text: str) -> None:
        _say("note", text)

    def while_running(self, place: str, seconds: float) -> None:
        while self.has_left or not self._heard.empty():
            self._hear()
        self.tell_applications()
        if seconds > _QUIET_SECONDS and place != self._announced and not self._unconfirmed:
            _say("running", place)
            self._announced = place

    def tell_applications(self) -> None:
        for application in self.folder.take_lines("applications") if self.folder else ():
            _say("application", application)

    def has_run(self, place: str, text: str, seconds: float) -> None:
        if self.log:
            with open(self.log, "a") as log:
                _write_entry(log, place, text, seconds)


def _write_entry(log: TextIO, place: str, text: str, seconds: float) -> None:
    start = " ".join(text.split())
    log.write(f"{place} took {seconds:.1f} s: {start if len(start) <= 60 else start[:57] + '...'}\n")


def _serve(host: Host, interpreter: Interpreter, request: dict[str, Any]) -> None:
    host.format, host.result_file = request["format"], request["result_file"]
    if host.result_file:
        Path(host.result_file).touch()
    try:
        for kind, path in request["resources"]:
            interpreter.add_fetched(kind, Path(path))
        interpreter.run(request["script"], request["name"])
        ending: tuple[Any, ...] = ("done",)
    except Failed as error:
        ending = ("failed", error.details)
    except Quit:
        ending = ("quit",)
    except Cancelled:
        ending = ("cancelled",)
    host.tell_applications()
    _say(*ending)


def _wait_for_turn(host: Host, user: str) -> None:
    """Returns when the user has no other run. Two runs would share the table that each makes over its own input."""
    lock = os.open(places.SHARED / "runs.lock", os.O_CREAT | os.O_RDWR)
    for attempt in itertools.count():
        with suppress(BlockingIOError, PermissionError):
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, zlib.crc32(user.encode()))  # One byte for each user.
            return
        if attempt == 20:
            host.note("Waiting for another run's Hive script, which has the same database.")
        host.while_running("", 0)
        time.sleep(0.05)


def _converse(host: Host, opening: dict[str, Any]) -> None:
    request = host.request()
    connection.wait_for_server()
    if request and request["result_file"]:
        _wait_for_turn(host, opening["user"])
    host.folder = folder = ClientFolder(opening["inputs"], opening["outputs"], opening["for_scripts"])
    if logs := opening["for_scripts"]["logs"]:
        host.log = f"{logs}/0.0.script.statements.log"
        Path(host.log).write_text("\n")
    try:
        interpreter = Interpreter(host, opening["user"], folder, opening["settings"])
        try:
            while request:
                _serve(host, interpreter, request)
                request = None if request["result_file"] else host.request()  # A run has one script.
        finally:
            interpreter.close()
    finally:
        folder.remove()


def main() -> None:
    host = Host()
    try:
        try:
            _say("ready")
            if opening := host.request():
                _converse(host, opening)
        except (HiveError, Refused) as error:  # Hive refuses a setting or a side file.
            _say("failed", {"sentence": messages.clean(str(error))[0], "is_refusal": True})
        except ServerLost:
            _say("lost")
    except Cancelled:
        os._exit(0)  # Nobody reads stdout any more.


if __name__ == "__main__":
    main()
