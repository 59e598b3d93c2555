"""Works out why a step on YARN did not succeed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from hdev import wording
from hdev.engine.daemons import Daemons
from hdev.engine.docker_api import KILLED
from hdev.errors import ClusterError, DiskFull, HdevError, UsageError, tells_of_full_disk
from hdev.executors import input_checks
from hdev.executors.client_log import ClientLog
from hdev.planning.plan import Code, JavaStep, PlannedStep, StreamingStep
from hdev.results import diagnosis, java_diagnosis
from hdev.results.task_logs import Task
from hdev.storage.webhdfs import WebHdfs

_NOT_ON_YARN = "The job did not run on YARN: Hadoop's client gave it no application id."
_COPY_LOST = re.compile(r"Could not obtain block|BlockMissingException|are bad\. Aborting")


@dataclass(frozen=True)
class Inquiry:
    code: Code
    hdfs: WebHdfs
    daemons: Daemons
    # From a task and a record's number in it, the line of its file.
    find_line: Callable[[Task, int], tuple[int, bytes] | None]

    def of_streaming(
        self, step: StreamingStep, log: ClientLog, exit_code: int, tasks: Callable[[], Sequence[Task]]
    ) -> HdevError:
        if exit_code == KILLED:
            return _client_killed()
        if log.ran_locally or exit_code == 0:
            return ClusterError(
                _NOT_ON_YARN, "Its settings are missing or changed. `hdev down` and `hdev up` restore them."
            )
        if log.was_killed:
            return diagnosis.killed(step.label, log.complaints)
        failed = diagnosis.to_blame(tasks())
        if log.application_id:
            input_checks.require_undamaged(self.hdfs, step, failed.input if failed else None)
        if failed and failed.report:
            if failed.report.outcome == "disk-full" or tells_of_full_disk(failed.stderr[-400:]):
                return DiskFull()
            advice = "`hdev logs` shows all that the tasks wrote to stderr."
            if failed.report.kept and step.programs()[failed.role].runs_python:
                advice = f"`hdev debug` runs this task again, and stops in pdb. {advice}"
            return diagnosis.script_failure(self.code, step, failed, partial(self.find_line, failed), advice)
        error = self._in_hadoop(step, log.complaints)
        if log.application_id or isinstance(error, ClusterError):
            return error
        return UsageError(error.problem.replace("failed in", "was refused by", 1), error.cure)

    def of_java(self, step: JavaStep, log: ClientLog, exit_code: int, output: str) -> HdevError | None:
        """A program's exit code proves nothing: many ignore how their job ended."""
        if exit_code == KILLED:
            return _client_killed()
        for application in map(self.daemons.application, log.application_ids):
            said = [f"{application.get('finalStatus')}: {application.get('diagnostics', '').strip()}"]
            if application.get("finalStatus") == "KILLED":
                return diagnosis.killed(step.label, said)
            if application.get("finalStatus") != "SUCCEEDED":
                input_checks.require_undamaged(self.hdfs, step, None)
                return self._in_hadoop(step, said)
        has_output = self.hdfs.status(output) is not None
        if log.ran_locally:
            what, cure = "ran its job in local mode", "Take out the line that sets mapreduce.framework.name."
        elif exit_code and has_output and log.application_ids and not java_diagnosis.has_own_frames(log.said):
            what = f"exited with code {exit_code}, though its jobs succeeded"
            cure = f"0 stands for success, as in `waitForCompletion(true) ? 0 : 1`. Its output is in hdfs:{output}."
        elif exit_code:
            what, cure = f"exited with code {exit_code}", ""
        elif not has_output:
            what, cure = "wrote nothing to its output" if log.application_ids else "submitted no job", ""
        else:
            return None
        return java_diagnosis.program_failure(self.code, step, what, log.said, cure)

    def _in_hadoop(self, step: PlannedStep, complaints: Sequence[str]) -> HdevError:
        said = "\n".join(complaints)
        task = re.search(r"task_\d+_\d+_[mr]_\d+", said)
        attempt = self.daemons.failed_attempt(task[0]) if task else ""
        if _COPY_LOST.search(said + attempt) and (down := self.hdfs.datanodes.down()):
            return ClusterError(
                f"{step.label} failed: the only copy of one of its files is on a datanode that is down "
                f"({wording.some(down)}).",
                "`hdev up` brings it back. With `dfs.replication` above 1, a job outlives a datanode.",
            )
        if tells_of_full_disk(said + attempt) or "could only be written to 0" in said + attempt:
            return DiskFull()
        own = (
            java_diagnosis.task_failure(self.code, step, task[0], attempt)
            if task and isinstance(step, JavaStep)
            else None
        )
        return own or diagnosis.hadoop_failure(step.label, complaints, attempt)


def _client_killed() -> ClusterError:
    return ClusterError("Hadoop's client was killed, perhaps for lack of memory.", "`hdev doctor` checks the cluster.")
