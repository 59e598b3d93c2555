"""Times several ways of doing one thing, in alternation, and refuses to if an answer is wrong."""

import shlex
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

# A command that hangs must not cost the rows after it.
PATIENCE_SECONDS = 1800
T = TypeVar("T")


class Failure(Exception):
    """A command failed, or gave a wrong answer."""


class Done(NamedTuple):
    seconds: float
    stdout: bytes
    stderr: bytes


def run(*words: str | Path, folder: Path | None = None, code: int = 0) -> Done:
    started = time.perf_counter()
    done = subprocess.run(words, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE_SECONDS)
    seconds = time.perf_counter() - started
    if done.returncode != code:
        said = done.stderr.decode(errors="replace")[-3000:]
        raise Failure(f"`{shlex.join(map(str, words))}` gave {done.returncode}, not {code}\n{said}")
    return Done(seconds, done.stdout, done.stderr)


def check(side: str, answer: object, expected: object) -> None:
    if answer != expected:
        raise Failure(f"{side} gave a wrong answer\n{answer!s:.500}\nin place of\n{expected!s:.500}")


def check_lines(side: str, printed: bytes, expected: Sequence[bytes]) -> None:
    """In any order, since each reducer sorts only its own part."""
    check(side, sorted(printed.splitlines()), expected)


def alternate(rounds: Mapping[T, int]) -> Iterator[T]:
    """Whose turn it is. A side with fewer rounds has them spread evenly, and every side is in the last."""
    most = max(rounds.values())
    for number in range(most):
        for side, own in rounds.items():
            if (number + 1) * own // most > number * own // most:
                yield side
