"""The copy of a script's input, from which hdev names the failing record and runs a failed task again."""

import os

from .stdin import Stdin
from .system import write_all


class CopiedStdin(Stdin):
    """The script's stdin, with a copy in a file for as long as the copy leaves enough of the disk to Hadoop."""

    def __init__(self, check_utf8: bool, path: str) -> None:
        super().__init__(check_utf8)
        self.path, self.is_lost, self._copy = path, False, 0
        # No more input is read after this many bytes.
        self.limit = float("inf")

    def receive(self) -> bytes:
        data = super().receive() if self.received <= self.limit else b""
        if self.is_lost:
            return data
        try:
            self._copy = self._copy or os.open(self.path, os.O_WRONLY | os.O_CREAT, 0o644)
            disk = os.fstatvfs(self._copy)
            self.is_lost = disk.f_bavail * disk.f_frsize < 4 * (self.received + len(data))
            write_all(self._copy, data)
        except OSError:
            self.is_lost = True
        if self.is_lost and self._copy:
            os.ftruncate(self._copy, 0)
        return data
