"""A home folder in HDFS, together with what hdev remembers about it."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hdev.errors import UsageError
from hdev.events import Listener, Note
from hdev.project import Project
from hdev.storage import index, local_files
from hdev.storage.formats import Conversion
from hdev.storage.mirror import Mirror, PutSummary, Request
from hdev.storage.webhdfs import WebHdfs

HOME = "/user/hadoop"
STATE = "/hdev"


def short_hash(*words: object) -> str:
    return hashlib.sha256(repr(words).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Home:
    hdfs: WebHdfs
    project: Project
    listener: Listener
    cluster_id: str
    state: str

    @property
    def runs(self) -> str:
        return f"{self.state}/runs"

    @property
    def staged(self) -> str:
        return f"{self.state}/staged"

    @contextmanager
    def mirror(self, state: str) -> Iterator[Mirror]:
        # A few locks serve every mirror, so that they do not pile up in `.hdev/`.
        with self.project.lock(f"{self.cluster_id}.mirror-{short_hash(state)[0]}"):
            yield Mirror(self.hdfs, self.project, self.listener, state)

    def put(self, sources: Sequence[Path], to: str | None, conversion: Conversion, force: bool) -> PutSummary:
        folder = self.hdfs.absolute(to or ".").rstrip("/")
        if ":" in folder:
            raise UsageError(f"HDFS forbids colons, as in {folder}.", "Choose another name for --to.")
        places: dict[str, Path] = {}
        for source in sources:
            name = local_files.stored_name(source)
            local_files.claim(f"{folder}/{name}", Path(os.path.abspath(source)), places)
            if name != Path(os.path.abspath(source)).name:
                self.listener(Note(f"{source} is stored as {name}: HDFS forbids colons."))
        for place in places:
            if f"{place}/".startswith(f"{STATE}/") and not place.startswith(f"{self.hdfs.home}/"):
                raise UsageError(f"hdfs:{STATE} holds hdev's own records.", "Choose another folder with --to.")
        with self.mirror(f"{self.state}/put") as mirror:
            data_set = None
            if to is None:
                # Putting part of a data set again does not split it.
                earlier = {source and source.data_set for source in map(mirror.index.sources.get, places)}
                data_set = (earlier.pop() if len(earlier) == 1 else None) or short_hash(*sorted(places))
            return mirror.sync({place: Request(path, conversion, data_set) for place, path in places.items()}, force)

    def data_sets(self) -> list[dict[str, index.Source]]:
        """The sources of each `put` without `--to` that are still in HDFS, by their places there."""
        present = {entry.path for entry in self.hdfs.children(self.hdfs.home)}
        sets: dict[str, dict[str, index.Source]] = {}
        for place, source in index.load(self.hdfs, f"{self.state}/put/index.json").sources.items():
            if source.data_set and place in present:
                sets.setdefault(source.data_set, {})[place] = source
        return list(sets.values())

    def refresh(self, data_set: Mapping[str, index.Source], conversion: Conversion) -> None:
        """Brings a data set up to date with those of its local sources that still exist."""
        requests = {}
        for place, source in data_set.items():
            if (local := self.project.root / source.local).exists():
                chosen = conversion if conversion != Conversion() else Conversion(source.encoding, source.raw)
                requests[place] = Request(local, chosen, source.data_set)
            elif conversion.encoding:
                raise UsageError(f"--encoding converts from the local {local}, which is gone.", "Put the data again.")
        with self.mirror(f"{self.state}/put") as mirror:
            try:
                summary = mirror.sync(requests)
            except UsageError as error:
                cure = "`hdev put` has the options to settle that. `--input hdfs:PATH` uses what HDFS has now."
                raise UsageError(f"The input could not be brought up to date. {error.problem}", cure) from error
        if summary.sent or summary.removed:
            self.listener(Note(f"Brought the input up to date: {summary.sent} sent, {summary.removed} removed."))

    def remove(self, patterns: Sequence[str], recursive: bool) -> list[str]:
        entries = [entry for pattern in patterns for entry in self.hdfs.existing(pattern)]
        for entry in entries:
            if f"{self.hdfs.home}/".startswith(entry.path.rstrip("/") + "/"):
                raise UsageError(
                    f"hdfs:{entry.path} is or holds the home folder. Nothing was removed.",
                    "Name what is inside it, as in `hdev rm -r '*'`; `hdev destroy` removes everything.",
                )
            if entry.is_folder and not recursive:
                raise UsageError(f"hdfs:{entry.path} is a folder. Nothing was removed.", "Add -r to remove it.")
        for entry in entries:
            self.hdfs.delete(entry.path)
        return [entry.path for entry in entries]
