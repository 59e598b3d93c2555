"""A `docker exec` that stays open for a whole run, since each new `docker exec` is slow to start.

images/bin/hdev-session is the other end. If hdev dies, the connection closes and that script kills the run's jobs.
"""

import io
import os
import queue
import socket
import struct
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any, Self

from hdev.docker.engine import failure
from hdev.errors import UsageError
from hdev.events import Command, Listener
from hdev.model.node import KILLED, STDERR, STDOUT, Finished, NodeSession, Output

_FRAME = struct.Struct(">BxxxL")
_KILL_SECONDS = 20
_SEND_BYTES = 1 << 20


class ExecStream:
    """The socket of a `docker exec`. Its stdin closes however hdev ends, and data for an ended command is dropped."""

    def __init__(self, attached: Any) -> None:
        self._attached = attached
        # Without TLS the library gives a file that can only be read.
        self._socket: socket.socket = getattr(attached, "_sock", attached)
        self._socket.settimeout(None)

    def send(self, data: bytes) -> None:
        with suppress(OSError):
            self._socket.sendall(data)

    def pieces(self) -> Iterator[tuple[int, bytes]]:
        """Yields the output in pieces, each with the number of its stream."""
        # The library's own reader skips this buffer, and so loses any output that came together with the HTTP headers.
        buffered = self._attached._response.raw._fp.fp
        while len(header := buffered.read(_FRAME.size)) == _FRAME.size:
            stream, length = _FRAME.unpack(header)
            yield stream, buffered.read(length)

    def end_input(self) -> None:
        self._shut(socket.SHUT_WR)

    def hang_up(self) -> None:
        """Shuts the socket in both directions, which also ends `pieces`."""
        self._shut(socket.SHUT_RDWR)

    def close(self) -> None:
        self._attached._response.close()
        self._socket.close()

    def _shut(self, direction: int) -> None:
        with suppress(OSError):
            socket.socket.shutdown(self._socket, direction)  # A TLS socket's own method would stop decrypting.


class ExecSession(NodeSession):
    """A session in a container. `connect` starts a command in that container."""

    def __init__(
        self, container: str, connect: Callable[[Sequence[str]], ExecStream], listener: Listener, tag: str, folder: str
    ) -> None:
        self._container, self._listener = container, listener
        self._mark = f"hdev-exit-{os.urandom(8).hex()}"
        self._stream = connect(["hdev-session", tag, folder, self._mark])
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
        self._stream.hang_up()
        self._reader.join()
        self._stream.close()

    def send(self, folder: str, archive: IO[bytes]) -> None:
        self._echo("--interactive", self._container, "tar", "--extract", f"--directory={folder}")
        self._request(["unpack", folder, str(archive.seek(0, io.SEEK_END))])
        archive.seek(0)
        while piece := archive.read(_SEND_BYTES):
            self._stream.send(piece)
        done = self._collect()
        if done.code:
            raise failure(f"Files could not be copied into {self._container}", done.text + done.error_text)

    def start(self, words: Sequence[str], has_stdin: bool = False) -> None:
        self._echo(self._container, *words)
        self._request(["talk" if has_stdin else "run", *words])

    def tell(self, data: bytes) -> None:
        try:
            self._stream.send(b"2\0tell\0%d\0%b" % (len(data), data))
        except BaseException:  # The node would take what is sent next for the rest of the data.
            self.interrupt()
            raise

    def run(self, words: Sequence[str]) -> Finished:
        self.start(words)
        return self._collect()

    def receive(self, seconds: float | None = None) -> Output | int | None:
        if self.has_ended and self._answers.empty():
            return KILLED
        try:
            answer = self._answers.get(timeout=seconds)
        except queue.Empty:
            return None
        self._is_busy = isinstance(answer, Output)
        return answer

    def interrupt(self) -> None:
        self._stream.end_input()

    def wait(self) -> None:
        self._reader.join(_KILL_SECONDS)  # The container goes on trying after that time.

    def _echo(self, *words: str) -> None:
        """Lets --verbose show a request as the `docker exec` that would do the same."""
        self._listener(Command(("docker", "exec", *words)))

    def _request(self, words: Sequence[str]) -> None:
        if any("\0" in word for word in words):
            raise UsageError("An option of the job holds a zero byte, which no command can take.", "Remove it.")
        self._is_busy = True
        self._stream.send("".join(f"{word}\0" for word in (len(words), *words)).encode(errors="surrogateescape"))

    def _collect(self) -> Finished:
        pieces: dict[int, list[bytes]] = {STDOUT: [], STDERR: []}
        while isinstance(answer := self.receive(), Output):
            pieces[answer.stream].append(answer.data)
        assert answer is not None
        return Finished(answer, b"".join(pieces[STDOUT]), b"".join(pieces[STDERR]))

    def _read(self) -> None:
        try:
            with suppress(OSError):  # Docker has gone, which the next call of Docker will report.
                for answer in answers(self._stream.pieces(), self._mark.encode()):
                    self._answers.put(answer)
        finally:
            self.has_ended = True
            self._answers.put(KILLED)


def answers(pieces: Iterator[tuple[int, bytes]], mark: bytes) -> Iterator[Output | int]:
    """Yields each command's output, and then its exit code once `mark` has come on both stdout and stderr."""
    partial_lines = {STDOUT: bytearray(), STDERR: bytearray()}
    marks = 0
    for stream, data in pieces:
        lines, newline, rest = data.rpartition(b"\n")
        if newline:
            output, marked, after = (bytes(partial_lines[stream]) + lines + newline).partition(mark)
            partial_lines[stream].clear()
            if output:
                yield Output(stream, output)
            if marked and (marks := marks + 1) % len(partial_lines) == 0:
                yield int(after.partition(b"\n")[0])
        partial_lines[stream] += rest
    yield from (Output(stream, bytes(rest)) for stream, rest in partial_lines.items() if rest)
