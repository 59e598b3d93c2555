"""Runs a script, and tells hdev about it.

The folder HDEV_TASK_LOGS gets the script's stderr as TIME.TASK.ROLE.log (or .failed), and the task's report as .json.
The folder HDEV_KEPT gets what `hdev debug` needs of a failed task, and HDEV_SHOWN gets the records for `--show`.
"""

import os
import time

from .idleness import IdleClock
from .log_files import LoggedStderr, write_report
from .memory import MemoryLimit
from .outcomes import Outcome
from .script_run import ScriptRun
from .stdin_copy import CopiedStdin
from .system import ignoring_errors, read_file

# The folder that has this package and inside/.
HELPERS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_REPORT_SECONDS = 2
# With these outcomes, the script itself has failed on some input.
_FAILURES_ON_INPUT = ("exited", "signalled", "out-of-memory", "not-utf8", "broken-pipe")
# The input of a failed script is read to its end for `hdev debug`, unless the end is further away than this.
_MOST_KEPT_BYTES = 1 << 30


def wait_until_hdev_ends() -> None:
    """Docker tells a command nothing when its client is killed, but a run's helpers are deleted then."""
    while os.path.exists(__file__):
        time.sleep(0.25)


class Supervisor(ScriptRun):
    stdin: CopiedStdin
    stderr: LoggedStderr

    def __init__(self, helpers: str, python: str, arguments: list[str]) -> None:
        """`helpers` is the run's folder that has inside/."""
        self._started, self._arguments = time.time(), arguments
        super().__init__(python, arguments)
        environment = self.environment
        # Python loads inside/sitecustomize.py into the script's own process.
        environment["PYTHONPATH"] = f"{helpers}/inside:{environment['PYTHONPATH']}"
        environment.update(HDEV_HELPERS=helpers, HDEV_WORK=self.work, HDEV_NOTES=f"{self.work}.notes")
        self._attempt = environment.get("mapreduce_task_attempt_id", "task")
        self._input = environment.get("mapreduce_map_input_file", "")
        self._stem = f"{environment['HDEV_TASK_LOGS']}/{self._started:017.6f}.{self._attempt}.{self.role}"
        self.stdin = CopiedStdin(self.check_utf8, f"{helpers}/stdin-{self._attempt}-{self.outer_pid}")
        self.stderr = LoggedStderr(self.work, self._stem, self._input)
        self.leftovers += [environment["HDEV_NOTES"], self.stdin.path]
        self._memory = MemoryLimit(int(environment.get(self.memory_setting.replace(".", "_"), -1)))
        self._idle_clock, self._reported = IdleClock(), 0.0
        # More fields for the report, once the script has failed.
        self._evidence: dict[str, object] = {}

    def open_streams(self) -> dict[int, int]:
        streams = super().open_streams()
        streams[0] = self.stdin.descriptor or self.stdin.open_pipe()
        self.environment["HDEV_STDIN"] = str(os.fstat(streams[0]).st_ino)
        return streams

    def relay_command(self) -> list[str]:
        if self.environment.get("HDEV_SHOWN_ROLE") == self.role and (folder := self.environment.get("HDEV_SHOWN")):
            # The name has the time, since a task may start its combiner several times.
            return ["tee", f"{folder}/{self._attempt}.{int(self._started * 1e6)}"]
        return super().relay_command()

    def follow(self) -> Outcome:
        self._report("running")
        return super().follow()

    def tick(self) -> None:
        super().tick()
        self._idle_clock.update(self.script_pid, self.stdin.descriptor, self.stderr.received)
        if self._memory.is_exceeded(self.script_pid):
            raise self.out_of_memory(f"it used more than its {self._memory.megabytes} MB")
        if abs(time.time() - self._reported) >= _REPORT_SECONDS:
            self._report("running")

    def run(self) -> Outcome:
        outcome = super().run()
        if outcome.name not in _FAILURES_ON_INPUT:
            return outcome
        from . import last_record

        if reason := read_file(self.environment["HDEV_ABORTED"]).decode(errors="replace"):
            self._evidence["aborted_for"] = reason
        if reason == "breakpoint":
            outcome = Outcome("breakpoint", 1, f"the {self.role} reached a breakpoint.")
        stdin, kept = self.stdin, self.environment.get("HDEV_KEPT")
        stdin.limit = stdin.received + (_MOST_KEPT_BYTES if kept else last_record.LONGEST_RECORD)
        try:
            self.drain(float("inf"))
            undecodable = stdin.undecodable_offset if outcome.name == "not-utf8" else None
            self._evidence["reading"] = last_record.describe(stdin, self.environment["HDEV_NOTES"], undecodable)
            if kept and not stdin.is_lost:
                self._keep(kept)
        except Exception:
            pass  # The script's failure matters more.
        return outcome

    def _keep(self, folder: str) -> None:
        from . import kept_task

        name = f"{self._attempt.rpartition('_')[0]}.{self.role}"
        kept_task.save(f"{folder}/{name}", self.stdin.path, self.side_files, self._arguments)
        self._evidence.update(kept=name, kept_all=self.stdin.received <= self.stdin.limit)

    def finish(self, outcome: Outcome) -> int:
        super().finish(outcome)
        if outcome.code and outcome.name != "stopped":
            self.stderr.mark_as_failed()
        self._report(outcome.name, outcome.code, outcome.detail)
        return outcome.code

    def _report(self, outcome: str, code: int | None = None, detail: str = "") -> None:
        self._reported = time.time()
        start, length = (self.environment.get(f"mapreduce_map_input_{name}", "") for name in ("start", "length"))
        fields = {
            "task": self._attempt,
            "role": self.role,
            "input": self._input,
            "split_start": int(start) if start.isdigit() else None,
            "split_length": int(length) if length.isdigit() else None,
            "started": self._started,
            "seconds": round(self._reported - self._started, 3),
            "idle_seconds": round(self._idle_clock.seconds, 3),
            "stderr_bytes": self.stderr.received,
            "limit_mb": self._memory.megabytes,
            "memory_setting": self.memory_setting,
            "code": code,
            "outcome": outcome,
            "detail": detail,
        }
        ignoring_errors(write_report, self._stem, fields | self._evidence)
