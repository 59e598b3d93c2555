import os
import shutil
import subprocess
import sys

from hdev.files import scratch
from support import eventually, tree
from unit.helpers import LOCAL_RUN


def test_what_a_killed_run_left_goes_with_the_next_and_a_live_ones_stays(cli, temporary):
    started = cli.folder / "started"
    words = [
        sys.executable,
        "-m",
        "hdev",
        *LOCAL_RUN,
        "--input",
        "a.txt",
        "--mapper",
        f"sh -c 'touch {started}; sleep 99'",
    ]
    with subprocess.Popen(words, stderr=subprocess.DEVNULL) as run:
        try:
            eventually(started.exists)
            cli(*LOCAL_RUN, "--input", "a.txt", "--mapper", "false", code=1)
            assert b"b a b\n" in tree(temporary).values()
        finally:
            run.kill()

    def is_cleared():
        cli(*LOCAL_RUN, "--input", "a.txt", "--mapper", "false", code=1)
        return os.listdir(temporary) == []

    eventually(is_cleared, 20)


def test_a_sweep_during_the_removal_is_no_error(monkeypatch):
    def rmdir_after_a_sweep(path, **options):
        monkeypatch.undo()
        (folder.path / ".in-use").touch()
        os.rmdir(path, **options)

    with scratch.Scratch() as folder:
        monkeypatch.setattr(os, "rmdir", rmdir_after_a_sweep)
    assert os.listdir(folder.path) == [".in-use"]
    shutil.rmtree(folder.path)
