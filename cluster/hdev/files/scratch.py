"""Temporary folders, which may hold copies of a user's data, and so must go even if hdev was killed."""

import os
import shutil
import tempfile
import weakref
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "hdev-scratch-"
_LOCK = ".in-use"


class Scratch(AbstractContextManager["Scratch"]):
    """A temporary folder, which is removed at the end of `with`, or else when nothing refers to it any more."""

    def __init__(self) -> None:
        sweep()
        cleanup = ExitStack()
        # Once the lock is free, another process's sweep may be removing the folder too.
        folder = tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True)
        self.path = Path(cleanup.enter_context(folder))
        cleanup.enter_context(FileLock(self.path / _LOCK, thread_local=False))
        self.remove = weakref.finalize(self, cleanup.close)

    def __exit__(self, *error: object) -> None:
        self.remove()


def sweep() -> None:
    """Removes this user's folders whose process has died."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # The folder is another user's, or is in use.
            # A folder gets content only once its lock is held.
            if len(os.listdir(folder)) > 1 and (folder / _LOCK).exists():
                with FileLock(folder / _LOCK, blocking=False):
                    shutil.rmtree(folder)
