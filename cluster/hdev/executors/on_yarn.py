"""Carries a plan out on the cluster, step by step."""

import posixpath
import re
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from hdev.engine.daemons import Daemons
from hdev.engine.docker_api import KILLED
from hdev.errors import ClusterError, DiskFull, HdevError, JobFailed, UsageError, tells_of_full_disk
from hdev.events import Activity, Note
from hdev.executors import input_checks
from hdev.executors.client_log import ClientLog
from hdev.executors.placement import Capacity, Placement
from hdev.executors.session import RunSession
from hdev.executors.submission import Submission, TimedOut
from hdev.jobs.sources import Hdfs, Local, StepOutput
from hdev.planning.finding import Finder
from hdev.planning.plan import HdfsInput, Input, LocalInput, Plan, StreamingStep
from hdev.results import diagnosis, history, outputs
from hdev.results.parts import Parts
from hdev.results.result import Result, add_counters
from hdev.results.task_logs import Task
from hdev.storage import download, staging
from hdev.storage.local_files import Tree
from hdev.storage.mirror import Original

_NOT_ON_YARN = "The job did not run on YARN: Hadoop's client gave it no application id."
# By the wrapper's counters.
_NOTICES = {
    "Tasks that left input unread": "exited without reading all of its input. On larger input, that fails the job.",
    "Tasks that left processes running": "left processes in the background, which were ended with it. "
    "If they write output, have the script wait for them.",
}


def run(plan: Plan, session: RunSession) -> Result:
    layout, home = session.cluster.layout, session.home()
    capacity = Capacity(layout.properties, layout.workers, layout.task_mb, layout.largest_task_mb, layout.profile)
    capacity.require_room(plan)
    with staging.reserved(home) as staged:
        placement = Placement(plan, capacity, session.run_id, f"{home.runs}/{session.run_id}", staged)
        return _Runner(placement, session).run()


