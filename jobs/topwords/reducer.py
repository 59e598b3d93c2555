"""Prints the commonest words, a histogram of word lengths, and the median length.

These are facts about all the words, so the job must have exactly one reducer, as job.toml declares.
"""

import sys
from collections import Counter

TOP = 100

counts = Counter()
for line in sys.stdin:
    word, count = line.rstrip("\n").split("\t")
    counts[word] += int(count)

lengths = Counter()
for word, count in counts.items():
    lengths[len(word)] += count


def length_at(position):
    """The length of the word at that place, were all words lined up from short to long."""
    for length in sorted(lengths):
        position -= lengths[length]
        if position < 0:
            break
    return length


for word, count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:TOP]:
    print(f"{word}\t{count}")
print()
for length in sorted(lengths):
    print(f"length {length}\t{lengths[length]}")
print()
if total := sum(lengths.values()):
    print(f"median\t{(length_at((total - 1) // 2) + length_at(total // 2)) / 2}")
