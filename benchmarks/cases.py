"""What is measured. The fast side is always a whole `hdev` command; the stock side is Hadoop's own tools."""

import itertools
import json
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import docker

import hdev
from benchmarks.measuring import Limit, Row, compare, timed
from hdev import bundled

HDEV = Path(sys.executable).parent / "hdev"
ONE_LINE = "the tide comes in and the boats come home and go out at dawn\n"
STORED_FILES = 5
STOCK_SPLITS = "-Dmapreduce.job.maps=2"
Rows = Iterator[Row | Limit]


def write_text(path: Path, size: int) -> list[bytes]:
    """Made-up words with a natural spread. Gives the lines that their count must have."""
    chance = random.Random(size)
    words = ["".join(chance.choices("etaoinshrdlucmé", k=chance.randint(2, 9))) for _ in range(30_000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    lines = [chance.choices(words, cum_weights=weights, k=12) for _ in range(min(size, 20_000_000) // 80 + 1)]
    block = "".join(" ".join(line) + "\n" for line in lines).encode()
    repeats = max(1, round(size / len(block)))
    with path.open("wb") as file:
        file.writelines([block] * repeats)
    counts = Counter(word for line in lines for word in line)
    return sorted(f"{word}\t{count * repeats}".encode() for word, count in counts.items())


class Bench:
    def __init__(self, folder: Path, rounds: int) -> None:
        self.rounds, self.data = rounds, folder / "data"
        self.data.mkdir()
        self.numbers = itertools.count()
        for profile in ("fast", "stock"):
            shutil.copytree(bundled.folder("examples"), folder / profile / "jobs")
            (folder / profile / "hdev.toml").write_text(f'profile = "{profile}"\n')
            (folder / profile / "jobs/wordcount/broken.py").write_text("1 / 0\n")
        self.fast, self.stock = hdev.Cluster(project=folder / "fast"), hdev.Cluster(project=folder / "stock")

    def hdev(self, *words: str | Path, code: int = 0) -> tuple[float, bytes]:
        return timed([HDEV, *words], self.fast.project, code)

    def typed(self, *words: str, at: str = "/app/wordcount", code: int = 0) -> tuple[float, bytes]:
        namenode = self.stock.status().services[0].container or ""
        return timed(["docker", "exec", f"--workdir={at}", namenode, *words], code=code)

    def share(self, name: str) -> None:
        for cluster in (self.fast, self.stock):
            cluster.put(self.data / name)

    def streaming(self, name: str, reducers: int = 1, mapper: str = "mapper.py") -> tuple[list[str], str]:
        output = f"out-{next(self.numbers)}"
        words = ["mapred", "streaming", "-files", f"{mapper},reducer.py", "-input", name, "-output", output]
        words += ["-mapper", f"python3 {mapper}", "-reducer", "python3 reducer.py", "-numReduceTasks", str(reducers)]
        return words, output

    def count(
        self, row: Row, name: str, expected: list[bytes], rounds: int, reducers: int = 1, pipe: bool = True
    ) -> Row:
        def on_fast() -> tuple[float, object]:
            seconds, printed = self.hdev(
                "run", "wordcount", f"--input=hdfs:{name}", f"--reducers={reducers}", STOCK_SPLITS
            )
            return seconds, sorted(printed.splitlines())

        def on_stock() -> tuple[float, object]:
            words, output = self.streaming(name, reducers)
            return self.typed(*words)[0], sorted(b"".join(self.stock.cat(output)).splitlines())

        self.share(name)
        if pipe:
            shell = 'hadoop fs -cat "$0" >/tmp/in; TIMEFORMAT=%R; '
            shell += "{ time python3 mapper.py </tmp/in | LC_ALL=C sort | python3 reducer.py &>/dev/null; } 2>&1"
            row.pipe = float(self.typed("bash", "-c", shell, name)[1])
        return compare(row, rounds, on_fast, on_stock, expected)

    def sized(self, size: int, label: str, goal: float, rounds: int, pipe: bool = True) -> Row:
        name = f"text-{size}"
        expected = write_text(self.data / name, size)
        return self.count(Row(f"Word count of {label}", goal), name, expected, rounds, pipe=pipe)

    def starting(self) -> Rows:
        def up(cluster: hdev.Cluster, first: bool) -> tuple[float, object]:
            if first:
                cluster.destroy()
            seconds = timed([HDEV, "up"], cluster.project)[0]
            if first:
                # With a single block, Hadoop would skip the wait that ends its safe mode.
                for number in range(STORED_FILES):
                    cluster.hdfs.write(f"kept/{number}", b"k")
            kept = b"".join(cluster.cat("kept"))
            cluster.down()
            return seconds, kept

        for first, row in ((True, Row("First `up`, images built", 3)), (False, Row("`up` after `down`, with data", 5))):
            sides = partial(up, self.fast, first), partial(up, self.stock, first)
            yield compare(row, self.rounds, *sides, b"k" * STORED_FILES)

    def small(self) -> Rows:
        (self.data / "line").write_text(ONE_LINE)
        expected = sorted(f"{word}\t{count}".encode() for word, count in Counter(ONE_LINE.split()).items())
        yield self.count(Row("Word count of one line, first job after `up`", 1), "line", expected, 1)
        yield self.count(Row("Word count of one line", 6), "line", expected, 2 * self.rounds - 1)
        yield self.count(Row("The same with 3 reducers", 3), "line", expected, self.rounds, reducers=3)

    def broken(self) -> Rows:
        def on_fast() -> tuple[float, object]:
            seconds, said = self.hdev("run", "wordcount", "--input=hdfs:line", "--mapper=broken.py", code=1)
            return seconds, b"ZeroDivisionError" in said

        def on_stock() -> tuple[float, object]:
            seconds, said = self.typed(*self.streaming("line", mapper="broken.py")[0], code=1)
            return seconds, b"subprocess failed with code 1" in said

        (self.data / "line").write_text(ONE_LINE)
        self.share("line")
        yield compare(Row("A broken mapper", 6), max(1, self.rounds - 1), on_fast, on_stock, True)

    def mrjob(self) -> Rows:
        (self.data / "line").write_text(ONE_LINE)
        self.share("line")
        own_runner = ["python", "top_words.py", "-r", "hadoop", "hdfs:///user/hadoop/line"]
        yield compare(
            Row("Two-step mrjob", 5),
            max(1, self.rounds - 1),
            lambda: self.hdev("run", "mrjob_top", "--input=hdfs:line"),
            lambda: self.typed(*own_runner, at="/app/mrjob_top"),
            b'"the"\t2\n"and"\t2\n"tide"\t1\n',
        )

    def many_files(self, count: int) -> Path:
        folder = self.stock.project / "jobs" / f"files-{count}"
        folder.mkdir(exist_ok=True)
        for number in range(count):
            (folder / f"{number}.txt").write_text(f"{number} {ONE_LINE}" * 10)
        return folder

    def putting(self) -> Rows:
        folder = self.many_files(1000)
        size = sum(path.stat().st_size for path in folder.iterdir())

        def stored(cluster: hdev.Cluster, place: str) -> object:
            entries = cluster.ls(f"{place}/{folder.name}")
            return len(entries), sum(entry.size for entry in entries)

        def on_fast(place: str) -> tuple[float, object]:
            return self.hdev("put", folder, "--to", place)[0], stored(self.fast, place)

        def on_stock() -> tuple[float, object]:
            self.stock.hdfs.makedirs(place := f"put-{next(self.numbers)}")
            return self.typed("hdfs", "dfs", "-put", folder.name, place, at="/app")[0], stored(self.stock, place)

        places = (f"put-{number}" for number in itertools.count())
        # One round: the stock side takes minutes.
        first = compare(Row("`put` of 1,000 small files", 3), 1, lambda: on_fast(next(places)), on_stock, (1000, size))
        yield first
        yield Row("The same again, unchanged", 15, [on_fast("put-0")[0] for _ in range(self.rounds)], first.stock)

    def scaling(self) -> Rows:
        def put(count: int) -> float:
            return self.hdev("put", self.many_files(count), "--to", f"scaling-{next(self.numbers)}")[0]

        before, many, after = put(1000), put(10_000), put(1000)
        yield Limit("`put` of 10,000 files, against 1,000", many / statistics.mean([before, after]), 12, "×")

    def idle(self) -> Rows:
        api = docker.from_env().api
        containers = [service.container or "" for service in self.fast.up().services]

        def sample() -> tuple[float, float, float]:
            readings = [api.stats(name, stream=False, one_shot=True) for name in containers]
            memory = [reading["memory_stats"] for reading in readings]
            # As `docker stats` counts it.
            used = sum(
                m["usage"] - m["stats"].get("total_inactive_file", m["stats"].get("inactive_file")) for m in memory
            )
            busy = sum(reading["cpu_stats"]["cpu_usage"]["total_usage"] for reading in readings)
            return time.monotonic(), busy / 1e9, used / 2**20

        time.sleep(10)
        began, busy_before, _ = sample()
        time.sleep(20)
        ended, busy_after, mebibytes = sample()
        yield Limit("Idle memory, after those jobs", mebibytes, 900, "MiB")
        yield Limit("Idle processor", (busy_after - busy_before) / (ended - began) * 100, 5, "% of a core")

    def medium(self) -> Rows:
        yield self.sized(60_000_000, "60 MB", 1.4, self.rounds)

    def sizes(self) -> Rows:
        # 4 and 5 MB lie on either side of the choice between one JVM and containers.
        for size, label in ((1000, "1 kB"), (4_000_000, "4 MB"), (5_000_000, "5 MB")):
            yield self.sized(size, label, 1, 1)

    def large(self) -> Rows:
        yield self.sized(600_000_000, "600 MB", 1, 1, pipe=False)

    def memory(self) -> Rows:
        """The host process's peak, for 2 GB each way."""
        big = self.data / "big.txt"
        with big.open("wb") as file:
            file.writelines([(b"x" * 9_998 + b"\t\n") * 1000] * 200)
        peak = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
        peak += (
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == 'darwin' else 1e3))"
        )
        commands: dict[str, list[str | Path]] = {
            "`put`": ["put", big],
            "`get`": ["get", big.name, big, "--force"],
            "`run`, piped": ["run", "wordcount", f"--input=hdfs:{big.name}", "--mapper=cat", "--reducers=0"],
        }
        for work, words in commands.items():
            megabytes = float(timed([sys.executable, "-c", peak, HDEV, *words], self.fast.project)[1])
            yield Limit(f"Peak memory of {work}, 2 GB", megabytes, 150, "MB")

    def footprint(self) -> Rows:
        imports = [sys.executable, "-c", "import typer, rich.console"]
        pairs = [(timed([HDEV, "--help"])[0], timed(imports)[0]) for _ in range(15)]
        own, floor = (statistics.median(side) for side in zip(*pairs, strict=True))
        yield Limit("`hdev --help`, against importing typer and rich", own / floor, 1.5, "×")
        # The gateway's image holds every layer of the others.
        names = [self.fast.build()[-1], "debian:bookworm-slim"]
        ours, base = (image["Size"] for image in json.loads(subprocess.check_output(["docker", "inspect", *names])))
        yield Limit("Images, above the base", (ours - base) / 1e6, 550, "MB")
