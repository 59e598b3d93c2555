"""A run's files in the namenode's container, where the Streaming client picks them up."""

import io
import json
import subprocess
import sys
import tarfile
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from hdev import bundled
from hdev.engine.docker_api import Engine
from hdev.errors import JobFailed, UsageError
from hdev.jobs import dialect, mrjob_steps, packing
from hdev.jobs.manifest import Manifest
from hdev.jobs.model import HDFS, Job, SideFile
from hdev.jobs.python import Python
from hdev.planning import streaming
from hdev.results import diagnosis, task_logs
from hdev.results.diagnosis import Scene
from hdev.storage.webhdfs import absolute

_HELPERS = (streaming.WRAPPER, "check_syntax.py", "describe_mrjob.py")
# Runs a command in a copy of the job. Its words are arguments, never part of this text.
_IN_JOB = 'cd "$0" && { [ -d job ] || { mkdir job && tar -xf hdev_job.tar -C job; }; } && cd job && exec "$@"'


def folder(run_id: str) -> str:
    return f"{task_logs.FOLDER}/{run_id}/shipped"


def site(job: Job, run_id: str, step: str, python: Python, home: str, properties: Mapping[str, str]) -> streaming.Site:
    names = packing.side_names(job)

    def locate(side: SideFile) -> str:
        if not side.source.startswith(HDFS):
            return f"{folder(run_id)}/{names[side]}"
        return "hdfs://" + quote(absolute(side.source, home))

    return streaming.Site(
        python=python.executable,
        shipped=[f"{folder(run_id)}/{name}" for name in (streaming.WRAPPER, streaming.JOB_ARCHIVE)],
        locate=locate,
        cmdenv={"HDEV_TASK_LOGS": f"{task_logs.FOLDER}/{run_id}/logs/{step}", **python.environment},
        properties=properties,
    )


class Shipment:
    def __init__(self, engine: Engine, namenode: str, run_id: str) -> None:
        self._engine, self._namenode, self._run_id = engine, namenode, run_id

    def send_job(self, job: Job, contents: Manifest) -> None:
        """With its local side files, unless they are known only once mrjob has described it."""
        with tempfile.TemporaryFile() as packed:
            packing.write_archive(job, contents, packed)
            helpers = {name: io.BytesIO(bundled.script(name)) for name in _HELPERS}
            self._send({streaming.JOB_ARCHIVE: packed, **helpers}, None if job.mrjob else job)

    def send_side_files(self, job: Job) -> None:
        self._send({}, job)

    def send_stream(self, name: str, pieces: Iterable[bytes]) -> None:
        with tempfile.TemporaryFile() as content:
            content.writelines(pieces)
            self._send({name: content}, None)

    def discard(self) -> None:
        self._engine.execute(self._namenode, ["rm", "-rf", folder(self._run_id)]).detach()

    def check_syntax(self, job: Job, scene: Scene, python: Python) -> None:
        scripts = dialect.modules(job.folder, job.scripts())
        host_is_older = python.version != "2.7" and sys.version_info[1] <= int(python.version.split(".")[1])
        if not scripts or (host_is_older and all(_compiles(job.folder / script) for script in scripts)):
            return
        for script in scripts:
            if b"\0" in (job.folder / script).read_bytes():
                raise UsageError(
                    f"{scene.shown_folder / script} is saved as UTF-16, which Python cannot run.", "Save it as UTF-8."
                )
        done = self._in_job(python, "check_syntax.py", scripts)
        if done.returncode:
            shown = scene.with_own_paths(done.stdout or done.stderr)
            raise JobFailed(
                f"{job.name} has a syntax error on Python {python.version}, so nothing was submitted:\n\n{shown}",
                diagnosis.cure(scene, done.stdout),
            )

    def describe_mrjob(self, job: Job, scene: Scene, python: Python) -> dict[str, Any]:
        done = self._in_job(python, "describe_mrjob.py", [str(job.mrjob), *mrjob_steps.job_arguments(job)])
        _, marker, description = done.stdout.rpartition("\nhdev-mrjob ")
        if marker:
            return dict(json.loads(description.partition("\n")[0]))
        if done.returncode == 2 and "usage:" in done.stderr:
            raise UsageError(f"{job.mrjob} refused its arguments:\n  {done.stderr.strip().splitlines()[-1]}")
        if done.returncode == 0:
            raise UsageError(
                f"{job.mrjob} ended without running a job.\n{done.stdout}".strip(),
                'It must end with: if __name__ == "__main__": YourJob.run()',
            )
        # The frames of hdev's own helper would only distract.
        trace = done.stderr.splitlines()
        own = next((number for number, line in enumerate(trace) if f'File "{job.mrjob}"' in line), 1)
        stderr = "\n".join(["Traceback (most recent call last):", *trace[own:]])
        stderr = stderr.replace(f"{folder(self._run_id)}/job/", "")
        raise JobFailed(
            f"{job.mrjob} failed before its first step:\n\n{diagnosis.excerpt(scene.with_own_paths(stderr))}\n",
            diagnosis.cure(scene, stderr),
        )

    def _in_job(self, python: Python, helper: str, arguments: Sequence[str]) -> "subprocess.CompletedProcess[str]":
        shipped = folder(self._run_id)
        words = ["sh", "-c", _IN_JOB, shipped, python.executable, "-B", f"{shipped}/{helper}", *arguments]
        return self._engine.execute(self._namenode, words, env=python.environment).capture()

    def _send(self, files: Mapping[str, IO[bytes]], job: Job | None) -> None:
        top = self._run_id
        with tempfile.TemporaryFile() as packed:
            with tarfile.open(fileobj=packed, mode="w", dereference=True) as archive:
                # Docker unpacks as root, and the daemons' user must write and delete here.
                for name in ("", "/shipped", "/logs", *(f"/logs/{step.name}" for step in (job.steps if job else ()))):
                    packing.add_folder(archive, top + name, 0o777)
                for name, content in files.items():
                    packing.add_file(archive, f"{top}/shipped/{name}", content)
                for side, name in packing.side_names(job).items() if job else ():
                    if not side.source.startswith((HDFS, "@")):
                        try:
                            archive.add(side.source, f"{top}/shipped/{name}", filter=_for_everyone)
                        except OSError as error:
                            raise UsageError(f"{error.filename} cannot be read: {error.strerror}.") from error
            packed.seek(0)
            self._engine.unpack(self._namenode, task_logs.FOLDER, packed)


def _for_everyone(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.mode = 0o777 if entry.isdir() else 0o755
    return entry


def _compiles(path: Path) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(path.read_bytes(), path.name, "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return False
    return True
