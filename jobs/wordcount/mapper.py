"""Prints `word<TAB>1` for each word. Hadoop sorts these lines by word before the reducer sees them."""

import sys

for line in sys.stdin:
    for word in line.split():
        print(f"{word}\t1")
