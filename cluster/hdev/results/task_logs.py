"""The stderr of a run's scripts, as the task wrapper files it: STEP/TIME.TASK.ROLE.log, or .failed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

FOLDER = "/task-logs"


@dataclass(frozen=True)
class TaskLog:
    step: str
    task: str
    role: str
    input: str
    text: str
    failed: bool

    @property
    def label(self) -> str:
        return f"{self.step} {self.role} {self.task}" + (f" ({self.input})" if self.input else "")


def parse(files: Mapping[str, bytes]) -> list[TaskLog]:
    """In the order in which the scripts started. The first line of a file is the task's input."""
    found = []
    for name, data in files.items():
        if match := re.fullmatch(r"([^/]+)/(\d+\.\d+)\.([^.]+)\.(\w+)\.(log|failed)", name):
            step, started, task, role, ending = match.groups()
            source, _, text = data.decode(errors="replace").partition("\n")
            source = re.sub(r"^hdfs://[^/]*", "", source)
            found.append((started, TaskLog(step, task, role, source, text, ending == "failed")))
    return [log for _, log in sorted(found, key=lambda pair: pair[0])]
