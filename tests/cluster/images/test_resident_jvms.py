"""Jobs in a row on one cluster, whose JVMs stay: nothing passes from one to the next, and nothing piles up."""

import os
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from statistics import median

import pytest
import requests

import hdev
from java_programs import program
from support import application, eventually, write

SECRET = re.compile(r"secret[0-9a-f]{12}")
# What the ids of an application, its job, its containers and its tasks have in common.
NUMBER = re.compile(r"\d{13}_\d{4}")
# Mapper and reducer. It leaves its job's secret wherever it can, and prints each secret that it finds there.
SCRIPT = r"""
import os, re, subprocess, sys
secret, fate = sys.argv[1:]
sys.stdout.write(sys.stdin.read())
print(f"reporter:counter:Secrets,{secret},1\nthis is {secret}", file=sys.stderr, flush=True)
folders = [".", "..", os.environ["TMPDIR"]]
for folder in folders:
    open(f"{folder}/{secret}.left", "w").close()
subprocess.Popen([secret, "3600"], executable="sleep", start_new_session=True, stdout=subprocess.DEVNULL)
if fate == "fails":
    sys.exit(f"{secret} gives up")
if fate != "succeeds":
    os.execvp("sleep", [f"hanging-{secret}", "3600"])

def proc(pid, name):
    try:
        return open(f"/proc/{pid}/{name}", errors="replace").read()
    except OSError:
        return ""

places = {
    "variables": os.environ,
    "files": [names for folder in folders for names in os.walk(folder)],
    "processes": [proc(pid, "cmdline") for pid in os.listdir("/proc") if pid.isdigit()],
}
for place, content in places.items():
    for found in set(re.findall("secret[0-9a-f]{12}", str(content))):
        print(place, found, sep="\t")

# The mapper weighs its JVM, so that happens at the same point of every job.
jvm = os.environ["JVM_PID"]
if os.environ["mapreduce_task_ismap"] == "true" and "hdev.ResidentMaster" in proc(jvm, "cmdline"):
    print("resident", subprocess.check_output(["sh", "weigh.sh", str(jvm)], text=True), sep="\t", end="")
"""
# Prints a process's id, its kilobytes, its number of open files, and the names of its threads.
WEIGH = "echo $1 $(ps -o rss= -p $1) $(ls /proc/$1/fd | wc -l) $(ps -L -o comm= -p $1 | tr ' ' _)"
# Each round has the fates of jobs that start together. A kill retires the resident master, so CALM has none.
ONE = ["succeeds"]
ROUGH = [["is-killed"], ONE, ["times-out"], ["succeeds", "is-killed"]]
CALM = [ONE, ONE, ["fails"], ONE, ONE, ["succeeds", "succeeds"], ONE, ONE, ONE]
# The application's state and its final status.
ENDS = {
    "succeeds": ("FINISHED", "SUCCEEDED"),
    "fails": ("FINISHED", "FAILED"),
    "is-killed": ("KILLED", "KILLED"),
    "times-out": ("KILLED", "KILLED"),
}


@dataclass
class Weight:
    """What a JVM holds. Hadoop's IPC threads and their sockets are counted apart, since they stay for some idle
    seconds, and so their number tells how quickly the jobs came."""

    pid: int
    kilobytes: int
    threads: int
    files: int
    ipc_threads: int

    @classmethod
    def parse(cls, text):
        pid, kilobytes, files, *names = text.split()
        ipc_threads = sum(name.startswith(("IPC_", "Socket_Reader")) for name in names)
        connections = sum(name.startswith("IPC_Client") for name in names)
        return cls(int(pid), int(kilobytes), len(names) - ipc_threads, int(files) - connections, ipc_threads)


@dataclass
class Job:
    fate: str
    reducers: int
    secret: str = field(default_factory=lambda: f"secret{os.urandom(6).hex()}")
    id: str = ""
    master: Weight | None = None


