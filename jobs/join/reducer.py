"""Each customer's name arrives ahead of their orders, and those by date, so nothing is held in memory."""

import sys

known, name = None, None
for line in sys.stdin:
    customer, rank, value = line.rstrip("\n").split("\t")
    if rank == "0":
        known, name = customer, value
    elif customer == known:
        print(f"{name}\t{rank}\t{value}")
    else:
        print("reporter:counter:join,Orders without a customer,1", file=sys.stderr)
