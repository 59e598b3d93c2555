"""Lines a query's rows up for a terminal, as they come."""

import re
from collections.abc import Sequence

from rich.cells import cell_len

from hdev.model import wording

_NUMBER = re.compile(r"(tiny|small|big)?int$|float|double|decimal")
_LONGEST_CELL = 1 << 30


class Table:
    """A table whose columns are as wide as the widest value so far."""

    def __init__(self, names: Sequence[str], types: Sequence[str]) -> None:
        self._names, self._is_number = list(names), [bool(_NUMBER.match(name)) for name in types]
        self._widths, self._count = list(map(cell_len, names)), 0

    def lines(self, tab_separated: str) -> str:
        rows = [
            [wording.visible(cell, _LONGEST_CELL) for cell in line.split("\t")]
            for line in tab_separated.removesuffix("\n").split("\n")
        ]
        columns = zip(self._widths, *rows, strict=True)
        self._widths = [max(width, *map(cell_len, cells)) for width, *cells in columns]
        header, self._count = "" if self._count else self._header(), self._count + len(rows)
        return header + "".join(map(self._line, rows))

    def end(self) -> str:
        return ("" if self._count else self._header()) + f"({wording.counted(self._count, 'row')})\n"

    def _header(self) -> str:
        return self._line(self._names) + self._line(["-" * width for width in self._widths])

    def _line(self, cells: Sequence[str]) -> str:
        padded = []
        for cell, width, is_number in zip(cells, self._widths, self._is_number, strict=True):
            room = " " * (width - cell_len(cell))
            padded.append(room + cell if is_number else cell + room)
        return "  ".join(padded).rstrip() + "\n"
