"""Does things to a running job that must not change its result: that of its input as it was at its start."""

import subprocess
import time
from collections import Counter
from collections.abc import Callable

import requests

from hdev.hadoop.loopback import local_session
from hdev.hadoop.web_apis import UNFINISHED_STATES
from hdev.model import bundled
from hdev.services.yarn import is_waiting
from scripts.drill.ground import Broken, Ground

MAPPER = """\
import sys, time
print("started", file=sys.stderr, flush=True)
words = sys.stdin.read().split()
for number, word in enumerate(words):
    print(word + "\\t1")
    if number == len(words) // 2:
        sys.stdout.flush()
        time.sleep(float(sys.argv[1]))
"""
# How the run names its input: the local folder, nothing (so the data set), or the copy in HDFS.
SOURCES = {"local": ["--input=words"], "put": [], "hdfs": ["--input=hdfs:words"]}
ALL_CLEAR_SECONDS = 10


class Disturbances:
    def __init__(self, ground: Ground) -> None:
        self.ground, self.chance, self.words = ground, ground.chance, ground.folder / "words"
        job = ground.folder / "jobs/slow"
        job.mkdir(parents=True)
        (job / "mapper.py").write_text(MAPPER)
        (job / "reducer.py").write_bytes((bundled.folder("examples") / "wordcount/reducer.py").read_bytes())
        self.words.mkdir()
        self.edit_words()

    def edit_words(self) -> None:
        """Rewrites two files, and adds or removes a third."""
        for name in "ab":
            (self.words / name).write_text("\n".join(f"w{self.chance.randrange(300)}" for _ in range(3000)))
        if (extra := self.words / "c").exists():
            extra.unlink()
        else:
            extra.write_text("extra words")

    def counts(self) -> list[str]:
        counted = Counter(word for path in self.words.iterdir() for word in path.read_text().split())
        return sorted(f"{word}\t{count}" for word, count in counted.items())

    def fault(self) -> str:
        actions: dict[str, Callable[[subprocess.Popen[str], str], str]] = {
            "edit": self.edit_input,
            "second run": self.start_second_run,
            "attempt": self.kill_attempt,
            "settings": self.edit_settings,
            "hdev": self.kill_hdev,
        }
        kind = self.chance.choices(list(actions), [4, 3, 3, 2, 1])[0]
        source, in_one_jvm = self.chance.choice(list(SOURCES)), self.chance.random() < 0.9
        delay = self.chance.uniform(0, 1.5) if self.chance.random() < 0.8 else 0
        if source != "local":
            self.ground.must("put", "words")
        expected = self.counts()
        flags = [] if in_one_jvm else ["-Dmapreduce.job.ubertask.enable=false", "--reducers=2"]
        process = self.ground.start(
            "run", "slow", *SOURCES[source], *flags, "--", "0.3" if kind != "attempt" else "1.5"
        )
        assert process.stdout
        assert process.stderr
        # A run has its input once it names that, and its settings once it submits.
        sign = "Submitting" if kind == "settings" else "Input:"
        if not any(line.startswith(sign) for line in process.stderr):
            raise Broken(f"a run of {source} input ended without saying {sign}")
        time.sleep(delay)
        done = actions[kind](process, source)
        with process:
            process.wait(300)
            out, err = process.stdout.read(), process.stderr.read()
        (self.ground.folder / "hdev.toml").unlink(missing_ok=True)

        story = f"run ({source}, {'one JVM' if in_one_jvm else 'containers'}): {done} after {delay:.1f} s"
        story += f"; hdev gave {process.returncode}"
        if process.returncode == 0:
            if sorted(out.splitlines()) != expected:
                raise Broken(f"{story}, and a result that is not that of its input at the start")
        elif kind != "hdev" and not (kind in ("edit", "second run") and self.may_fail(source, err)):
            raise Broken(f"{story}:\n{err}")
        elif out:
            raise Broken(f"{story}, and yet a result")
        return story

    def may_fail(self, source: str, said: str) -> bool:
        """Local input is safe once it has been copied. Input in HDFS never is, and the run must notice."""
        if source == "hdfs":
            return "The input changed in HDFS" in said
        return "changed before this run had read it" in said and "Submitting" not in said

    def edit_input(self, process: "subprocess.Popen[str]", source: str) -> str:
        self.edit_words()
        self.ground.must("put", "words")
        return "edited and put the input"

    def start_second_run(self, process: "subprocess.Popen[str]", source: str) -> str:
        self.edit_words()
        if source == "hdfs":
            self.ground.must("put", "words")
        if sorted(self.ground.must("run", "wordcount", *SOURCES[source]).splitlines()) != self.counts():
            raise Broken("a second run's result is not that of its own input")
        return "edited the input and ran again"

    def kill_attempt(self, process: "subprocess.Popen[str]", source: str) -> str:
        cluster, pick = self.ground.cluster, self.chance.random()
        while process.poll() is None:
            run = cluster.runs()[0]
            if run.state == "running" and (started := [log.task for log in cluster.task_logs(run.id)]):
                # Mostly the one that is running; else one that may have finished.
                attempt = started[-1] if pick < 0.7 else started[0]
                parts = attempt.split("_")
                job, task = "_".join(parts[1:3]), "_".join(parts[1:5])
                path = f"proxy/application_{job}/ws/v1/mapreduce/jobs/job_{job}/tasks/task_{task}/attempts/{attempt}"
                try:
                    answer = local_session().put(
                        f"{cluster.urls.yarn}/{path}/state?user.name=hadoop",
                        json={"state": "KILLED"},
                        allow_redirects=False,
                        timeout=60,
                    )
                except requests.RequestException as error:
                    raise Broken(f"{attempt} could not be killed: {error}") from error
                if answer.status_code == requests.codes.ok:
                    return f"killed the attempt {'_'.join(parts[3:])}"
            time.sleep(0.05)
        return "came too late to kill an attempt"

    def edit_settings(self, process: "subprocess.Popen[str]", source: str) -> str:
        texts = ["workers = 2", '[properties]\n"dfs.blocksize" = "16m"', "workers = "]
        (self.ground.folder / "hdev.toml").write_text(text := self.chance.choice(texts))
        self.ground.must("ls")
        words = self.chance.choice([["up"], ["run", "wordcount", "--input=words"]])
        other = self.ground.start(*words)
        said = other.communicate()[1]
        if other.returncode not in (0, 2):  # It may come after the job's end.
            raise Broken(f"`hdev {words[0]}` gave {other.returncode} after an edit of hdev.toml:\n{said}")
        return f"wrote {text!r} to hdev.toml, and `{words[0]}` gave {other.returncode}"

    def kill_hdev(self, process: "subprocess.Popen[str]", source: str) -> str:
        process.kill()
        time.sleep(2)  # Its job may not have been submitted yet.
        give_up = time.monotonic() + ALL_CLEAR_SECONDS - 2
        while names := self.unfinished_jobs():
            if time.monotonic() > give_up:
                raise Broken(f"the jobs {names} outlived their hdev by {ALL_CLEAR_SECONDS} s")
            time.sleep(0.2)
        return "killed hdev"

    def unfinished_jobs(self) -> list[str]:
        """Leaves out Hive's application, which waits for the next query and belongs to no run."""
        address = f"{self.ground.cluster.urls.yarn}/ws/v1/cluster/apps?states={UNFINISHED_STATES}"
        applications = (local_session().get(address, timeout=60).json()["apps"] or {}).get("app", [])
        return [f"{app['id']} ({app['name']})" for app in applications if not is_waiting(app)]
