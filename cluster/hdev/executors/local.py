"""`--local`: cat | mapper | sort | reducer, on the host's Python, with Hadoop's rules for lines and keys."""

import codecs
import heapq
import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from hdev import bundled
from hdev.errors import JobFailed, UsageError
from hdev.events import Listener, Note
from hdev.jobs import packing, properties
from hdev.jobs.model import HDFS, JOB_INPUT, Step
from hdev.planning import streaming
from hdev.planning.inputs import Input
from hdev.planning.request import Request
from hdev.results import diagnosis, task_logs
from hdev.results.result import Counters, Result, add_counters
from hdev.storage import formats

SORT_BYTES = 16 << 20
_MERGE_WIDTH = 64
_HADOOPS_OWN = re.compile(r"(mapred|mapreduce|stream|yarn|dfs|fs|io|map|num|hadoop)\.")


def hadoop_lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """LF, CRLF and CR all end a line."""
    rest = b""
    for piece in pieces:
        data = rest + piece
        end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1  # A final CR may be half of a CRLF.
        yield from data[:end].splitlines()
        rest = data[end:]
    yield from rest.splitlines()


def sort(
    lines: Iterable[bytes], key: Callable[[bytes], bytes], folder: Path, limit: int = SORT_BYTES
) -> Iterator[bytes]:
    """A stable sort that holds about `limit` bytes in memory."""
    names = (folder / f"sorted-{os.urandom(8).hex()}" for _ in itertools.count())
    runs: list[Path] = []
    held: list[bytes] = []
    size = 0

    def merged() -> Iterator[bytes]:
        return heapq.merge(*map(_read_lines, runs), sorted(held, key=key), key=key)

    for line in lines:
        held.append(line)
        size += len(line) + 100  # With Python's own cost of a line and its key.
        if size > limit:
            spill = _write_lines(next(names), merged() if len(runs) == _MERGE_WIDTH else sorted(held, key=key))
            runs[:] = [spill] if len(runs) == _MERGE_WIDTH else [*runs, spill]
            held, size = [], 0
    return merged()


def refuse_what_needs_hadoop(request: Request) -> None:
    job = request.job
    if job.mrjob:
        raise UsageError("--local does not run mrjob jobs.", f"mrjob has its own: python {job.mrjob} -r local INPUT")
    host = f"{sys.version_info[0]}.{sys.version_info[1]}"
    asked = job.python or (request.python.version if request.python.version == "2.7" else host)
    needs = [f"Python {asked} (this host's is {host})"] * (asked != host)
    sources = [*request.sources, request.output or ""]
    for step in job.steps:
        needs += ["more than one reducer"] * (streaming.reducer_count(job, step, {}) > 1)
        needs += [
            f"--{key}" for key in ("partitioner", "inputformat", "outputformat", "io", "libjars") if getattr(step, key)
        ]
        needs += [program.text for program in step.programs().values() if not program.words]
        own = properties.current(step.properties).keys() - {properties.JOB_NAME, properties.REDUCES}
        needs += [f"-D {name}" for name in sorted(own) if _HADOOPS_OWN.match(name)]
        sources += [*step.input, *(side.source for side in step.side_files())]
    needs += [source for source in sources if source.startswith(HDFS) or source.endswith(formats.HADOOP_ONLY_CODECS)]
    if needs:
        raise UsageError(
            f"--local cannot honour {', '.join(dict.fromkeys(needs))}.", "Leave out --local to use the cluster."
        )


