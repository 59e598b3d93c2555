"""Starts the supervisor, or an export's launcher, as Hadoop does."""

import json
import os
import subprocess
import sys
import tarfile
import time
from urllib.parse import quote

import pytest

from hdev.steps.common import run_folder
from hdev.steps.streaming import exporting
from support import write

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
# A command of that name may be only pyenv's stub.
PYTHON2 = subprocess.getoutput("python2.7 -c 'import sys; print(sys.executable)' 2>/dev/null")
needs_python2 = pytest.mark.full  # Only `make test-full` installs that Python.
PYTHONS = [pytest.param(sys.executable, id="python3"), pytest.param(PYTHON2, id="python2.7", marks=needs_python2)]
FORGIVING = {"hdev_script_exit_is_failure": "false"}


def until(condition):
    while not (value := condition()):
        time.sleep(0.02)
    return value


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "state=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


class Wrapper:
    def __init__(self, folder):
        self.folder, self.started = folder, []
        (folder / "logs").mkdir()
        write(folder, run_folder.helper_files() | {"hdev_task.py": exporting.launcher()})
        tarfile.open(folder / "hdev_job.tar", "w").close()

    def start(self, *words, stdin=b"", parent=(), python=sys.executable, exported_to=None, **variables):
        """With `stdin=None`, the input is a pipe that stays open. `exported_to` is the Python of another cluster."""
        command = [exported_to, "hdev_task.py"] if exported_to else [sys.executable, "hdev_supervise.py", python]
        environment = {"HDEV_TASK_LOGS": str(self.folder / "logs"), "PIDS": str(self.folder / "pids")}
        environment |= {"mapreduce_task_attempt_id": "attempt_1", "mapreduce_task_ismap": "true", **variables}
        (self.folder / "stdin").write_bytes(stdin or b"")
        with (self.folder / "stdin").open("rb") as given:
            process = subprocess.Popen(
                [*parent, *command, "mapper", *map(quote, words)],
                cwd=self.folder,
                env=os.environ | environment,
                stdin=subprocess.PIPE if stdin is None else given,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        self.started.append(process)
        return process

    def run(self, *words, **options):
        process = self.start(*words, **options)
        self.stdout, self.stderr = process.communicate()
        assert self.report()["code"] == process.returncode
        assert not list(self.folder.glob("hdev-mapper-*"))
        return self.report()

    def read(self, pattern):
        return b"".join(path.read_bytes() for path in self.folder.glob(pattern))

    def report(self):
        return json.loads(self.read("logs/*.json") or "{}")

    def report_after(self, seconds):
        until(lambda: self.report().get("seconds", 0) > seconds)
        return self.report()

    def pids(self):
        return [int(word) for word in self.read("pids").split()]

    def shorten_the_wait(self, seconds):
        """How long a background process may hold stdout. The real ten seconds would slow the tests."""
        script = self.folder / "hdev_supervisor/stdout.py"
        before, after = script.read_text().split("LINGER_SECONDS = 10\n")
        script.write_text(f"{before}LINGER_SECONDS = {seconds}\n{after}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            with process:
                process.terminate()
