"""Explains why a step failed. A script's own error counts for more than Hadoop's diagnostics."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence

import msgspec

from hdev.errors import ClusterError, DiskFull, HdevError, JobFailed, JobKilled, tells_of_full_disk
from hdev.files import formats
from hdev.files.local_files import stored_name
from hdev.hadoop import counter_limits
from hdev.hadoop.client_log import ClientLog
from hdev.hadoop.web_apis import WebApis
from hdev.hadoop.webhdfs import WebHdfs
from hdev.model import wording
from hdev.spec.plan import Code, HdfsInput, LocalInput, PlannedStep
from hdev.steps.common.cures import MORE_MEMORY
from hdev.steps.common.task_logs import Task

_SHOWN_LINES = 60
TRACEBACK = "Traceback (most recent call last)"
_CURES = {
    "more than the supported max container capability|Invalid resource request": (
        f"A task asks for more than any node has. Ask for less. {MORE_MEMORY}"
    ),
    "OutOfMemoryError|memory limit": (
        "Hadoop's side of the task ran out of memory. Raise mapreduce.map.memory.mb or mapreduce.reduce.memory.mb."
    ),
    "Timed out after": (
        "The script was silent for longer than mapreduce.task.timeout. Have it write reporter:status: lines."
    ),
    r"[eE]xit ?[cC]ode:? (is )?137": (
        "The task's JVM was killed, and Hadoop gives no cause. If the job fails so again, raise "
        "mapreduce.map.memory.mb or mapreduce.reduce.memory.mb. `hdev doctor` checks the cluster."
    ),
    r"org\.apache\.hadoop\.mapreduce\.lib\S+ not org\.apache\.hadoop\.mapred\.": (
        "Streaming takes the classes of Hadoop's older API. Give the one under org.apache.hadoop.mapred."
    ),
    "ClassNotFoundException|class not found": "Check the class's name, and add its jar with --libjars.",
    "Broken pipe|Stream closed": "The script exited without reading all of its input. Read stdin to its end.",
}
# Only at the start of a line is an exception's name Hadoop's own, and not part of a record that a message quotes.
_COPY_LOST = re.compile(
    r"(?m)^(Error: |Caused by: )?([\w.]+: )*"
    r"([\w.]+BlockMissingException|Could not obtain block|All datanodes .* are bad)"
)
# "subprocess failed" is all that Hadoop says of a task whose wrapper could file no report.
_CANNOT_WRITE = re.compile(r"could only be written to 0|subprocess failed with code")


class FailureAnalyzer(msgspec.Struct, frozen=True):
    """The evidence about a run, and the explanations that hold for every kind of step."""

    code: Code
    hdfs: WebHdfs
    web_apis: WebApis
    disk_is_full: Callable[[], bool]
    # Returns the tasks of a step that has ended.
    tasks: Callable[[PlannedStep], Sequence[Task]]
    # Returns the line number and the text of a record, from a task and the record's number in the task's split.
    find_line: Callable[[Task, int], tuple[int, bytes] | None]

    def require_undamaged(self, step: PlannedStep, only: str | None) -> None:
        """Reads the step's compressed input files to their ends. `only` is the file of a failed script, if known."""
        for step_input in step.inputs:
            if isinstance(step_input, LocalInput):
                for file in step_input.files.values():
                    if only is None or posixpath.basename(only) in (stored_name(file.path), file.path.name):
                        formats.require_whole(str(file.path), file.as_it_was())
            elif isinstance(step_input, HdfsInput):
                for entry in step_input.files:
                    if only is None or posixpath.basename(only) == entry.name:
                        formats.require_whole(f"hdfs:{entry.path}", self.hdfs.read(entry))

    def require_counters(self, step: PlannedStep, log: ClientLog) -> None:
        """Raises if one of the step's jobs has succeeded without reporting its counters."""
        for job in log.application_ids:
            if job not in log.counted and (error := counter_limits.why_uncounted(self.web_apis, step.label, job)):
                raise error

    def explain_in_hadoop(
        self,
        step: PlannedStep,
        complaints: Sequence[str],
        verb: str = "failed in",
        explain_task: Callable[[str, str], HdevError | None] | None = None,
    ) -> HdevError:
        """Explains Hadoop's complaints. `explain_task` gets a failed task's id and Hadoop's diagnostics for it."""
        complaint = "\n".join(complaints)
        task = re.search(r"task_\d+_\d+_[mr]_\d+", complaint)
        attempt = self.web_apis.failed_attempt(task[0]) if task else ""
        diagnostics = without_records(f"{complaint}\n{attempt}")
        if _COPY_LOST.search(diagnostics) and (down := self.hdfs.datanodes.down()):
            return ClusterError(
                f"{step.label} failed: the only copy of one of its files is on a datanode that is down "
                f"({wording.some(down)}).",
                "`hdev up` brings it back. With `dfs.replication` above 1, a job outlives a datanode.",
            )
        # The diagnostics may quote the job's data, so only the disk itself can confirm that it is full.
        if (tells_of_full_disk(diagnostics) or _CANNOT_WRITE.search(diagnostics)) and self.disk_is_full():
            return DiskFull()
        if error := counter_limits.exceeded(step.label, diagnostics):
            return error
        if task and explain_task and (task_error := explain_task(task[0], attempt)):
            return task_error
        return hadoop_failure(f"{step.label} {verb} Hadoop", complaints, attempt)


def find_cure(text: str, cures: Mapping[str, str]) -> str:
    """Returns the cure for the first pattern that occurs in the text, or an empty string."""
    return next((cure for pattern, cure in cures.items() if re.search(pattern, text)), "")


def to_blame(tasks: Sequence[Task]) -> Task | None:
    """Returns the first task whose script failed, other than in an attempt that Hadoop then replaced.

    A task whose input was saved comes first, since the job may have ended before the other tasks saved theirs.
    """
    last_attempts = {task.id.rpartition("_")[0]: task.id for task in tasks}.values()
    failed = [task for task in tasks if task.failed and task.report and task.id in last_attempts]
    return next((task for task in failed if task.report and task.report.kept), failed[0] if failed else None)


def excerpt(stderr: str) -> str:
    lines = stderr.rstrip().splitlines()[-_SHOWN_LINES:]
    start = next((number for number, line in enumerate(lines) if line.startswith(TRACEBACK)), -20)
    return "\n".join(wording.visible(line.expandtabs(), 1000) for line in lines[start:])


def without_records(diagnostics: str) -> str:
    """Returns Hadoop's diagnostics without the records that they quote, which could be mistaken for a cause."""
    return re.sub(r'For input string: ".*', "", diagnostics)


def hadoop_failure(headline: str, complaints: Sequence[str], attempt: str) -> JobFailed:
    """Returns the error for a failure inside Hadoop. `attempt` has the failed task attempt's diagnostics, if any."""
    lines = [line.strip() for line in (attempt.splitlines() or complaints) if not re.match(r"\s+(at |\.\.\. \d)", line)]
    lines = [line[:600] for line in dict.fromkeys(lines) if line]
    advice = find_cure(without_records("\n".join(lines)), _CURES)
    advice = advice or "The history server has Hadoop's full logs: `hdev open history`."
    return JobFailed(f"{headline}:\n" + "\n".join(f"  {line}" for line in lines[:12]), advice)


def killed(step: str, reason: str) -> JobKilled:
    return JobKilled(f"{step} was killed from outside this command. {reason}".strip(), "`hdev run` starts it again.")
