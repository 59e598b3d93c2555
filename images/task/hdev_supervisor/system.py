"""Files and pipes."""

from __future__ import annotations

import fcntl
import os
import select
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

TICK_SECONDS = 0.1
F_SETPIPE_SZ, PIPE_BYTES = 1031, 1 << 19


def ignoring_errors(function: Callable[..., Any], *arguments: object) -> Any:
    """Return the function's result, or None if the operating system refuses the call."""
    try:
        return function(*arguments)
    except OSError:
        return None


def seconds_since(start: float) -> float:
    """Return the time since a recent look at the clock. A long gap means a paused container, and hardly counts."""
    return min(abs(time.time() - start), 6 * TICK_SECONDS)


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def write_file(path: str, data: bytes) -> None:
    with open(path, "wb") as file:
        file.write(data)


def read_file(path: str) -> bytes:
    """Return nothing if the file cannot be read, as when its process has gone from /proc."""
    return ignoring_errors(lambda: read_all(os.open(path, os.O_RDONLY))) or b""


def read_all(descriptor: int) -> bytes:
    with os.fdopen(descriptor, "rb") as file:
        return file.read()


def can_read(descriptor: int, seconds: float = 0.0) -> bool:
    return bool(select.select([descriptor], [], [], seconds)[0])


def widen_pipes(*descriptors: int) -> None:
    """Enlarge the pipes. With less room than Hadoop moves at once, Hadoop and the script would take turns."""
    for descriptor in descriptors:
        ignoring_errors(fcntl.fcntl, descriptor, F_SETPIPE_SZ, PIPE_BYTES)  # This works only for a pipe on Linux.
