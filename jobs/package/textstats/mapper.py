import sys

from textstats import records
from textstats.words import words_of

for line in sys.stdin:
    for word in words_of(line):
        records.write(word, 1)
