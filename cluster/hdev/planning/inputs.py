"""Chooses a run's input, which is what the user has named, or else the only candidate."""

import codecs
import os
import posixpath
import shlex
import shutil
import sys
from collections import deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from hdev.errors import NoInput, UsageError
from hdev.events import Note
from hdev.files import formats
from hdev.files.formats import Conversion
from hdev.files.local_files import LocalFile, is_hidden, is_litter, is_partition, report_litter
from hdev.hadoop.entries import Entry
from hdev.hadoop.webhdfs import WebHdfs, in_parallel
from hdev.model import sources, wording
from hdev.model.sources import Hdfs, JobInput, Local, Source
from hdev.planning import data_sets
from hdev.planning.finding import Finder
from hdev.spec.job import Job
from hdev.spec.options import RunOptions, Text, listed
from hdev.spec.plan import Input, LocalInput, PlannedStep, StepInput
from hdev.steps.kind import PlanContext
from hdev.storage import index

Resolved = dict[Source, Sequence[Input]]
_MOST_NUMBERED = 1000


class Resolver:
    def __init__(self, job: Job, conversion: Conversion, output: Local | Hdfs | None, context: PlanContext) -> None:
        self._job, self._conversion, self._context = job, conversion, context
        self._finder = Finder(output)
        self._of_steps = [source for step in job.steps for source in step.input if isinstance(source, Local | Hdfs)]
        # The local paths that are data, and so no part of the job even where they lie in its folder.
        self.local_data: list[Local] = []

    def for_run(self, options: RunOptions) -> Resolved:
        named = self._named(options)
        readers = [step for number, step in enumerate(self._job.steps) if JobInput() in self._job.inputs_of(number)]
        is_read = bool(readers)
        self._check_programs(named, is_read)
        is_needed = bool(named) or any(step.needs_input() for step in readers)
        if not is_read and (options.get("input") or options.get("text") is not None):
            raise UsageError(f"No step of {self._job.name} reads the job's input.", "Leave out --input.")
        everything = [*(named if is_read else ()), *self._of_steps]
        if self._conversion.encoding and (named or not is_read) and all(isinstance(s, Hdfs) for s in everything):
            raise UsageError("--encoding converts local input, and this is in HDFS.", "Give it to `hdev put`.")
        # Local inputs come first, so that a mistake in them is found before a cluster starts.
        ordered = sorted(dict.fromkeys(everything), key=lambda source: isinstance(source, Hdfs))
        inputs = {source: self._find(source, named.get(source, str(source))) for source in ordered}
        resolved: Resolved = {source: [inputs[source]] for source in self._of_steps}
        if any(isinstance(source, Hdfs) for source in inputs):
            self._data_sets()
        if is_read and is_needed:
            resolved = {JobInput(): [inputs[source] for source in named] if named else self._unnamed(), **resolved}
        self._announce(resolved.values())
        return {JobInput(): []} | resolved

    def _check_programs(self, named: Collection[Source], is_read: bool) -> None:
        """Refuses a program that is not told of its input, or that is told of an input which nobody has named."""
        for number, step in enumerate(self._job.steps):
            if step.works_in_folder and not step.reads_input() and (step.input or (named and not is_read)):
                raise UsageError(
                    f"The {step.title} of {self._job.name} has no {step.input_mark}, "
                    "so it would not learn of the input.",
                    f"Add that, as in `{step.input_example}`. If the {step.title} names its own paths in HDFS, "
                    "leave the input out, and store the data there with `hdev put`.",
                )
            if step.works_in_folder and step.needs_input() and not named and JobInput() in self._job.inputs_of(number):
                raise NoInput(
                    f"The {step.title} of {self._job.name} has {step.input_mark}, and no input is named.",
                    "Give --input PATH, or --input hdfs:PATH for what was put, or `input` in job.toml.",
                )

    def for_export(self, options: RunOptions) -> Mapping[Source, Sequence[StepInput]]:
        """Returns only the local inputs of single steps, since those are copied into the export."""
        if typed := listed(options.get("input")):
            self._context.listener(Note("The input is left out of the export: run.sh takes an HDFS path for it."))
        self.local_data += [s for s in [*map(sources.place, typed), *self._job.input] if isinstance(s, Local)]
        resolved: Resolved = {s: [self._find(s, str(s))] for s in self._of_steps if isinstance(s, Local)}
        self._announce(resolved.values())
        # A step that names single inputs decides how many run.sh takes.
        readers = ((step, self._job.inputs_of(number)) for number, step in enumerate(self._job.steps))
        counts = [
            max(step.input_numbers()) - len(inputs) + 1
            for step, inputs in readers
            if step.input_numbers() and JobInput() in inputs
        ]
        numbered = [JobInput(number) for number in range(1, min(max([1, *counts]), _MOST_NUMBERED) + 1)]
        return {**resolved, JobInput(): numbered} if counts else {**resolved}

    def _named(self, options: RunOptions) -> dict[Local | Hdfs, str]:
        """Returns what `--input`, `text` or job.toml names, each with its label. Stdin and text become files."""
        scratch, named = self._context.scratch, dict[Local | Hdfs, str]()
        if (text := options.get("text")) is not None:
            _write_texts(text if isinstance(text, Mapping) else {"input.txt": text}, scratch / "text", self._conversion)
            named[Local(str(scratch / "text"))] = "text"
        for typed in listed(options.get("input")):
            if typed == "-":
                with (scratch / "stdin").open("ab") as file:
                    shutil.copyfileobj(sys.stdin.buffer, file)
                named[Local(str(scratch / "stdin"))] = "stdin"
            else:
                named[sources.place(typed)] = typed
        return named or {source: str(source) for source in self._job.input}

    def _find(self, source: Local | Hdfs, label: str) -> Input:
        if isinstance(source, Hdfs):
            home = self._context.home(source)
            with home.between_puts():
                return self._finder.in_hdfs(home.hdfs, source.path, self._conversion.raw)
        self.local_data.append(source)
        is_temporary = source.absolute.is_relative_to(self._context.scratch)
        if local := self._finder.local(source, label, self._conversion, is_temporary):
            return local
        if self._is_in_hdfs(label):
            raise NoInput(f"The input {label} does not exist here, but it does in HDFS.", f"Write --input hdfs:{label}")
        raise NoInput(
            f"The input {label} does not exist.",
            "A bare path is local, from the current folder; write hdfs:PATH for HDFS.",
        )

    def _is_in_hdfs(self, typed: str) -> bool:
        running = self._context.home_if_running()
        try:
            return bool(running and running.hdfs.matches(typed))
        except UsageError:  # HDFS cannot have such a path.
            return False

    def _data_sets(self) -> list[dict[str, index.PutSource]]:
        """Returns the data sets that were put, and counts their local sources as data from now on."""
        sets = self._context.home().data_sets()
        root = self._context.project.root
        self.local_data += [Local(str(root / source.local)) for data_set in sets for source in data_set.values()]
        return sets

    def _unnamed(self) -> list[Input]:
        """Returns the only candidate for the input, which is the job's input/ or a data set that was put."""
        job, context = self._job, self._context
        folder = Local(str(job.folder / "input") if job.bundled else os.path.relpath(job.folder / "input"))
        put = self._data_sets() if context.has_hdfs else []
        holds_scripts = any(name.startswith("input/") for name in job.own_files())
        has_folder = folder.absolute.is_dir() and not holds_scripts and not (job.bundled and put)
        # The job's input/ may also have been put. That is one candidate, not two.
        folder_as_put = [context.project.shorten(folder.absolute)]
        others = [data_set for data_set in put if [source.local for source in data_set.values()] != folder_as_put]
        if len(put) == 1 and not (has_folder and others):
            return data_sets.read(context.home(), put[0], self._conversion, self._finder)
        if has_folder and not others:
            return [self._find(folder, "the example's sample" if job.bundled else str(folder))]
        if put:
            choices = [*([f"--input {folder}"] if has_folder else []), *map(self._as_choice, others)]
            raise NoInput("There is more than one candidate for the input.", "Choose:\n  " + "\n  ".join(choices))
        if holds_scripts:
            cure = "Its folder input/ holds its scripts. Name the data with --input PATH."
        elif not context.has_hdfs:
            cure = "--local does not read HDFS. Give --input PATH."
        else:
            cure = "Give --input PATH, or `hdev put` some data, or add input/ to the job's folder."
        raise NoInput(f"{job.name} has no input.", cure)

    def _as_choice(self, data_set: Mapping[str, index.PutSource]) -> str:
        """Returns the flags that read a data set. The local source comes first, since the HDFS copy may be older."""
        stored = " ".join(f"--input {Hdfs(posixpath.basename(place))}" for place in data_set)
        paths = [self._context.project.root / source.local for source in data_set.values()]
        if not all(map(os.path.exists, paths)):
            return stored
        local = " ".join(f"--input {shlex.quote(str(wording.path(path)))}" for path in paths)
        return f"{local}    (or as it was put: {stored})"

    def _announce(self, groups: Iterable[Sequence[Input]]) -> None:
        listener = self._context.listener
        if skipped := self._finder.skipped:
            partition = next((path for path in skipped if is_partition(os.path.basename(path))), None)
            if partition and any(step.reads_hidden_partitions for step in self._job.steps):
                raise UsageError(
                    f"{partition} is a partition, but no input can have it: Hadoop skips names that start with _.",
                    "Rename that column. Or store the data with `hdev put`, and give the script its path after `--`.",
                )
            listener(Note(f"Skipped, as Hadoop skips names that start with _ or a dot: {wording.some(skipped)}"))
        report_litter(self._finder.litter, listener)
        for group in groups:
            label = wording.some(source.label for source in group)
            if not (sizes := [size for source in group for size in source.sizes.values()]):
                raise NoInput(
                    f"The input {label} holds no files to read.",
                    "Name a folder that has some, or a file; or hdfs:PATH for what was put.",
                )
            listener(Note(f"Input: {label} ({wording.counted(len(sizes), 'file')}, {wording.size(sum(sizes))})"))


