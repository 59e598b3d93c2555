"""Counts in memory and prints each word once, so far less goes through the shuffle."""

import string
import sys
from collections import Counter

counts = Counter()
for line in sys.stdin:
    words = (word.strip(string.punctuation + "“”‘’").lower() for word in line.split())
    counts.update(filter(None, words))

for word, count in counts.items():
    print(f"{word}\t{count}")
