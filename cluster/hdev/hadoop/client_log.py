"""Reads what Hadoop's job client prints."""

import re
from collections import deque
from dataclasses import dataclass, field

from hdev.hadoop.counters import Counters, add_counters

LOGGED = re.compile(r"\d{4}-\d\d-\d\d [\d:,]+ (\w+) [\w.$]+: (.*)")
_MOST_LINES = 10_000


@dataclass
class ClientLog:
    """The output of a job client so far. The first six fields tell the job's watcher what to expect."""

    # The client's name in messages.
    client: str = "Hadoop's client"
    # The verb for what the client does before its first job has begun.
    activity: str = "Submitting"
    # True for a user's program, which may work for long before it submits a job.
    is_program: bool = False
    has_reducers: bool = True
    # False if no task files a log from which hdev could see that it has begun.
    tasks_file_logs: bool = True
    # True for a client that the log answers.
    has_stdin: bool = False
    # A program may submit several applications.
    application_ids: list[str] = field(default_factory=list)
    # The applications whose counters have come.
    counted: set[str] = field(default_factory=set)
    progress: tuple[int, int] | None = None
    counters: Counters = field(default_factory=dict)
    ran_locally: bool = False
    # True if the resident client had ended, and is starting again.
    is_waking: bool = False
    # Hadoop's reason, if a job was killed.
    kill_reason: str | None = None
    # Errors and Hadoop's reasons, without stack frames or the usage text.
    complaints: list[str] = field(default_factory=list)
    # The last lines that are not Hadoop's log.
    said: deque[str] = field(default_factory=lambda: deque(maxlen=_MOST_LINES))
    _group: str | None = None
    _in_counters: bool = False
    _in_usage: bool = False

    @property
    def application_id(self) -> str | None:
        return self.application_ids[-1] if self.application_ids else None

    def awaited(self) -> list[str] | None:
        """Returns the applications that the client waits for, or None while a program itself is at work."""
        return self.application_ids

    def feed(self, line: str) -> None:
        if line == "Starting the JVM of Hadoop's client.":
            self.is_waking = True
        elif logged := LOGGED.fullmatch(line):
            self._in_counters = logged[2].startswith("Counters: ")
            self._message(logged[1], logged[2])
        elif self._in_counters and self._group and (counter := re.fullmatch(r"\t\t(.*)=(-?\d+)", line)):
            add_counters(self.counters, {self._group: {counter[1].strip(): int(counter[2])}})
            self.counted.update(self.application_ids)
        elif self._in_counters and line.startswith("\t"):
            self._group = line.strip()
        else:
            self._in_counters = False
            self._feed_printed(line)

    def _feed_printed(self, line: str) -> None:
        self.said.append(line)
        if line.startswith("Usage: "):
            self._in_usage = True
        elif (
            len(self.complaints) < _MOST_LINES
            and not self._in_usage
            and not re.match(r"\s+(at |\.\.\. \d)|packageJobJar|Try -help|Streaming Command|\s*$", line)
        ):
            self.complaints.append(line.removeprefix('Exception in thread "main" '))

    def _message(self, level: str, text: str) -> None:
        if submitted := re.match(r"Submitted application (\S+)", text):
            self.application_ids.append(submitted[1])
        elif progress := re.match(r" map (\d+)% reduce (\d+)%", text):
            self.progress = (int(progress[1]), int(progress[2]))
        elif text.startswith("Running job: job_local"):
            self.ran_locally = True
        elif ended := re.match(r"Job \S+ failed with state (\w+) due to: (.*)", text):
            self.kill_reason = ended[2] if ended[1] == "KILLED" else None
            self.complaints.append(f"{ended[1]}: {ended[2]}")
        elif level in ("ERROR", "FATAL") and text != "Job not successful!":
            self.complaints.append(text)