def require_text(steps: Iterable[PlannedStep], context: PlanContext) -> None:
    """Refuses each file that a step would cut into nonsense lines, or would read only in part."""
    inputs = (source for step in steps if step.reads_text() for source in step.inputs)
    read_as_text = {source.name: source for source in inputs if isinstance(source, Input)}
    for source in read_as_text.values():
        if isinstance(source, LocalInput):
            for file in source.files.values():
                name = file.path.name if source.is_temporary else str(file.path)
                with file.reading():
                    _require_local_text(file, name, source.conversion)
        else:
            in_parallel(partial(_require_stored_text, context.home().hdfs, source.is_raw), source.files)


def _require_local_text(file: LocalFile, name: str, conversion: Conversion) -> None:
    def read_tail(size: int) -> bytes:
        with file.path.open("rb") as opened:
            opened.seek(max(0, file.size - size))
            return opened.read()

    if not conversion.raw and not conversion.source_encoding(file.path.name, formats.head(file.path)):
        formats.require_text(name, formats.chunks(file.path, formats.HEAD_BYTES))
        if conversion.encoding and not formats.needs_hadoop(name):
            _require_utf8(file, name, conversion.encoding)
    formats.require_ending(name, read_tail)


def _require_utf8(file: LocalFile, name: str, encoding: str) -> None:
    """Refuses a file that `--encoding` skips and that is not UTF-8, since the job would get mixed encodings."""
    try:
        deque(codecs.iterdecode(formats.decompressed(name, file.as_it_was()), "utf-8"), maxlen=0)
    except UnicodeDecodeError:
        is_marked = formats.head(file.path).startswith(codecs.BOM_UTF8)
        raise UsageError(
            f"{name} is not UTF-8, and --encoding {encoding} does not convert a file that "
            + ("has UTF-8's byte-order mark." if is_marked else "is compressed."),
            formats.encoding_advice(name),
        ) from None


