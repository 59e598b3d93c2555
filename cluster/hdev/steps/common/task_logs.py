"""The supervisor's files for each script, STEP/TIME.TASK.ROLE: its stderr (.log or .failed) and its report (.json)."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from hdev.model import wording

FOLDER = "/task-logs"


@dataclass(frozen=True)
class TaskLog:
    step: str
    task: str
    role: str
    input: str
    text: str
    failed: bool
    # How messages name the step: by the job's name, if the job has only one step.
    title: str

    @property
    def label(self) -> str:
        return f"{self.title} {self.role} {self.task}" + (f" ({self.input})" if self.input else "")


class Reading(msgspec.Struct, frozen=True):
    """How far a failed script had read, as hdev_supervisor/last_record.py explains. Texts are bytes as Latin-1."""

    how: str
    number: int = 0
    text: str = ""
    before: str | None = None
    # Whether all that the script took from its stdin is valid UTF-8, where that is known.
    is_utf8: bool | None = None


class ScriptReport(msgspec.Struct, frozen=True):
    """A script's state. images/task/hdev_supervisor/script_run.py makes the outcomes. `detail` is for people only."""

    outcome: str
    input: str
    code: int | None
    detail: str
    idle_seconds: float
    memory_setting: str
    started: float = 0
    seconds: float = 0
    split_start: int | None = None
    reading: Reading | None = None
    # The folder that has what `hdev debug` needs, and whether the input there is whole.
    kept: str | None = None
    kept_all: bool = False
    # Why hdev's code in the script's process ended the script: `breakpoint` or `stray-print`.
    aborted_for: str = ""


class Task(msgspec.Struct, frozen=True):
    """One start of one script. A task may start its combiner several times."""

    name: str
    step: str
    id: str
    role: str
    input: str
    stderr: str
    failed: bool
    report: ScriptReport | None

    def as_known(self, folder: Path, source: str) -> "Task":
        """Returns the task with the paths that the user knows."""
        return replace(self, stderr=with_own_paths(folder, self.stderr), input=source)

    def log(self, title: str) -> TaskLog:
        text = self.stderr
        if self.report and self.report.detail:
            text += ("hdev: " if text[-1:] in "\n" else "\nhdev: ") + f"{self.report.detail}\n"
        return TaskLog(self.step, self.id, self.role, self.input, text, self.failed, title)


def parse(files: Mapping[str, bytes]) -> list[Task]:
    """Returns the tasks in the order in which the scripts started. The first line of a log is the task's input."""
    pattern = re.compile(r"(([^/]+)/(\d+\.\d+)\.([^.]+)\.(\w+))\.(?:log|failed|json)")
    starts = {match.groups() for match in map(pattern.fullmatch, files) if match}
    tasks = []
    for name, step, _, task, role in sorted(starts, key=lambda start: start[2]):
        report = msgspec.json.decode(files[f"{name}.json"], type=ScriptReport) if files.get(f"{name}.json") else None
        written = files.get(f"{name}.failed") or files.get(f"{name}.log") or b""
        source, _, stderr = written.decode(errors="replace").partition("\n")
        source = re.sub(r"^hdfs://[^/]*", "", report.input if report else source)
        failed = f"{name}.failed" in files or bool(report and report.code and report.outcome != "stopped")
        tasks.append(Task(name, step, task, role, source, stderr, failed, report))
    return tasks


def attempt_order(attempt: str) -> tuple[str, str, int, int]:
    job, kind, task, number = attempt.rsplit("_", 3)
    return job, kind, int(task), int(number)


def short_name(attempt: str) -> str:
    """Returns a name such as `reducer 1`, whose output is part-00001."""
    _, kind, task, _ = attempt_order(attempt)
    return f"{'mapper' if kind == 'm' else 'reducer'} {task}"


def with_own_paths(folder: Path, text: str) -> str:
    """Returns a traceback without hdev's frames, and with the job's folder before each script's relative name."""
    text = re.sub(r'(?m)^  File "[^"]*/inside/hdev_\w+\.py".*\n(    .*\n)*', "", text)
    text = re.sub(rf'{FOLDER}/[\w-]+/shipped/job/(?=[^"\n]*", line )', "", text)  # A driver's copy of the job.
    return re.sub(r'(?m)^(\s*File ")([^/<"][^"]*)', lambda frame: f"{frame[1]}{wording.path(folder) / frame[2]}", text)
