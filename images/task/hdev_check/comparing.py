"""Whether two results are the same answer. Neither the order of lines counts, nor the rounding of a sum."""

import enum
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

_NUMBER = re.compile(rb"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")
RELATIVE, FINER_THAN_A_CLOCK = 1e-9, 1e-12
_ABSOLUTE = 1e-9
# A sum whose terms cancel is off by about this much of the largest.
_OF_THE_TERMS = 1e-13


class Likeness(enum.IntEnum):
    SAME = 0
    # Some number differs by one in its last decimal: a rounding, or a small true difference.
    LAST_DIGIT = 1
    DIFFERENT = 2


def surplus(lines: Sequence[bytes], others: Sequence[bytes]) -> list[bytes]:
    return list((Counter(lines) - Counter(others)).elements())


def compare(
    one: Sequence[bytes], other: Sequence[bytes], relative: float = RELATIVE, largest_term: float = 0
) -> Likeness:
    if len(one) != len(other):
        return Likeness.DIFFERENT
    worst = Likeness.SAME
    sides = (sorted(map(_taken_apart, surplus(one, other))), sorted(map(_taken_apart, surplus(other, one))))
    for (words, _, _, numbers), (other_words, _, _, other_numbers) in zip(*sides, strict=True):
        if words != other_words:
            return Likeness.DIFFERENT
        pairs = zip(numbers, other_numbers, strict=True)
        worst = max([worst, *(_compare_numbers(*pair, relative, largest_term) for pair in pairs)])
    return worst


def largest_decimal(texts: Iterable[bytes]) -> float:
    numbers = (
        number for text in texts for number in _NUMBER.findall(text) if re.search(rb"\.|[eE][-+]?\d\d?$", number)
    )
    return max((size for number in numbers if (size := abs(float(number))) < 1e30), default=0)


def _taken_apart(line: bytes) -> tuple[list[bytes], list[bytes], list[float], list[bytes]]:
    """In an order that pairs a line with its rounded twin."""
    numbers = _NUMBER.findall(line)
    whole = [number for number in numbers[:1] if _is_whole(number) and len(numbers) > 1]
    return _NUMBER.split(line), whole, [float(f"{float(number):.6g}") for number in numbers], numbers


def _is_whole(number: bytes) -> bool:
    return number.lstrip(b"-").isdigit()


def _compare_numbers(one: bytes, other: bytes, relative: float, largest_term: float) -> Likeness:
    if one == other:
        return Likeness.SAME
    if _is_whole(one) and _is_whole(other):
        return Likeness.DIFFERENT
    gap, size = abs(float(one) - float(other)), max(abs(float(one)), abs(float(other)))
    if not math.isfinite(size):  # A name, such as a hash, that only looks like a number.
        return Likeness.DIFFERENT
    if gap <= max(relative * size, _ABSOLUTE, _OF_THE_TERMS * largest_term):
        return Likeness.SAME
    return Likeness.LAST_DIGIT if gap <= 1.001 * min(_unit(one), _unit(other)) else Likeness.DIFFERENT


def _unit(number: bytes) -> float:
    digits, _, exponent = number.lower().partition(b"e")
    return float(f"1e{int(exponent or 0) - len(digits.partition(b'.')[2])}")
