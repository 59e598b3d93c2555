"""Runs that share an application behave as if each had its own."""

import os
import random
import re
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

import hdev
from spark_scripts import UNSHARED, WORD_COUNT, script
from support import application, eventually, failure, write

full = pytest.mark.full
# Each piece looks at some state, prints it, and changes it. N is a number that differs from script to script.
_PIECES = [
    "print(spark.conf.get('spark.sql.shuffle.partitions')); spark.conf.set('spark.sql.shuffle.partitions', N + 1)",
    "print([t.name for t in spark.catalog.listTables()]); spark.range(N).createOrReplaceTempView('v')",
    "print(spark.catalog.tableExists('global_temp.g')); spark.range(N).createOrReplaceGlobalTempView('g')",
    "spark.range(N).write.mode('append').saveAsTable('t'); print(spark.table('t').count())",
    "print(spark.catalog.databaseExists('d')); spark.sql('CREATE DATABASE IF NOT EXISTS d')",
    "print(spark.catalog.functionExists('f')); spark.udf.register('f', lambda: N);"
    "print(spark.sql('SELECT f()').first())",
    "rows = spark.range(5); print(rows.storageLevel.useMemory); rows.cache().count()",
    "print(sc.getCheckpointDir() is None); sc.setCheckpointDir('checkpoints')",
    "print(sc.getLocalProperty('p')); sc.setLocalProperty('p', 'N'); sc.setLogLevel('ERROR')",
    "print(everywhere(lambda: (getattr(os, 'mark', N), setattr(os, 'mark', N))[0]))",
    "print(everywhere(lambda: os.environ.setdefault('MARK', 'N')))",
    "print(everywhere(lambda: __import__('helper').VALUE), everywhere(lambda: open('value.txt').read()))",
    "print(everywhere(lambda: [n for n in os.listdir() if n.startswith('left') and n != 'leftN']));"
    "everywhere(lambda: open('leftN', 'w').close())",
    "total = sc.accumulator(0); sc.parallelize(range(N)).foreach(total.add); print(total.value)",
    "shared = sc.broadcast({'a': N}); print(everywhere(lambda: shared.value))",
    "print(sc.defaultParallelism, sc.parallelize('abcdefg').map(lambda c: (c, N)).reduceByKey(max).glom().collect())",
    "print(spark.range(N * 9).groupBy(F.udf(lambda n: n % 3)('id')).count().collect())",
    "print(spark.sql(\"SELECT string(timestamp_seconds(0)), try_cast('x' AS int)\").first())",
    "print(sc.appName, [(k, v) for k, v in sorted(sc.getConf().getAll()) if k.endswith(('option', 'timeZone'))])",
    "print(sc.getConf().get('spark.executor.memory'), sc.getConf().get('spark.serializer'))",
    "print(spark.conf.get('spark.sql.globalTempDatabase'), everywhere(lambda: os.environ.get('SET')))",
    "try: everywhere(lambda: 1 / 0)\nexcept Exception as error: print('ZeroDivisionError' in str(error))",
]
_SPOILERS = [
    "sc.addPyFile('lib/added.py'); print(everywhere(lambda: __import__('added').VALUE))",
    "conf = getattr(sc, '_js' + 'c').hadoopConfiguration(); print(conf.get('x')); conf.set('x', 'N')",
    "spark.stop(); spark = SparkSession.builder.config('spark.default.parallelism', 3).getOrCreate();"
    "sc = spark.sparkContext; print(sc.defaultParallelism)",
    "print(spark.sql(\"SELECT reflect('java.lang.System', 'setProperty', 'p', 'N')\").first()[0])",
]
_SETTINGS = [
    {"spark_app_name": "named"},
    {"spark_some_config_option": "some-value"},
    {"spark_sql_session_timeZone": "Asia/Tokyo"},
    {"spark_sql_shuffle_partitions": "3"},
]
_FIXED_SETTINGS = [
    {"spark_executor_memory": "600m"},
    {"spark_default_parallelism": "5"},
    {"spark_sql_globalTempDatabase": "global_temp", "spark_executorEnv_SET": "yes"},
]
_EVERYWHERE = """
def everywhere(look):
    return sorted(set(map(repr, sc.parallelize(range(4), 4).map(lambda _: look()).collect())))
"""


def _generated(chance, number, pieces):
    conf = chance.choice([{}, *_SETTINGS]) | (chance.choice(_FIXED_SETTINGS) if chance.random() < 0.15 else {})
    body = _EVERYWHERE + re.sub(r"N\b", str(number), "\n".join(pieces))
    value = f"VALUE = {number}"
    return {**script(body, **conf), "helper.py": value, "lib/added.py": value, "value.txt": value}


def _compare(cluster, tmp_path, jobs):
    """Runs the jobs one after another on shared applications, and then each on its own. Returns the shared ones."""
    folders = [write(tmp_path / str(number), files) for number, files in enumerate(jobs)]
    results = {}
    for properties in ({}, UNSHARED):
        for folder in folders:
            with cluster.workspace() as hadoop:
                result = hadoop.run(folder / "main.py", properties=properties)
                results.setdefault(folder, []).append((result.lines, result.application_ids[0]))
    for folder, ((shared, _), (alone, _)) in results.items():
        assert shared == alone, (folder / "main.py").read_text()
    assert len({alone for _, (_, alone) in results.values()}) == len(jobs)
    return [shared for (_, shared), _ in results.values()]


