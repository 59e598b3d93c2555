"""The pure parts of `hdev check`."""

import itertools
import math
import random

import pytest
from hdev._images.task.hdev_check.comparing import FOR_RERUNS, Likeness, compare, largest_decimal
from hdev._images.task.hdev_check.model import Piece
from hdev._images.task.hdev_check.shrinking import shrink
from hypothesis import given
from hypothesis import strategies as st

from hdev.checking import verdict
from support import write


@pytest.mark.parametrize(
    ("one", "other", "likeness"),
    [
        ("a\t1;b\t2", "b\t2;a\t1", Likeness.SAME),
        ("k1\t0.6;k2\t0.6000000000000001", "k2\t0.6;k1\t0.6000000000000001", Likeness.SAME),
        ("a\t5.5e-17", "a\t-0.0", Likeness.SAME),
        ("a\t3", "a\t3.0", Likeness.SAME),
        ("a\t2.67", "a\t2.68", Likeness.SLIGHT),
        ("a\t2.7", "a\t2.69", Likeness.SLIGHT),
        ("a\t0.024944377466784077", "a\t0.024944379800282208", Likeness.SLIGHT),
        ('a\t{"b": 1, "c": [1, 2]}', 'a\t{"c": [1, 2], "b": 1}', Likeness.SAME),
        ('a\t{"c": [1, 2]}', 'a\t{"c": [2, 1]}', Likeness.DIFFERENT),
        ("a\t2.5", "a\t2.25", Likeness.DIFFERENT),
        ("a\t10000000000001", "a\t10000000000002", Likeness.DIFFERENT),
        ("a\t007", "a\t7", Likeness.DIFFERENT),
        ("1\t1.5;2\t7.5", "1\t7.5;2\t1.5", Likeness.DIFFERENT),
        ("a;a;b", "a;b;b", Likeness.DIFFERENT),
        ("a", "a;a", Likeness.DIFFERENT),
        ("a\t1e999", "a\t2e999", Likeness.DIFFERENT),
    ],
)
def test_what_counts_as_the_same_answer(one, other, likeness):
    assert compare(one.encode().split(b";"), other.encode().split(b";")) == likeness


def test_a_clock_does_not_pass_for_a_rounding():
    assert compare([b"1798790695.35"], [b"1798790696.41"], FOR_RERUNS) != Likeness.SAME


@given(st.lists(st.lists(st.floats(-1e15, 1e15), min_size=1, max_size=30), max_size=6), st.integers())
def test_the_order_of_a_sum_is_no_difference(groups, seed):
    def summed(arrange):
        return [f"key{number}\t{sum(arrange(group))}".encode() for number, group in enumerate(groups)]

    largest = largest_decimal(repr(term).encode() for term in itertools.chain(*groups))
    shuffled = summed(lambda group: random.Random(seed).sample(group, len(group)))
    assert compare(summed(list), shuffled, largest_term=largest) == Likeness.SAME


@given(
    st.integers(1, 5000).flatmap(
        lambda n: st.tuples(st.just(n), st.sets(st.integers(0, n - 1), min_size=1, max_size=4))
    )
)
def test_shrinking_leaves_just_what_is_needed_in_few_trials(case):
    count, needed = case
    tried = []
    assert shrink(range(count), lambda kept: tried.append(1) or needed <= set(kept), 1000) == sorted(needed)
    assert len(tried) <= 12 + 4 * len(needed) * math.log2(count + 1)


def test_shrinking_stops_after_its_trials_with_something_that_shows_it():
    assert {70, 90} < set(shrink(range(100), lambda kept: {70, 90} <= set(kept), 8))


def test_a_piece_keeps_its_records_numbers_and_offsets_together():
    piece = Piece("a", True, 9, (7, 8, 9), (1, 2, 3), (0, 3, 6)).only([0, 2])
    assert (piece.records, piece.numbers, piece.offsets) == ((7, 9), (1, 3), (0, 6))


def test_an_export_with_unknown_input_needs_no_engine_and_says_so(cli):
    assert "was not checked" in cli("export", "job", "out").stderr
    assert "was not checked" in cli("export", "job", "out-2", "--input=hdfs:/data/books").stderr


def test_an_export_that_cannot_be_checked_writes_nothing(cli):
    write(cli.folder, {"job/input/a.txt": "a"})
    assert "--no-check" in cli.error("export", "job", "out", code=3)
    assert not (cli.folder / "out").exists()
    assert "checked" not in cli("export", "job", "out", "--no-check").stderr


def test_a_check_refuses_what_it_cannot_honour(cli):
    assert "--seed cannot be -1" in cli.error("check", "job", "--input=a.txt", "--seed=-1")
    assert "does not exist" in cli.error("check", "job", "--input=absent")


def test_of_a_long_result_only_the_difference_is_shown_and_called_so():
    lines = list(map(str, range(100)))
    assert verdict.results("One way", lines, "Another", [*lines, "7"]) == [
        ("One way, the result has 100 lines.", []),
        ("Another, the result has 101 lines. These are only there:", ["7"]),
    ]
