"""Runs a failed task again under the supervisor, with this process's stdin and stdout for pdb.

Usage: hdev_debug.py KEPT PYTHON

KEPT is the folder that the supervisor kept of the task. The job's present archive lies one folder above this file, and
`present/` has side files that replace the kept side files.
"""

import os
import signal
import subprocess
import sys
import threading
from itertools import islice
from pathlib import Path

from hdev_supervisor.kept_task import load_words
from hdev_supervisor.processes import children, kill
from hdev_supervisor.stderr import reporter_prefix
from hdev_supervisor.supervisor import wait_until_hdev_ends

HERE = Path(__file__).parent
# These variables belong to a run that has ended. And an exit code that the job forgives is still a failure to look at.
DROPPED = ("HADOOP_TOKEN_FILE_LOCATION", "HDEV_KEPT", "HDEV_MEASURE", "HDEV_SHOWN", "hdev_script_exit_is_failure=")
SHOWN_RECORDS = 20


def end_with_hdev(wrapper: "subprocess.Popen[bytes]") -> None:
    wait_until_hdev_ends()
    wrapper.terminate()


def interrupt(wrapper: int) -> None:
    """Ctrl-C is for the script or its pdb, which are in a session of their own."""
    for script in (child for inner in children(wrapper) for child in children(inner)):
        kill([-script], signal.SIGINT)


def show_output() -> None:
    with (HERE / "output").open("rb") as output:
        sys.stdout.buffer.writelines(islice(output, SHOWN_RECORDS if sys.stdout.isatty() else None))
        sys.stdout.flush()
        if more := sum(1 for _ in output):
            print(f"And {more:,} more records.", file=sys.stderr)


def main(kept: Path, python: str) -> int:
    home, logs = HERE / "home", HERE / "logs"
    home.mkdir()
    logs.mkdir()
    links = [HERE.parent / "hdev_job.tar", *kept.glob("files/*"), *HERE.glob("present/*")]
    for name, path in {path.name: path for path in links}.items():
        (home / name).symlink_to(path)
    terminal = [os.dup(0), os.dup(1)]
    pairs = (pair for pair in load_words(kept / "environment") if not pair.startswith(DROPPED))
    environment = dict(pair.partition("=")[::2] for pair in pairs)
    environment |= {"HDEV_TASK_LOGS": str(logs), "TERM": os.environ.get("TERM", "dumb")}
    environment["HDEV_TERMINAL"] = " ".join(map(str, terminal))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The wrapper inherits this, and would otherwise end the script.
    with (kept / "stdin").open("rb") as stdin, (HERE / "output").open("wb") as stdout:
        command = [sys.executable, "-ES", str(HERE / "hdev_supervise.py"), python, *load_words(kept / "arguments")]
        wrapper = subprocess.Popen(
            command, cwd=home, env=environment, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, pass_fds=terminal
        )
    signal.signal(signal.SIGINT, lambda *_: interrupt(wrapper.pid))
    threading.Thread(target=end_with_hdev, args=[wrapper], daemon=True).start()
    for line in wrapper.stderr or ():
        if not line.startswith(reporter_prefix(environment)) and not line.endswith(b" exited with code 1.\n"):
            os.write(2, line)
    if not wrapper.wait():
        show_output()
    return wrapper.returncode


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2]))