def test_nothing_passes_from_one_run_to_the_next(hadoop, job):
    results = [hadoop.run(job(_generated(random.Random(0), number, _PIECES))) for number in (2, 3, 2)]
    assert results[0].lines == results[2].lines != results[1].lines
    assert results[0].application_ids == results[2].application_ids


@full
def test_generated_scripts_print_the_same_on_a_shared_application_and_on_their_own(spark_cluster, tmp_path):
    chance = random.Random(os.environ.get("SEED", "1"))
    jobs = []
    for number in range(2, 16):
        spoilers = [_SPOILERS[number // 4 % 3]] if number % 4 == 0 else []
        jobs.append(_generated(chance, number, [*chance.sample(_PIECES, 12), *spoilers]))
    assert len(set(_compare(spark_cluster, tmp_path, jobs))) < len(jobs) - 3


@full
@pytest.mark.parametrize("spoiler", _SPOILERS)
def test_a_run_that_spoils_its_application_is_the_last_on_it(hadoop, job, spoiler):
    first, second = (hadoop.run(job(_generated(random.Random(0), 2, [spoiler])) / "main.py") for _ in range(2))
    assert first.lines == second.lines
    assert set(first.application_ids).isdisjoint(second.application_ids)


@full
def test_runs_at_once_each_get_their_own_result(spark_cluster, job):
    folder = job({"wc.py": WORD_COUNT})

    def count(number):
        with spark_cluster.workspace() as hadoop:
            return hadoop.run(folder, text=f"w{number} " * number).lines

    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(count, range(1, 11))) == [[f"w{number}\t{number}"] for number in range(1, 11)]


def _is_running(cluster, result):
    return application(cluster, result.application_ids[0])["state"] == "RUNNING"


@full
def test_a_waiting_application_ends_when_idle(hadoop, spark_cluster, job):
    result = hadoop.run(job({"wc.py": WORD_COUNT}), text="a", properties={"spark.hdev.idleSeconds": 8})
    assert _is_running(spark_cluster, result)
    eventually(lambda: not _is_running(spark_cluster, result))


@full
def test_a_waiting_application_outlives_prune_and_does_not_hold_off_a_restart(cli):
    cli.write({"wc.py": WORD_COUNT, "a.txt": "a"})
    cluster = hdev.Cluster("default", project=cli.folder)
    result = cluster.run(cli.folder / "wc.py", text="a")
    cli("prune", "--keep=0")
    assert _is_running(cluster, result)
    with cluster.stopped("spark"):
        assert "spark" in cli.error("run", "wc.py", "--input=a.txt", code=3)
    eventually(lambda: not _is_running(cluster, result))
    cli("run", "wc.py", "--input=a.txt")
    cli("up", "-Dio.file.buffer.size=8192")
    assert cli("run", "wc.py", "--input=a.txt").stdout == "a\t1\n"


def _footprint(cluster):
    """Returns the application, and the megabytes and the number of processes of its driver and its executor."""
    (running,) = requests.get(f"{cluster.urls.yarn}/ws/v1/cluster/apps?states=RUNNING").json()["apps"]["app"]
    listing = "ps -eo rss=,args= | grep -E 'hdev_spark[.]|org[.]apache[.]spark[.]' | grep -v bash"
    texts = (cluster.exec("sh", "-c", listing, service=name).stdout for name in ("spark", "nodemanager"))
    rows = [line.split() for text in texts for line in text.splitlines()]
    return running["id"], sum(int(row[0]) for row in rows) // 1024, len(rows)


@full
def test_a_hundred_runs_with_failures_and_kills_leave_little_more_than_forty_do(cli):
    cluster = hdev.Cluster("default", project=cli.folder)
    works = "spark.range(50_000).cache().groupBy(F.udf(lambda n: n % 7)('id')).count().collect()\n"
    works += (
        "big = sc.broadcast(os.urandom(2_000_000)); print(sc.parallelize([0]).map(lambda _: len(big.value)).first())"
    )
    bodies = {"works": works, "fails": f"{works}\nsc.parallelize([0]).map(lambda n: 1 / n).count()"}
    bodies["killed"] = f"{works}\nos.kill(os.getpid(), 9)"
    for name, body in bodies.items():
        cli.write({f"{name}/main.py": script(textwrap.dedent(body))["main.py"]})
    seen = []
    for number in range(1, 101):
        if number in (3, 6, 9) or number % 5 == 2:
            failure(cluster, cli.folder / ("killed" if number in (3, 6, 9) else "fails"))
        else:
            assert cluster.run(cli.folder / "works").lines == ["2000000"]
        if number in (40, 100):
            seen.append(_footprint(cluster))
    print(*seen)
    (first_id, megabytes, processes), (last_id, later_megabytes, later_processes) = seen
    assert first_id == last_id
    assert later_processes <= processes + 2
    assert later_megabytes <= megabytes * 1.2