class Series:
    def __init__(self, cluster, workspace, folder):
        self.cluster, self.workspace, self.folder = cluster, workspace, folder
        self.jobs, self.clients = [], []
        write(folder, {"job/script.py": SCRIPT, "job/weigh.sh": WEIGH})

    def play(self, fates):
        jobs = [Job(fate, reducers=(1, 2, 1)[len(self.jobs) % 3]) for fate in fates]
        self.jobs += jobs
        with ThreadPoolExecutor() as pool:
            runs = [pool.submit(self.run, job, {other.secret for other in jobs}) for job in jobs]
            for job, run in zip(jobs, runs, strict=True):
                if job.fate == "is-killed":
                    self.kill(job, run)
            for run in runs:
                run.result()
        if fates == ONE:
            self.clients.append(self.weigh("WarmClient", "namenode"))
        if len(self.jobs) % 5 == 0:
            self.run_java(f"secret{os.urandom(6).hex()}")

    def run_java(self, secret):
        """Each Java job has classes of the same names, with its own secret in a static field."""
        mapper = "seen.add(line.toString()); System.err.println(seen); out.write(seen + OWN, null);"
        members = f'static List<String> seen = new ArrayList<>(); static String OWN = "{secret}";'
        result = self.workspace.run(write(self.folder / "java", program(mapper=mapper, members=members)), text=secret)
        assert (result.lines, result.counters["Job Counters"]["NUM_UBER_SUBMAPS"]) == ([f"[{secret}]{secret}"], 1)

    def weigh(self, main_class, service):
        script = f"set -- $(pgrep --newest -f '^[^ ]*java .*hdev.{main_class}'); {WEIGH}"
        return Weight.parse(self.workspace.exec("sh", "-ec", script, service=service).stdout)

    def processes(self):
        return self.workspace.exec("ps", "-eww", "-o", "stat=,comm=,args=", service="nodemanager").stdout

    def kill(self, job, run):
        eventually(lambda: run.done() or f"hanging-{job.secret}" in self.processes())
        if not run.done():
            apps = f"{self.cluster.urls.yarn}/ws/v1/cluster/apps"
            (app,) = requests.get(apps, params={"name": job.secret}).json()["apps"]["app"]
            requests.put(f"{apps}/{app['id']}/state?user.name=hadoop", json={"state": "KILLED"}).raise_for_status()

    def run(self, job, secrets_of_round):
        secret, command = job.secret, f"script.py {job.secret} {job.fate}"
        options = {
            "mapper": command,
            "reducer": command,
            "reducers": job.reducers,
            "text": f"input\t{secret}\n",
            "cmdenv": {secret: "variable"},
            "properties": {f"own.{secret}": "property", "mapreduce.job.name": secret},
            "files": [write(self.folder, {secret: "side file"}) / secret],
            "timeout": 5 if job.fate == "times-out" else 300,
        }
        if job.fate == "succeeds":
            result = self.workspace.run(self.folder / "job", **options)
            self.check_end(job, result.application_ids)
            self.check_result(job, result, secrets_of_round)
            return
        message = {"fails": f"{secret} gives up", "is-killed": "killed", "times-out": "timed out"}[job.fate]
        with pytest.raises(hdev.JobFailed, match=message) as raised:
            self.workspace.run(self.folder / "job", **options)
        self.check_end(job, raised.value.application_ids)
        assert set(SECRET.findall(str(raised.value))) <= {secret}
        if job.fate != "fails":  # A node learns of a kill after YARN has reported it.
            eventually(lambda: secret not in self.processes())

    def check_end(self, job, application_ids):
        (job.id,) = application_ids
        report = application(self.cluster, job.id)
        assert (report["state"], report["finalStatus"]) == ENDS[job.fate]
        assert report["name"] == job.secret

    def check_result(self, job, result, secrets_of_round):
        found = {}
        for place, value in result.pairs:
            found.setdefault(place, set()).add(value)
        for weight in found.pop("resident", ()):
            job.master = Weight.parse(weight)
        assert {job.secret} <= found.pop("processes") <= secrets_of_round
        assert found == {place: {job.secret} for place in ("input", "variables", "files")}

        counters = {name: value for group in result.counters.values() for name, value in group.items()}
        assert result.counters["Secrets"].keys() == {job.secret}
        # Streaming drops the counters of a reducer that got no input.
        assert 2 <= counters[job.secret] <= 1 + job.reducers
        assert (counters["NUM_UBER_SUBMAPS"], counters["Map input records"]) == (1, 1)
        assert counters["HDFS: Number of bytes read"] == counters["Bytes Read"] + counters["Input split bytes"]
        assert counters["HDFS: Number of bytes written"] == sum(map(len, result.chunks()))
        assert counters["HDFS: Number of write operations"] <= 2 * job.reducers  # Each makes a file, and commits it.

    def check_log(self, job):
        folder = f"/tmp/logs/hadoop/bucket-logs-tfile/{job.id[-4:]}/{job.id}"
        hdfs = self.workspace.hdfs

        def is_aggregated():
            names = hdfs.status(folder, strict=False) and hdfs.list(folder)
            return names and not any(name.endswith(".tmp") for name in names)

        eventually(is_aggregated)
        log = b"".join(self.workspace.cat(folder)).decode(errors="replace")
        assert f"this is {job.secret}" in log
        assert set(SECRET.findall(log)) == {job.secret}
        assert set(NUMBER.findall(log)) == {job.id.removeprefix("application_")}

    def check_history(self, job):
        url = f"{self.cluster.urls.history}/ws/v1/history/mapreduce/jobs/{job.id.replace('application', 'job')}"
        assert eventually(lambda: requests.get(url)).json()["job"]["state"] == ENDS[job.fate][1]
        assert set(SECRET.findall(requests.get(f"{url}/conf").text)) == {job.secret}

    def strays(self):
        """The worker's processes that belong to a job, are dead, or are a JVM too many."""
        rows = self.processes().splitlines()
        jvms = [row for row in rows if row.split()[1] == "java" and "NodeManager" not in row]
        resident = [row for row in jvms if "hdev.ResidentMaster" in row][:1]
        of_jobs = [row for row in rows if row[0] == "Z" or re.search(f"{SECRET.pattern}|{NUMBER.pattern}", row)]
        return of_jobs + list(Counter(jvms) - Counter(resident))


