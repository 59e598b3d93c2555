"""Carries a plan out on the cluster, step by step."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from hdev.errors import HdevError, JobFailed, UsageError
from hdev.events import Activity, Note
from hdev.files import formats, lines
from hdev.hadoop.client_log import ClientLog
from hdev.hadoop.counters import add_counters
from hdev.model.maven import MavenRequest
from hdev.model.node import Finished, NodeSession, Runner
from hdev.model.sources import Hdfs, Local, StepOutput
from hdev.planning import saving
from hdev.runs import staged_input
from hdev.runs.results import history
from hdev.runs.results.result import Judge, Result
from hdev.runs.session import RunSession
from hdev.runs.submission import Submission, TimeLimit
from hdev.services.definitions import Role
from hdev.spec.plan import HdfsInput, Input, Plan, PlannedStep
from hdev.steps import kinds
from hdev.steps.common import measurements, run_folder
from hdev.steps.common.diagnosis import FailureAnalyzer
from hdev.steps.common.placement import Placement
from hdev.steps.common.task_logs import Task
from hdev.steps.kind import RunContext
from hdev.storage import download, outputs, records
from hdev.storage.parts import Parts
from hdev.storage.records import StepRun


def run(plan: Plan, session: RunSession, judge: Judge | None = None) -> Result:
    with session.placement(plan, session.run_id) as placement:
        return _Runner(placement, session, needs_text=bool(judge or not plan.output)).run(judge)


class _Runner(RunContext):
    def __init__(self, placement: Placement, session: RunSession, needs_text: bool) -> None:
        self.needs_text, self.text_of_result = needs_text, None
        self._plan, self._session, self._cluster = placement.plan, session, session.cluster
        self._home, self._record = session.home(), session.recorder.run
        self.placement, self.run_folder, self.workers = placement, session.run_folder, self._cluster.workers
        self.hdfs, self.listener, self.origins = self._home.hdfs, session.listener, self._record.origins
        self.analyzer = FailureAnalyzer(
            self._plan.code,
            self.hdfs,
            self._cluster.web_apis,
            self._cluster.disk_is_full,
            # The run's own session is free again once a step has ended, and is quicker than a new command.
            partial(self._tasks, self.run_folder.session),
            self._find_line,
        )
        self._limit = TimeLimit(self._plan.timeout) if self._plan.timeout else None
        self._stored: dict[str, HdfsInput] = {}
        # The log that the present step's commands share.
        self._log = ClientLog()

    def run(self, judge: Judge | None) -> Result:
        plan = self._plan
        plan_saved = self._session.recorder.write("plan.json", saving.encode(plan))
        self._prepare()
        self._record.is_pipeline = plan.steps[0].label != plan.job
        self._record.steps += [StepRun(name, output=folder) for name, folder in plan.reused.items()]
        for number, step in enumerate(plan.steps_to_run(), len(plan.reused) + 1):
            if len(plan.steps) > 1:
                self.listener(Note(f"Running {step.name} ({number} of {len(plan.steps)})"))
            self._run_step(step)
        plan_saved.result()
        try:
            return self._deliver(judge)
        except UsageError as error:  # The output's place was taken meanwhile.
            cure = f"{error.cure} This run's result is in hdfs:{self._record.output}."
            raise UsageError(error.problem, cure) from error

    def provide_python(self) -> None:
        self._session.provide_python(self._plan.code)

    def stored_inputs(self, step: PlannedStep) -> list[HdfsInput]:
        return [self._stored[source.name] for source in step.inputs if isinstance(source, Input)]

    def build_with_maven(self, request: MavenRequest) -> Finished:
        return self._cluster.build_with_maven(request)

    def open_driver_session(self) -> AbstractContextManager[NodeSession]:
        return self._cluster.open_driver_session(records.tag(self._record.id))

    def session_on(self, role: Role) -> NodeSession:
        return self._session.session_on(role)

    def submit(
        self, step: PlannedStep, command: Sequence[str], log: ClientLog, session: NodeSession | None = None
    ) -> int:
        attached = {side.source for side in step.attachments()}
        side_files = [entry for entry in self._plan.side_entries if Hdfs(entry.path) in attached]
        earlier = [self.placement.output(source.step) for source in step.inputs if isinstance(source, StepOutput)]
        watched = staged_input.WatchedInput(self.hdfs, self.stored_inputs(step), side_files, earlier)

        def on_submitted(application_id: str) -> None:
            self._note_applications([application_id])
            self._session.recorder.save()
            # Hadoop has listed its input by now, so a file that is added later does no harm.
            watched.require_unchanged(allow_additions=False)

        watched.require_copies()
        self._log = log
        session, tasks = session or self.run_folder.session, partial(self._tasks, self._cluster.client, step)
        submission = Submission(self._cluster, session, self.listener, step.label, log, tasks, watched.require_copies)
        try:
            exit_code = submission.run(command, self._limit, on_submitted)
        finally:
            self._note_applications(log.application_ids)
        if log.kill_reason is None:
            watched.require_unchanged(allow_additions=True)
        return exit_code

    def _prepare(self) -> None:
        with ThreadPoolExecutor(1) as pool:
            sent = pool.submit(self.run_folder.send_code, self._plan)
            for source in self._plan.inputs():
                self.origins |= staged_input.origins(source, self.placement)
                self._stored[source.name] = staged_input.stage(source, self.placement, self._home)
            sent.result()
        for step in self._plan.steps_to_run():
            kinds.of(step).prepare(step, self)
        self._session.recorder.first_save.result()  # No application may be without a record.

    def _run_step(self, step: PlannedStep) -> None:
        self._record.steps.append(step_record := StepRun(step.name))
        for side in step.files:
            if isinstance(side.source, StepOutput):
                self.run_folder.send_stream(side, self._parts(self.placement.output(side.source.step)).read())
        sizes: dict[str, int] = {}
        for source in step.inputs:
            if isinstance(source, StepOutput):
                sizes |= {part.path: part.size for part in self._parts(self.placement.output(source.step)).entries()}
            elif isinstance(source, Input):
                sizes |= source.sizes
        kind, self._log = kinds.of(step), ClientLog()
        try:
            kind.run(step, kind.command(step, self.placement, sizes), self)
        except JobFailed:
            if "lines" in self._plan.measures and not self.run_folder.session.has_ended:
                measurements.add_coverage(self._plan, self._measured())
            raise
        finally:
            add_counters(self._record.counters, self._log.counters)
            add_counters(step_record.counters, self._log.counters)
        if step is not self._plan.steps[-1]:
            step_record.output = self.placement.output(step.name)

    def _parts(self, folder: str) -> Parts:
        return Parts(self._cluster.client, self.hdfs, folder)

    def _tasks(self, runner: Runner, step: PlannedStep) -> list[Task]:
        return [task for task in history.tasks(runner, self._record) if task.step == step.name]

    def _measured(self) -> dict[str, bytes]:
        return self.run_folder.session.fetch(f"{run_folder.shipped(self._record.id)}/measured")

    def _find_line(self, task: Task, number: int) -> tuple[int, bytes] | None:
        path, start = history.stored_path(self._record, task), (task.report and task.report.split_start) or 0
        if not (entry := self.hdfs.status(path)):
            return None
        if start and formats.is_compressed(entry.name, b""):
            counted = self.run_folder.session.run(["hadoop", "hdev.RecordsBefore", path, str(start)])
            if counted.code:
                return None
            number, start = number + int(counted.stdout), 0
        return lines.find_line(self._parts(path).read_one(entry), number, start)

    def _note_applications(self, application_ids: Sequence[str]) -> None:
        for recorded in (self._record.application_ids, self._record.steps[-1].application_ids):
            recorded += [application_id for application_id in application_ids if application_id not in recorded]

    def _deliver(self, judge: Judge | None) -> Result:
        plan, record, listener = self._plan, self._record, self.listener
        folder = record.output = self.placement.output(plan.steps[-1].name)
        result = self._result(folder)
        if plan.shown:
            from hdev.steps.streaming.showing import ShownRecords

            ended = (task for task in self.analyzer.tasks(plan.steps[-1]) if task.report and not task.report.code)
            inputs = {task.id: task.input for task in ended}
            shown = ShownRecords(self._cluster.client, record.id, plan, inputs)
            record.output = None
            result = replace(result, output="", _read=shown.read, _protocol=None, _by_task=shown.by_task)
        profile = measurements.deliver(plan, self._measured(), record.id, listener) if plan.measures else None
        if judge:
            judge(result)
        if isinstance(plan.output, Hdfs):
            outputs.deliver_remote(self._home, folder, plan.output.path, plan.force)
            record.output = plan.output.path
            result = self._result(plan.output.path)
        elif isinstance(plan.output, Local):
            result.download(str(plan.output), force=plan.force)
        listener(Activity(""))
        return replace(result, profile=profile)

    def _text(self, folder: str) -> Iterator[bytes]:
        if isinstance(self.text_of_result, HdevError):
            raise self.text_of_result
        return self._parts(self.text_of_result or folder).read()

    def _result(self, folder: str) -> Result:
        record, hdfs, listener = self._record, self.hdfs, self.listener
        return Result(
            record.id,
            folder,
            record.application_ids,
            record.counters,
            round(time.time() - record.started, 2),
            partial(self._text, folder),
            lambda path: download.get(hdfs, listener, folder, str(path), False, False),
            self._plan.output_protocol,
        )
