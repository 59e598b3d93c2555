import sys
from itertools import groupby

from textstats import records

for word, group in groupby(records.read(sys.stdin), key=lambda record: record[0]):
    records.write(word, sum(count for _, count in group))
