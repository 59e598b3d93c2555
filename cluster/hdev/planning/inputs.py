"""A run's input: which files Hadoop will read, and getting local ones into HDFS."""

import os
import posixpath
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hdev import wording
from hdev.errors import UsageError
from hdev.events import Listener, Note
from hdev.jobs.model import HDFS, Job
from hdev.jobs.options import RunOptions, Text, listed
from hdev.planning.tuning import COMPRESSION_FACTOR
from hdev.storage import formats, local_files
from hdev.storage.download import is_hidden
from hdev.storage.formats import Conversion
from hdev.storage.home import Home, short_hash
from hdev.storage.mirror import Request
from hdev.storage.webhdfs import Entry, in_parallel

# Hadoop skips `_a.txt` even when it is named directly. The task wrapper takes this prefix off again.
VISIBLE = "hdev-visible."
_MOST_SAMPLED = 64


@dataclass
class Input:
    """`paths` are what Streaming is given. `origins` has the user's own name for some of them."""

    paths: list[str] = field(default_factory=list)
    sizes: dict[str, int] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    origins: dict[str, str] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)

    def __add__(self, other: "Input") -> "Input":
        return Input(
            self.paths + other.paths,
            self.sizes | other.sizes,
            self.skipped + other.skipped,
            self.origins | other.origins,
            self.labels + other.labels,
        )

    @property
    def weight(self) -> int:
        """About how many bytes the mappers will read."""
        return sum(
            size * (COMPRESSION_FACTOR if formats.is_compressed(name, b"") else 1) for name, size in self.sizes.items()
        )

    def origin(self, path: str) -> str:
        for place, name in self.origins.items():
            place = place.replace("/" + VISIBLE, "/")
            if path == place or path.startswith(place + "/"):
                return name + path[len(place) :]
        return HDFS + path

    def announce(self, listener: Listener) -> None:
        label = wording.some(self.labels)
        if self.skipped:
            listener(Note(f"Skipped, as Hadoop skips names that start with _ or a dot: {wording.some(self.skipped)}"))
        if not self.sizes:
            raise UsageError(f"The input {label} holds no files to read.", "Name a folder that has some, or a file.")
        amount = f"{wording.counted(len(self.sizes), 'file')}, {wording.size(sum(self.sizes.values()))}"
        listener(Note(f"Input: {label} ({amount})"))


@dataclass
class LocalInput:
    """A local path or glob, examined but not yet staged."""

    state: str
    requests: dict[str, Request]
    files: dict[str, Path]
    input: Input

    def stage(self, space: Home) -> Input:
        with space.mirror(self.state) as mirror:
            mirror.sync(self.requests, force=True)
        return self.input


def explicit_sources(job: Job, options: RunOptions, scratch: Path) -> dict[str, str]:
    """What `--input`, `text` or job.toml names, each with its name in messages. Stdin and text become files."""
    typed, text = listed(options.get("input")), options.get("text")
    sources = {}
    if text is not None:
        for name, value in text.items() if isinstance(text, Mapping) else [("input.txt", text)]:
            path = Path(os.path.normpath(scratch / "text" / name))
            if not path.parent.is_relative_to(scratch / "text"):
                raise UsageError(f"{name!r} cannot be the name of an input file.", "Give a relative name.")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_as_bytes(value))
        (scratch / "text").mkdir(exist_ok=True)
        sources[str(scratch / "text")] = "text"
    for source in typed:
        if source == "-":
            with (scratch / "stdin").open("ab") as file:
                file.writelines(iter(lambda: sys.stdin.buffer.read(1 << 20), b""))
            sources[str(scratch / "stdin")] = "stdin"
        else:
            sources[source] = source
    return sources or {source: source if source.startswith(HDFS) else os.path.relpath(source) for source in job.input}


def examine(typed: str, label: str, conversion: Conversion, staged: str, as_text: bool) -> LocalInput | None:
    """None if nothing matches."""
    matched = local_files.matches(typed)
    if not matched:
        return None
    named_directly = matched == [Path(os.path.expanduser(typed))]
    state = f"{staged}/{short_hash(os.path.abspath(typed), conversion)}"
    base = os.path.commonpath([Path(os.path.abspath(path)).parent for path in matched])
    local = LocalInput(state, {}, {}, Input(labels=[label]))
    taken: dict[str, Path] = {}
    for path in matched:
        name = local_files.stored_name(path)
        if any(parent in taken.values() for parent in path.parents):  # `**` matches a folder and its files too.
            continue
        if is_hidden(name) and not named_directly:
            local.input.skipped += _worth_listing([str(path)])
            continue
        folder = Path(os.path.abspath(path)).parent.relative_to(base).as_posix().replace(":", "-")
        place = posixpath.normpath(f"{state}/files/{folder}/{VISIBLE * is_hidden(name)}{name}")
        local.requests[local_files.claim(place, path, taken)] = Request(path, conversion)
        local.input.paths.append(place)
        local.input.origins[place] = label.rstrip("/") if named_directly else str(path)
        for inner, file in local_files.scan(path).files.items():
            if any(map(is_hidden, inner.split("/"))):
                local.input.skipped += _worth_listing([str(file.path)])
                continue
            local.files[stored := f"{place}/{inner}".rstrip("/")] = file.path
            local.input.sizes[stored] = file.size
            if as_text and not conversion.raw:
                head = formats.head(file.path)
                if not conversion.source_encoding(file.path.name, head):
                    formats.require_text(str(file.path), formats.chunks(file.path, formats.HEAD_BYTES))
    return local


