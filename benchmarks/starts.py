"""The cases that time `hdev up`. Each start has the other sides' clusters stopped."""

import time

from benchmarks import inputs
from benchmarks.bench import Bench
from benchmarks.idle import sample
from benchmarks.inputs import Text
from benchmarks.measuring import alternate, check
from benchmarks.report import Limit, Results, Row
from benchmarks.sides import Side

FIRST_JOB_SECONDS, IDLE_SECONDS = 10, 60
# With a single block, Hadoop would skip the wait that ends its safe mode.
STORED_FILES = 5
_HDFS_UP, _HDFS_PUT = "First `up` of HDFS alone", "The first `put` after that, of five files"


def first_up(bench: Bench) -> Results:
    up = Row("First `up`, images built", {"stock": 3.6})
    job = Row("One line, as the first job, ten seconds after `up`", {"stock": 10})
    kept = _kept(bench)
    for side in alternate(bench.rounds(fast=5, stock=3)):
        side.destroy()
        bench.use()
        up.add(side.name, side.up())
        due = time.monotonic() + FIRST_JOB_SECONDS
        side.store(bench.line)
        time.sleep(max(0, due - time.monotonic()))
        job.add(side.name, side.count(bench.one_line))
        side.store(kept)  # Spares `restart` a start of each cluster.
    yield up
    yield job


def hdfs_alone(bench: Bench) -> Results:
    up = Row("First `up` of HDFS alone, against stock's whole cluster", {"stock": 5})
    for side in alternate(bench.rounds(fast=5, baseline=0, stock=3)):
        side.destroy()
        bench.use()
        up.add(side.name, side.up("--services=hdfs") if side is bench.fast else side.up())
    yield up
    bench.stock.destroy()
    bench.fast.up()
    bench.fast.store(_kept(bench))
    time.sleep(IDLE_SECONDS)
    yield Limit(
        "Idle memory of HDFS alone, a minute after a `put`", sample(bench.fast.containers()).mebibytes, 250, " MiB"
    )
    bench.fast.destroy()


def kerberos(bench: Bench) -> Results:
    side, kept = bench.fast, _kept(bench)
    ups, puts = ({"simple": Row(work), "kerberos": Row(f"{work}, under Kerberos")} for work in (_HDFS_UP, _HDFS_PUT))
    side.hdev("up", "--services=hdfs", "--security=kerberos")  # This builds the KDC's image.
    for security in alternate(dict.fromkeys(ups, 5 * bench.scale)):
        side.destroy()
        bench.use()
        ups[security].add(side.name, side.up("--services=hdfs", f"--security={security}"))
        puts[security].add(side.name, side.put(kept.folder, "timed"))
    side.destroy()
    yield from (*ups.values(), *puts.values())
    ratio = ups["kerberos"].median(side.name) / ups["simple"].median(side.name)
    yield Limit("First `up` under Kerberos, against HDFS alone without Kerberos", ratio, 1.5, "×")


def restart(bench: Bench) -> Results:
    kept = _kept(bench)
    content = b"".join(path.read_bytes() for path in sorted(kept.folder.iterdir()))

    def attempt(side: Side) -> float:
        if kept.folder not in side.stored:
            side.up()
            side.store(kept)
        bench.use()
        seconds = side.up()
        check(side.name, side.hdev("cat", kept.folder.name).stdout, content)
        return seconds

    yield bench.measure(Row("`up` after `down`, with data"), bench.rounds(stock=3), attempt)


def _kept(bench: Bench) -> Text:
    return inputs.prose(bench.data / "kept", 200 * STORED_FILES, STORED_FILES)
