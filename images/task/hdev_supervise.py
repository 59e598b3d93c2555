"""The start of a task on hdev's own cluster, and under `--local` and `hdev debug`.

Usage: hdev_supervise.py PYTHON ROLE [OPTION...] PROGRAM [ARGUMENT...]

PYTHON is the job's interpreter, and hdev_launcher explains the other words. Python compiles this file for every task.
"""

import sys

# The images have the same modules, compiled already. The run's own copies serve `--local`.
RUNS_FOLDER, sys.path = sys.path[0], ["/opt/hadoop/task", *sys.path]

from hdev_supervisor.supervisor import Supervisor  # noqa: E402

Supervisor(RUNS_FOLDER, sys.argv[1], sys.argv[2:]).main()
