"""Files and jobs in one HDFS home folder. A `Cluster` is one; each test gets another."""

import os
import posixpath
import shlex
import subprocess
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Unpack, cast

from hdev import settings
from hdev.engine import daemons, inventory, readiness
from hdev.engine.lifecycle import Lifecycle, ReadyCluster
from hdev.errors import ClusterError, DiskFull, HdevError, UsageError, nearest
from hdev.events import Note
from hdev.executors import dry_run, export, local, runner
from hdev.executors.shipment import Shipment
from hdev.jobs import loading
from hdev.jobs.model import HDFS
from hdev.jobs.options import JobOptions, PathLike, Paths, RunOptions, listed
from hdev.planning import inputs, request
from hdev.planning.request import Request
from hdev.results import history, records
from hdev.results.records import Run
from hdev.results.result import Result
from hdev.results.task_logs import TaskLog
from hdev.storage import download, local_files, webhdfs
from hdev.storage.formats import Conversion
from hdev.storage.home import Home
from hdev.storage.mirror import PutSummary
from hdev.storage.webhdfs import Entry, WebHdfs


class Workspace:
    """A method that needs the cluster starts it. All may be called from several threads."""

    def __init__(self, lifecycle: Lifecycle, flags: Mapping[str, Any], home: str, state: str) -> None:
        self._lifecycle, self._flags, self._state = lifecycle, flags, state
        self._engine, self._project = lifecycle.engine, lifecycle.project
        self.home = home

    @property
    def hdfs(self) -> Any:
        """A stock `hdfs.Client`, rooted at `home`."""
        return webhdfs.stock_client(self._live(readiness.FOR_FILES).layout.address("hdfs"), self.home)

    def put(
        self,
        *sources: Paths,
        to: str | None = None,
        encoding: str | None = None,
        raw: bool = False,
        force: bool = False,
    ) -> PutSummary:
        """Mirrors local files and folders into the home folder, or into `to`."""
        conversion, paths = Conversion(encoding, raw), []
        for source in (path for given in sources for path in listed(given)):
            if not (matched := local_files.matches(source)):
                raise UsageError(f"{source} does not exist.", "`put` takes local files and folders.")
            paths += matched
        return self._space().put(paths, to, conversion, force)

    def get(self, path: str, destination: PathLike = ".", *, merge: bool = False, force: bool = False) -> list[Path]:
        """Copies out of HDFS. `merge` joins a folder's parts into one file."""
        return download.get(self._space().hdfs, self._engine.listener, path, os.fspath(destination), merge, force)

    def ls(self, path: str = ".") -> list[Entry]:
        """What a folder holds, or what a glob matches."""
        hdfs = self._space().hdfs
        found = hdfs.existing(path)
        is_one_folder = len(found) == 1 and found[0].is_folder and found[0].path == hdfs.absolute(path)
        return hdfs.children(found[0].path) if is_one_folder else found

    def cat(self, *paths: str) -> Iterator[bytes]:
        """The bytes of files; for a folder, those of its data files in order."""
        hdfs = self._space().hdfs
        tops = [top for path in paths for top in hdfs.existing(path)]
        return (piece for top in tops for file in download.visible_files(hdfs, top) for piece in hdfs.read_whole(file))

    def rm(self, *paths: str, recursive: bool = False) -> list[str]:
        return self._space().remove(paths, recursive)

    def run(self, job: PathLike, **options: Unpack[RunOptions]) -> Result:
        """Runs a job to its end. Raises `JobFailed`, with the script's traceback, if it fails."""
        run_id = records.new_id()
        with tempfile.TemporaryDirectory(prefix="hdev-input-") as scratch:
            checked = self._request(job, options)
            self._examine_input(checked, Path(scratch), run_id)
            if options.get("local"):
                return local.LocalRunner(checked, self._engine.listener).run()
            with self._lifecycle.for_job(self._flags) as live:
                return runner.Runner(self._engine, live, self._space(live), checked, run_id).run()

    def plan(self, job: PathLike, **options: Unpack[RunOptions]) -> list[list[str]]:
        """The `mapred streaming` commands that `run` would give."""
        if options.get("local"):
            raise UsageError("--local gives Hadoop no commands to print.", "Leave out --local or --dry-run.")
        with tempfile.TemporaryDirectory(prefix="hdev-input-") as scratch:
            checked = self._request(job, options)
            self._examine_input(checked, Path(scratch), dry_run.RUN_ID)
        self._describe_mrjob(checked)
        found = self._found_without_starting()
        chosen, _ = settings.resolve(self._project.root, found.flags, self._flags)
        task_mb = (found.layout.task_mb if found.layout else 1024) * (chosen.profile == "fast")
        return dry_run.commands(checked, self._space, self.home, self._state, chosen.properties, task_mb)

    def export(self, job: PathLike, folder: PathLike, **options: Unpack[JobOptions]) -> export.Export:
        """Writes a folder whose run.sh runs the job on any Hadoop cluster."""
        for name in options.keys() - JobOptions.__annotations__.keys():
            raise UsageError(f"`export` has no option {name}.", nearest(name, JobOptions.__annotations__).strip())
        checked = self._request(job, cast(RunOptions, options))
        checked.sources = {source: source for source in listed(options.get("input")) or checked.job.input}
        if options.get("input"):
            self._engine.listener(Note("The input is left out of the export: run.sh takes an HDFS path for it."))
        self._examine_steps(checked)
        checked.pack([Path(folder)])
        self._describe_mrjob(checked)
        return export.write(checked, Path(folder))

    def changes(self, job: PathLike, **options: Unpack[RunOptions]) -> Iterator[None]:
        """Yields at once, and again whenever the job or its local input has changed."""
        from hdev import watching  # Only --watch needs its library.

        path = loading.locate(job, self._jobs_folder())
        watched = [str(path if path.is_dir() else path.parent), *listed(options.get("input"))]
        if "-" in watched:
            raise UsageError("--watch cannot read stdin again.", "Save the input to a file.")
        with suppress(HdevError):  # A broken job is watched until it is mended.
            loaded = loading.load(job, self._jobs_folder(), options)
            watched += loaded.input
            watched += [name for step in loaded.steps for name in (*step.input, *(s.source for s in step.side_files()))]
            if not options.get("input") and not loaded.input and not options.get("local"):
                sources = (source for found in self._space().data_sets() for source in found.values())
                watched += [str(self._project.root / source.local) for source in sources]
        own = [source for source in watched if not source.startswith((HDFS, "@"))]
        return watching.changes(own, next(iter(listed(options.get("output"))), None))

    def runs(self) -> list[Run]:
        """Past runs, newest first."""
        return records.load_all(self._space()) if self._lifecycle.look().state != "absent" else []

    def task_logs(self, run: str | None = None) -> list[TaskLog]:
        """What the scripts of the latest run, or of a given one, wrote to stderr."""
        live = self._live(readiness.FOR_FILES)
        return history.read_logs(self._engine, live.found.namenode, records.find(self._space(live), run, []))

    def logs(self, name: str | None = None, *, tail: int | None = None, follow: bool = False) -> Iterator[str]:
        """As text: the tasks' stderr of a run, the latest by default; or the log of a service."""
        found = self._lifecycle.look()
        if found.state == "absent":
            raise UsageError("There are no logs: this project has no cluster yet.", "`hdev run JOB` starts one.")
        if services := [service for service in found.services.values() if name in (service.name, service.role)]:
            if not services[0].container or len(services) > 1:
                raise UsageError(f"{name} is not one container.", "`hdev status` lists the services.")
            return daemons.log(self._engine, services[0].container, tail, follow)
        live = self._live(readiness.FOR_FILES)
        space = self._space(live)
        run = records.find(space, name, list(found.services))
        self._engine.listener(Note(f"Run {run.id} of {run.job}: {run.state}"))
        return history.log_text(self._engine, live.found.namenode, space, run, tail, follow)

    def prune(self, keep: int = 10) -> list[str]:
        """Removes staged input and all but the newest runs. Gives the ids of those removed."""
        if self._lifecycle.look().state == "absent":
            return []
        live = self._live(readiness.FOR_FILES)
        return history.prune(self._engine, live.found.namenode, self._space(live), keep)

    def exec(self, *command: str | Sequence[str], service: str = "namenode") -> "subprocess.CompletedProcess[str]":
        """Runs a command at /app and captures its output. One string is split into words, with no shell."""
        words = [word for part in command for word in ([part] if isinstance(part, str) else part)]
        words = shlex.split(words[0]) if len(command) == 1 and isinstance(command[0], str) else words
        return self._engine.command([*self._exec_words(service), *words], stderr=subprocess.PIPE)

    def _exec_words(self, service: str) -> list[str]:
        live = self._live(())
        services = live.found.services
        chosen = next((found for found in services.values() if service in (found.name, found.role)), None)
        if not chosen:
            raise UsageError(
                f"There is no service {service}.", f"{nearest(service, services)}There are {', '.join(services)}."
            )
        if chosen.state != "running":
            raise daemons.death(self._engine, chosen)
        words = ["exec", f"--env=HADOOP_USER_NAME={posixpath.basename(self.home)}"]
        if chosen.role in ("namenode", "nodemanager"):
            words += [f"--user={live.layout.exec_user}", "--workdir=/app"]
        return [*words, chosen.container or ""]

    def _live(self, roles: Collection[str]) -> ReadyCluster:
        return self._lifecycle.ensure(self._flags, roles)

    def _space(self, live: ReadyCluster | None = None) -> Home:
        live = live or self._live(readiness.FOR_FILES)
        hdfs = WebHdfs(live.layout.address("hdfs"), self.home, self._why_unreachable)
        return Home(hdfs, self._project, self._engine.listener, live.found.id, self._state)

    def _why_unreachable(self) -> ClusterError:
        time.sleep(daemons.DEATH_NOTICE_SECONDS)
        found = self._lifecycle.look()
        if dead := found.not_running(readiness.FOR_FILES):
            return daemons.death(self._engine, dead[0])
        if daemons.ran_out_of_disk(self._engine, found):
            return DiskFull()
        return ClusterError("HDFS did not answer.", "`hdev doctor` checks the cluster, and `hdev up` repairs it.")

    def _found_without_starting(self) -> inventory.Inventory:
        try:
            return self._lifecycle.look()
        except ClusterError:
            return inventory.Inventory("")

    def _space_if_running(self) -> Home | None:
        found = self._found_without_starting()
        return self._space(ReadyCluster(found, found.layout)) if found.state == "running" and found.layout else None

    def _jobs_folder(self) -> Path:
        return self._project.root / settings.load(self._project.root).jobs

    def _request(self, job: PathLike, options: RunOptions) -> Request:
        return request.make(job, options, self._jobs_folder(), settings.load(self._project.root), self._engine.listener)

    def _examine_steps(self, checked: Request) -> None:
        own = {source: os.path.relpath(source) for step in checked.job.steps for source in step.input}
        checked.examine(own, f"{self._state}/staged", lambda: None)

    def _examine_input(self, checked: Request, scratch: Path, run_id: str) -> None:
        checked.sources = inputs.explicit_sources(checked.job, checked.options, scratch)
        is_local = checked.options.get("local")
        if is_local:
            local.refuse_what_needs_hadoop(checked)
            if not checked.sources and not (checked.job.folder / "input").is_dir():
                raise UsageError(f"{checked.job.name} has no input.", "--local does not read HDFS. Give --input PATH.")
            checked.sources = checked.sources or dict.fromkeys([str(checked.job.folder / "input")], "the job's input/")
        for source, label in checked.sources.items():
            # Text and stdin are this run's alone, so they go when it goes.
            staged = f"{self._state}/runs/{run_id}" if source.startswith(str(scratch)) else f"{self._state}/staged"
            checked.examine({source: label}, staged, (lambda: None) if is_local else self._space_if_running)
        self._examine_steps(checked)
        if checked.sources and not any(source.startswith(HDFS) for source in checked.sources):
            checked.pack([])

    def _describe_mrjob(self, checked: Request) -> None:
        if checked.job.mrjob:
            checked.pack([])
            live = self._live(())
            sent = Shipment(self._engine, live.found.namenode, records.new_id())
            try:
                sent.send_job(checked.job, checked.contents)
                runner.describe(self._engine, live, self._space(live), checked, sent)
            finally:
                sent.discard()
