"""Reads what Hadoop's job client prints."""

import re
from dataclasses import dataclass, field

from hdev.results.result import Counters

_LOGGED = re.compile(r"\d{4}-\d\d-\d\d [\d:,]+ (\w+) [\w.$]+: (.*)")


@dataclass
class ClientLog:
    application_id: str | None = None
    progress: tuple[int, int] | None = None
    counters: Counters = field(default_factory=dict)
    ran_locally: bool = False
    was_killed: bool = False
    # Errors and Hadoop's reasons, without stack frames or the usage text.
    complaints: list[str] = field(default_factory=list)
    _group: str | None = None
    _in_counters: bool = False
    _in_usage: bool = False

    def feed(self, line: str) -> None:
        if logged := _LOGGED.fullmatch(line):
            self._in_counters = logged[2].startswith("Counters: ")
            self._message(logged[1], logged[2])
        elif self._in_counters and line.startswith("\t\t") and self._group:
            name, _, value = line[2:].rpartition("=")
            self.counters[self._group][name.strip()] = int(value)
        elif self._in_counters and line.startswith("\t"):
            self._group = line.strip()
            self.counters[self._group] = {}
        elif line.startswith("Usage: "):
            self._in_usage = True
        elif not self._in_usage and not re.match(
            r"\s+(at |\.\.\. \d)|packageJobJar|Try -help|Streaming Command|\s*$", line
        ):
            self.complaints.append(line.removeprefix('Exception in thread "main" '))

    def _message(self, level: str, text: str) -> None:
        if submitted := re.match(r"Submitted application (\S+)", text):
            self.application_id = submitted[1]
        elif progress := re.match(r" map (\d+)% reduce (\d+)%", text):
            self.progress = (int(progress[1]), int(progress[2]))
        elif "job_local" in text:
            self.ran_locally = True
        elif ended := re.match(r"Job \S+ failed with state (\w+) due to: (.*)", text):
            self.was_killed = ended[1] == "KILLED"
            self.complaints.append(f"{ended[1]}: {ended[2]}")
        elif level in ("ERROR", "FATAL") and text != "Job not successful!":
            self.complaints.append(text)