def assert_flat(weights, at_least, spare_mb):
    """Of the JVM that served longest. Its first quarter warms it up; the second is compared with the last."""
    assert weights, "no job was served by a resident JVM"
    ((pid, count),) = Counter(weight.pid for weight in weights).most_common(1)
    assert count >= at_least
    stretch, quarter = [weight for weight in weights if weight.pid == pid], count // 4
    for measure, spare in {"kilobytes": spare_mb * 1024, "threads": 10, "files": 10}.items():
        values = [getattr(weight, measure) for weight in stretch]
        assert median(values[-quarter:]) <= median(values[quarter : 2 * quarter]) + spare, f"{measure}: {values}"


@pytest.mark.timeout(2400)
@pytest.mark.parametrize(
    ("rounds", "stretch", "spare_mb"),
    [
        pytest.param(CALM, 4, 150, id="10"),  # A JVM this young still grows.
        pytest.param((ROUGH + CALM) * 5 + CALM * 15 + (ROUGH + CALM) * 5, 100, 40, id="300", marks=pytest.mark.full),
    ],
)
def test_nothing_passes_from_one_job_to_the_next(hadoop, hadoop_cluster, tmp_path, rounds, stretch, spare_mb):
    series = Series(hadoop_cluster, hadoop, tmp_path)
    for fates in rounds:
        series.play(fates)
    jobs = series.jobs
    assert len({job.id for job in jobs}) == len(jobs)

    for job in jobs:
        if job.fate != "times-out":  # Its script may not have started.
            series.check_log(job)
    for job in jobs[::25] + jobs[-10:]:
        if job.fate in ("succeeds", "fails"):
            series.check_history(job)

    try:
        eventually(lambda: not series.strays())
    finally:
        print(series.processes())
    assert_flat(series.clients, stretch, spare_mb)
    assert_flat([job.master for job in jobs if job.master], stretch, spare_mb)


@pytest.mark.full
def test_the_resident_jvms_close_every_connection_once_they_are_idle(hadoop, hadoop_cluster, tmp_path):
    series = Series(hadoop_cluster, hadoop, tmp_path)
    for fates in CALM:
        series.play(fates)
    assert series.jobs[-1].master.ipc_threads
    eventually(lambda: series.weigh("WarmClient", "namenode").ipc_threads == 0)
    eventually(lambda: series.weigh("ResidentMaster", "nodemanager").ipc_threads == 0)


def test_a_job_starts_both_resident_jvms_together_after_they_have_ended(hadoop, job):
    def processes(name, service):
        return hadoop.exec("pgrep", "--full", "--list-full", f"hdev[.]{name}", service=service).stdout

    folder = job({"mapper.py": "import sys; sys.stdout.write(sys.stdin.read())"})
    hadoop.run(folder, text="a")
    hadoop.exec("pkill", "--full", "hdev[.]WarmClient")
    hadoop.exec("pkill", "--full", "hdev[.]ResidentMaster", service="nodemanager")
    eventually(lambda: not processes("WarmClient", "namenode") + processes("ResidentMaster", "nodemanager"))
    assert hadoop.run(folder, text="b\t1").pairs == [("b", "1")]
    pid, *_, last_word = processes("ResidentMaster", "nodemanager").split()
    assert last_word == "early"
    assert "NoNewPrivs:\t1" in hadoop.exec("cat", f"/proc/{pid}/status", service="nodemanager").stdout


def test_the_first_job_of_a_resident_master_adds_nothing_to_later_counters(hadoop):
    hadoop.run("wordcount", text="a")
    hadoop.exec("pkill", "--full", "hdev[.]ResidentMaster", service="nodemanager")
    eventually(lambda: hadoop.exec("pgrep", "--full", "hdev[.]ResidentMaster", service="nodemanager").returncode)
    counters = [hadoop.run("wordcount", text="a").counters["File System Counters"] for _ in range(4)]
    assert [group["HDFS: Number of write operations"] for group in counters] == [2] * 4
