"""`--local`: cat | mapper | sort | reducer, on the host's Python, with Hadoop's rules for lines and keys."""

import itertools
import os
import re
import shutil
import subprocess
import sys
import tarfile
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from hdev import bundled
from hdev.errors import JobFailed, UsageError
from hdev.events import Listener, Note
from hdev.executors import shipment, streaming
from hdev.jobs import properties
from hdev.jobs.sources import Local, StepOutput
from hdev.planning.plan import JOB_ARCHIVE, WRAPPER, Attachment, LocalInput, Plan, StepInput, StreamingStep
from hdev.results import diagnosis, measurements, records, task_logs
from hdev.results.failing_record import find_line
from hdev.results.result import Counters, Judge, Result, add_counters
from hdev.scratch import Scratch
from hdev.storage import formats
from hdev.storage.formats import Conversion
from hdev.storage.lines import file_records, hadoop_lines, sort, with_tab, write_lines
from hdev.storage.local_files import LocalFile


def run(plan: Plan, scratch: Path, listener: Listener, judge: Judge) -> Result:
    """`scratch` has the job's archive. Of the run's files, only its output outlives it."""
    started = time.monotonic()
    if sys.platform == "win32":
        raise UsageError(
            "--local needs Linux or macOS, as the scripts' tasks do.",
            "Leave it out to use the cluster, or work in WSL2.",
        )
    _refuse_what_needs_hadoop(plan)
    if plan.code.python.requirements:
        listener(Note(f"--local installs nothing: {sys.executable} must have the job's requirements."))
    pipe = _Pipe(plan, scratch, listener)
    try:
        last = pipe.run()
    except JobFailed as error:
        error.counters = pipe.counters
        measurements.add_coverage(plan, pipe.measured())
        raise
    kept = Scratch()
    last.rename(kept.path / "output")
    result = Result(
        "local",
        str(plan.output or ""),
        [],
        pipe.counters,
        round(time.monotonic() - started, 2),
        lambda: _read(kept.path / "output"),
        lambda path: shutil.copytree(kept.path / "output", path),
        profile=measurements.deliver(plan, pipe.measured(), records.new_id(), listener),
    )
    try:
        judge(result)
        if plan.output:
            result.download(str(plan.output), force=plan.force)
    except BaseException:
        kept.remove()
        raise
    return result


def _refuse_what_needs_hadoop(plan: Plan) -> None:
    host, python = f"{sys.version_info[0]}.{sys.version_info[1]}", plan.code.python.version
    needs = []
    if python != host and (plan.code.python_is_named or python == "2.7"):
        needs.append(f"Python {python} (this host's is {host})")
    for step in plan.steps:
        if not isinstance(step, StreamingStep):
            needs.append(f"the Java program {step.main}")
            continue
        if step.reducers > 1:
            needs.append("more than one reducer")
        if step.partitioner and not (step.sort_values and step.partitioner == properties.KEY_FIELD_PARTITIONER):
            needs.append("--partitioner")
        keys = ("inputformat", "inputreader", "outputformat", "io", "libjars")
        needs += [f"--{key}" for key in keys if getattr(step, key)]
        needs += [program.text for program in step.programs().values() if not program.words]
        honoured = {(properties.JOB_NAME, step.properties.get(properties.JOB_NAME)), (properties.MAPS, "1")}
        needs += [
            f"-D {name}" for name, _ in sorted(step.properties.items() - honoured) if properties.is_hadoops_own(name)
        ]
    files = (file for given in plan.inputs() if isinstance(given, LocalInput) for file in given.files.values())
    needs += [str(file.path) for file in files if formats.needs_hadoop(file.path.name)]
    if needs:
        raise UsageError(
            f"--local cannot honour {', '.join(dict.fromkeys(needs))}.", "Leave out --local to use the cluster."
        )


