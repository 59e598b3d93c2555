"""What the cases share: the installed sides, and which of their clusters run."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from benchmarks import inputs, installing
from benchmarks.measuring import alternate
from benchmarks.report import Row
from benchmarks.sides import Pipe, Side, Stock, WordCount

WARM_UP_JOBS = 4
Runner = TypeVar("Runner", bound=Side | Pipe)


class Bench:
    def __init__(self, folder: Path, baseline: str, scale: int) -> None:
        self.scale, self.data = scale, folder / "data"
        self.data.mkdir()
        self.line = inputs.one_line(self.data / "line")
        self.one_line = WordCount(self.line, same_splits=False)
        ours, theirs = installing.checkout(folder / "checkout"), installing.commit(baseline, folder / "commit")
        self.fast = Side("fast", ours, folder / "fast")
        self.baseline = Side("baseline", theirs, folder / "baseline")
        self.stock = Stock("stock", ours, folder / "stock")
        # No row stops or uses these, which are left alone to be sampled.
        self.resting = (
            Side("resting", ours, folder / "resting"),
            Side("resting-baseline", theirs, folder / "resting-baseline"),
        )
        self.sides = self.fast, self.baseline, self.stock
        self.baseline.hdev("build")
        self.images = self.fast.hdev("build").stdout.decode().split()
        self.pipe = Pipe(self.images[0])

    def use(self, *wanted: Side) -> None:
        """Leaves only these clusters running, and in their steady state."""
        for side in self.sides:
            if side not in wanted:
                side.down()
        for side in wanted:
            if not side.warm:
                side.up()
                side.store(self.line)
                # Stock starts new JVMs for every job, and mostly sleeps.
                for _ in range(0 if side is self.stock else WARM_UP_JOBS):
                    side.count(self.one_line)
                side.warm = True

    def rounds(self, fast: int = 3, baseline: int = 3, stock: int = 0) -> dict[Side, int]:
        """Stock comes last, so that after a row of `up`s the slowest to start is the one left running."""
        counts = zip(self.sides, (fast, baseline, stock), strict=True)
        return {side: count * self.scale for side, count in counts if count}

    def measure(self, row: Row, rounds: Mapping[Runner, int], attempt: Callable[[Runner], float]) -> Row:
        self.fast.settle()
        for side in alternate(rounds):
            row.add(side.name, attempt(side))
            side.settle()
        return row

    def after_failure(self) -> None:
        """The next row that needs a cluster repairs it."""
        for side in self.sides:
            side.warm = False
