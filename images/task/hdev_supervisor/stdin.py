"""The script's stdin."""

import _thread
import codecs
import os

from .system import PIPE_BYTES, TICK_SECONDS, can_read, widen_pipes, write_all


class Stdin:
    """Hadoop's own pipe, or a new pipe that a thread feeds for as long as the input is valid UTF-8."""

    def __init__(self, check_utf8: bool) -> None:
        self.decoder = codecs.getincrementaldecoder("utf-8")() if check_utf8 else None
        # The descriptor that the script reads, and the other end if that is a new pipe.
        self.descriptor = self.sink = 0
        # The bytes that came from Hadoop, that went into the new pipe, and that the script left unread.
        self.received = self.passed = self.drained = 0
        self.undecodable_offset: int | None = None
        self.error = ""

    def open_pipe(self) -> int:
        self.descriptor, self.sink = os.pipe()
        widen_pipes(self.sink)
        return self.descriptor

    def start_feeding(self) -> None:
        if self.sink:
            _thread.start_new_thread(self.feed, ())

    def feed(self) -> None:
        while True:
            data = self.receive()
            self.received += len(data)
            self.check(data)
            if not self.error:
                write_all(self.sink, data)
                self.passed += len(data)
            if not data:
                break
        os.close(self.sink)

    def receive(self) -> bytes:
        return os.read(0, PIPE_BYTES)

    def drain_some(self) -> bool:
        """Take some of the input that the script has left, and return whether there may be more."""
        data = os.read(self.descriptor, PIPE_BYTES) if can_read(self.descriptor, TICK_SECONDS) else None
        self.drained += len(data or b"")
        return data != b""

    def check(self, data: bytes) -> None:
        try:
            if self.decoder and not self.error:
                self.decoder.decode(data, not data)
        except UnicodeDecodeError as error:
            self.undecodable_offset = self.received - len(error.object) + error.start
            self.error = f"UnicodeDecodeError: {error}"
