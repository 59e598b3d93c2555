"""The measurements, as Markdown and as JSON."""

import json
import os
import platform
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass
class Row:
    """`goals` has, for a side, the least ratio of its time to fast's. The baseline's is 1 unless it is given."""

    work: str
    goals: dict[str, float] = field(default_factory=dict)
    seconds: dict[str, list[float]] = field(default_factory=dict)

    def add(self, side: str, seconds: float) -> None:
        self.seconds.setdefault(side, []).append(round(seconds, 3))

    def median(self, side: str) -> float:
        return statistics.median(self.seconds[side])

    def ratios(self) -> dict[str, float]:
        return {side: self.median(side) / self.median("fast") for side in self.seconds if side != "fast"}

    def misses(self) -> list[str]:
        ratios = self.ratios()
        return [
            f"{self.work}: {ratios[side]:.2f}× against {side}, where the goal is {goal:g}×"
            for side, goal in ({"baseline": 1} | self.goals).items()
            if ratios.get(side, goal) < goal
        ]

    def __str__(self) -> str:
        ratios = {side: f"{_figure(ratio)}×" for side, ratio in self.ratios().items()}
        cells = [self.work, self._spread("fast")]
        for side in ("stock", "baseline"):
            cells += [self._spread(side), ratios.get(side, "")]
        return _line(*cells, self._spread("pipe"))

    def _spread(self, side: str) -> str:
        if not (times := self.seconds.get(side)):
            return ""
        extremes = f"{_figure(min(times))} to {_figure(max(times))}, " if len(times) > 1 else ""
        return f"{_figure(self.median(side))} ({extremes}n={len(times)})"


@dataclass
class Limit:
    """`unit` is written right after the number, so it brings its own space."""

    work: str
    value: float
    most: float
    unit: str

    def misses(self) -> list[str]:
        miss = f"{self.work}: {self.value:.4g}{self.unit}, where the limit is {self.most:g}"
        return [miss] if self.value > self.most else []

    def __str__(self) -> str:
        return _line(self.work, f"{_figure(self.value)}{self.unit}", f"{self.most:g}")


Results = Iterator[Row | Limit]


@dataclass
class Report:
    baseline: str
    rows: list[Row] = field(default_factory=list)
    limits: list[Limit] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    def add(self, result: Row | Limit) -> None:
        if isinstance(result, Row):
            self.rows.append(result)
        else:
            self.limits.append(result)

    def misses(self) -> list[str]:
        results: list[Row | Limit] = [*self.rows, *self.limits]
        return [miss for result in results for miss in result.misses()]

    def markdown(self) -> str:
        parts = [
            _table(["Work", "fast", "stock", "Ratio", self.baseline, "Ratio", "Bare pipe"], list(map(str, self.rows))),
            _table(["Limit", "Measured", "At most"], list(map(str, self.limits))),
            [f"MISSED {miss}" for miss in self.misses()],
            [f"FAILED {case}: {why.splitlines()[0]}" for case, why in self.failures.items()],
        ]
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def json(self) -> str:
        whole = {
            "machine": {"platform": platform.platform(), "cores": os.cpu_count()},
            "baseline": self.baseline,
            "rows": [{**vars(row), "ratios": row.ratios()} for row in self.rows],
            "limits": [vars(limit) for limit in self.limits],
            "missed": self.misses(),
            "failed": self.failures,
        }
        return json.dumps(whole, indent=2)


def _figure(value: float) -> str:
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2 if value >= 0.1 else 3}f}"


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _table(titles: list[str], lines: list[str]) -> list[str]:
    return [_line(*titles), "|---" * len(titles) + "|", *lines] if lines else []