def missing(typed: str, space: Home | None) -> UsageError:
    if space and space.hdfs.matches(typed):
        return UsageError(f"The input {typed} does not exist here, but it does in HDFS.", f"Write --input hdfs:{typed}")
    return UsageError(
        f"The input {typed} does not exist.", "A bare path is local, from the current folder; write hdfs:PATH for HDFS."
    )


def in_hdfs(space: Home, typed: str, scratch: str | None, as_text: bool) -> Input:
    """`scratch` is an HDFS folder of the run's own, or None in a dry run."""
    matched = space.hdfs.existing(typed)
    found = Input(labels=[HDFS + space.hdfs.absolute(typed)])
    named_directly = [entry.path for entry in matched] == [space.hdfs.absolute(typed)]
    readable: list[Entry] = []
    for top in matched:
        if is_hidden(top.name) and not named_directly:
            found.skipped += _worth_listing([HDFS + top.path])
            continue
        below = space.hdfs.walk(top)
        for entry in filter(lambda entry: not entry.is_folder, below):
            if any(map(is_hidden, entry.path[len(top.path) :].split("/"))):
                found.skipped += _worth_listing([HDFS + entry.path])
            else:
                readable.append(entry)
        if not is_hidden(top.name):
            found.paths.append(top.path)
        elif top.is_folder:
            children = (entry for entry in below if posixpath.dirname(entry.path) == top.path)
            found.paths += [entry.path for entry in children if not is_hidden(entry.name)]
        else:
            found.paths.append(copy := f"{scratch or ''}/{short_hash(top.path)}/{VISIBLE}{top.name}")
            found.origins[copy] = HDFS + top.path
            if scratch:
                space.hdfs.write(copy, space.hdfs.read_whole(top))
    found.sizes = {entry.path: entry.size for entry in readable}
    if as_text:
        # Each look is a request, so take the odd ones out first.
        endings = Counter(Path(entry.name).suffix for entry in readable)
        sample = sorted(filter(lambda entry: entry.size, readable), key=lambda entry: endings[Path(entry.name).suffix])
        in_parallel(lambda entry: _require_text(space, entry), sample[:_MOST_SAMPLED])
    return found


def implicit(job: Job, space: Home, conversion: Conversion, refresh: bool) -> tuple[list[str], bool]:
    """The one candidate for input, as sources, and whether it was put with --raw."""
    own = job.folder / "input"
    data_sets = space.data_sets()
    has_own = own.is_dir() and not (job.bundled and data_sets)
    # The job's input/ may also have been put. That is one candidate, not two.
    others = [
        found for found in data_sets if [source.local for source in found.values()] != [space.project.shorten(own)]
    ]
    if has_own and not others:
        return [str(own) if job.bundled else os.path.relpath(own)], False
    if not has_own and len(data_sets) == 1:
        if refresh:
            space.refresh(data_sets[0], conversion)
        return [HDFS + place for place in data_sets[0]], any(source.raw for source in data_sets[0].values())
    if not data_sets:
        raise UsageError(
            f"{job.name} has no input.",
            "Give --input PATH, or `hdev put` some data, or add input/ to the job's folder.",
        )
    choices = [f"--input {os.path.relpath(own)}"] * has_own
    choices += [" ".join(f"--input {HDFS}{posixpath.basename(place)}" for place in found) for found in others]
    raise UsageError("There is more than one candidate for the input.", "Choose:\n  " + "\n  ".join(choices))


def _require_text(space: Home, entry: Entry) -> None:
    formats.require_text(HDFS + entry.path, space.hdfs.read(entry.path))


def _worth_listing(paths: Iterable[str]) -> list[str]:
    names = ((path, Path(path).name) for path in paths)
    return [
        path
        for path, name in names
        if name != "_SUCCESS" and not local_files.is_litter(name) and not name.endswith(".crc")
    ]


def _as_bytes(text: Text) -> bytes:
    if isinstance(text, bytes):
        return text
    lines: Sequence[str] = [text] if isinstance(text, str) else [line.removesuffix("\n") + "\n" for line in text]
    return "".join(lines).encode(errors="surrogateescape")
