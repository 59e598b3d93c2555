"""Kills containers and hdev itself during `up`, `put` and `run`, then checks every finished file."""

import hashlib
import json
import os
import signal
import subprocess
import time
from collections import Counter

from scripts.drill.ground import Broken, Ground

# For each command, the seconds within which the fault strikes.
WINDOWS = {"first up": 7.0, "up": 7.0, "put": 2.0, "run": 5.0}
# With --to it is no data set, so a run with no input named has one candidate.
PUT = ["put", "data", "--to", "."]
VICTIMS = ("hdev", "one container", "all containers", "everything")


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Crashes:
    def __init__(self, ground: Ground) -> None:
        self.folder, self.chance, self.cluster = ground.folder, ground.chance, ground.cluster
        self.start, self.must = ground.start, ground.must
        (self.folder / "data").mkdir()
        # What each HDFS file may hold. None stands for its absence.
        self.allowed: dict[str, set[str | None]] = {}

    def local_files(self) -> dict[str, str]:
        return {f"data/{path.name}": checksum(path.read_bytes()) for path in (self.folder / "data").iterdir()}

    def edit_data(self) -> None:
        for number in self.chance.sample(range(80), 50):
            path = self.folder / f"data/{number}.bin"
            if self.chance.random() < 0.1:
                path.unlink(missing_ok=True)
            else:
                path.write_bytes(self.chance.randbytes(self.chance.choice([0, 100, 10_000, 3_000_000])))
        now = self.local_files()
        for name in {*now, *(name for name in self.allowed if name.startswith("data/"))}:
            self.allowed.setdefault(name, {None}).add(now.get(name))

    def settle_data(self) -> None:
        now = self.local_files()
        self.allowed |= {name: {now.get(name)} for name in self.allowed if name.startswith("data/")}

    def plan_run(self, number: int) -> tuple[list[str], str, str]:
        words = [f"w{self.chance.randrange(300)}" for _ in range(5000)]
        (self.folder / "words.txt").write_text("\n".join(words))
        expected = checksum("".join(f"{word}\t{count}\n" for word, count in sorted(Counter(words).items())).encode())
        way = self.chance.choice([[], ["-Dmapreduce.job.ubertask.enable=false"]])
        command = ["run", "wordcount", "--input=words.txt", f"--output=hdfs:out/{number}"]
        return [*command, *way], f"out/{number}", expected

    def strike(self, process: "subprocess.Popen[str]", victim: str, pick: float) -> None:
        if victim in ("hdev", "everything") and process.poll() is None:
            # Half the time the Compose that it started lives on.
            (os.killpg if pick < 0.5 else os.kill)(process.pid, signal.SIGKILL)
        containers = [service.container for service in self.cluster.status().services if service.container]
        if containers and victim != "hdev":
            chosen = [containers[int(pick * len(containers))]] if victim == "one container" else containers
            subprocess.run(["docker", "kill", *chosen], capture_output=True, check=False)

    def fault(self, number: int) -> str:
        kind = "first up" if number == 1 else self.chance.choices(list(WINDOWS), [1, 4, 6, 6])[0]
        victim, delay, pick = self.chance.choice(VICTIMS), self.chance.uniform(0.3, WINDOWS[kind]), self.chance.random()
        words, output, expected = ["up"], "", ""
        if kind == "first up":
            self.cluster.destroy()
            self.allowed = {}
        elif kind == "up":
            self.cluster.down()
        elif kind == "put":
            words = PUT
            self.edit_data()
        else:
            words, output, expected = self.plan_run(number)
            self.allowed[output] = {None, expected}

        process = self.start(*words)
        time.sleep(delay)
        self.strike(process, victim, pick)
        complaint = process.communicate(timeout=300)[1]
        story = f"{kind}: killed {victim} after {delay:.1f} s; hdev gave {process.returncode}"
        if process.returncode not in (0, 3, -signal.SIGKILL):
            raise Broken(f"{story}, where a broken cluster is 3:\n{complaint}")
        if process.returncode == 0 and kind == "put":
            self.settle_data()
        elif process.returncode == 0 and output:
            self.allowed[output] = {expected}

        self.must("up")
        self.verify()
        if kind == "put":
            self.must(*PUT)
            self.settle_data()
            self.verify()
        return story

    def verify(self) -> None:
        hdfs = self.cluster.hdfs
        present = {f"{top}/{name}" for top in hdfs.list(".") if top != "words" for name in hdfs.list(top)}
        for name in sorted(present | self.allowed.keys()):
            found = None
            if name in present:
                with hdfs.read(f"{name}/part-00000" if name.startswith("out/") else name) as reader:
                    found = checksum(reader.read())
            if found not in self.allowed.get(name, ()):
                raise Broken(f"{name} holds {found}, which is none of {self.allowed.get(name)}")
        for run in self.cluster.runs():
            if run.state == "running":
                raise Broken(f"the run {run.id} is recorded as still running")

    def finish(self) -> None:
        words, output, expected = self.plan_run(0)
        self.allowed[output] = {expected}
        if json.loads(self.must(*words, "--json"))["state"] != "succeeded":
            raise Broken("the last run did not succeed")
        self.verify()
