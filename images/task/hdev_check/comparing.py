"""Whether two results differ. The order of lines or of a JSON object's names is none, nor a rounding."""

import enum
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_NUMBER = re.compile(rb"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")
_ABSOLUTE = 1e-9
# A sum whose terms cancel is off by about this much of the largest.
_OF_THE_TERMS = 1e-13


class Tolerance(NamedTuple):
    """As shares of a number with decimals: up to `same` it is no difference, and up to `slight` perhaps none."""

    same: float
    slight: float


# A variance subtracts two sums, and so magnifies their rounding.
FOR_SUMS = Tolerance(1e-9, 1e-4)
# An average of averages may be off by little, and takes more records to show than a rounding does.
FOR_COMBINERS = Tolerance(1e-9, 1e-6)
# Random keys, as for spreading a heavy one, change the order of a sum. But a clock differs by as little.
FOR_RERUNS = Tolerance(1e-12, 1e-4)


class Likeness(enum.IntEnum):
    SAME = 0
    # A rounding, or a small true difference.
    SLIGHT = 1
    DIFFERENT = 2


def surplus(lines: Sequence[bytes], others: Sequence[bytes]) -> list[bytes]:
    return list((Counter(lines) - Counter(others)).elements())


def compare(
    one: Sequence[bytes], other: Sequence[bytes], tolerance: Tolerance = FOR_SUMS, largest_term: float = 0
) -> Likeness:
    if len(one) != len(other):
        return Likeness.DIFFERENT
    worst = Likeness.SAME
    sides = (sorted(map(_taken_apart, surplus(one, other))), sorted(map(_taken_apart, surplus(other, one))))
    for (words, _, _, numbers), (other_words, _, _, other_numbers) in zip(*sides, strict=True):
        if words != other_words:
            return Likeness.DIFFERENT
        pairs = zip(numbers, other_numbers, strict=True)
        worst = max([worst, *(_compare_numbers(*pair, tolerance, largest_term) for pair in pairs)])
    return worst


def largest_decimal(texts: Iterable[bytes]) -> float:
    numbers = (
        number for text in texts for number in _NUMBER.findall(text) if re.search(rb"\.|[eE][-+]?\d\d?$", number)
    )
    return max((size for number in numbers if (size := abs(float(number))) < 1e30), default=0)


def _taken_apart(line: bytes) -> tuple[list[bytes], list[bytes], list[float], list[bytes]]:
    """In an order that pairs a line with its rounded twin."""
    line = b"\t".join(map(_with_sorted_names, line.split(b"\t"))) if b"{" in line else line
    numbers = _NUMBER.findall(line)
    whole = [number for number in numbers[:1] if _is_whole(number) and len(numbers) > 1]
    return _NUMBER.split(line), whole, [float(f"{float(number):.6g}") for number in numbers], numbers


def _with_sorted_names(field: bytes) -> bytes:
    try:
        return json.dumps(json.loads(field), sort_keys=True).encode() if b"{" in field else field
    except (ValueError, RecursionError):
        return field


def _is_whole(number: bytes) -> bool:
    return number.lstrip(b"-").isdigit()


def _compare_numbers(one: bytes, other: bytes, tolerance: Tolerance, largest_term: float) -> Likeness:
    if one == other:
        return Likeness.SAME
    if _is_whole(one) and _is_whole(other):
        return Likeness.DIFFERENT
    gap, size = abs(float(one) - float(other)), max(abs(float(one)), abs(float(other)))
    if not math.isfinite(size):  # A name, such as a hash, that only looks like a number.
        return Likeness.DIFFERENT
    if gap <= max(tolerance.same * size, _ABSOLUTE, _OF_THE_TERMS * largest_term):
        return Likeness.SAME
    last_digit = 1.001 * min(_unit(one), _unit(other))
    return Likeness.SLIGHT if gap <= max(last_digit, tolerance.slight * size) else Likeness.DIFFERENT


def _unit(number: bytes) -> float:
    digits, _, exponent = number.lower().partition(b"e")
    return float(f"1e{int(exponent or 0) - len(digits.partition(b'.')[2])}")
