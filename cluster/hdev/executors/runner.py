"""Takes a checked request through its steps on the cluster, and keeps its record."""

import itertools
import os
import re
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from hdev.engine import pythons
from hdev.engine.daemons import Daemons
from hdev.engine.docker_api import Engine
from hdev.engine.lifecycle import ReadyCluster
from hdev.errors import ClusterError, DiskFull, HdevError, JobFailed, UsageError
from hdev.events import Activity, Command, Note
from hdev.executors import shipment
from hdev.executors.client_log import ClientLog
from hdev.executors.shipment import Shipment
from hdev.executors.submission import KILLED, Submission, TimedOut
from hdev.jobs import mrjob_steps, packing, properties
from hdev.jobs.model import HDFS, JOB_INPUT, Job, Step
from hdev.planning import inputs, streaming, tuning
from hdev.planning.inputs import Input
from hdev.planning.request import Request, check_memory
from hdev.results import diagnosis, history, outputs, records
from hdev.results.records import Run
from hdev.results.result import Result, add_counters
from hdev.storage import download, formats
from hdev.storage.home import Home
from hdev.storage.webhdfs import Entry

_NOT_ON_YARN = "The job did not run on YARN: Hadoop's client gave it no application id."
_UNREAD = "Tasks that left input unread"


def streaming_arguments(
    request: Request,
    step: Step,
    run: str,
    given: Input,
    output: str,
    home: str,
    cluster: Mapping[str, str],
    task_mb: int,
) -> list[str]:
    """`task_mb` is 0 on the stock profile, which is never tuned."""
    job = request.job
    reducers = streaming.reducer_count(job, step, cluster)
    tuned = tuning.for_step(step, reducers, given.weight, cluster, task_mb) if task_mb else {}
    site = shipment.site(job, run, step.name, request.python, home, cluster)
    return streaming.arguments(job, step, site, [streaming.literal(path) for path in given.paths], output, tuned)


def output_folder(runs: str, run_id: str, job: Job, step_name: str) -> str:
    return f"{runs}/{run_id}/" + ("output" if step_name == job.steps[-1].name else f"steps/{step_name}")


def choose_input(request: Request, space: Home, refresh: bool) -> bool:
    """Fills in the job's input where the user named none. True if its content should be checked."""
    job = request.job
    if request.sources or not any(JOB_INPUT in job.inputs_of(number) for number in range(len(job.steps))):
        if request.conversion.encoding and not request.local:
            raise UsageError("--encoding converts local input, and this is in HDFS.", "Give it to `hdev put`.")
        return request.reads_text()
    sources, raw = inputs.implicit(job, space, request.conversion, refresh)
    request.sources = {
        source: "the example's sample" if job.bundled and HDFS not in source else source for source in sources
    }
    request.examine(request.sources, space.staged, lambda: space)
    return request.reads_text() and not raw


