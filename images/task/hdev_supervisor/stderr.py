"""The script's stderr."""

import os
import time
from _collections_abc import Mapping  # `os` has loaded this module, and not `collections`.

from .system import TICK_SECONDS, can_read, ignoring_errors, write_all

HEAD_BYTES = 1 << 20
TAIL_BYTES = 1 << 18


def to_hadoop(data: bytes) -> None:
    ignoring_errors(write_all, 2, data)  # An error means that the task is already being killed.


def reporter_prefix(environment: Mapping[str, str]) -> bytes:
    """Return what starts a reporter line, which is a counter or a status for Hadoop."""
    return environment.get("stream_stderr_reporter_prefix", "reporter:").encode()


class Stderr:
    """A pipe from the script. Hadoop gets every reporter line, and the start and the end of the other text."""

    def __init__(self, work: str) -> None:
        self.work, self.prefix = os.fsencode(work + "/"), reporter_prefix(os.environ)
        self.descriptor: int | None = None
        self.unfinished_line = self.tail = self.last_words = b""
        self.received = self.written = self.dropped = 0
        self.reported = self.unfinished_since = 0.0

    def open_pipe(self) -> int:
        self.descriptor, sink = os.pipe()
        return sink

    def copy(self, seconds: float) -> bool:
        """Wait up to that long for some text, pass the text on, and return whether there was any."""
        if self.descriptor is None or not can_read(self.descriptor, seconds):
            return False
        data = os.read(self.descriptor, 1 << 16)
        if not data:
            self.descriptor = None
            return False
        self.received += len(data)
        self.last_words = (self.last_words + data[-1024:])[-1024:]
        data = self.unfinished_line + data
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1 or (len(data) if len(data) > TAIL_BYTES else 0)
        if end or not self.unfinished_line:
            self.unfinished_since = time.time()
        self.unfinished_line = data[end:]
        self.pass_on(data[:end])
        return True

    def copy_rest(self) -> None:
        for _ in range(32):  # This is more than a pipe holds, and yet it ends if a writer goes on.
            if not self.copy(0):
                break

    def flush_unfinished_line(self) -> None:
        """Pass on a line that has been unfinished for a while, unless it may yet become a reporter line."""
        line = self.unfinished_line
        may_be_for_reporter = self.prefix in line or self.prefix.startswith(line)
        if not may_be_for_reporter and time.time() - self.unfinished_since > 2 * TICK_SECONDS:
            self.unfinished_line = b""
            self.pass_on(line)

    def count(self, counter: bytes) -> None:
        to_hadoop(self.prefix + b"counter:hdev," + counter + b",1\n")

    def send_reporter_lines(self, data: bytes) -> bytes:
        """Return the other text. A counter also counts where it follows a progress bar on the same line."""
        import re

        counter = re.compile(re.escape(self.prefix) + b"counter:[^,]*,[^,]*,-?[0-9]+\\s*$")
        texts, reports = [], []
        for line in data.splitlines(True):
            start = 0
            if not line.startswith(self.prefix):
                match = counter.search(line)
                start = match.start() if match else len(line)
            texts.append(line[:start])
            if line[start:]:
                reports.append(line[start:].rstrip(b"\r\n") + b"\n")
        to_hadoop(b"".join(reports))
        return b"".join(texts)

    def pass_on(self, data: bytes) -> None:
        if self.prefix in data:
            data = self.send_reporter_lines(data)
        if self.written < HEAD_BYTES:
            self.write(data)
            return
        self.tail += data
        if len(self.tail) > 2 * TAIL_BYTES:
            self.dropped += len(self.tail) - TAIL_BYTES
            self.tail = self.tail[-TAIL_BYTES:]
        if time.time() - self.reported > 5:  # Hadoop takes any line as a sign of life.
            self.reported = time.time()
            self.count(b"Reports while stderr was capped")

    def write(self, data: bytes) -> None:
        if data:
            self.written += len(data)
            self.log(data.replace(self.work, b""))

    def log(self, text: bytes) -> None:
        # Hadoop sees only finished lines, and after a CR it waits for the next byte.
        to_hadoop(text if text.endswith(b"\n") else text + b"\n")

    def close(self) -> None:
        self.pass_on(self.unfinished_line)
        if self.dropped:
            self.write(os.fsencode(f"hdev: {self.dropped} bytes of stderr are left out here.\n"))
        self.write(self.tail)
