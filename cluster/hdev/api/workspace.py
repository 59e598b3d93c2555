"""The files and jobs of one HDFS home folder. A `Cluster` is a `Workspace`, and each test gets another."""

import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from hdev.api import principals
from hdev.errors import HdevError, UsageError
from hdev.events import Note
from hdev.files import scratch
from hdev.files.formats import Conversion
from hdev.hadoop import loopback
from hdev.hadoop.entries import Entry
from hdev.hadoop.webhdfs import TIMEOUTS
from hdev.lifecycle import deaths, tokens
from hdev.lifecycle.inventory import ClusterState
from hdev.lifecycle.running import RunningCluster
from hdev.model.sources import Hdfs, in_hdfs, local_path, place
from hdev.project import settings
from hdev.runs.connection import Connection
from hdev.runs.head_start import HeadStart
from hdev.runs.results import history, pruning
from hdev.runs.results.result import Judge, Result
from hdev.services import hive, programs, table
from hdev.services.definitions import USER_SERVICE
from hdev.services.spark import COMMAND, DRIVERS, SMALLEST_EXECUTOR_MB
from hdev.services.table import CLIENT, FOR_FILES, FOR_JOBS, ROLES
from hdev.services.yarn import HISTORY_SERVER, YARN
from hdev.spec.options import (
    CheckOptions,
    JobOptions,
    PathLike,
    Paths,
    RunOptions,
    checked,
    listed,
    require_known,
    words,
)
from hdev.steps.common import run_folder
from hdev.steps.common.task_logs import TaskLog
from hdev.storage import download, records
from hdev.storage.home import HOME, Home, allow_own_jobs, find_sources
from hdev.storage.mirror import PutSummary
from hdev.storage.parts import Parts
from hdev.storage.records import Run

# Modules that only some commands need are imported where they are used, so that the other commands start sooner.
if TYPE_CHECKING:
    from hdev.runs.check.verdict import Verdict
    from hdev.runs.export.exporting import Export
    from hdev.runs.results.reports import Report
    from hdev.sql.rows import Rows
    from hdev.sql.session import SqlSession


