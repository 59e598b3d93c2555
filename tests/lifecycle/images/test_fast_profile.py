"""Jobs made from seeds give on the fast profile what they give on stock, and what a model in plain Python gives."""

import gzip
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import zip_longest

import pytest

import hdev
import seeded_java
from seeded_jobs import COMPARATORS, SCRIPT, TRAITS, Job, traits_of
from support import write

# A job takes half a minute on stock, so these few were picked to cover everything.
STOCK_SEEDS = (1279, 4015, 409, 64, 178, 222, 703, 712, 791, 848, 26)
MODEL_SEEDS = (4015, 595, *range(1325, 1350), 1279)
# Room for three jobs at once, and no second attempts that the job did not cause.
STOCK_SETTINGS = """
    profile = "stock"

    [properties]
    "yarn.scheduler.capacity.maximum-am-resource-percent" = "0.5"
    "yarn.app.mapreduce.am.resource.mb" = "1024"
    "mapreduce.job.reduce.slowstart.completedmaps" = "1.0"
    "mapreduce.map.speculative" = "false"
    "mapreduce.reduce.speculative" = "false"
"""
# These measure a whole JVM, so tasks that share one must not show them.
OF_A_JVM = re.compile(r"FILE: |CPU time|GC time|.*(memory|heap usage) \(bytes\)")
SHUFFLED_BYTES = {"Map output materialized bytes", "Reduce shuffle bytes"}


def seeds(all_of_them, quick):
    return [pytest.param(seed, marks=() if seed in all_of_them[:quick] else pytest.mark.full) for seed in all_of_them]


def may_differ(job):
    names = {"Spilled Records"}  # It counts trips to the disk, which depend on buffers.
    if {"combiner", "tiny sort buffer"} <= job.traits:  # A combiner runs once for each spill.
        names |= {"Combine input records", "Combine output records", "Reduce input records", *SHUFFLED_BYTES}
    if "compressed map output" in job.traits and ("combiner" not in job.traits or "ties" in job.traits):
        names |= SHUFFLED_BYTES  # How well it packs depends on the order within a key.
    return names


def may_be_absent(group, name):
    """A reducer in the master fetches nothing, so it need not count fetches."""
    of_fetching = group == "Shuffle Errors" or name in ("Shuffled Maps", "Failed Shuffles", "Merged Map outputs")
    return OF_A_JVM.match(name) or of_fetching or name == "Spilled Records"


@dataclass(repr=False)
class Outcome:
    parts: dict
    # By group and name, without the Job Counters: those tell where tasks ran and for how long.
    counters: dict
    in_master: bool
    attempts: list


def run(workspace, job, folder):
    # A map reads its split, which holds the path. So that is the same on every cluster.
    place, hdfs = f"/tmp/seed-{job.seed}", workspace.hdfs
    try:
        for name, content in job.files.items():
            hdfs.write(f"{place}/{name}", content, overwrite=True)
        result = workspace.run(write(folder, {"script.py": SCRIPT}), input=f"hdfs:{place}", timeout=600, **job.options)
    finally:
        hdfs.delete(place, recursive=True)
    parts = {}
    for entry in workspace.ls(f"{result.output}/part-*"):
        content = b"".join(workspace.cat(entry.path))
        parts[entry.name] = (gzip.decompress(content) if entry.name.endswith(".gz") else content).splitlines(True)
    groups = dict(result.counters)
    in_master = "NUM_UBER_SUBMAPS" in groups.pop("Job Counters")
    counters = {(group, name): value for group in groups for name, value in groups[group].items()}
    return Outcome(parts, counters, in_master, [log.task for log in workspace.task_logs(result.id)])


def assert_same_parts(got, wanted):
    """Names the first difference only: pytest would take minutes to show them all."""
    assert got.keys() == wanted.keys()
    for name in wanted:
        for number, (line, other) in enumerate(zip_longest(got[name], wanted[name], fillvalue=b""), 1):
            if line != other:
                pytest.fail(f"Line {number} of {name} is {line[-80:]}, not {other[-80:]}")


def assert_as_modelled(outcome, job):
    model = job.model()
    assert_same_parts(outcome.parts, model)
    read, written = sum(map(len, job.records)), sum(map(len, model.values()))
    wanted = {("Map-Reduce Framework", f"Map {side} records"): read for side in ("input", "output")}
    wanted["Own", "map"] = read
    if job.reducers:
        wanted["Own", "reduce"] = wanted["Map-Reduce Framework", "Reduce output records"] = written
    assert {name: outcome.counters.get(name) for name in wanted} == wanted
    if job.harm:
        second = f"_{job.harm.split()[1][0]}_000000_1"
        assert any(attempt.endswith(second) for attempt in outcome.attempts)


