"""Times two ways of doing one thing, in alternation, and refuses to if their answers differ."""

import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

# Lets a finished job's master exit and hand over its logs before the next timing starts.
SETTLE_SECONDS = 2

# Does the work, and gives its seconds and its answer.
Attempt = Callable[[], tuple[float, object]]


@dataclass
class Row:
    """`goal` is the least ratio of stock to fast."""

    work: str
    goal: float
    fast: list[float] = field(default_factory=list)
    stock: list[float] = field(default_factory=list)
    pipe: float | None = None

    @property
    def ratio(self) -> float:
        return statistics.median(self.stock) / statistics.median(self.fast)

    def summary(self) -> dict[str, object]:
        return {**vars(self), "ratio": round(self.ratio, 2), "met": self.ratio >= self.goal}

    def __str__(self) -> str:
        pipe = "" if self.pipe is None else f"{self.pipe:.2f}"
        goal = f"{self.goal:.2g}×" + " MISSED" * (self.ratio < self.goal)
        return f"| {self.work} | {_spread(self.fast)} | {_spread(self.stock)} | {self.ratio:.2f}× | {goal} | {pipe} |"


@dataclass
class Limit:
    work: str
    value: float
    most: float
    unit: str

    def summary(self) -> dict[str, object]:
        return {**vars(self), "met": self.value <= self.most}

    def __str__(self) -> str:
        goal = f"at most {self.most:g}" + " MISSED" * (self.value > self.most)
        return f"| {self.work} | {self.value:.4g} {self.unit} | | | {goal} | |"


HEADER = "| Work | fast: median s (range) | stock | Ratio | Goal | Bare pipe |\n|---|---|---|---|---|---|"


def timed(words: Sequence[str | Path], folder: Path | None = None, code: int = 0) -> tuple[float, bytes]:
    """The seconds, and stdout; or stderr for a command that is meant to fail."""
    started = time.perf_counter()
    done = subprocess.run(words, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    seconds = time.perf_counter() - started
    if done.returncode != code:
        raise SystemExit(f"{words} gave {done.returncode}:\n{done.stderr.decode(errors='replace')[-3000:]}")
    return seconds, done.stderr if code else done.stdout


def compare(
    row: Row, rounds: int, fast: Attempt, stock: Attempt, expected: object, settle: float = SETTLE_SECONDS
) -> Row:
    for _ in range(rounds):
        for side, times, attempt in (("fast", row.fast, fast), ("stock", row.stock, stock)):
            time.sleep(settle)
            seconds, answer = attempt()
            if answer != expected:
                raise SystemExit(f"{row.work}: the {side} side gave a wrong answer: {str(answer)[:500]}")
            times.append(round(seconds, 3))
    return row


def _spread(times: Sequence[float]) -> str:
    median = f"{statistics.median(times):.2f}"
    return median if len(times) == 1 else f"{median} ({min(times):.2f} to {max(times):.2f})"
