"""The logs of past and present runs."""

import io
import re
import tarfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from hdev.engine.docker_api import Engine
from hdev.jobs.sources import Hdfs
from hdev.planning.plan import VISIBLE
from hdev.results import records, task_logs
from hdev.results.records import Run
from hdev.results.task_logs import Task
from hdev.storage.home import Home


def tasks(engine: Engine, namenode: str, run: Run) -> list[Task]:
    return parse_tasks(filed(engine, namenode, run), run)


def filed(engine: Engine, namenode: str, run: Run) -> dict[str, bytes]:
    return unpack(engine.output_of(namenode, packing_command(run)))


def packing_command(run: Run, folder: str = "logs") -> list[str]:
    """Docker's own copying mounts the project's folders anew, and fails once they have moved."""
    return ["tar", "--create", f"--directory={task_logs.FOLDER}/{run.id}/{folder}", "."]


def parse_tasks(filed: Mapping[str, bytes], run: Run) -> list[Task]:
    """With the paths that the user knows."""
    return [
        task.as_known(Path(run.folder), task.input and known_name(run.origins, task.input))
        for task in task_logs.parse(filed)
    ]


def unpack(packed: bytes) -> dict[str, bytes]:
    if not packed:  # There is no such folder.
        return {}
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        opened = ((entry.name.removeprefix("./"), archive.extractfile(entry)) for entry in archive if entry.isfile())
        return {name: content.read() for name, content in opened if content}


def log_text(engine: Engine, namenode: str, home: Home, run: Run, tail: int | None, follow: bool) -> Iterator[str]:
    printer = Printer(tail)
    while True:
        goes_on = follow and run.state == "running"
        found = tasks(engine, namenode, run)
        for task in found:
            log = task.log(run.title_of(task.step))
            yield from printer.fresh(task.name, log.label, log.text, goes_on)
        if not goes_on:
            break
        time.sleep(0.5)
        run = records.load(home, run.id) or run
    yield from printer.end()
    if run.error and not any(task.failed for task in found):
        yield run.error + "\n"


class Printer:
    """Shows several growing logs as `tail` does. `tail` counts lines of each."""

    def __init__(self, tail: int | None) -> None:
        self._tail, self._latest, self._line_is_open = tail, "", False
        self._shown: dict[str, int] = {}

    def fresh(self, name: str, label: str, text: str, goes_on: bool) -> Iterator[str]:
        # A script that is still writing may have got halfway through a character.
        text = text.removesuffix("\N{REPLACEMENT CHARACTER}") if goes_on else text
        if fresh := text[self._shown.get(name, _start_of_tail(text, self._tail)) :]:
            if name != self._latest:
                yield ("\n==> " if self._line_is_open else "==> ") + f"{label} <==\n"
            yield fresh
            self._latest, self._line_is_open = name, not fresh.endswith("\n")
        self._shown[name] = len(text)

    def end(self) -> Iterator[str]:
        if self._line_is_open:
            yield "\n"


def _start_of_tail(text: str, lines: int | None) -> int:
    return 0 if lines is None else len(text) - len("".join(text.splitlines(keepends=True)[::-1][:lines]))


def stored_path(run: Run, task: Task) -> str:
    """Of the file that a mapper read, in HDFS."""
    path = re.sub(r"^hdfs://[^/]*", "", task.report.input if task.report else "")
    for place in run.origins:
        if f"{path}/".startswith(f"{(seen := place.replace('/' + VISIBLE, '/'))}/"):
            return place + path[len(seen) :]
    return path


def known_name(origins: Mapping[str, str], path: str) -> str:
    for place, name in origins.items():
        place = place.replace("/" + VISIBLE, "/")
        if path == place or path.startswith(place + "/"):
            return name + path[len(place) :]
    return str(Hdfs(path))
