"""Task attempts that are killed, lost or put to sleep. Each job here harms itself, so the moment is exact."""

import gzip
import os
import random
import signal
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import requests

import hdev
from support import MAPPER, REDUCER, counted, docker, eventually

TEXT = {f"{name}.txt": "".join(f"{name}{number}\n" for number in range(12)) for name in "ab"}
LINES = sorted(f"{word}\t" for text in TEXT.values() for word in text.split())
A_MAP_FOR_EACH_FILE = {"mapreduce.job.maps": 1}
# Copies its input. Half-way through, the attempt named by its argument does HARM.
COPIES = """
import fcntl, os, signal, subprocess, sys, time
attempt = os.environ["mapreduce_task_attempt_id"]

def mapred_job(flag, target=attempt):
    subprocess.run(["mapred", "job", flag, target], stdout=sys.stderr, check=True)

def java(name):
    return int(subprocess.check_output(["pgrep", "-nf", f"^/opt/java/bin/java .*{name}"]))

def own_jvm():
    return int(os.environ["JVM_PID"])

print("started", file=sys.stderr, flush=True)
# No attempt gets past this while the script of an earlier one lives.
lock = open("/tmp/" + attempt.rpartition("_")[0], "w")
fcntl.flock(lock, fcntl.LOCK_EX)
lines = sys.stdin.readlines()
for number, line in enumerate(lines):
    if number == len(lines) // 2 and attempt.endswith(sys.argv[1]):
HARM
    print(line.strip(), flush=True)
"""
KILLED = "mapred_job('-kill-task'); time.sleep(3600)"
ITS_JVM_DIES = "os.kill(own_jvm(), signal.SIGKILL); time.sleep(3600)"
CONTAINERS = {"mapreduce.job.ubertask.enable": "false"}
FIRST_MAP, SECOND_MAP, REDUCE = "m_000000_0", "m_000001_0", "r_000000_0"


@pytest.fixture
def harmed(hadoop, job):
    def run(victim, harm, properties, reducer=True):
        folder = job({"copies.py": COPIES.replace("HARM", textwrap.indent(harm, " " * 8))})
        command = f"copies.py {victim}"
        scripts = {"mapper": command, "reducer": command} if reducer else {"mapper": command}
        return hadoop.run(folder, text=TEXT, properties=A_MAP_FOR_EACH_FILE | properties, timeout=600, **scripts)

    return run


def attempts(hadoop, victim):
    """The numbers of the attempts whose script started, for the victim's task."""
    task = victim.rpartition("_")[0]
    return [int(log.task.rpartition("_")[2]) for log in hadoop.task_logs() if task in log.task]


def in_one_jvm(result):
    return "NUM_UBER_SUBMAPS" in result.counters["Job Counters"]


@pytest.mark.parametrize(
    ("victim", "reducer"),
    [(SECOND_MAP, True), pytest.param(REDUCE, True, marks=pytest.mark.full), (FIRST_MAP, False)],
    ids=["map", "reduce", "map only"],
)
def test_a_killed_attempt_is_ended_and_run_again(hadoop, harmed, task_mode, victim, reducer):
    result = harmed(victim, KILLED, task_mode, reducer)
    assert sorted(result.lines) == LINES
    assert attempts(hadoop, victim) == [0, 1]
    assert not any(log.failed for log in hadoop.task_logs())
    assert in_one_jvm(result) == (not task_mode)


@pytest.mark.parametrize("victim", [pytest.param(FIRST_MAP, marks=pytest.mark.full), REDUCE])
def test_a_killed_attempt_that_reaches_its_commit_is_refused(harmed, victim):
    assert harmed(victim, KILLED, {"stream.non.zero.exit.is.failure": "false"}).lines == LINES


@pytest.mark.parametrize("killer", [SECOND_MAP, pytest.param(REDUCE, marks=pytest.mark.full)])
def test_a_finished_map_that_is_killed_counts_once(hadoop, harmed, killer):
    result = harmed(killer, f"mapred_job('-kill-task', attempt.replace('{killer}', '{FIRST_MAP}'))", {})
    assert result.lines == LINES
    assert attempts(hadoop, FIRST_MAP) == [0, 1]
    assert result.counters["Map-Reduce Framework"]["Map input records"] == len(LINES)


def test_fail_task_fails_the_job(hadoop, harmed):
    with pytest.raises(hdev.JobFailed, match="Fail task attempt"):
        harmed(SECOND_MAP, "mapred_job('-fail-task'); time.sleep(3600)", {})
    assert attempts(hadoop, SECOND_MAP) == [0]


def kill_any_attempt(yarn, application, chance):
    """As the master's Kill button does. True if the master took it."""
    tasks = f"{yarn}/proxy/{application}/ws/v1/mapreduce/jobs/{application.replace('application', 'job')}/tasks"
    with suppress(requests.JSONDecodeError, KeyError, IndexError):  # The master is starting, or has ended.
        task = chance.choice(requests.get(tasks).json()["tasks"]["task"])["id"]
        attempt = requests.get(f"{tasks}/{task}/attempts").json()["taskAttempts"]["taskAttempt"][-1]["id"]
        return requests.put(f"{tasks}/{task}/attempts/{attempt}/state", json={"state": "KILLED"}).ok
    return False


