"""The seed fixes the sequence of commands, victims and delays. What each delay interrupts depends on the machine."""

import argparse
import sys
import tempfile
from pathlib import Path

from scripts.drill.crashes import Crashes
from scripts.drill.disturbances import Disturbances
from scripts.drill.ground import Broken, Ground

# A crash takes twice as long as a disturbance, since the cluster must start again.
CRASH_SHARE = 0.15
PRUNE_EVERY = 25


def drill(ground: Ground, faults: int) -> None:
    crashes, disturbances = Crashes(ground), Disturbances(ground)
    for number in range(1, faults + 1):
        is_crash = number == 1 or ground.chance.random() < CRASH_SHARE
        print(f"{number:3} {crashes.fault(number) if is_crash else disturbances.fault()}", flush=True)
        if number % PRUNE_EVERY == 0:
            ground.must("prune", "--keep", "3")
    crashes.finish()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.drill", description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="hdev-drill-") as folder:
        ground = Ground(Path(folder).resolve(), options.seed)
        ground.cluster.build()
        try:
            drill(ground, options.faults)
        except Broken as problem:
            print(f"BROKEN with seed {options.seed}: {problem}")
            return 1
        finally:
            ground.cluster.destroy()
    print(f"{options.faults} faults; every finished file was whole, and every result that of its run's own input.")
    return 0


sys.exit(main())
