"""The supervisor that stays in a worker and forks for each task gives a script what a new supervisor gives it."""

import json

import pytest

import hdev
from support import eventually

# A variable that Perl would heed keeps a job from the resident supervisor.
NEW_SUPERVISOR = {"LANGUAGE": "en"}
LOOKS_AROUND = """
import json, os, sys
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
seen = {name: status[name] for name in ("Umask", "Uid", "Gid", "SigBlk", "SigIgn", "CapEff", "NoNewPrivs")}
seen["SigIgn"] = int(seen["SigIgn"], 16) & 0x7FFFFFFF  # The next two signals are the C library's own.
seen |= {name: open(f"/proc/self/{name}").read() for name in ("limits", "oom_score_adj", "cgroup")}
seen |= {"files": sorted(os.listdir()), "streams": sorted(os.listdir("/proc/self/fd")), "input": sys.stdin.read()}
seen |= {"words": sys.argv[1:], "given": os.environ["GIVEN"], "names": sorted(set(os.environ) - {"LANGUAGE"})}
print(json.dumps([seen, "hdev_supervisor.resident" in open(f"/proc/{os.getppid()}/cmdline").read()]))
"""
HARMS = """
import subprocess, sys, time
print(sys.stdin.readline().strip(), flush=True)
subprocess.run(["pkill", "-KILL", "--oldest", "--full", %r], check=True)
time.sleep(%d)
print(sys.stdin.readline().strip())
"""


@pytest.fixture(autouse=True)
def _has_resident(hadoop):
    hadoop.run("wordcount", text="a")


def test_a_script_cannot_tell_a_fork_from_a_new_supervisor(hadoop, job):
    folder, given = job({"look.py": LOOKS_AROUND, "data é.txt": ""}), {"GIVEN": "é=a b"}
    (forked, is_fork), (new, is_new_a_fork) = (
        json.loads(hadoop.run(folder, mapper="look.py 'x y' ''", text="a\nb", cmdenv=given | more).lines[0])
        for more in ({}, NEW_SUPERVISOR)
    )
    assert (is_fork, is_new_a_fork) == (True, False)
    assert forked == new


def test_a_task_outlives_the_resident_supervisor_and_the_next_task_starts_another(hadoop, job):
    folder = job({"mapper.py": HARMS % ("^python3 .*hdev_supervisor[.]resident", 0)})
    for _ in range(2):
        assert [line.strip() for line in hadoop.run(folder, text="a\nb").lines] == ["a", "b"]
        hadoop.run("wordcount", text="a")


def test_a_script_ends_when_the_process_that_hadoop_started_is_killed(hadoop, job):
    folder = job({"cut_off.py": HARMS % ("^/usr/bin/perl .*hdev-supervise", 3600)})
    with pytest.raises(hdev.JobFailed):
        hadoop.run(folder, mapper="cut_off.py", text="a\nb")
    eventually(lambda: hadoop.exec("pgrep", "--full", "cut_off[.]py", service="nodemanager").returncode == 1)