class Runner:
    def __init__(self, engine: Engine, live: ReadyCluster, space: Home, request: Request, run_id: str) -> None:
        self._engine, self._live, self._space, self._request = engine, live, space, request
        self._hdfs, self._namenode = space.hdfs, live.found.namenode
        self._shipment = Shipment(engine, self._namenode, run_id)
        self._run = Run(run_id, request.job.name, str(request.job.folder), time.time())
        self._inputs: dict[str, Input] = {}
        self._pool = ThreadPoolExecutor(2)
        self._sending: list[Future[None]] = []

    def run(self) -> Result:
        run = self._run
        with records.held(self._space, run.id):
            first_save = self._pool.submit(records.save, self._space, run)
            try:
                self._prepare()
                first_save.result()
                self._run_steps()
                result = self._deliver()
                run.state = "succeeded"
                return result
            except HdevError as error:
                run.state, run.error = "failed", str(error)
                if isinstance(error, JobFailed):
                    error.run_id, error.application_ids = run.id, tuple(run.application_ids)
                raise
            except KeyboardInterrupt:
                run.state, run.error = "killed", "The run was interrupted."
                raise
            finally:
                run.seconds = round(time.time() - run.started, 2)
                wait([first_save, *self._sending])
                self._pool.submit(self._shipment.discard)
                with self._pool, suppress(HdevError):  # The cluster may be what failed.
                    records.save(self._space, run)

    def _prepare(self) -> None:
        request, space = self._request, self._space
        if (output := request.output) and output.startswith(HDFS):
            outputs.check_remote(self._hdfs, self._hdfs.absolute(output), request.options.get("force", False))
        as_text = choose_input(request, space, refresh=True)
        if not request.contents.sizes:
            request.pack(
                [space.project.root / source.local for found in space.data_sets() for source in found.values()]
            )
        self._sending.append(self._pool.submit(self._shipment.send_job, request.job, request.contents))
        own = [source for step in request.job.steps for source in step.input if not source.startswith("@")]
        for source in dict.fromkeys([*request.sources, *own]):
            if source in request.local:
                self._inputs[source] = request.local[source].stage(space)
            else:
                self._inputs[source] = inputs.in_hdfs(space, source, f"{space.runs}/{self._run.id}/input", as_text)
            self._run.origins |= self._inputs[source].origins
        self._inputs[JOB_INPUT] = sum((self._inputs[source] for source in request.sources), Input())
        for source in [JOB_INPUT] * bool(request.sources) + own:
            self._inputs[source].announce(self._engine.listener)
        self._sending[0].result()
        describe(self._engine, self._live, space, request, self._shipment)
        if request.job.mrjob:
            self._shipment.send_side_files(request.job)
        for step in request.job.steps:
            check_memory(step, self._live.layout.properties, self._live.layout.largest_task_mb)
            for side in step.side_files():
                if side.source.startswith(HDFS) and not self._hdfs.status(self._hdfs.absolute(side.source)):
                    raise UsageError(f"The side file {side.source} does not exist.", "`hdev ls` shows what is in HDFS.")

    def _run_steps(self) -> None:
        job, timeout = self._request.job, self._request.options.get("timeout")
        deadline = time.monotonic() + timeout if timeout else None
        for number, step in enumerate(job.steps):
            for side in step.files:
                if side.source.startswith("@"):
                    self._shipment.send_stream(packing.side_names(job)[side], self._read(self._folder(side.source[1:])))
            given = sum(map(self._step_input, job.inputs_of(number)), Input())
            try:
                self._run_step(step, given, deadline)
            except TimedOut:
                raise JobFailed(
                    f"{self._label(step)} timed out after {timeout:g} s, and was killed.",
                    "`hdev logs` shows how far its scripts got. Raise --timeout if it only needs longer.",
                ) from None

    def _folder(self, step_name: str) -> str:
        return output_folder(self._space.runs, self._run.id, self._request.job, step_name)

    def _label(self, step: Step) -> str:
        job = self._request.job
        return job.name if len(job.steps) == 1 else f"{job.name}: {step.name}"

    def _step_input(self, source: str) -> Input:
        if source in self._inputs:
            return self._inputs[source]
        folder = self._folder(source[1:])
        return Input([folder], {part.path: part.size for part in self._parts(folder)})

    def _run_step(self, step: Step, given: Input, deadline: float | None) -> None:
        request, layout = self._request, self._live.layout
        fast = layout.profile == "fast"
        arguments = streaming_arguments(
            request,
            step,
            self._run.id,
            given,
            self._folder(step.name),
            self._hdfs.home,
            layout.properties,
            layout.task_mb * fast,
        )
        asked = properties.current({**layout.properties, **step.properties})
        if asked.get("mapreduce.framework.name", "yarn") != "yarn":
            raise UsageError(
                "mapreduce.framework.name would run the job in local mode, with no YARN application.",
                "Leave it out. `--local` is the quick check without YARN.",
            )
        # A resident client has its classes, limits and file systems already.
        warm = (
            fast
            and not step.libjars
            and not any(re.match(r"d?fs\.|hadoop\.|ipc\.|.*counters", name) for name in step.properties)
        )
        if warm:
            self._engine.listener(Command(("docker", "exec", self._namenode, "mapred", "streaming", *arguments)))
        if len(request.job.steps) > 1:
            self._engine.listener(
                Note(f"Running {step.name} ({request.job.steps.index(step) + 1} of {len(request.job.steps)})")
            )
        has_reducers = streaming.reducer_count(request.job, step, layout.properties) > 0
        submission = Submission(self._engine, self._live, self._label(step), has_reducers, deadline)
        try:
            code = submission.run(arguments, warm)
        finally:
            self._run.application_ids += filter(None, [submission.log.application_id])
            add_counters(self._run.counters, submission.log.counters)
        if code or not submission.log.application_id:
            raise self._explain(step, submission.log, code)
        if submission.log.counters.get("hdev", {}).get(_UNREAD):
            self._engine.listener(
                Note(
                    f"A script of {self._label(step)} exited without reading all of its input. "
                    "On larger input, that fails the job."
                )
            )

    def _explain(self, step: Step, log: ClientLog, code: int) -> HdevError:
        if code == KILLED:
            return ClusterError(
                "Hadoop's client was killed, perhaps for lack of memory.", "`hdev doctor` checks the cluster."
            )
        if log.ran_locally or code == 0:
            return ClusterError(
                _NOT_ON_YARN, "Its settings are missing or changed. `hdev down` and `hdev up` restore them."
            )
        logs = history.read_logs(self._engine, self._namenode, self._run)
        failed = next((found for found in logs if found.failed and found.step == step.name), None)
        if failed and "No space left on device" not in failed.text[-400:]:
            return diagnosis.script_failure(self._request.scene, failed)
        said = "\n".join(log.complaints)
        task = re.search(r"task_\d+_\d+_[mr]_\d+", said)
        attempt = Daemons(self._live.layout).failed_attempt(task[0]) if task else ""
        if failed or re.search(r"No space left|could only be written to 0|valid local directory", said + attempt):
            return DiskFull()
        error = diagnosis.hadoop_failure(self._label(step), log.complaints, attempt)
        return (
            error
            if log.application_id
            else UsageError(error.problem.replace("failed in", "was refused by", 1), error.cure)
        )

    def _deliver(self) -> Result:
        request, run = self._request, self._run
        force, folder = request.options.get("force", False), self._folder(request.job.steps[-1].name)
        run.output = folder
        if request.output and request.output.startswith(HDFS):
            outputs.deliver_remote(self._hdfs, folder, self._hdfs.absolute(request.output), force)
            run.output = folder = self._hdfs.absolute(request.output)
        result = Result(
            run.id,
            folder,
            run.application_ids,
            run.counters,
            round(time.time() - run.started, 2),
            lambda: self._read(folder),
            lambda path: download.get(self._hdfs, self._engine.listener, folder, str(path), False, False),
            request.job.output_protocol,
        )
        if request.output and not request.output.startswith(HDFS):
            result.download(Path(os.path.expanduser(request.output)), force=force)
        self._engine.listener(Activity(""))
        return result

    def _parts(self, folder: str) -> list[Entry]:
        return download.visible_files(self._hdfs, self._hdfs.existing(folder)[0])

    def _read(self, folder: str) -> Iterator[bytes]:
        for part in self._parts(folder):
            pieces = self._hdfs.read_whole(part)
            first = next(pieces, b"")
            if part.name.endswith(formats.HADOOP_ONLY_CODECS) or first.startswith(b"SEQ\x06"):
                yield from self._read_through_hadoop(part)
            else:
                yield from formats.decompressed(part.name, itertools.chain([first], pieces))

    def _read_through_hadoop(self, part: Entry) -> Iterator[bytes]:
        execution = self._engine.execute(self._namenode, ["hadoop", "fs", "-text", streaming.literal(part.path)])
        complaints = b""
        for out, err in execution.stream():
            complaints += err or b""
            yield out or b""
        if execution.exit_code():
            raise HdevError(
                f"{part.path} cannot be shown as text: {complaints.decode(errors='replace')}", "Use `hdev get`."
            )


def describe(engine: Engine, live: ReadyCluster, space: Home, request: Request, sent: Shipment) -> None:
    """Asks the job's own Python whether it compiles and, for mrjob, what its steps are."""
    pythons.provide(engine, space.project, live.found.id, live.layout.image_tag, request.python)
    sent.check_syntax(request.job, request.scene, request.python)
    if request.job.mrjob:
        request.job = mrjob_steps.expand(request.job, sent.describe_mrjob(request.job, request.scene, request.python))