class Workspace:
    """An HDFS home folder with its runs. Methods start the cluster if they need it, and may run in several threads."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._lifecycle, self._engine = connection, connection.lifecycle, connection.lifecycle.engine
        self.home = connection.home_folder
        # The report of a failed test shows these verdicts.
        self._verdicts: list[Verdict] = []

    @property
    def hdfs(self) -> Any:
        """Returns a stock `hdfs.Client`, rooted at `home`."""
        from hdfs import InsecureClient  # No command needs this library.

        cluster = self._connection.ready()
        session = loopback.local_session(tokens.of_user(self._engine, cluster.state, self._connection.user))
        url = cluster.addresses.url("hdfs")
        return InsecureClient(url, user="hadoop", root=self.home, session=session, timeout=TIMEOUTS)

    @property
    def env(self) -> dict[str, str]:
        """Returns the variables with which the host reaches HDFS and Hadoop's commands, as the user of `home`."""
        from hdev.api import host_commands

        cluster = self._connection.ready()
        commands = str(host_commands.install(self._lifecycle.project, self._lifecycle.name))
        variables = {
            "PATH": os.pathsep.join([commands, *(folder for folder in os.get_exec_path() if folder != commands)]),
            "HADOOP_CONF_DIR": str(self._lifecycle.compose_project().write_for_the_host(cluster.layout)),
            "HADOOP_USER_NAME": self._connection.user,
            "HDFS_URL": cluster.addresses.for_users("rpc", "hdfs"),
            "WEBHDFS_URL": cluster.addresses.for_users("hdfs"),
        }
        if cluster.layout.is_secure:
            variables |= principals.host_variables(cluster, self._connection.user)
        if _offers_spark(cluster.state):
            from hdev.api import spark

            variables["SPARK_CONNECT_URL"] = spark.connect_url(cluster)
        if cluster.state.running(hive.SERVER.name):
            from hdev.api import sql

            variables["HIVE_URL"] = sql.url(self._connection)
        return variables

    def put(
        self,
        *sources: Paths,
        to: str | None = None,
        encoding: str | None = None,
        raw: bool = False,
        force: bool = False,
    ) -> PutSummary:
        """Mirrors local files and folders into the home folder, or into `to`."""
        conversion, paths = Conversion(encoding, raw), find_sources(_flat(sources), self._engine.listener)
        return self._home_for([to or "."]).put(paths, to, conversion, force)

    def _home_for(self, typed: Sequence[str]) -> Home:
        """Returns the home folder, and refuses a typed path that is the URL of another file system."""
        return self._connection.home(needed_for=[in_hdfs(path) for path in typed])

    def get(self, path: str, destination: PathLike = ".", *, merge: bool = False, force: bool = False) -> list[Path]:
        """Copies files out of HDFS, and returns the local paths. `merge` joins a folder's parts into one file."""
        hdfs = self._home_for([path]).hdfs
        return download.get(hdfs, self._engine.listener, path, os.fspath(destination), merge, force)

    def ls(self, path: str = ".") -> list[Entry]:
        """Returns the entries of a folder, or the entries that a glob matches."""
        hdfs = self._home_for([path]).hdfs
        matches = hdfs.existing(path)
        is_one_folder = len(matches) == 1 and matches[0].is_folder and matches[0].path == hdfs.spelled(path)
        return hdfs.children(matches[0].path) if is_one_folder else matches

    def cat(self, *paths: Paths) -> Iterator[bytes]:
        """Yields the bytes of files. A folder stands for its data files, in order."""
        hdfs = self._home_for(_flat(paths)).hdfs
        roots = [root for path in _flat(paths) for root in hdfs.existing(path)]
        return (piece for root in roots for file in download.visible_files(hdfs, root) for piece in hdfs.read(file))

    def rm(self, *paths: Paths, recursive: bool = False) -> list[str]:
        return self._home_for(_flat(paths)).remove(_flat(paths), recursive)

    def run(self, job: PathLike, **options: Unpack[RunOptions]) -> Result:
        """Runs a job to its end. Raises `JobFailed`, with the script's traceback, if it fails."""
        job, options = self._checked(job, options, RunOptions)
        if not (expected := listed(options.get("expect"))):
            return self._run(job, options, None)
        from hdev.runs.results import expectation

        with scratch.Scratch() as folder:
            source = place(expected[0])
            pieces = self._parts(source).read() if isinstance(source, Hdfs) else expectation.read(Path(str(source)))
            comparison = expectation.Expectation(expected[0], pieces, folder.path, options.get("tolerance"))
            result = self._run(job, options, comparison.require)
        self._engine.listener(Note(f"The result matches {expected[0]}."))
        return result

    def _parts(self, source: Hdfs) -> Parts:
        cluster = self._connection.ready()
        hdfs = self._connection.home(cluster, [source]).hdfs
        return Parts(cluster.client, hdfs, hdfs.spelled(source.path))

    def _run(self, job: PathLike, options: RunOptions, judge: Judge | None) -> Result:
        if options.get("local"):
            return self._run_locally(job, options, judge)
        with HeadStart(self._connection.lifecycle) as head_start:
            from hdev.planning import planner
            from hdev.runs import on_yarn
            from hdev.runs.session import RunSession

            with RunSession(self._connection, job, head_start) as session:
                return on_yarn.run(planner.make(job, options, session), session, judge)

    def _run_locally(self, job: PathLike, options: RunOptions, judge: Judge | None) -> Result:
        from hdev.planning import planner
        from hdev.runs import on_host
        from hdev.runs.session import LocalContext

        with scratch.Scratch() as folder:
            plan = planner.make(job, options, LocalContext(self._connection, folder.path))
            return on_host.run(plan, folder.path, self._engine.listener, judge)

    def sql(
        self, query: str | None = None, *, file: PathLike | None = None, hivevar: Mapping[str, object] | None = None
    ) -> "Rows":
        """Runs Hive's statements, or the script in `file`. Returns the rows of the last statement that has some."""
        from hdev.sql import scripts

        script, name = scripts.chosen(query, file)
        with self.sql_session(hivevar=hivevar) as session:
            return session.rows(script, name)

    def sql_session(self, *, hivevar: Mapping[str, object] | None = None) -> "AbstractContextManager[SqlSession]":
        """Opens a session of Hive, which keeps its settings between calls, and which can stream a large result."""
        from hdev.api import sql

        return sql.session(self._connection, hivevar or {})

    def plan(self, job: PathLike, **options: Unpack[RunOptions]) -> list[list[str]]:
        """Returns the Hadoop commands that `run` would run."""
        from hdev.planning import planner
        from hdev.runs import dry_run
        from hdev.runs.session import Session

        job, options = self._checked(job, options, RunOptions)
        if options.get("local"):
            raise UsageError("--local gives Hadoop no commands to print.", "Leave out --local or --dry-run.")
        if options.get("expect"):
            raise UsageError("--dry-run makes no result to compare.", "Leave out --expect or --dry-run.")
        with Session(self._connection) as session:
            return dry_run.commands(planner.make(job, options, session), session)

    def check(self, job: PathLike, *, seed: int = 0, **options: Unpack[CheckOptions]) -> "Verdict":
        """Runs a job in the ways that a big cluster may. The verdict's `findings` say what changes the result."""
        from hdev.runs.check import checker

        job, chosen = self._checked(job, options, CheckOptions)
        if chosen.pop("output", None):
            self._engine.listener(Note("-output is left out: a check writes no result."))
        verdict = checker.check(self._connection, job, chosen, seed)
        self._verdicts = [*self._verdicts[-9:], verdict]
        return verdict

    def export(
        self,
        job: PathLike,
        folder: PathLike,
        *,
        check: bool = False,
        packages: bool = True,
        with_python: bool = False,
        target_python: str | None = None,
        target_platform: str | None = None,
        **options: Unpack[JobOptions],
    ) -> "Export":
        """Writes a folder whose run.sh runs the job on any Hadoop cluster. Runs no task unless `check` is true."""
        from hdev.planning import planner
        from hdev.runs.export import exporting
        from hdev.runs.session import Session

        job, chosen = self._checked(job, options, JobOptions)
        if chosen.pop("output", None):
            self._engine.listener(Note("-output is left out of the export: run.sh takes an HDFS path for it."))
        destination = Path(local_path(os.fspath(folder)))
        exporting.require_free(destination)
        with Session(self._connection) as session:
            plan = planner.make(job, chosen, session, export_to=destination)
            if check:
                from hdev.runs.check import checker

                checker.require_sound(self._connection, job, chosen, plan)
            python = exporting.PythonOptions(target_python, target_platform, packages, with_python)
            written = exporting.write(plan, python, session, destination)
        if not check:
            self._engine.listener(Note("No task was run. `hdev check` finds the bugs that only a big cluster shows."))
        return written

    def changes(self, job: PathLike, **options: Unpack[RunOptions]) -> Iterator[None]:
        """Yields at once, and again whenever the job or its local input has changed."""
        from hdev.api import watching  # Only --watch needs this.

        return watching.Watcher(*self._checked(job, options, RunOptions), self._connection).changes()

    def _checked(self, job: PathLike, options: Mapping[str, Any], known: type) -> tuple[PathLike, RunOptions]:
        if options.get("streaming"):
            from hdev.loading import pasted

            require_known(options, known)
            job, options = pasted.merge(job, options, self._jobs_folder(), self._engine.listener)
            return job, checked(options, RunOptions)
        return job, checked(options, known)

    def runs(self) -> list[Run]:
        """Returns the past runs, newest first."""
        return records.load_all(self._connection.home()) if self._lifecycle.look().condition != "absent" else []

    def task_logs(self, run: str | None = None) -> list[TaskLog]:
        """Returns what the scripts of that run, or of the latest run, wrote to stderr."""
        cluster = self._connection.ready()
        record = records.find(self._connection.home(cluster), run, [])
        logs = (task.log(record.title_of(task.step)) for task in history.tasks(cluster.client, record))
        return [log for log in logs if log.text]

    def logs(self, name: str | None = None, *, tail: int | None = None, follow: bool = False) -> Iterator[str]:
        """Yields a service's log, or the tasks' stderr of a run or an application. The default is the latest run."""
        state = self._lifecycle.look()
        if state.condition == "absent":
            raise UsageError("There are no logs: this project has no cluster yet.", "`hdev run JOB` starts one.")
        if services := state.matching(name or ""):
            if not services[0].container or len(services) > 1:
                raise UsageError(f"{name} is not one container.", "`hdev status` lists the services.")
            return deaths.log(self._engine, services[0].container, tail, follow)
        cluster = self._connection.ready()
        home = self._connection.home(cluster)
        application = history.application_id(name or "")
        if application and not any(application in run.application_ids for run in records.load_all(home)):
            return history.yarn_text(self._connection.ready(services=[YARN.name]), application, tail, follow)
        run = records.find(home, application or name, list(state.services))
        self._engine.listener(Note(f"Run {run.id} of {run.job}: {run.state}"))
        return history.log_text(cluster.client, home, run, tail, follow)

    def debug(self, run: str | None = None, *, task: str | None = None, save: PathLike | None = None) -> bool:
        """Runs a failed task again, with pdb on this process's stdin and stdout. Returns whether the task passes.

        With `save`, the task's stdin is written to that file, and nothing runs.
        """
        from hdev.runs import debugging
        from hdev.runs.session import WorkerSession

        self._require_runs()
        with WorkerSession(self._connection) as session:
            return debugging.debug(session, run, task, None if save is None else Path(local_path(os.fspath(save))))

    def report(self, run: str | None = None) -> "Report":
        """Returns each step's tasks, counters and heaviest keys, for that run or the latest run that has ended."""
        from hdev.runs.results import reports

        self._require_runs()
        cluster = self._connection.ready((*FOR_FILES, HISTORY_SERVER.name))
        record = records.find_ended(self._connection.home(cluster), run)
        log_files = cluster.client.fetch(run_folder.logs(record.id))
        return reports.make(record, cluster.web_apis, log_files, history.parse_tasks(log_files, record))

    def _require_runs(self) -> None:
        if self._lifecycle.look().condition == "absent":
            raise UsageError("No job has run: this project has no cluster yet.", "`hdev run JOB` starts one.")

    def prune(self, keep: int = 10) -> list[str]:
        """Removes staged input and all but the newest runs. Returns the ids of the removed runs."""
        if keep < 0:
            raise UsageError("--keep cannot be negative.", "Give 0 to remove every run.")
        scratch.sweep()
        if self._lifecycle.look().condition == "absent":
            return []
        cluster = self._connection.ready()
        return pruning.prune(cluster, self._connection.home(cluster), keep)

    def exec(self, *command: str | Sequence[str], service: str | None = None) -> "subprocess.CompletedProcess[str]":
        """Runs a command at /app and captures its output. One string is split into words, with no shell."""
        command_words = words(command[0]) if len(command) == 1 else _flat(command)
        with self._entered_container(service, command_words) as start:
            return self._engine.command(["exec", *start, *command_words], stderr=subprocess.PIPE)

    def _with_container(self, name: str, command: Sequence[str] = ()) -> RunningCluster:
        """Returns the cluster, with the service that has a container of that name and all that the command needs."""
        needed = table.services_of([name.partition("-")[0]])
        if programs.starts(hive.COMMAND, command, self._jobs_folder):
            from hdev.api import sql

            sql.start(self._connection, self._connection.ready(FOR_JOBS))
        return self._connection.ready((), needed | {YARN.name} if programs.submits_to_yarn(command) else needed)

    def _usual_container(self, command: Sequence[str]) -> str:
        """Returns Spark's container for a command that needs Spark, and for a shell while Spark runs."""
        if not command:
            return (DRIVERS if _offers_spark(self._lifecycle.look()) else CLIENT).name
        return (DRIVERS if programs.starts(COMMAND, command, self._jobs_folder) else CLIENT).name

    def _jobs_folder(self) -> Path:
        root = self._lifecycle.project.root
        return root / settings.load(root).jobs

    @contextmanager
    def _entered_container(self, service: str | None, command: Sequence[str]) -> Iterator[list[str]]:
        """Yields the words of `docker exec` that stand before the command."""
        name = service or self._usual_container(command)
        cluster = self._with_container(name, command)
        chosen = cluster.state.named(name)
        if chosen.state != "running":
            raise cluster.explain_death(chosen)
        if self.home != HOME and not cluster.layout.is_secure:
            with suppress(HdevError):  # The command may be meant to mend HDFS.
                allow_own_jobs(self._connection.home(cluster).hdfs)
        start = ["--env=HDEV_SETTINGS="]
        if chosen.role != USER_SERVICE or self.home != HOME:  # The user's service may have its own user name.
            start += cluster.acting_as(self._connection.user)
        if chosen.role in ROLES and ROLES[chosen.role].runs_jobs:
            start += [f"--user={cluster.owner_of_jobs_folder(chosen)}", "--workdir=/app"]
        if chosen.role == DRIVERS.name:
            from hdev.api import spark

            start += [f"--env={name}={value}" for name, value in spark.environment(cluster).items()]
        with cluster.sharing_jobs_folder(chosen):
            # The user's own service may have no bash.
            yield [*start, chosen.container or "", *(() if chosen.role == USER_SERVICE else programs.STARTER)]


def _offers_spark(state: ClusterState) -> bool:
    has_room = state.layout and state.layout.largest_task_mb >= SMALLEST_EXECUTOR_MB
    return bool(has_room and state.running(DRIVERS.name))


def _flat(arguments: Sequence[Paths]) -> list[str]:
    return [path for paths in arguments for path in listed(paths)]
