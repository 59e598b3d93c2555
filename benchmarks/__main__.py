import argparse
import json
import os
import platform
import tempfile
from pathlib import Path

from benchmarks.cases import Bench
from benchmarks.measuring import HEADER

COMPARED = ("small", "broken", "mrjob", "putting", "medium", "sizes", "large")
FAST_ALONE = ("idle", "scaling", "memory")
CASES = ("starting", *COMPARED, *FAST_ALONE, "footprint")

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--json", type=Path, help="also write every measurement here")
options = parser.parse_args()

with tempfile.TemporaryDirectory(prefix="hdev-bench-") as folder:
    bench = Bench(Path(folder).resolve(), options.rounds)
    bench.fast.build()
    report: list[object] = []
    print(HEADER, flush=True)
    try:
        for case in options.only:
            if case in COMPARED + FAST_ALONE:
                bench.fast.up()
            if case in COMPARED:
                bench.stock.up()
            for row in getattr(bench, case)():
                print(row, flush=True)
                report.append(row.summary())
                if options.json:
                    machine = {"platform": platform.platform(), "cores": os.cpu_count()}
                    options.json.write_text(json.dumps({"machine": machine, "rows": report}, indent=2))
    finally:
        bench.fast.destroy()
        bench.stock.destroy()
