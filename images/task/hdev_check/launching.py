"""Starts the supervisor by a fork of a small process, which saves most of what a tiny task costs."""

import ctypes  # noqa: F401  The supervisor imports this late, and then finds it loaded.
import os
import select
import signal
from pathlib import Path

from hdev_supervisor.idleness import cpu_use
from hdev_supervisor.spawning import PR_SET_PDEATHSIG, load_prctl
from hdev_supervisor.supervisor import HELPERS, Supervisor

HUNG, TOO_MUCH = -1, -2
_POLL_SECONDS = 0.1


def launch(folder: Path, words: list[str], environment: dict[str, str], seconds: float, most_bytes: int) -> int:
    """Return the task's exit code, or HUNG or TOO_MUCH. `folder` has the task's three streams and its home."""
    stdout = folder / "stdout"
    stdout.touch()  # On a busy machine, the first look at this file may come before the child has run at all.
    ended, alive = os.pipe()
    if not (pid := os.fork()):
        _become_supervisor(folder, words, environment)
    os.close(alive)
    verdict, clock = None, TaskClock(pid)
    while verdict is None and not select.select([ended], [], [], _POLL_SECONDS)[0]:
        verdict = TOO_MUCH if stdout.stat().st_size > most_bytes else HUNG if clock.poll() > seconds else None
    if verdict:
        os.kill(pid, signal.SIGTERM)
    os.close(ended)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    return verdict or (TOO_MUCH if stdout.stat().st_size > most_bytes else abs(code))


class TaskClock:
    """The time that a task has computed or slept. Its wait for a processor, or a laptop's sleep, does not count."""

    def __init__(self, supervisor_pid: int) -> None:
        self._pid, self._slept = supervisor_pid, 0.0

    def poll(self) -> float:
        """Return the seconds so far. Call this every _POLL_SECONDS."""
        is_runnable, cpu_times = cpu_use(self._pid)
        if not is_runnable:
            self._slept += _POLL_SECONDS
        return self._slept + sum(int(ticks) for own in cpu_times.values() for ticks in own) / os.sysconf("SC_CLK_TCK")


def _become_supervisor(folder: Path, words: list[str], environment: dict[str, str]) -> None:
    try:
        for number, name in enumerate(("stdin", "stdout", "stderr")):
            os.dup2(os.open(folder / name, os.O_WRONLY | os.O_CREAT if number else os.O_RDONLY), number)
        os.chdir(folder / "home")
        # The supervisor only reads these, and putenv would take milliseconds for so many.
        os.environ = environment  # type: ignore[assignment]  # noqa: B003
        Supervisor(HELPERS, words[0], words[1:]).main()
    finally:
        os._exit(1)


def end_with_parent() -> None:
    """A process of the pool would otherwise wait for work for ever if the check were killed."""
    load_prctl()(PR_SET_PDEATHSIG, signal.SIGKILL)