@pytest.mark.full
@pytest.mark.parametrize("reducer", [{"reducer": "cat"}, {}], ids=["reduced", "map only"])
def test_kills_at_any_moment_change_nothing(hadoop, hadoop_cluster, job, task_mode, reducer):
    yarn, chance = hadoop_cluster.urls.yarn, random.Random(14)
    text = {f"{name}.txt": "".join(f"{name}{number}\n" for number in range(5)) for name in "abcd"}
    folder = job({"slow.sh": 'while read -r line; do echo "$line"; sleep 1; done'})
    tag = os.urandom(4).hex()
    with ThreadPoolExecutor() as pool:
        properties = task_mode | A_MAP_FOR_EACH_FILE | {"mapreduce.job.name": tag}
        run = pool.submit(hadoop.run, folder, mapper="slow.sh", text=text, properties=properties, **reducer)
        report = f"{yarn}/ws/v1/cluster/apps?states=RUNNING&name={tag}"
        (running,) = eventually(lambda: requests.get(report).json()["apps"])["app"]
        kills = 0
        while kills < 12 and not run.done():
            kills += kill_any_attempt(yarn, running["id"], chance)
            time.sleep(chance.random() / 2)
    assert any(name.startswith("Killed") for name in run.result().counters["Job Counters"])
    assert sorted(run.result().lines) == [f"{word}\t" for word in "".join(text.values()).split()]


@pytest.mark.parametrize("victim", [pytest.param(FIRST_MAP, marks=pytest.mark.full), REDUCE])
def test_an_attempt_whose_jvm_dies_is_run_again(hadoop, harmed, victim):
    assert harmed(victim, ITS_JVM_DIES, CONTAINERS).lines == LINES
    assert attempts(hadoop, victim) == [0, 1]


@pytest.mark.full
def test_a_task_that_always_loses_its_jvm_fails(hadoop, harmed):
    with pytest.raises(hdev.JobFailed):
        harmed("''", f"if 'm_000000' in attempt: {ITS_JVM_DIES}", CONTAINERS)
    assert attempts(hadoop, FIRST_MAP) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "victim",
    [
        "own_jvm()",
        pytest.param("int(subprocess.check_output(['pgrep', '-nf', 'resident/bin/java']))", marks=pytest.mark.full),
    ],
    ids=["its JVM", "its container"],
)
def test_a_job_outlives_its_master(harmed, victim):
    kill = f"os.kill({victim}, signal.SIGKILL); time.sleep(3600)"
    assert harmed(REDUCE, f"if os.environ['mapreduce_job_application_attempt_id'] == '1': {kill}", {}).lines == LINES


def test_a_fault_that_comes_back_is_final(hadoop, job):
    folder = job({"mapper.sh": "echo started >&2; cat"})
    hadoop.hdfs.write("cut.gz", gzip.compress(random.Random(3).randbytes(50_000).hex("\n", 20).encode())[:-1000])
    with pytest.raises(hdev.UsageError, match=r"cut\.gz cannot be decompressed"):
        hadoop.run(folder, input="hdfs:cut.gz", raw=True)
    assert attempts(hadoop, FIRST_MAP) == [0, 1]


@pytest.mark.full
def test_a_users_own_attempts_and_master_options_hold(hadoop, harmed):
    own = {"mapreduce.map.maxattempts": 2, "yarn.app.mapreduce.am.command-opts": "-Xmx200m -Dchosen=yes"}
    reads_options = (
        "assert b'-Dchosen=yes' in open(f'/proc/{java(\"JobMaster\")}/cmdline', 'rb').read().split(b'JobMaster')[0]"
    )
    with pytest.raises(hdev.JobFailed, match="exited with code 7"):
        harmed("''", f"{reads_options}\nif 'm_000000' in attempt: sys.exit(7)", own)
    assert attempts(hadoop, FIRST_MAP) == [0, 1]


@pytest.mark.full
def test_a_users_own_timeout_is_final(hadoop, harmed):
    own = {"mapreduce.task.timeout": 20000, "mapreduce.task.timeout.check-interval-ms": 500}
    with pytest.raises(hdev.JobFailed, match="taskTimedOut: true"):
        harmed(FIRST_MAP, "time.sleep(3600)", own, reducer=False)
    assert attempts(hadoop, FIRST_MAP) == [0]


@pytest.mark.full
def test_a_failure_after_a_sleep_is_not_held_against_the_script(hadoop, harmed):
    sleep = "master = own_jvm(); os.kill(master, signal.SIGSTOP); time.sleep(12); os.kill(master, signal.SIGCONT)"
    assert harmed(REDUCE, f"{sleep}; sys.exit(1)", {}).lines == LINES
    assert attempts(hadoop, REDUCE) == [0, 1]


@pytest.mark.full
def test_a_job_sleeps_for_over_two_minutes_and_loses_nothing(cli, hadoop_cluster):
    text = " ".join(f"word{number % 999}" for number in range(5000))
    cli.write({"job/mapper.py": MAPPER, "job/reducer.py": REDUCER, "in.txt": text})
    containers = [service.container for service in hadoop_cluster.status().services]
    flags = ["--reducers", "12", "-Dmapreduce.task.timeout=60000", "-Dmapreduce.task.timeout.check-interval-ms=500"]
    with cli.running("run", "job", "--input", "in.txt", *flags) as run:
        eventually(lambda: hadoop_cluster.exec("pgrep", "-f", "_r_000003_0", service="nodemanager").returncode == 0)
        run.send_signal(signal.SIGSTOP)
        docker("pause", *containers)
        try:
            time.sleep(125)
        finally:
            docker("unpause", *containers)
            run.send_signal(signal.SIGCONT)
        output, errors = run.communicate()
    assert run.returncode == 0, errors
    assert sorted(output.splitlines()) == counted(text).splitlines()
    assert "Failed reduce tasks" not in cli.json("runs")[0]["counters"]["Job Counters"]