class _Runner:
    def __init__(self, placement: Placement, session: RunSession) -> None:
        self._plan, self._placement, self._session, self._tether = placement.plan, placement, session, session.tether
        self._engine, self._cluster, self._home = session.engine, session.cluster, session.home()
        self._record = session.recorder.run
        self._shipment = session.shipment
        self._as_stored: dict[int, HdfsInput] = {}

    def run(self) -> Result:
        plan = self._plan
        plan_saved = self._session.recorder.save_plan(plan)
        self._prepare()
        deadline = time.monotonic() + plan.timeout if plan.timeout else None
        for number, step in enumerate(plan.steps, 1):
            if len(plan.steps) > 1:
                self._engine.listener(Note(f"Running {step.name} ({number} of {len(plan.steps)})"))
            try:
                self._run_step(step, deadline)
            except TimedOut:
                raise JobFailed(
                    f"{step.label} timed out after {plan.timeout:g} s, and was killed.",
                    "`hdev logs` shows how far its scripts got. Raise --timeout if it only needs longer.",
                ) from None
        plan_saved.result()
        try:
            return self._deliver()
        except UsageError as error:  # The output's place was taken meanwhile.
            raise UsageError(
                error.problem, f"{error.cure} This run's result is in hdfs:{self._record.output}."
            ) from error

    def _prepare(self) -> None:
        plan, session = self._plan, self._session
        with ThreadPoolExecutor(1) as pool:
            shipped = pool.submit(self._shipment.send_code, plan)
            for given in plan.inputs():
                self._as_stored[id(given)] = self._stage(given)
            shipped.result()
        if not plan.code.mrjob:  # Else both were needed for its plan.
            session.provide_python(plan.code)
            self._shipment.check_syntax(plan.code)
        session.recorder.first_save.result()  # No application may be without a record.

    def _stage(self, given: Input) -> HdfsInput:
        """Gives what Hadoop will read. A lock guards a local input's copy, but `.hdev/` can be deleted."""
        hdfs, placement = self._home.hdfs, self._placement
        named = placement.paths(given).items()
        self._record.origins |= {path: name for path, name in named if name != str(Hdfs(path))}
        if isinstance(given, LocalInput):
            tree, copy = Tree(dict(given.files), _folders_of(given.files)), f"{placement.mirror(given)}/files"
            original = Original(given.source.absolute, tree, given.conversion, exact=True)
            self._home.mirror(placement.mirror(given)).sync({copy: original}, force=True)
            return Finder(None).in_hdfs(hdfs, copy, given.conversion.raw)
        for top in given.tops:
            if (copy := placement.readable(top)) != top.path:
                hdfs.write(draft := f"{placement.folder}/input/draft", hdfs.read(top))
                hdfs.make_folder(posixpath.dirname(copy))
                hdfs.rename(draft, copy)
        return given

    def _parts(self, folder: str) -> Parts:
        return Parts(self._engine, self._cluster.found.namenode, self._home.hdfs, folder)

    def _tasks_so_far(self, step: StreamingStep) -> list[Task]:
        found = history.tasks(self._engine, self._cluster.found.namenode, self._record)
        return [task for task in found if task.step == step.name]

    def _ended_tasks(self, step: StreamingStep) -> list[Task]:
        """The tether is free again, and quicker."""
        packed = self._tether.capture(history.packing_command(self._record)).stdout
        return [task for task in history.unpack_tasks(packed, self._record) if task.step == step.name]

    def _run_step(self, step: StreamingStep, deadline: float | None) -> None:
        hdfs, placement, record = self._home.hdfs, self._placement, self._record
        for side in step.files:
            if isinstance(side.source, StepOutput):
                self._shipment.send_stream(side, self._parts(placement.output(side.source.step)).read())
        sizes: dict[str, int] = {}
        for given in step.inputs:
            if isinstance(given, StepOutput):
                sizes |= {part.path: part.size for part in self._parts(placement.output(given.step)).entries()}
            elif isinstance(given, Input):
                sizes |= given.sizes
        stored = [self._as_stored[id(given)] for given in step.inputs if isinstance(given, Input)]
        attached = {side.source for side in step.attachments()}
        sides = [entry for entry in self._plan.side_entries if Hdfs(entry.path) in attached]

        def on_submitted(application_id: str) -> None:
            record.application_ids.append(application_id)
            self._session.recorder.save()
            # Hadoop has listed its input by now, so a file that is added later does no harm.
            input_checks.require_unchanged(hdfs, stored, sides, allow_additions=False)

        submission = Submission(
            self._engine, self._cluster, step, self._tether, lambda: self._tasks_so_far(step), on_submitted
        )
        log = submission.log
        try:
            code = submission.run(placement.command(step, sizes), deadline)
        finally:
            if log.application_id and log.application_id not in record.application_ids:
                record.application_ids.append(log.application_id)
            add_counters(record.counters, log.counters)
        if code != KILLED and not log.was_killed:
            input_checks.require_unchanged(hdfs, stored, sides, allow_additions=True)
        if code or not log.application_id:
            raise self._explain(step, log, code)
        for counter, notice in _NOTICES.items():
            if log.counters.get("hdev", {}).get(counter):
                self._engine.listener(Note(f"A script of {step.label} {notice}"))

    def _explain(self, step: StreamingStep, log: ClientLog, code: int) -> HdevError:
        if code == KILLED:
            return ClusterError(
                "Hadoop's client was killed, perhaps for lack of memory.", "`hdev doctor` checks the cluster."
            )
        if log.ran_locally or code == 0:
            return ClusterError(
                _NOT_ON_YARN, "Its settings are missing or changed. `hdev down` and `hdev up` restore them."
            )
        if log.was_killed:
            return diagnosis.killed(step.label, log.complaints)
        failed = diagnosis.to_blame(self._ended_tasks(step))
        if log.application_id:
            input_checks.require_undamaged(self._home.hdfs, step, failed.input if failed else None)
        if failed and failed.report:
            if failed.report.outcome == "disk-full" or tells_of_full_disk(failed.stderr[-400:]):
                return DiskFull()
            return diagnosis.script_failure(
                self._plan.code, failed, "`hdev logs` shows all that the tasks wrote to stderr."
            )
        said = "\n".join(log.complaints)
        task = re.search(r"task_\d+_\d+_[mr]_\d+", said)
        attempt = Daemons(self._cluster.layout).failed_attempt(task[0]) if task else ""
        if tells_of_full_disk(said + attempt) or "could only be written to 0" in said + attempt:
            return DiskFull()
        error = diagnosis.hadoop_failure(step.label, log.complaints, attempt)
        if log.application_id:
            return error
        return UsageError(error.problem.replace("failed in", "was refused by", 1), error.cure)

    def _deliver(self) -> Result:
        plan, record, hdfs, listener = self._plan, self._record, self._home.hdfs, self._engine.listener
        folder = record.output = self._placement.output(plan.steps[-1].name)
        if isinstance(plan.output, Hdfs):
            outputs.deliver_remote(self._home, folder, plan.output.path, plan.force)
            folder = record.output = plan.output.path
        result = Result(
            record.id,
            folder,
            record.application_ids,
            record.counters,
            round(time.time() - record.started, 2),
            self._parts(folder).read,
            lambda path: download.get(hdfs, listener, folder, str(path), False, False),
            plan.output_protocol,
        )
        if isinstance(plan.output, Local):
            result.download(str(plan.output), force=plan.force)
        listener(Activity(""))
        return result


def _folders_of(names: Iterable[str]) -> list[str]:
    """Parents first."""
    return sorted({"", *("/".join(name.split("/")[:depth]) for name in names for depth in range(name.count("/") + 1))})
