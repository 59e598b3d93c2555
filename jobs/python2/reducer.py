import sys
from itertools import groupby

# The mapper printed keys alone, and Hadoop added a tab to each.
for word, group in groupby(line.rstrip("\t\n") for line in sys.stdin):
    print "%s\t%d" % (word, sum(1 for _ in group))
