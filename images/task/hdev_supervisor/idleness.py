"""Tells a script that works from a script that has stalled."""

import time

from .processes import HAS_PROC, descendants, ps_rows, read_threads
from .stdout import stdout_is_full
from .system import can_read, read_file, seconds_since


class IdleClock:
    """The seconds for which a script has neither computed, nor written to stderr, nor waited for Hadoop."""

    def __init__(self) -> None:
        self.seconds, self._updated = 0.0, time.time()
        self._progress: object = None

    def update(self, script_pid: int, stdin: int, stderr_bytes: int) -> None:
        elapsed, self._updated = seconds_since(self._updated), time.time()
        is_runnable, cpu_times = cpu_use(script_pid)
        waits_for_hadoop = not can_read(stdin) or stdout_is_full()
        is_idle = (stderr_bytes, cpu_times) == self._progress and not is_runnable and not waits_for_hadoop
        self.seconds, self._progress = self.seconds + elapsed if is_idle else 0.0, (stderr_bytes, cpu_times)


def cpu_use(group: int) -> tuple[bool, dict[int, list[bytes]]]:
    """Return whether any descendant runs or could run, and the CPU times of each. In /proc those are clock ticks."""
    if not HAS_PROC:
        rows = ps_rows(group)
        return any(row[3][:1] in (b"R", b"D", b"U") for row in rows), {int(row[0]): row[4:] for row in rows}
    pids = descendants(group)
    threads = (stat for pid in pids for stat in read_threads(pid, "stat").values())
    is_runnable = any(stat.rpartition(b")")[2][1:2] in (b"R", b"D") for stat in threads)
    return is_runnable, {pid: read_file(f"/proc/{pid}/stat").rpartition(b")")[2].split()[11:15] for pid in pids}
