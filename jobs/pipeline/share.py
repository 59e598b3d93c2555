import sys
from itertools import groupby

with open("total.txt") as file:
    total = int(file.read().split("\t")[1])

for word, group in groupby(line.rstrip("\t\n") for line in sys.stdin):
    print(f"{word}\t{sum(1 for _ in group) / total:.1%}")
