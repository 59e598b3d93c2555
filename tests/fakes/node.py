"""A node whose folder of task logs is a temporary folder of the host, and whose Hadoop client is a test's function."""

import subprocess
from contextlib import contextmanager

from hdev.model.node import STDERR, CommandFailed, Finished, Node, NodeSession, Output
from hdev.steps.common.task_logs import FOLDER

# The host's own programs stand in for these, and only on the folder of task logs.
_FILE_PROGRAMS = ("cat", "ls", "rm", "tar")


class FakeNode(Node):
    """`start_client` takes a command's words, and yields the lines that the client prints and then its exit code."""

    def __init__(self, folder, start_client):
        self.folder, self.start_client = folder, start_client

    def on_host(self, word):
        return word.replace(FOLDER, str(self.folder), 1)

    def run(self, words, stdin=b""):
        is_known = words[0] in _FILE_PROGRAMS and all(
            FOLDER in word or word[0] == "-" or word == "." for word in words[1:]
        )
        assert is_known, f"the fake node cannot run {words}"
        done = subprocess.run(list(map(self.on_host, words)), input=stdin, capture_output=True)
        return Finished(done.returncode, done.stdout, done.stderr)

    def stream(self, words):
        done = self.run(words)
        yield done.stdout
        if done.code:
            raise CommandFailed(done.error_text)

    def attach(self, words):
        raise AssertionError(f"the fake node has no terminal for {words}")

    @contextmanager
    def open_session(self, tag, folder):
        try:
            yield _Session(self)
        finally:
            self.run(["rm", "-rf", folder])


class _Session(NodeSession):
    def __init__(self, node):
        self._node, self._answers, self.has_ended = node, iter(()), False

    def run(self, words):
        return self._node.run(words)

    def send(self, folder, archive):
        archive.seek(0)
        done = self._node.run(["tar", "--extract", "--preserve-permissions", f"--directory={folder}"], archive.read())
        assert done.code == 0, done.error_text

    def start(self, words, has_stdin=False):
        self._answers = self._node.start_client(words)

    def receive(self, seconds=None):
        answer = next(self._answers, None)
        return Output(STDERR, f"{answer}\n".encode()) if isinstance(answer, str) else answer

    def interrupt(self):
        self._answers, self.has_ended = iter(()), True

    def wait(self):
        """Returns at once, since the client runs only inside `receive`."""
