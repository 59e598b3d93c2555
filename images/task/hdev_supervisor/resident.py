"""A supervisor that stays in a worker's container, and forks for each task, which saves each task a Python's start.

Hadoop starts `hdev-supervise` in place of the supervisor. The fork takes that process's variables, folder, arguments
and streams from /proc, answers with its own pid, and at its end with the task's exit code.
"""

import gc
import os
import socket

from .processes import sum_rows
from .spawning import load_prctl, signal
from .supervisor import Supervisor
from .system import can_read, ignoring_errors, read_file

_ADDRESS = "\0hdev-supervisor"
_IDLE_SECONDS = 480
_SCRIPT = "/hdev_supervise.py"


class _Forked(Supervisor):
    def __init__(self, caller: int, connection: socket.socket) -> None:
        self._caller, self._connection = caller, connection
        words = _words(caller, "cmdline")
        script = next(place for place, word in enumerate(words) if word.endswith(_SCRIPT))
        super().__init__(os.path.dirname(words[script]), words[script + 1], words[script + 2 :])

    def parent(self) -> int:
        return sum_rows(read_file(f"/proc/{self._caller}/status"), b"PPid:")

    def outer_process(self, inner_pid: int) -> int:
        code = super().outer_process(inner_pid)
        ignoring_errors(self._connection.send, b"%d\n" % code)
        return code


def _words(pid: int, name: str) -> list[str]:
    return os.fsdecode(read_file(f"/proc/{pid}/{name}")).split("\0")[:-1]


def _run_task(connection: socket.socket) -> None:
    caller, user, _ = memoryview(connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)).cast("I")
    if user != os.getuid():
        return
    os.chdir(f"/proc/{caller}/cwd")
    for number, mode in enumerate((os.O_RDONLY, os.O_WRONLY, os.O_WRONLY)):
        stream = os.open(f"/proc/{caller}/fd/{number}", mode)
        os.dup2(stream, number)
        os.close(stream)
    # Giving a thousand variables to the C library would take longer than all the rest.
    os.environ = dict(pair.split("=", 1) for pair in _words(caller, "environ"))  # type: ignore[assignment]  # noqa: B003
    task = _Forked(caller, connection)
    connection.send(b"%d\n" % os.getpid())
    task.main()


def serve() -> None:
    """Returns when no task has come for long, or at once if another process serves."""
    listener = socket.socket(socket.AF_UNIX)
    try:
        listener.bind(_ADDRESS)
    except OSError:
        return
    listener.listen(128)
    load_prctl()  # This imports ctypes, once for all tasks.
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while can_read(listener.fileno(), _IDLE_SECONDS):
        connection, _ = listener.accept()
        if not os.fork():
            try:
                listener.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                _run_task(connection)
            finally:
                os._exit(1)
        connection.close()


if __name__ == "__main__":
    serve()
