"""Notices when a job or its local input changes.

The watcher compares the files' sizes and times a few times a second. The system's notifications follow a folder and not
its path, so they end when the folder is made anew, and they see nothing behind a link.
"""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from hdev.errors import HdevError, UsageError
from hdev.files import local_files
from hdev.loading import loader, locating
from hdev.model import sources
from hdev.model.node import STDERR, STDOUT
from hdev.model.sources import Local, Source
from hdev.project import settings
from hdev.runs.connection import Connection
from hdev.spec.options import PathLike, RunOptions, listed

_SHORTEST_PAUSE = 0.2
# With many files, scanning takes at most this share of the time.
_BUSY_SHARE = 0.1
# A file that never stops changing delays a run by no more than this many scans.
_MOST_SETTLING_SCANS = 8

# A snapshot has a text that identifies each file's content, by the file's path.
Snapshot = dict[str, str]


class Watcher:
    def __init__(self, job: PathLike, options: RunOptions, connection: Connection) -> None:
        if "-" in listed(options.get("input")):
            raise UsageError("--watch cannot read stdin again.", "Save the input to a file.")
        self._job, self._options, self._connection = job, options, connection
        self._root = connection.lifecycle.project.root
        self._jobs = self._root / settings.load(self._root).jobs
        self._current_folder, self._current_folder_status = os.getcwd(), os.stat(".")
        self._output = [str(sources.place(path)) for path in listed(options.get("output"))]
        self._pause = _SHORTEST_PAUSE
        # This says why the job cannot be loaded. A job that lacks a side file does not say which files it needs.
        self._problem = ""
        self._watched: set[Local] = set()
        self._path = locating.locate(job, self._jobs)
        self._watch([Local(str(self._path if self._path.is_dir() else self._path.parent))])
        self._watch(map(sources.place, [*listed(options.get("input")), *listed(options.get("expect"))]))

    def changes(self) -> Iterator[None]:
        """Yields once watching has begun, and then after each change, including a change made during a run."""
        while True:
            if self._load():
                self._watch_data_sets()
            problem, before = self._problem, self._snapshot()
            yield
            while (now := self._after_pause()) == before and self._problem == problem:
                if problem:
                    self._load()
            for _ in range(_MOST_SETTLING_SCANS):  # An editor or a copy may still be writing.
                before, now = now, self._after_pause()
                if now == before:
                    break

    def _watch(self, places: Iterable[Source]) -> None:
        self._watched.update(source for source in places if isinstance(source, Local))

    def _load(self) -> bool:
        """Watches what the job names now. Returns whether the job takes a data set for its input."""
        try:
            self._watch([Local(str(locating.folder_of(self._path)))])
            job = loader.load(self._job, self._jobs, self._options)
        except (HdevError, OSError) as error:  # A broken job is watched until it is mended.
            self._problem = str(error)
            return False
        self._problem = ""
        self._watch(job.input)
        for step in job.steps:
            self._watch(Local(str(folder)) for folder in step.build_folders()[0])
            self._watch([*step.input, *(side.source for side in step.side_files())])
        return not (job.input or self._options.get("input") or self._options.get("local"))

    def _watch_data_sets(self) -> None:
        with suppress(HdevError):  # The run will say what is wrong with the cluster.
            for data_set in self._connection.home().data_sets():
                self._watch(Local(str(self._root / source.local)) for source in data_set.values())

    def _after_pause(self) -> Snapshot:
        time.sleep(self._pause)
        while not self._is_in_current_folder():
            time.sleep(_SHORTEST_PAUSE)
        started = time.process_time()
        snapshot = self._snapshot()
        self._pause = max(_SHORTEST_PAUSE, (time.process_time() - started) / _BUSY_SHARE)
        return snapshot

    def _is_in_current_folder(self) -> bool:
        """If the process's current folder has been made anew, moves the process into the new folder."""
        try:
            if os.path.samestat(os.stat("."), self._current_folder_status):
                os.chdir(self._current_folder)
                self._current_folder_status = os.stat(".")
        except OSError:
            return False
        return True

    def _snapshot(self) -> Snapshot:
        pending: list[str] = []
        for source in self._watched:
            with suppress(UsageError):  # A glob that is refused now may be right later.
                matches = local_files.matches(source.path, source.base)
                pending += (os.path.abspath(path) for path in matches if not self._lies_in_output(path))
        pending.sort()
        # The output, or stdout sent to a file in the job's folder, would start a run after every run.
        snapshot, seen = {}, _inodes([*self._output, STDOUT, STDERR])
        while pending:
            path = pending.pop()
            with suppress(OSError):  # The file has just gone, or is a link to nothing.
                status = os.stat(path)
                if (status.st_dev, status.st_ino) in seen:
                    continue
                if os.path.isdir(path):
                    seen.add((status.st_dev, status.st_ino))  # Links may lead in a circle.
                    pending += _watched_children(path)
                else:
                    snapshot[path] = local_files.identity(status)
        return snapshot

    def _lies_in_output(self, path: Path) -> bool:
        return any(Path(os.path.realpath(path)).is_relative_to(os.path.realpath(output)) for output in self._output)


def _watched_children(folder: str) -> list[str]:
    # No job takes a virtual environment along, and a Hive script writes its local folder anew at each run.
    if Path(folder, "pyvenv.cfg").exists() or Path(folder, local_files.HIVE_RECORD).exists():
        return []
    names = (name for name in sorted(os.listdir(folder)) if not local_files.is_litter(name))
    return [os.path.join(folder, name) for name in names if name == ".hdevignore" or not name.startswith(".")]


def _inodes(files: Iterable[str | int]) -> set[tuple[int, int]]:
    inodes = set()
    for file in files:
        with suppress(OSError):
            status = os.stat(file)
            inodes.add((status.st_dev, status.st_ino))
    return inodes
