"""Runs the command of one step, and watches over it."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hdev.errors import ClusterError, HdevError, JobFailed
from hdev.events import Activity, Listener, Note, Progress
from hdev.hadoop.client_log import ClientLog
from hdev.lifecycle.running import RunningCluster
from hdev.model import wording
from hdev.model.node import KILLED, NodeSession, Output
from hdev.model.shared_code import tuning
from hdev.services.table import CLIENT, FOR_JOBS, WORKER
from hdev.services.yarn import unhealthy
from hdev.steps.common.task_logs import Task

# Tasks run in this JVM, so it gives up new privileges as the NodeManager has.
_START_MASTER = "setpriv --no-new-privs setsid --fork hdev-resident master early >/dev/null 2>&1"
_STALL_SECONDS = 30
_IDLE_SECONDS = 20
# On a busy machine, Hadoop may take this long to start a task however short the limit is.
_LEAST_WAIT_SECONDS = 30


@dataclass
class TimeLimit:
    """`--timeout`, which limits the work of all steps. They may wait as long again for their tasks to start."""

    seconds: float
    worked: float = 0
    waited: float = 0

    def spend(self, seconds: float, is_waiting: bool) -> None:
        if is_waiting:
            self.waited += seconds
        else:
            self.worked += seconds

    @property
    def has_worked_too_long(self) -> bool:
        return self.worked > self.seconds

    @property
    def has_waited_too_long(self) -> bool:
        return self.waited > max(self.seconds, _LEAST_WAIT_SECONDS)


def stall_reason(
    application: Mapping[str, Any],
    tasks: Sequence[Task],
    *,
    is_program: bool,
    lacks_node: bool,
    has_rivals: bool = True,
) -> str:
    """Returns why a job makes no progress. `application` is the ResourceManager's report, empty before submission."""
    if application.get("state") == "ACCEPTED" and application["runningContainers"] < 1:
        return _lack_of_room(has_rivals)
    if lacks_node and application.get("state") != "RUNNING":
        return "may be waiting for Hadoop to give up the node that is down."
    if is_program and application.get("state") != "ACCEPTED":  # A program may work long before it submits a job.
        return "is still at work. `hdev logs -f` shows what its tasks print, and Ctrl-C kills it."
    if application.get("state") != "RUNNING":
        return "is slow to start: the machine is busy, or the cluster is emulated."
    running = [(task, task.report) for task in tasks if task.report and task.report.outcome == "running"]
    advice = "`hdev logs -f` shows its stderr. Ctrl-C kills the job, as --timeout would."
    if idle := next((task for task, report in running if report.idle_seconds >= _IDLE_SECONDS), None):
        return f"has stalled: its {idle.role} is doing no work, so the script may be stuck. {advice}"
    if running:
        return f"is still at work in its {running[0][0].role}. {advice}"
    return "is still at work in Hadoop itself."


def waiting_reason(application: Mapping[str, Any], *, lacks_node: bool, has_rivals: bool) -> str:
    """Returns why no task of an application has begun. `application` is empty before the job is submitted."""
    if not application:
        return "is not yet submitted, as Hadoop's client is slow to start on a busy machine."
    if application["state"] == "RUNNING" and application["runningContainers"] < 2 and has_rivals:
        return _lack_of_room(has_rivals)
    if application["state"] == "RUNNING":
        return "has its ApplicationMaster, which has not yet started a task."
    return stall_reason(application, [], is_program=False, lacks_node=lacks_node, has_rivals=has_rivals)


def _lack_of_room(has_rivals: bool) -> str:
    if has_rivals:
        return "is waiting for other jobs to free the cluster's memory."
    return "is waiting for YARN to give it a container."