@pytest.fixture(scope="module")
def stock(shared):
    shared.write({"hdev.toml": STOCK_SETTINGS})
    shared("up")
    return hdev.Cluster(project=shared.folder)


@pytest.fixture(scope="module")
def on_stock(request, shared, stock):
    """A future for each seed that this run of pytest will ask for."""
    asked = [item.callspec.params["seed"] for item in request.session.items if "on_stock" in item.fixturenames]
    with ThreadPoolExecutor(3) as pool:
        yield {seed: pool.submit(run, stock, Job(seed), shared.folder / f"job-{seed}") for seed in asked}
        pool.shutdown(cancel_futures=True)


@pytest.mark.parametrize("seed", seeds(STOCK_SEEDS, quick=0))
def test_fast_gives_the_output_and_counters_of_stock(on_stock, hadoop, tmp_path, seed):
    job = Job(seed)
    print(sorted(job.traits))
    fast, stock = run(hadoop, job, tmp_path), on_stock[seed].result()
    assert_as_modelled(stock, job)
    assert_same_parts(fast.parts, stock.parts)
    assert_as_modelled(fast, job)

    assert [key for key in stock.counters if key not in fast.counters and not may_be_absent(*key)] == []
    of_a_jvm = [key for key in fast.counters if OF_A_JVM.match(key[1])]
    compared = [key for key in fast.counters if key not in of_a_jvm and key[1] not in may_differ(job)]
    assert {key: fast.counters[key] for key in compared} == {key: stock.counters.get(key) for key in compared}
    assert ("File System Counters", "HDFS: Number of bytes read") in compared
    assert (fast.in_master, stock.in_master) == (job.in_master, False)
    assert bool(of_a_jvm) != job.in_master, of_a_jvm


@pytest.mark.full
@pytest.mark.parametrize("seed", [0, 1, 2, 5, 7])
def test_a_java_job_gives_the_output_and_counters_of_stock(stock, hadoop, job, seed):
    files, text = seeded_java.generate(seed)

    def outcome(workspace):
        result = workspace.run(job(files), text=text)
        parts = {part.name: b"".join(workspace.cat(part.path)) for part in workspace.ls(f"{result.output}/part-*")}
        counts = result.counters["Map-Reduce Framework"].items()
        records = {name: count for name, count in counts if name.endswith(("put records", "groups", "output bytes"))}
        return parts, records, result.counters["Main$Own"], "NUM_UBER_SUBMAPS" in result.counters["Job Counters"]

    *fast, in_master = outcome(hadoop)
    assert (*fast, not in_master) == outcome(stock)
    assert in_master


@pytest.mark.parametrize("seed", seeds(MODEL_SEEDS, quick=3))
def test_fast_gives_the_output_of_the_model(hadoop, tmp_path, seed):
    job = Job(seed)
    print(sorted(job.traits))
    fast = run(hadoop, job, tmp_path)
    assert_as_modelled(fast, job)
    assert fast.in_master == job.in_master


def uncovered(chosen):
    """The traits, alone or together, that no job of these seeds has."""
    alone = [{trait} for trait in TRAITS - {"failed map", "failed reduce"}]
    # What the collector that groups keys must handle, and what makes it hand over.
    handled = ("combiner", "no combiner", "partitioner", "compressed map output", "huge keys", "empty keys")
    grouped = [{"repeating keys", "several reducers", trait} for trait in handled]
    others = [
        *({"repeating keys", comparator} for comparator in COMPARATORS),
        {"distinct keys", "no combiner"},
        {"repeating keys", "tiny sort buffer", "no combiner"},
        {"repeating keys", "tiny sort buffer", "combiner"},
        {"several reducers", "shuffle to disk"},
        {"several reducers", "killed map"},
    ]
    in_master = [traits_of(seed) for seed in chosen if Job(seed).in_master]
    of_text = [traits for traits in in_master if not traits & {"typed bytes", "no reducer"}]
    groupable = [traits for traits in of_text if not traits & {"tiny sort buffer", *COMPARATORS}]
    missing = [
        wanted
        for combinations, jobs in ((alone, in_master), (others, of_text), (grouped, groupable))
        for wanted in combinations
        if not any(wanted <= traits for traits in jobs)
    ]
    return missing if len(in_master) < len(chosen) else [*missing, {"a failed attempt"}]


@pytest.mark.parametrize("chosen", [STOCK_SEEDS, MODEL_SEEDS], ids=["stock", "model"])
def test_the_seeds_cover_every_trait(chosen):
    assert uncovered(chosen) == []
