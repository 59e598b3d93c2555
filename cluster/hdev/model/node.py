"""The protocol for a machine of the cluster. hdev/docker/node.py implements it for a container."""

import io
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import IO, NamedTuple, Protocol

from hdev.errors import HdevError

# The numbers of a command's two streams of output.
STDOUT, STDERR = 1, 2
# The exit code of a command that was killed, or whose node has died.
KILLED = 137


class Finished(NamedTuple):
    """The exit code and the output of a command."""

    code: int
    stdout: bytes = b""
    stderr: bytes = b""

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="replace")

    @property
    def error_text(self) -> str:
        return self.stderr.decode(errors="replace")


class Output(NamedTuple):
    """Whole lines of one stream. Only a command's last line may lack its end."""

    stream: int
    data: bytes


class CommandFailed(HdevError):
    """A command whose output was streamed has failed. `problem` is its stderr."""


class Runner(Protocol):
    """Something that runs commands: a node, or a session on a node."""

    def run(self, words: Sequence[str]) -> Finished:
        """Runs a command to its end."""

    def fetch(self, folder: str) -> dict[str, bytes]:
        """Returns the files under a folder, by their relative paths. A missing folder has none."""
        # `docker cp` would mount the project's folders anew, and so fail once they have moved.
        return unpacked(self.run(["tar", "--create", f"--directory={folder}", "."]).stdout)


class NodeSession(Runner, Protocol):
    """A connection to a node that stays open for a whole run, and takes one request at a time."""

    has_ended: bool

    def send(self, folder: str, archive: IO[bytes]) -> None:
        """Unpacks a tar file in that folder, with the archive's own modes."""

    def start(self, words: Sequence[str], has_stdin: bool = False) -> None:
        """Starts a command, whose output `receive` then returns. A stdin closes when the session ends."""

    def tell(self, data: bytes) -> None:
        """Writes to the stdin of the command."""

    def receive(self, seconds: float | None = None) -> Output | int | None:
        """Returns the command's next output, and at last its exit code. Returns None if nothing came in time."""

    def interrupt(self) -> None:
        """Ends the session, and so has the node kill the run's YARN applications."""

    def wait(self) -> None:
        """Waits a while for an interrupted session's applications to end."""


class Node(Runner, Protocol):
    def stream(self, words: Sequence[str]) -> Iterator[bytes]:
        """Yields a command's stdout as it comes. Raises `CommandFailed` at the end if the command has failed."""

    def unpack(self, folder: str, archive: IO[bytes]) -> None:
        """Unpacks a tar file in that folder, with the archive's own owners."""

    def attach(self, words: Sequence[str]) -> int:
        """Runs a command on this process's own stdin and stdout, and returns its exit code."""

    def open_session(self, tag: str, folder: str) -> AbstractContextManager[NodeSession]:
        """Opens a session, whose end removes `folder`. If hdev dies, the node kills the applications with `tag`."""


def unpacked(archive: bytes) -> dict[str, bytes]:
    """Returns the files in a tar archive. No bytes at all stand for no files."""
    if not archive:
        return {}
    with tarfile.open(fileobj=io.BytesIO(archive)) as opened:
        files = ((entry.name.removeprefix("./"), opened.extractfile(entry)) for entry in opened if entry.isfile())
        return {name: content.read() for name, content in files if content}
