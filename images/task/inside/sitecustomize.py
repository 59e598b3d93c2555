"""Python runs this before a task's script, since the wrapper puts this folder first on PYTHONPATH. For 2.7 and 3."""

import os
import sys

import hdev_inside

FOLDER = os.path.dirname(hdev_inside.__file__)

hdev_inside.start()
# The job, or its Python, may have a module of this name too. Python 2 would clear this one if nothing held it.
hdev_inside.HELD.append(sys.modules.pop(__name__))
sys.path[:] = [path for path in sys.path if path != FOLDER]
try:
    import sitecustomize
except ImportError:
    sys.modules[__name__] = hdev_inside.HELD[-1]
finally:
    sys.path.append(FOLDER)
if "HDEV_RANDOM_SEED" in os.environ:  # So that a check with the same seed finds the same.
    import random

    random.seed(int(os.environ["HDEV_RANDOM_SEED"]))
if "HDEV_MEASURE" in os.environ:
    import hdev_measure

    hdev_measure.start(os.environ["HDEV_MEASURE"].split(","))
