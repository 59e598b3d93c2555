"""Finds and ends the processes that a script has started."""

import os
import time

from .spawning import run_tool, signal
from .system import ignoring_errors, read_file

HAS_PROC = os.path.exists(f"/proc/self/task/{os.getpid()}/children")


def list_proc(pid: int, name: str) -> list[str]:
    return ignoring_errors(os.listdir, f"/proc/{pid}/{name}") or []


def read_threads(pid: int, name: str) -> dict[str, bytes]:
    """Return the file of that name in /proc for each thread of the process."""
    return {thread: read_file(f"/proc/{pid}/task/{thread}/{name}") for thread in list_proc(pid, "task")}


def sum_rows(table: bytes, *names: bytes) -> int:
    return sum(int(line.split()[1]) for line in table.splitlines() if line.startswith(names))


def oom_kills() -> int:
    """Return how many processes the kernel has killed for lack of memory, in this container or else on the machine."""
    of_cgroup = read_file("/sys/fs/cgroup/memory.events") or read_file("/sys/fs/cgroup/memory/memory.oom_control")
    return sum_rows(of_cgroup or read_file("/proc/vmstat"), b"oom_kill ")


def children(pid: int) -> list[int]:
    return [int(child) for child in b" ".join(read_threads(pid, "children").values()).split()]


def descendants(group: int) -> list[int]:
    """Return the descendants of this process. On Linux it adopts orphans. Elsewhere they are known by their group."""
    if not HAS_PROC:
        return [int(row[0]) for row in ps_rows(group)]
    pids = children(os.getpid())
    for pid in pids:
        pids += children(pid)
    return pids


def ps_rows(group: int) -> list[list[bytes]]:
    """Return the pid, parent, group, state and CPU time of the group's living processes and their descendants."""
    columns = [word for name in ("pid", "ppid", "pgid", "state", "time") for word in ("-o", name + "=")]
    table = ignoring_errors(run_tool, "ps", "-A", *columns) or b""  # Without ps, the group itself is still killed.
    rows = [row for row in (line.split() for line in table.splitlines()) if not row[3].startswith(b"Z")]
    members = [row for row in rows if group in (int(row[0]), int(row[2]))]
    for parent in members:
        members += [row for row in rows if row[1] == parent[0] and row not in members]
    return members


def kill(pids: list[int], number: int = signal.SIGKILL) -> None:
    for pid in pids:
        ignoring_errors(os.kill, pid, number)


def reap() -> dict[int, int]:
    """Return the wait status of each child that has ended, adopted children too."""
    statuses = {}
    try:
        for pid, status in iter(lambda: os.waitpid(-1, os.WNOHANG), (0, 0)):
            statuses[pid] = status
    except OSError:
        pass  # No child is left.
    return statuses


def kill_descendants(group: int) -> None:
    """Kill in rounds, since a process can fork while it is being listed. A process that cannot be killed is left."""
    pids = descendants(group)
    kill([-group])
    for _ in range(400):
        if not pids:
            break
        kill(pids)
        time.sleep(0.005)
        reap()
        pids = descendants(group)
