"""The seed fixes the sequence of commands, victims and delays. What each delay interrupts depends on the machine."""

import argparse
import sys
import tempfile
from pathlib import Path

from scripts.drill.crashes import Crashes
from scripts.drill.disturbances import Disturbances
from scripts.drill.ground import Broken, Ground
from scripts.drill.tables import Tables

# A crash takes twice as long as a disturbance, since the cluster must start again.
CRASH_SHARE = 0.15
PRUNE_EVERY = 25


def drill(ground: Ground, faults: int, hive_share: float) -> None:
    crashes, disturbances = Crashes(ground), Disturbances(ground)
    tables = Tables(ground, crashes)
    for number in range(1, faults + 1):
        roll = ground.chance.random()
        if number == 1 or roll < CRASH_SHARE:
            if (story := crashes.fault(number)).startswith("first up"):  # That fault destroys the cluster first.
                tables.forget()
        else:
            story = tables.fault(number) if roll < CRASH_SHARE + hive_share else disturbances.fault()
        print(f"{number:3} {story}", flush=True)
        if number % PRUNE_EVERY == 0:
            ground.must("prune", "--keep", "3")
    crashes.finish()
    if tables.finished:
        tables.verify()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.drill", description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--hive-share", type=float, default=0.08, help="the share of faults that strike Hive")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="hdev-drill-") as folder:
        ground = Ground(Path(folder).resolve(), options.seed)
        ground.cluster.build()
        try:
            drill(ground, options.faults, options.hive_share)
        except Broken as problem:
            print(f"BROKEN with seed {options.seed}: {problem}")
            return 1
        finally:
            ground.cluster.destroy()
    print(f"{options.faults} faults; every finished file and table was whole, and each result that of its own input.")
    return 0


sys.exit(main())