class _Pipe:
    def __init__(self, plan: Plan, folder: Path, listener: Listener) -> None:
        self._plan, self._folder, self._listener = plan, folder, listener
        self._steps = [step for step in plan.steps if isinstance(step, StreamingStep)]
        self._numbers = itertools.count()
        self._deadline = time.monotonic() + plan.timeout if plan.timeout else None
        self._copies: dict[Path, Path] = {}
        self._originals: dict[Path, Callable[[], Iterator[bytes]]] = {}
        # For messages, where that is not the path.
        self._names: dict[Path, str] = {}
        self.counters: Counters = {}

    def run(self) -> Path:
        """Gives the last step's output. All input is copied first, so that a later edit cannot reach the run."""
        for name in ("inside", "measured"):
            (self._folder / name).mkdir()
        for name in shipment.HELPERS:
            (self._folder / name).write_bytes(bundled.script(name))
        for given in self._plan.inputs():
            assert isinstance(given, LocalInput)
            for file in given.files.values():
                copy = self._folder / f"input-{next(self._numbers)}"
                self._copies[file.path] = write_lines(copy, file_records(_text(file, given.conversion)))
                self._originals[file.path] = partial(_text, file, given.conversion)
            if given.is_fleeting:
                self._names |= {file.path: name for name, file in given.files.items()}
        for step in self._steps:
            self._prepare(step)
        for step in self._steps:
            self._run_step(step)
        return self._output(self._plan.steps[-1].name)

    def measured(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in (self._folder / "measured").iterdir()}

    def _home(self, step: StreamingStep) -> Path:
        return self._folder / "steps" / step.name

    def _output(self, step_name: str) -> Path:
        return self._folder / "output" / step_name

    def _prepare(self, step: StreamingStep) -> None:
        home = self._home(step)
        home.mkdir(parents=True)
        (home / JOB_ARCHIVE).symlink_to(self._folder / JOB_ARCHIVE)
        for name, side in streaming.links(step).items():
            if side in step.archives:
                _unpack(side, home / name)
            elif isinstance(side.source, Local):
                (shutil.copytree if side.source.absolute.is_dir() else shutil.copy)(side.source.path, home / name)

    def _splits(self, given: StepInput) -> dict[Path, Path]:
        """Each file as the user knows it, with the file that has its records."""
        if isinstance(given, StepOutput):
            parts = _parts(self._output(given.step))
            self._names |= {part: f"{given}/{part.name}" for part in parts}
            return {part: part for part in parts}
        assert isinstance(given, LocalInput)
        return {file.path: self._copies[file.path] for file in given.files.values()}

    def _run_step(self, step: StreamingStep) -> None:
        home, output = self._home(step), self._output(step.name)
        for name, side in streaming.links(step).items():
            if isinstance(side.source, StepOutput):
                with (home / name).open("wb") as file:
                    file.writelines(_read(self._output(side.source.step)))

        def ordered(lines: Iterable[bytes]) -> Iterator[bytes]:
            if step.sort_values:
                return sort(lines, bytes, home)
            return sort(map(with_tab, lines), lambda line: line.partition(b"\t")[0], home)

        def fed(role: str, lines: Iterable[bytes]) -> Iterator[bytes]:
            stdin = write_lines(home / f"records-{next(self._numbers)}", lines)
            printed = self._task(step, role, stdin, None)
            had_records = stdin.stat().st_size > 0
            stdin.unlink()
            return printed if had_records else iter(())  # As Hadoop discards what is printed then.

        splits = (split for given in step.inputs for split in self._splits(given).items())
        parts = [self._task(step, "mapper", records, source) for source, records in splits]
        if step.reducers:
            if step.combiner:
                parts = [fed("combiner", ordered(part)) for part in parts]
            shuffled = ordered(itertools.chain(*parts))
            parts = [fed("reducer", shuffled) if step.reducer else shuffled]
        output.mkdir(parents=True)
        for number, part in enumerate(parts):
            write_lines(
                output / f"part-{number:05}", part if step.sort_values and step.combiner else map(with_tab, part)
            )
        (output / "_SUCCESS").touch()

    def _task(self, step: StreamingStep, role: str, stdin: Path, source: Path | None) -> Iterator[bytes]:
        task = f"local_{role[0]}_{next(self._numbers)}"
        home = self._home(step)
        stdout, logs = home / f"{task}.out", self._folder / "logs" / task / step.name
        logs.mkdir(parents=True)
        named = {**step.all_properties(), properties.REDUCES: str(step.reducers)}
        environment = {re.sub(r"\W", "_", name): value for name, value in named.items()}
        environment |= {"HDEV_TASK_LOGS": str(logs), "mapreduce_task_attempt_id": task}
        environment["HDEV_HELPERS"] = str(self._folder)
        if self._plan.measures:
            environment["HDEV_MEASURE"] = ",".join(self._plan.measures)
        environment["mapreduce_task_ismap"] = str(role != "reducer").lower()
        if source:
            environment |= dict.fromkeys(("mapreduce_map_input_file", "map_input_file"), os.path.abspath(source))
        words = streaming.wrapper_arguments(step, role, step.programs()[role], step.cmdenv)
        with stdin.open("rb") as given, stdout.open("wb") as taken:
            command = [sys.executable, str(self._folder / WRAPPER), *words]
            code, to_hadoop = self._wait(
                subprocess.Popen(
                    command, cwd=home, env=os.environ | environment, stdin=given, stdout=taken, stderr=subprocess.PIPE
                )
            )
        for group, name, amount in re.findall(r"(?m)^reporter:counter:([^,\n]*),([^,\n]*),\s*(-?\d+)\s*$", to_hadoop):
            add_counters(self.counters, {group.strip(): {name.strip(): int(amount)}})
        filed = task_logs.parse({f"{step.name}/{path.name}": path.read_bytes() for path in logs.iterdir()})
        if not filed or (code and not filed[0].failed):
            raise JobFailed(f"The {role} of {step.label} ended with code {code}:\n{to_hadoop}")
        known = filed[0].as_known(self._plan.code.folder, self._names.get(source, str(source)) if source else "")
        if code:
            raise diagnosis.script_failure(self._plan.code, step, known, partial(self._find_line, source), "")
        if said := known.log(step.label).text.rstrip():
            self._listener(Note(said))
        return hadoop_lines(formats.chunks(stdout))

    def _find_line(self, source: Path | None, number: int) -> tuple[int, bytes] | None:
        assert source
        try:
            return find_line(self._originals.get(source, partial(formats.chunks, source))(), number)
        except UsageError:  # The file has changed since it was copied.
            return None

    def _wait(self, process: "subprocess.Popen[bytes]") -> tuple[int, str]:
        with process:
            try:
                stderr = process.communicate(timeout=self._deadline and self._deadline - time.monotonic())[1]
            except subprocess.TimeoutExpired:
                raise JobFailed(f"{self._plan.job} timed out after {self._plan.timeout:g} s, and was killed.") from None
            finally:
                process.terminate()  # The wrapper then ends the script.
        return process.returncode, stderr.decode(errors="replace")


def _text(file: LocalFile, conversion: Conversion) -> Iterator[bytes]:
    return formats.decompressed(str(file.path), file.converted(conversion))


def _unpack(side: Attachment, target: Path) -> None:
    is_zip = side.shipped_as.lower().endswith((".zip", ".jar"))
    try:
        shutil.unpack_archive(str(side.source), target, "zip" if is_zip else "tar")
    except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile) as error:
        raise UsageError(f"{side.source} cannot be unpacked: {error}.", "Send a plain file with --files.") from error


def _parts(output: Path) -> list[Path]:
    return sorted(output.glob("part-*"))


def _read(output: Path) -> Iterator[bytes]:
    for part in _parts(output):
        yield from formats.chunks(part)
