"""A run's one `docker exec`, images/bin/hdev-tether, which kills the run's applications if this process leaves."""

import io
import os
import queue
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, NamedTuple, Self

from docker.utils.socket import STDERR, STDOUT

from hdev.engine.docker_api import KILLED, Engine, failure
from hdev.errors import UsageError
from hdev.results import records

_KILL_SECONDS = 20
_SEND_BYTES = 1 << 20


class Output(NamedTuple):
    """Whole lines of one stream. Only the last of a command may lack its end."""

    stream: int
    data: bytes


class Tether:
    """It takes one request at a time. `folder` is removed at its end."""

    def __init__(self, engine: Engine, container: str, run_id: str, folder: str) -> None:
        self._engine, self._container = engine, container
        self._mark = f"hdev-exit-{os.urandom(8).hex()}"
        self._line = engine.converse(container, ["hdev-tether", records.tag(run_id), folder, self._mark])
        self._answers: queue.SimpleQueue[Output | int] = queue.SimpleQueue()
        self._is_busy = False
        self.has_ended = False
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if not self._is_busy:
            self._request(["done"])
        self._line.hang_up()
        self._reader.join()
        self._line.close()

    def unpack(self, path: str, archive: IO[bytes]) -> None:
        """With the archive's own modes."""
        self._engine.echo_exec(self._container, ["tar", "--extract", f"--directory={path}"], ["--interactive"])
        self._request(["unpack", path, str(archive.seek(0, io.SEEK_END))])
        archive.seek(0)
        while piece := archive.read(_SEND_BYTES):
            self._line.send(piece)
        done = self._collect()
        if done.returncode:
            said = (done.stdout + done.stderr).decode(errors="replace")
            raise failure(f"Files could not be copied into {self._container}", said)

    def start(self, words: Sequence[str]) -> None:
        """`receive` then gives the command's output, and at last its exit code."""
        self._engine.echo_exec(self._container, words)
        self._request(["run", *words])

    def capture(self, words: Sequence[str]) -> "subprocess.CompletedProcess[bytes]":
        self.start(words)
        return self._collect()

    def receive(self, seconds: float | None = None) -> Output | int | None:
        """None if nothing came in that time."""
        if self.has_ended and self._answers.empty():
            return KILLED
        try:
            answer = self._answers.get(timeout=seconds)
        except queue.Empty:
            return None
        self._is_busy = isinstance(answer, Output)
        return answer

    def cut(self) -> None:
        self._line.end_input()

    def wait(self) -> None:
        """After `cut`, until the applications have ended. The tether goes on trying if this gives up."""
        self._reader.join(_KILL_SECONDS)

    def _request(self, words: Sequence[str]) -> None:
        if any("\0" in word for word in words):
            raise UsageError("An option of the job holds a zero byte, which no command can take.", "Remove it.")
        self._is_busy = True
        self._line.send("".join(f"{word}\0" for word in (len(words), *words)).encode(errors="surrogateescape"))

    def _collect(self) -> "subprocess.CompletedProcess[bytes]":
        pieces: dict[int, list[bytes]] = {STDOUT: [], STDERR: []}
        while isinstance(answer := self.receive(), Output):
            pieces[answer.stream].append(answer.data)
        assert answer is not None
        return subprocess.CompletedProcess([], answer, b"".join(pieces[STDOUT]), b"".join(pieces[STDERR]))

    def _read(self) -> None:
        try:
            with suppress(OSError):  # Docker has gone, which the next question to it will show.
                for answer in answers(self._line.pieces(), self._mark.encode()):
                    self._answers.put(answer)
        finally:
            self.has_ended = True
            self._answers.put(KILLED)


def answers(pieces: Iterator[tuple[int, bytes]], mark: bytes) -> Iterator[Output | int]:
    """Each command's output, and then its exit code once both streams have brought the mark."""
    held = {STDOUT: bytearray(), STDERR: bytearray()}
    marks = 0
    for stream, data in pieces:
        lines, newline, rest = data.rpartition(b"\n")
        if newline:
            output, marked, after = (bytes(held[stream]) + lines + newline).partition(mark)
            held[stream].clear()
            if output:
                yield Output(stream, output)
            if marked and (marks := marks + 1) % len(held) == 0:
                yield int(after.partition(b"\n")[0])
        held[stream] += rest
    yield from (Output(stream, bytes(rest)) for stream, rest in held.items() if rest)
