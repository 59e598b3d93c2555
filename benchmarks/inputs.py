"""Makes each input, with the answer that its word count must have. No Hadoop takes part."""

import itertools
import random
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

MB = 1_000_000
ONE_LINE = "the tide comes in and the boats come home and go out at dawn\n"
# A longer text repeats this much, since making words up is slow.
_UNREPEATED = 20 * MB


@dataclass(frozen=True)
class Text:
    folder: Path
    answer: list[bytes]


def one_line(folder: Path) -> Text:
    return _write(folder, [ONE_LINE.encode()], Counter(ONE_LINE.split()))


def prose(folder: Path, size: int, files: int = 1) -> Text:
    """Made-up words with a natural spread, in files of about equal size."""
    repeats = -(-size // _UNREPEATED)
    lines, counts = _made_up(size // repeats)
    total = {word: count * repeats for word, count in counts.items()}
    return _write(folder, lines, total, files, repeats)


def distinct(folder: Path, size: int) -> Text:
    """No word comes twice, and they are in no order."""
    # Multiplying by an odd number shuffles the integers below a power of two.
    words = [f"{number * 0x9E3779B97F4B % 2**48:012x}" for number in range(size // 13)]
    lines = [f"{' '.join(words[start : start + 6])}\n".encode() for start in range(0, len(words), 6)]
    return _write(folder, lines, dict.fromkeys(words, 1))


@cache
def _made_up(size: int) -> tuple[list[bytes], Counter[str]]:
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlucmé", k=chance.randint(2, 9))) for _ in range(30_000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    lines, counts = [], Counter[str]()
    while size > 0:
        counts.update(chosen := chance.choices(words, cum_weights=weights, k=12))
        lines.append(f"{' '.join(chosen)}\n".encode())
        size -= len(lines[-1])
    return lines, counts


def _write(folder: Path, lines: list[bytes], counts: Mapping[str, int], files: int = 1, repeats: int = 1) -> Text:
    folder.mkdir(exist_ok=True)
    for number in range(files):
        with (folder / f"{number}.txt").open("wb") as file:
            file.writelines([b"".join(lines[number::files])] * repeats)
    return Text(folder, sorted(f"{word}\t{count}".encode() for word, count in counts.items()))
