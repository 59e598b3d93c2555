"""The limit on a script's memory. On other clusters, YARN watches memory itself."""

import time

from .processes import descendants, sum_rows
from .system import read_file


class MemoryLimit:
    def __init__(self, asked_megabytes: int) -> None:
        self.megabytes, self._next_exact_count = asked_megabytes if asked_megabytes > 0 else 1024, 0.0

    def is_exceeded(self, script_pid: int) -> bool:
        limit_kb, started = self.megabytes << 10, time.time()
        if started < self._next_exact_count or sum(map(_resident_kb, descendants(script_pid))) <= limit_kb:
            return False
        # The count is made twice, since the shares shift when a process starts or ends meanwhile.
        if all(sum(map(_proportional_kb, descendants(script_pid))) > limit_kb for _ in range(2)):
            return True
        self._next_exact_count = time.time() + min(10 * (time.time() - started), 1)
        return False


def _resident_kb(pid: int) -> int:
    return sum_rows(read_file(f"/proc/{pid}/status"), b"RssAnon:", b"RssShmem:")


def _proportional_kb(pid: int) -> int:
    """Return the process's memory, with each shared page divided among its users. The kernel walks every page."""
    table = read_file(f"/proc/{pid}/smaps_rollup") or read_file(f"/proc/{pid}/smaps")
    return sum_rows(table, b"Pss_Anon:", b"Pss_Shmem:") or sum_rows(table, b"Pss:") or _resident_kb(pid)