@dataclass
class Submission:
    """One command of a step, which hdev watches until it ends."""

    _cluster: RunningCluster
    _session: NodeSession
    _listener: Listener
    _label: str
    _log: ClientLog
    # Returns the step's tasks so far.
    _tasks: Callable[[], Sequence[Task]]
    # Raises if the input went down with a datanode.
    _require_input: Callable[[], None]

    def __post_init__(self) -> None:
        self._web_apis = self._cluster.web_apis
        self._nodes_down = {service.name for service in self._cluster.state.not_running(FOR_JOBS)}
        self._exit_code: int | None = None
        self._notes_shown: set[str] = set()
        self._with_tasks: set[str] = set()
        self._may_wake_master = False

    def run(self, command: Sequence[str], limit: TimeLimit | None, on_submitted: Callable[[str], None]) -> int:
        """Returns the command's exit code, or kills the application and raises. `on_submitted` gets each job's id."""
        try:
            self._may_wake_master = any(tuning.IN_RESIDENT_MASTER in word for word in command)
            self._session.start(command, self._log.has_stdin)
            self._listener(Activity(f"{self._log.activity} {self._label}"))
            if code := self._watch(limit, on_submitted):
                if code == KILLED:
                    self._cluster.look_after_failure()
                self._check_cluster()
                if code == KILLED:
                    raise self._cluster.explain_kill(CLIENT, self._log.client)
            return code
        except BaseException:
            self._kill()
            raise

    def _wake_master(self) -> None:
        """Both resident JVMs end when they are idle. The second would otherwise start only after the first."""
        self._may_wake_master = False
        if len(workers := self._cluster.workers) == 1:
            with suppress(HdevError):  # The job itself finds out what is wrong with the worker.
                workers[0].run(["sh", "-c", _START_MASTER])

    def _read_output(self, seconds: float) -> bool:
        """Feeds the client's next output to the log. Returns False if nothing came in time."""
        answer = self._session.receive(seconds)
        if isinstance(answer, Output):
            for line in answer.data.decode(errors="replace").removesuffix("\n").split("\n"):
                self._log.feed(line)
        else:
            self._exit_code = answer
        return answer is not None

    def _watch(self, limit: TimeLimit | None, on_submitted: Callable[[str], None]) -> int:
        shown, announced, charged = None, len(self._log.application_ids), time.monotonic()
        checked, stalls_at = time.monotonic(), time.monotonic() + _STALL_SECONDS
        while self._exit_code is None:
            self._read_output(0.2)
            if self._log.is_waking and self._may_wake_master:
                self._wake_master()
            now = time.monotonic()
            for application_id in self._log.application_ids[announced:]:
                announced += 1
                on_submitted(application_id)
            if self._log.progress and self._log.progress != shown:
                shown, stalls_at = self._log.progress, now + _STALL_SECONDS
                self._listener(Progress("map", shown[0], 100))
                if self._log.has_reducers:
                    self._listener(Progress("reduce", shown[1], 100))
            if limit and self._exit_code is None and now - charged > min(1, limit.seconds):
                self._charge(limit, now - charged)
                charged = now
            if now - checked > 2.5:
                if not self._check_cluster() or now - checked > _IDLE_SECONDS:  # The cluster or hdev was paused.
                    stalls_at = now + _STALL_SECONDS
                checked = time.monotonic()
            if now > stalls_at:
                stalls_at = now + 10
                self._say_once(f"{self._label} {self._stall_reason()}")
        if limit:
            limit.spend(time.monotonic() - charged, is_waiting=False)
        return self._exit_code

    def _charge(self, limit: TimeLimit, seconds: float) -> None:
        """Counts the last seconds against the time limit, and raises if the limit is passed."""
        limit.spend(seconds, self._is_waiting())
        if limit.has_worked_too_long:
            raise JobFailed(
                f"{self._label} timed out after {limit.seconds:g} s, and was killed.",
                "`hdev logs` shows how far its tasks got. Raise --timeout if the job only needs longer.",
            )
        if limit.has_waited_too_long and self._is_waiting():
            application = self._web_apis.application(next(iter(self._log.awaited() or []), ""))
            reason = waiting_reason(application, lacks_node=bool(self._nodes_down), has_rivals=self._has_rivals())
            raise ClusterError(
                f"{self._label} timed out after waiting {limit.waited:.0f} s for a worker to start its tasks, "
                f"and was killed. The job's own code is not the cause.\nThe last that was seen: the job {reason}",
                "`hdev runs` shows what else runs. Try again when the machine is less busy, or raise --timeout.",
            )

    def _is_waiting(self) -> bool:
        """Returns whether the step was waiting for the client, or for a job's first task, at the last call."""
        awaited = self._log.awaited()
        if awaited is None or self._with_tasks.intersection(awaited):
            return False
        # Where tasks file no logs, a running ApplicationMaster must do as the sign.
        if (progress := self._log.progress) and (any(progress) or not self._log.tasks_file_logs):
            self._with_tasks.update(awaited[-1:])
        elif awaited:
            self._with_tasks.update("_".join(["application", *task.id.split("_")[1:3]]) for task in self._tasks())
        return True

    def _stall_reason(self) -> str:
        return stall_reason(
            self._web_apis.application(self._log.application_id or "none"),
            self._tasks(),
            is_program=self._log.is_program,
            lacks_node=bool(self._nodes_down),
            has_rivals=self._has_rivals(),
        )

    def _has_rivals(self) -> bool:
        active = self._web_apis.applications(states="ACCEPTED,RUNNING")
        return any(application["id"] not in self._log.application_ids for application in active)

    def _say_once(self, text: str) -> None:
        if text not in self._notes_shown:
            self._notes_shown.add(text)
            self._listener(Note(text))

    def _check_cluster(self) -> bool:
        """Raises if the cluster can no longer run the job. Returns False while the cluster is paused."""
        state = self._cluster.look()
        stopped = state.lacking(FOR_JOBS)
        if dead := [service for service in stopped if service.state != "paused"]:
            raise self._cluster.explain_death(dead[0])
        if stopped:
            self._say_once("The cluster is paused. The job goes on after `docker unpause`.")
            return False
        if lost := {service.name for service in state.not_running(FOR_JOBS)} - self._nodes_down:
            self._nodes_down |= lost
            if not self._log.progress or self._log.progress[0] < 100:
                self._require_input()
            self._say_once(f"The job goes on without {wording.some(sorted(lost))}. `hdev up` repairs the cluster.")
        nodes = self._web_apis.nodes()
        if nodes and all(node["State"] == "UNHEALTHY" for node in nodes):
            raise unhealthy(nodes[0]["HostName"], nodes[0]["HealthReport"])
        return True

    def _kill(self) -> None:
        session_died = self._session.has_ended
        self._session.interrupt()
        with suppress(HdevError):
            if any(service.role != WORKER.name for service in self._cluster.look().lacking(FOR_JOBS)):
                return  # Nothing can be killed now, and the repair restarts every daemon.
            self._listener(Activity(f"Killing {self._log.application_id or self._label}"))
            if session_died and self._log.application_id:
                self._web_apis.kill(self._log.application_id)
            self._session.wait()
            while self._exit_code is None and self._read_output(0):
                pass