class LocalRunner:
    def __init__(self, request: Request, listener: Listener) -> None:
        self._request, self._listener = request, listener
        self._scratch = tempfile.TemporaryDirectory(prefix="hdev-local-")
        self._folder = Path(self._scratch.name)
        self._counters: Counters = {}
        self._numbers = itertools.count()
        self._started = time.monotonic()

    def run(self) -> Result:
        request, job = self._request, self._request.job
        if request.python.requirements:
            self._listener(Note(f"--local installs nothing: {sys.executable} must have the job's requirements."))
        sum((request.local[source].input for source in request.local), Input()).announce(self._listener)
        (self._folder / streaming.WRAPPER).write_bytes(bundled.script(streaming.WRAPPER))
        with (self._folder / streaming.JOB_ARCHIVE).open("wb") as archive:
            packing.write_archive(job, request.contents, archive)
        for number, step in enumerate(job.steps):
            self._run_step(step, [path for source in job.inputs_of(number) for path in self._files(source)])
        last = self._output(job.steps[-1].name)
        seconds = round(time.monotonic() - self._started, 2)
        result = Result(
            "local",
            request.output or "",
            [],
            self._counters,
            seconds,
            self._read,
            lambda path: shutil.copytree(last, path),
        )
        if request.output:
            result.download(os.path.expanduser(request.output), force=request.options.get("force", False))
        return result

    def _output(self, step_name: str) -> Path:
        return self._folder / "output" / step_name

    def _read(self, step_name: str | None = None) -> Iterator[bytes]:
        for part in self._files(f"@{step_name or self._request.job.steps[-1].name}"):
            yield from formats.chunks(part)

    def _files(self, source: str) -> list[Path]:
        if source == JOB_INPUT:
            return [path for own in self._request.sources for path in self._files(own)]
        if source.startswith("@"):
            return sorted(self._output(source[1:]).glob("part-*"))
        return list(self._request.local[source].files.values())

    def _run_step(self, step: Step, files: list[Path]) -> None:
        home = self._folder / "steps" / step.name
        (home / "logs").mkdir(parents=True)
        (home / streaming.JOB_ARCHIVE).symlink_to(self._folder / streaming.JOB_ARCHIVE)
        for name, side in streaming.link_names(step).items():
            if side.source.startswith("@"):
                with (home / name).open("wb") as file:
                    file.writelines(self._read(side.source[1:]))
            elif side in step.archives:
                shutil.unpack_archive(side.source, home / name, "zip" if side.source.endswith(".jar") else None)
            else:
                (shutil.copytree if os.path.isdir(side.source) else shutil.copy)(side.source, home / name)

        def ordered(lines: Iterable[bytes]) -> Iterator[bytes]:
            if step.sort_values:
                return sort(lines, bytes, home)
            return sort(map(_with_tab, lines), lambda line: line.partition(b"\t")[0], home)

        parts = [self._task(step, home, "mapper", self._records(path), path) for path in files]
        if streaming.reducer_count(self._request.job, step, {}):
            if step.combiner:
                parts = [self._task(step, home, "combiner", ordered(part), None) for part in parts]
            shuffled = ordered(itertools.chain(*parts))
            parts = [self._task(step, home, "reducer", shuffled, None) if step.reducer else shuffled]
        self._output(step.name).mkdir(parents=True)
        for number, part in enumerate(parts):
            bare = step.sort_values and step.combiner
            _write_lines(self._output(step.name) / f"part-{number:05}", part if bare else map(_with_tab, part))
        (self._output(step.name) / "_SUCCESS").touch()

    def _records(self, path: Path) -> Iterator[bytes]:
        pieces: Iterable[bytes] = formats.chunks(path)
        is_input = not path.is_relative_to(self._folder)
        if is_input and (encoding := self._request.conversion.source_encoding(path.name, formats.head(path))):
            pieces = formats.to_utf8(pieces, encoding, path)
        lines = hadoop_lines(formats.decompressed(str(path), pieces))
        return itertools.chain((line.removeprefix(codecs.BOM_UTF8) for line in itertools.islice(lines, 1)), lines)

    def _task(self, step: Step, home: Path, role: str, lines: Iterable[bytes], source: Path | None) -> Iterator[bytes]:
        task = f"local_{role[0]}_{next(self._numbers)}"
        stdin, stdout = _write_lines(home / f"{task}.in", lines), home / f"{task}.out"
        environment = {re.sub(r"\W", "_", name): value for name, value in step.properties.items()}
        environment |= {"HDEV_TASK_LOGS": str(home / "logs"), "mapreduce_task_attempt_id": task}
        environment["mapreduce_task_ismap"] = str(role != "reducer").lower()
        if source:
            environment |= dict.fromkeys(("mapreduce_map_input_file", "map_input_file"), os.path.abspath(source))
        words = streaming.wrapper_arguments(step, role, step.programs()[role], step.cmdenv)
        with stdin.open("rb") as given, stdout.open("wb") as taken:
            command = [sys.executable, str(self._folder / streaming.WRAPPER), *words]
            code, stderr = self._wait(
                subprocess.Popen(
                    command, cwd=home, env=os.environ | environment, stdin=given, stdout=taken, stderr=subprocess.PIPE
                )
            )
        for group, name, amount in re.findall(r"(?m)^reporter:counter:([^,\n]*),([^,\n]*),\s*(-?\d+)\s*$", stderr):
            add_counters(self._counters, {group.strip(): {name.strip(): int(amount)}})
        stderr = self._request.scene.with_own_paths(re.sub(r"(?m)^reporter:.*\n", "", stderr))
        if code:
            log = task_logs.TaskLog(step.name, task, role, str(source or ""), stderr, True)
            problem = diagnosis.script_failure(self._request.scene, log).problem
            raise JobFailed(problem, diagnosis.cure(self._request.scene, stderr, log.input))  # `hdev logs` has nothing.
        if stderr:
            self._listener(Note(stderr.rstrip()))
        # Hadoop discards what a reducer prints when it was given no record.
        silent = role != "mapper" and not stdin.stat().st_size
        stdin.unlink()
        return iter(()) if silent else hadoop_lines(formats.chunks(stdout))

    def _wait(self, process: "subprocess.Popen[bytes]") -> tuple[int, str]:
        timeout = self._request.options.get("timeout")
        with process:
            try:
                stderr = process.communicate(timeout=timeout and self._started + timeout - time.monotonic())[1]
            except subprocess.TimeoutExpired:
                raise JobFailed(f"{self._request.job.name} timed out after {timeout:g} s, and was killed.") from None
            finally:
                process.terminate()  # The wrapper then ends the script.
        return process.returncode, stderr.decode(errors="replace")


def _with_tab(line: bytes) -> bytes:
    return line if b"\t" in line else line + b"\t"


def _write_lines(path: Path, lines: Iterable[bytes]) -> Path:
    with path.open("wb") as file:
        file.writelines(line + b"\n" for line in lines)
    return path


def _read_lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from (line[:-1] for line in file)
    path.unlink()
