"""Starts programs. Importing subprocess would take longer than all the rest of the launcher's start."""

from __future__ import annotations

import errno
import os

from .system import read_all

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
if TYPE_CHECKING:
    import signal as signal
else:
    import _signal as signal  # This is `signal` without its enums, whose import would take milliseconds.

PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36


def spawn(
    words: list[str],
    environment: dict[str, str],
    streams: dict[int, int],
    before_exec: Callable[[], None] = lambda: None,
) -> int:
    """Start a program and return its pid. Of `streams`, only stdin stays open in this process."""
    error_source, error_sink = os.pipe()
    pid = os.fork()
    if not pid:
        try:
            for number, descriptor in streams.items():
                os.dup2(descriptor, number)
            for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(ignored_by_python, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, ())  # A JVM passes SIGQUIT on as blocked.
            before_exec()
            os.execvpe(words[0], words, environment)
        except OSError as error:
            os.write(error_sink, str(error.errno).encode())
        finally:
            os._exit(127)
    for descriptor in {error_sink}.union(streams[number] for number in streams if number):
        os.close(descriptor)
    reason = read_all(error_source)
    if reason:
        raise OSError(int(reason), os.strerror(int(reason)))
    return pid


def run_tool(*words: str) -> bytes:
    """Return what the command prints. If the command fails, the error holds the first line of that text."""
    source, sink = os.pipe()
    # A fork would copy this process, and a task's thousand variables would take longer than the tool itself.
    streams = [(os.POSIX_SPAWN_DUP2, sink, number) for number in (1, 2)]
    try:
        pid = os.posix_spawnp(words[0], words, {"LC_ALL": "C"}, file_actions=streams)
    finally:
        os.close(sink)
    text = read_all(source)
    if wait_for(pid):
        # GNU tar reports the write that fills the disk as a short write.
        is_full = b"No space left" in text or b"Wrote only" in text
        raise OSError(errno.ENOSPC if is_full else errno.EIO, str(text.partition(b"\n")[0].decode("ascii", "ignore")))
    return text


def wait_for(pid: int) -> int:
    return os.waitpid(pid, 0)[1]


def load_prctl() -> Callable[[int, int], object]:
    try:
        import ctypes

        function = ctypes.CDLL(None).prctl
    except (ImportError, AttributeError):  # The system is not Linux, or this Python was built without ctypes.
        return lambda option, value: None
    return lambda option, value: function(option, *[ctypes.c_ulong(word) for word in (value, 0, 0, 0)])
