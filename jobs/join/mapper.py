"""Tags each row by the file that it came from: `customer<TAB>rank<TAB>fields`."""

import csv
import os
import sys

is_customers = os.path.basename(os.environ["mapreduce_map_input_file"]) == "customers.csv"  # noqa: SIM112

for row in csv.reader(sys.stdin):
    if is_customers:
        customer, name = row
        print(f"{customer}\t0\t{name}")  # Sorts ahead of every date.
    else:
        date, customer, item = row
        print(f"{customer}\t{date}\t{item}")
