"""Adds up each word's counts. All lines of one word arrive together."""

import sys
from itertools import groupby

pairs = (line.rstrip("\n").split("\t") for line in sys.stdin)
words = 0
for word, group in groupby(pairs, key=lambda pair: pair[0]):
    print(f"{word}\t{sum(int(count) for _, count in group)}")
    words += 1

# Stdout is the result, so messages go to stderr. `hdev logs` shows them.
print(f"counted {words} different words", file=sys.stderr)
