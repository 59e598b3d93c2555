"""The script's stdout. A task's output ends when the last process closes it, which may be after the script's end."""

import os
import select
import time

from .processes import children, descendants, list_proc, read_threads, sum_rows
from .spawning import spawn
from .system import ignoring_errors, read_file, seconds_since, widen_pipes

# A background process may hold stdout for this long after the script has ended.
LINGER_SECONDS = 10
# On a busy machine, up to this much of that process's wait for a CPU is added.
MOST_CPU_WAIT_SECONDS = 110
POLL_SECONDS = 0.02


def stdout_is_full() -> bool:
    return not select.select([], [1], [], 0)[1]


def holds_stdout(pid: int) -> bool:
    targets = (ignoring_errors(os.readlink, f"/proc/{pid}/fd/{number}") for number in list_proc(pid, "fd"))
    return ignoring_errors(os.readlink, "/proc/self/fd/1") in targets


class Stdout:
    """Hadoop's own pipe, or a new pipe to a relay, which is a process such as `cat` that passes the output on."""

    def __init__(self) -> None:
        self.relay = 0
        self.relay_status: int | None = None

    def start_relay(self, words: list[str]) -> int:
        """Return the descriptor that the script writes to."""
        source, sink = os.pipe()
        widen_pipes(sink)
        self.relay = spawn(words, {"PATH": os.defpath}, {0: source})
        os.close(source)
        return sink

    def is_open(self, script: int) -> bool:
        if self.relay:
            return self.relay_status is None
        # A process can pass stdout to a child and end, unseen. This process has then adopted that child.
        adopted = children(os.getpid())
        is_held = any(holds_stdout(pid) for _ in range(2) for pid in descendants(script))
        return is_held or children(os.getpid()) != adopted

    def why_open(self, role: str, pids: list[int]) -> str:
        suspects = [pid for pid in pids if pid != self.relay and (self.relay or holds_stdout(pid))]
        lines = [b" ".join(read_file(f"/proc/{pid}/cmdline").replace(b"\0", b" ").split()) for pid in suspects]
        commands = [str(line[:80].decode("ascii", "ignore")) for line in lines]
        running = f" Still running: {'; '.join(commands[:3])}." if any(commands) else ""
        return (
            f"the {role} exited, but a process that it had started still held its stdout {LINGER_SECONDS} seconds "
            f"later, so the output may be incomplete.{running} Have the script wait for that process (in bash, with "
            "`wait`), or send that process's stdout elsewhere (`>/dev/null`, or `stdout=subprocess.DEVNULL`)."
        )


class GracePeriod:
    """The time that background processes have left to close the task's stdout.

    Only time that they could have used counts. That excludes the time in which Hadoop does not read their output,
    the time in a paused container, and their wait for a CPU.
    """

    def __init__(self) -> None:
        self.polled, self.used, self.longest_cpu_wait, self.wakeups = time.time(), 0.0, 0.0, 0
        self.first_cpu_waits: dict[str, float] = {}

    def is_over(self, pids: list[int]) -> bool:
        elapsed, self.polled = seconds_since(self.polled), time.time()
        statuses = [status for pid in pids if holds_stdout(pid) for status in read_threads(pid, "status").values()]
        wakeups = sum_rows(b"".join(statuses), b"voluntary_ctxt_switches:")
        if not stdout_is_full():
            self.used += elapsed
        elif wakeups != self.wakeups:  # Hadoop has read some output, and a writer has filled the pipe again.
            self.used += min(elapsed, POLL_SECONDS)
        self.wakeups = wakeups
        for thread, line in (item for pid in pids for item in read_threads(pid, "schedstat").items() if item[1]):
            seconds = int(line.split()[1]) / 1e9  # The thread was ready to run for so long, while others had the CPUs.
            waited = seconds - self.first_cpu_waits.setdefault(thread, seconds)
            self.longest_cpu_wait = max(self.longest_cpu_wait, waited)
        return self.used > LINGER_SECONDS + min(self.longest_cpu_wait, MOST_CPU_WAIT_SECONDS)
