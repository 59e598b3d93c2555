"""A container as a node of the cluster."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import IO

from hdev.docker.engine import Engine, failure
from hdev.docker.exec_session import ExecSession, ExecStream
from hdev.events import Command
from hdev.model.node import KILLED, STDERR, STDOUT, CommandFailed, Finished, Node


@dataclass(frozen=True)
class ContainerNode(Node):
    engine: Engine
    container: str

    def run(self, words: Sequence[str]) -> Finished:
        exec_id = self._create(words)
        pieces = list(self._pieces(exec_id))
        stdout, stderr = (b"".join(data for stream, data in pieces if stream == side) for side in (STDOUT, STDERR))
        return Finished(self._exit_code(exec_id), stdout, stderr)

    def stream(self, words: Sequence[str]) -> Iterator[bytes]:
        exec_id, stderr = self._create(words), b""
        for stream, data in self._pieces(exec_id):
            if stream == STDOUT:
                yield data
            else:
                stderr += data
        if self._exit_code(exec_id):
            raise CommandFailed(stderr.decode(errors="replace"))

    def unpack(self, folder: str, archive: IO[bytes]) -> None:
        # On a rootless engine, `docker cp` can fail for any container that has a read-only volume.
        tar = ["tar", "--extract", "--numeric-owner", f"--directory={folder}"]
        done = self.engine.command(["exec", "--interactive", "--user=0", self.container, *tar], stdin=archive)
        if done.returncode:
            raise failure("Files could not be copied into the cluster", done.stdout)

    def attach(self, words: Sequence[str]) -> int:
        return self.engine.attach_exec([self.container], words)

    def open_session(self, tag: str, folder: str) -> ExecSession:
        return ExecSession(self.container, self._connect, self.engine.listener, tag, folder)

    def _connect(self, words: Sequence[str]) -> ExecStream:
        """Starts a command without waiting."""
        with self.engine.calling() as api:
            return ExecStream(api.exec_start(self._create(words, has_stdin=True), socket=True))

    def _create(self, words: Sequence[str], has_stdin: bool = False) -> str:
        flags = ["--interactive"] if has_stdin else []
        self.engine.listener(Command(("docker", "exec", *flags, self.container, *words)))
        with self.engine.calling() as api:
            return str(api.exec_create(self.container, list(words), stdin=has_stdin)["Id"])

    def _pieces(self, exec_id: str) -> Iterator[tuple[int, bytes]]:
        with self.engine.calling() as api, closing(ExecStream(api.exec_start(exec_id, socket=True))) as streams:
            yield from streams.pieces()

    def _exit_code(self, exec_id: str) -> int:
        with self.engine.calling() as api:
            code = api.exec_inspect(exec_id)["ExitCode"]
        return KILLED if code is None else int(code)