def _require_stored_text(hdfs: WebHdfs, is_raw: bool, entry: Entry) -> None:
    name = str(Hdfs(entry.path))
    if not is_raw:
        formats.require_text(name, hdfs.read_start(entry))
    formats.require_ending(name, lambda size: b"".join(hdfs.read(entry, max(0, entry.size - size), size)))


def _write_texts(texts: Mapping[str, Text], folder: Path, conversion: Conversion) -> None:
    folder.mkdir()
    for name, text in texts.items():
        path = Path(os.path.normpath(folder / name))
        if not path.parent.is_relative_to(folder):
            raise UsageError(f"{name!r} cannot be the name of an input file.", "Give a relative name.")
        if path.exists():
            raise UsageError(f"text= has two files at {name!r}.", "Rename one of them.")
        if text and any(is_hidden(part) or is_litter(part) for part in path.relative_to(folder).parts):
            raise UsageError(
                f"The job would not read {name!r} of text=.",
                "Rename it. Hadoop skips names that start with _ or a dot, and hdev those that tools leave behind.",
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        # A string is decoded already. The byte-order mark, which Hadoop drops, exempts it from `encoding`.
        mark = codecs.BOM_UTF8 if conversion.encoding and not isinstance(text, bytes) and text else b""
        path.write_bytes(mark + _as_bytes(text))


def _as_bytes(text: Text) -> bytes:
    if isinstance(text, bytes):
        return text
    lines = [text] if isinstance(text, str) else [line.removesuffix("\n") + "\n" for line in listed(text)]
    return "".join(lines).encode(errors="surrogateescape")
