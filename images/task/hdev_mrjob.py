"""Runs one task of an mrjob job, on Python 2.7 or 3. It names a stray print(), and fetches the file for mapper_raw.

Usage: hdev_mrjob.py SCRIPT [ARGUMENT...]
"""

import gc
import os
import re
import runpy
import sys

# mrjob's modules leave no garbage, and Python would search them for some while it imports them, and again as it exits.
gc.disable()
from mrjob.job import MRJob  # noqa: E402

getattr(gc, "freeze", gc.enable)()  # Python 2 has no freeze.
gc.enable()

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

# hdev stages a file that Hadoop would skip under this prefix.
VISIBLE = "hdev-visible."
KEPT_ALIVE = []  # type: list[object]


def abort(reason):  # type: (str) -> None
    """End the task in a way that the job's own `except` cannot hide, and that the launcher does not forgive."""
    sys.stderr.flush()
    with open(os.environ["HDEV_ABORTED"], "w") as file:
        file.write(reason)
    os._exit(1)


class WatchedStdout(object):
    """mrjob writes its records to `buffer`. What comes through `write` is the job's own printing."""

    def __init__(self, real):  # type: (Any) -> None
        self.real, self.buffer = real, getattr(real, "buffer", real)
        self.partial = self.place = ""
        # Lines wait here until the job has said how the next script reads them.
        self.unchecked = []  # type: list[tuple[str, str]]
        self.read = None  # type: Callable[[bytes], object] | None
        self.has_printed = False

    def __getattr__(self, name):  # type: (str) -> Any
        return getattr(self.real, name)

    def write(self, text):  # type: (str) -> Any
        if not self.partial:
            frame = sys._getframe(1)
            self.place = "%s, line %d," % (frame.f_code.co_filename, frame.f_lineno)
        lines = (self.partial + text).split("\n")
        self.partial = lines.pop()
        self.unchecked += [(self.place, line) for line in lines]
        self.check_lines()
        return self.real.write(text)

    def check_lines(self):  # type: () -> None
        while self.read and self.unchecked:
            place, line = self.unchecked.pop(0)
            try:
                self.read(line if isinstance(line, bytes) else line.encode("utf-8", "replace"))
            except Exception:
                sys.stderr.write("%s printed this among mrjob's records: %r\n" % (place, line[:200]))
                abort("stray-print")

    def finish(self):  # type: () -> None
        if self.partial:
            self.unchecked.append((self.place, self.partial))
        self.check_lines()

    def count_as_output(self, line):  # type: (bytes) -> None
        if not self.has_printed:
            self.has_printed = True
            sys.stderr.write("reporter:counter:hdev,Tasks that printed into the output,1\n")


def fetch(listed):  # type: (str) -> list[str]
    """Return the arguments of mapper_raw, from a line of the list of input files."""
    import subprocess
    import tempfile

    from mrjob.cat import decompress

    uri = listed.rstrip("\n").partition("\t")[2]
    original_uri = uri.replace("/" + VISIBLE, "/")
    name = os.path.basename(original_uri)
    path = os.path.join(tempfile.mkdtemp(), re.sub(r"\.(gz|bz2)$", "", name))
    with tempfile.TemporaryFile() as stored, open(path, "wb") as plain:
        subprocess.check_call(["hadoop", "fs", "-cat", re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", uri)], stdout=stored)
        stored.seek(0)
        sys.stderr.write("Reading %s\n" % name)
        plain.writelines(decompress(stored, name))
    return [path, original_uri]


def execute(job, original=MRJob.execute):  # type: (MRJob, Callable[[MRJob], None]) -> None
    options, steps = job.options, job._steps_desc()
    KEPT_ALIVE.append(sys.modules["__main__"])  # Python 2 would clear its variables before a debugger could show them.
    role = "reducer" if options.run_reducer else "mapper"
    order = job._script_step_mapping(steps)
    if order.get(job._step_key(options.step_num, role), len(order)) >= len(order) - 1:
        STDOUT.read = STDOUT.count_as_output
    else:
        STDOUT.read = job.internal_protocol().read
    STDOUT.check_lines()
    if options.run_mapper and steps[options.step_num].get("input_manifest"):
        try:
            options.args = fetch(sys.stdin.read())
        except Exception:
            sys.excepthook(*sys.exc_info())
            abort("")
    original(job)


def correct_look_ahead(watcher, trace):  # type: (Any, Any) -> None
    """mrjob may have read beyond the key on which the job's reducer or combiner failed."""
    frames = []
    while trace:
        frames.append(trace.tb_frame)
        trace = trace.tb_next
    names = [frame.f_code.co_name for frame in frames]
    if "read_lines" in names or "_combine_or_reduce_pairs" not in names[:-1]:
        return
    grouping, called = frames[names.index("_combine_or_reduce_pairs") :][:2]
    if called.f_code is not getattr(grouping.f_locals["task"], "__code__", None):
        return
    reader = grouping.f_locals["pairs"].gi_frame
    watcher.saw_end = reader is None
    watcher.looked_ahead = reader is None or bool(reader.f_locals["key"] != grouping.f_locals["key"])


def without_own_frames(kind, error, trace):  # type: (Any, Any, Any) -> None
    import traceback

    watcher = getattr(sys.modules.get("hdev_inside"), "STDIN_WATCHER", None)
    if watcher:
        correct_look_ahead(watcher, trace)
    frames = [frame for frame in traceback.extract_tb(trace) if not re.search(r"hdev_mrjob|runpy", frame[0])]
    text = "".join(traceback.format_exception(kind, error, trace))
    whole = "".join(traceback.format_tb(trace))
    sys.stderr.write(text.replace(whole, "".join(traceback.format_list(frames))))


if __name__ == "__main__":
    sys.argv = sys.argv[1:]
    sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
    STDOUT = sys.stdout = WatchedStdout(sys.stdout)
    MRJob.execute, sys.excepthook = execute, without_own_frames
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    finally:
        if not sys.exc_info()[0] or sys.exc_info()[0] is SystemExit:
            STDOUT.finish()
