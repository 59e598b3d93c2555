"""A script's profile, and the lines of it that ran. For 2.7 and 3.

Each process leaves a JSON file of each kind in `measured/` among the helpers, with relative names for the job's files.
"""

import atexit
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, List, Optional, Set, Tuple

WORK = os.environ["HDEV_WORK"] + "/"
STARTED_IN = os.getcwd()


def start(kinds):
    # type: (List[str]) -> None
    for kind, begin in (("lines", trace_lines), ("profile", profile)):
        if kind in kinds:
            atexit.register(save, kind, begin())


def save(kind, finish):
    # type: (str, Callable[[], object]) -> None
    measured = finish()
    import json
    import tempfile

    descriptor, path = tempfile.mkstemp(dir=os.environ["HDEV_HELPERS"] + "/measured")
    with os.fdopen(descriptor, "w") as file:
        json.dump(measured, file)
    os.rename(path, path + "." + kind)  # So that a task which is killed leaves no half file.


def own_name(path):
    # type: (str) -> Optional[str]
    path = os.path.normpath(os.path.join(STARTED_IN, path))
    return path[len(WORK) :] if path.startswith(WORK) and os.path.isfile(path) else None


def profile():
    # type: () -> Callable[[], object]
    import cProfile

    def named(function):
        # type: (Tuple[str, int, str]) -> Tuple[str, int, str]
        return own_name(function[0]) or function[0], function[1], function[2]

    def finish():
        # type: () -> object
        profiler.disable()
        profiler.create_stats()
        return [
            (named(function), figures[:4], [(named(caller), calls) for caller, calls in figures[4].items()])
            for function, figures in profiler.stats.items()
        ]

    profiler = cProfile.Profile()
    profiler.enable()
    return finish


def trace_lines():
    # type: () -> Callable[[], object]
    """Steps from line to line, as coverage.py keeps them: a negative number is a function's entry or exit."""
    import threading

    by_file = {}  # type: Dict[str, Optional[Set[Tuple[int, int]]]]

    def on_call(frame, event, argument):
        # type: (Any, str, object) -> Any
        code = frame.f_code
        if code.co_filename not in by_file:
            by_file[code.co_filename] = set() if own_name(code.co_filename) else None
        steps, edge = by_file[code.co_filename], -code.co_firstlineno
        if steps is None:
            return None
        # A generator goes on where it was.
        is_resumed = code.co_name != "<module>" and (frame.f_lineno or 0) > code.co_firstlineno
        last = [frame.f_lineno if is_resumed else edge]

        def on_event(frame, event, argument):
            # type: (Any, str, object) -> Any
            if event == "line":
                steps.add((last[0], frame.f_lineno))
                last[0] = frame.f_lineno
            elif event == "return":
                steps.add((last[0], edge))
            return on_event

        return on_event

    def finish():
        # type: () -> object
        sys.settrace(None)
        return [(own_name(path), sorted(steps)) for path, steps in list(by_file.items()) if steps and own_name(path)]

    threading.settrace(on_call)
    sys.settrace(on_call)
    return finish
