"""Hive scripts as runs, and what Hive may not delete."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import hdev
from support import MAPPER, REDUCER, failure, tree, write

full = pytest.mark.full
TABS = r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'"
OVER_INPUT = f"CREATE EXTERNAL TABLE IF NOT EXISTS t (k string, n int) {TABS} LOCATION '${{hivevar:input}}';"


def test_each_run_reads_its_own_input(hadoop, job, tmp_path):
    folder = job({"sum.hql": f"{OVER_INPUT}\nSELECT sum(n) FROM t;"})
    write(tmp_path, {"a.txt": "a\t1", "it's {odd}/b.txt": "b\t2", "c/1.txt": "c\t3", "c/deep/2.txt": "c\t4"})
    hadoop.put("a.txt", "c")
    sums = {"a.txt": "1", "it's {odd}": "2", "hdfs:c": "7", "hdfs:a.txt": "1"}
    assert {source: hadoop.run(folder, input=source).lines[0] for source in sums} == sums
    assert hadoop.sql("SHOW TABLES") == []
    assert "line 2 of sum.hql took" in hadoop.report().steps[0].remarks[1]


@full
def test_two_runs_at_once_do_not_share_the_table_over_their_input(hadoop, job):
    folder = job({"sum.hql": f"{OVER_INPUT}\nSELECT sum(n) FROM t;"})
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: hadoop.run(folder, text=f"a\t{n}").lines, "1234")) == [[n] for n in "1234"]


def test_a_transform_runs_the_jobs_script_and_fails_with_its_traceback(hadoop, job):
    script = f"{OVER_INPUT}\nADD FILE lib/half.py;\nSELECT TRANSFORM (n) USING 'python half.py' AS n FROM t;"
    half = "import os, sys\nfor line in sys.stdin:\n    print(int(os.environ['WHOLE']) // int(line))\n"
    folder = job({"a.hql": script, "lib/half.py": half})
    assert hadoop.run(folder, text="a\t2", cmdenv={"WHOLE": "8"}).lines == ["4"]
    said = str(failure(hadoop, folder, text="a\t0", cmdenv={"WHOLE": "8"}))
    assert said.startswith("a.hql, line 3: the command of TRANSFORM exited with code 1")
    assert 'File "half.py", line 3' in said
    assert "ZeroDivisionError" in "".join(hadoop.logs())


@full
def test_a_transform_has_the_jobs_python_packages_and_edited_files(hadoop, job):
    script = "ADD FILES a.py n.txt; SELECT TRANSFORM (1) USING 'a.py' AS s"
    program = "import sys, six\nsys.stdin.read()\nprint six.PY2, open('n.txt').read()"
    for text in ("one", "two"):  # Hive itself takes a file of the same length for unchanged.
        folder = job({"a.hql": script, "a.py": program, "n.txt": text, "requirements.txt": "six"})
        assert hadoop.run(folder).lines == [f"True {text}"]


@pytest.mark.parametrize("source", ["hdfs:data", pytest.param("data", marks=full)])
def test_nothing_that_a_script_does_reaches_its_input(hadoop, job, tmp_path, source):
    hadoop.put(write(tmp_path / "data", {"a.txt": "a\t1\n"}))
    purged = f"CREATE TABLE t (k string, n int) {TABS} LOCATION '${{input}}';"
    reads = f"{OVER_INPUT} SELECT k FROM t"
    loads = f"CREATE TABLE IF NOT EXISTS copy (k string, n int) {TABS}; LOAD DATA INPATH '${{input}}'"
    for script in (f"{purged} DROP TABLE t;", f"{loads} INTO TABLE copy;", f"{loads} OVERWRITE INTO TABLE copy;"):
        assert hadoop.run(job({"a.hql": script + reads}), input=source).lines == ["a"]
    assert hadoop.sql("SELECT * FROM copy") == [("a", 1)]
    changes = ["INSERT OVERWRITE TABLE t VALUES ('b', 2)", "TRUNCATE TABLE t", "dfs -rm -r ${input}"]
    changes += ["INSERT OVERWRITE DIRECTORY '${input}' SELECT 1", "INSERT INTO t VALUES ('b', 2)"]
    for change in changes:
        assert "hdev does not let Hive" in str(failure(hadoop, job({"a.hql": purged + change}), input=source)), change
    assert hadoop.run(job({"a.hql": reads}), input=source).lines == ["a"]
    assert [entry.name for entry in hadoop.ls("data")] == ["a.txt"]


@full
def test_hdevs_records_and_the_containers_files_stay(hadoop, hive_cluster, job):
    write(hive_cluster.project / "jobs", {"mine/a.txt": "mine"})
    result = hadoop.run(job({"a.hql": "SELECT 'kept'"}))
    for place in (result.output, "file:///app/mine"):
        hadoop.sql(f"CREATE TABLE t (s string) LOCATION '{place}'; DROP TABLE t")
    hadoop.sql(f"CREATE TABLE t (s string); LOAD DATA INPATH '{result.output}' INTO TABLE t")
    for place in ("/", "/hdev", "/hdev/x", ".", result.output, "file:///app/mine", "file:///data"):
        with pytest.raises(hdev.JobFailed, match=r"hdev does not let Hive|home folder"):
            hadoop.sql(f"INSERT OVERWRITE DIRECTORY '{place}' SELECT 1")
    assert list(result) == ["kept"] == [row[0] for row in hadoop.sql("SELECT * FROM t")]
    assert tree(hive_cluster.project / "jobs/mine") == {"a.txt": b"mine"}


@full
def test_a_table_can_read_the_home_folder_but_not_empty_it(hadoop, tmp_path):
    hadoop.put(write(tmp_path, {"a.txt": "kept", "b.txt": "b"}) / "a.txt")
    hadoop.sql("CREATE TABLE t (s string) LOCATION '.'")
    for change in ("INSERT OVERWRITE TABLE t SELECT 'z'", "TRUNCATE TABLE t", "dfs -rm -r ."):
        with pytest.raises(hdev.JobFailed, match="home folder"):
            hadoop.sql(change)
    with pytest.raises(hdev.JobFailed, match="home folder"):
        hadoop.sql("LOAD DATA LOCAL INPATH 'b.txt' OVERWRITE INTO TABLE t")
    assert hadoop.sql("SELECT * FROM t") == [("kept",)]
    hadoop.sql("DROP TABLE t; CREATE DATABASE at_home LOCATION '.'; DROP DATABASE at_home")
    assert b"".join(hadoop.cat("a.txt")) == b"kept"


@full
@pytest.mark.parametrize(
    ("script", "message"),
    [
        (OVER_INPUT, "The table t exists already"),
        ("ALTER TABLE p ADD IF NOT EXISTS PARTITION (d = 'x') LOCATION '${input}'", "That partition of p exists"),
        ("ALTER TABLE t SET LOCATION '${input}'", "ends with the run"),
        ("CREATE DATABASE IF NOT EXISTS d LOCATION '${input}'", "ends with the run"),
    ],
)
def test_a_location_in_the_input_is_never_ignored_and_never_outlives_the_run(hadoop, job, script, message):
    hadoop.sql("CREATE TABLE t (n int); CREATE TABLE p (n int) PARTITIONED BY (d string)")
    hadoop.sql("ALTER TABLE p ADD PARTITION (d = 'x')")
    assert message in str(failure(hadoop, job({"a.hql": script}), text="1"))
    added = "ALTER TABLE p ADD IF NOT EXISTS PARTITION (d = 'y') LOCATION '${input}'; SELECT * FROM p"
    assert hadoop.run(job({"a.hql": added}), text="1").lines == ["1\ty"]
    assert hadoop.sql("SHOW PARTITIONS p") == [("d=x",)]


@full
def test_an_empty_output_is_the_result(hadoop, job):
    script = "SELECT 3; INSERT OVERWRITE DIRECTORY '${output}' SELECT n FROM (SELECT explode(array(1)) n) t WHERE n > 1"
    assert hadoop.run(job({"a.hql": script})).lines == []


@full
def test_the_rows_of_one_step_are_a_table_for_the_next(hadoop, job):
    files = {"job.toml": '[[steps]]\nhive = "a.hql"\n[[steps]]\nhive = "b.hql"'}
    files["b.hql"] = f"{OVER_INPUT} SELECT length(k), k IS NULL FROM t"
    assert hadoop.run(job(files | {"a.hql": r"SELECT 'a\\b', 1; SELECT NULL, 2"})).lines == ["3\tfalse", "NULL\ttrue"]
    assert "has a tab" in str(failure(hadoop, job({"a.hql": r"SELECT 'a\tb', 1"})))


def test_a_local_directory_is_replaced_only_if_hive_wrote_it(hadoop, job):
    folder = job({"a.hql": "INSERT OVERWRITE LOCAL DIRECTORY '${to}' SELECT ${n}", "mine/000000_0": "mine"})
    for number in "12":
        hadoop.run(folder, hivevar={"to": "new/out", "n": number})
        assert (folder / "new/out/000000_0").read_text() == f"{number}\n"
    write(folder, {"new/out/000000_0": "3\n"})
    before = tree(folder)
    for target in ("mine", "new/out", ".", "a.hql"):
        with pytest.raises(hdev.UsageError, match="Hive may not replace it"):
            hadoop.run(folder, hivevar={"to": target, "n": "1"})
    assert tree(folder) == before


@full
def test_a_pipeline_mixes_hive_and_streaming(hadoop, job):
    steps = ['mapper = "mapper.py"\nreducer = "reducer.py"', 'hive = "top.hql"', 'mapper = "tr a-z A-Z"']
    files = {"job.toml": "".join(f"[[steps]]\n{step}\n" for step in steps), "mapper.py": MAPPER, "reducer.py": REDUCER}
    top = f"{OVER_INPUT} INSERT OVERWRITE DIRECTORY '${{hivevar:output}}' {{}} SELECT * FROM t WHERE n > 1"
    assert hadoop.run(job(files | {"top.hql": top.replace("{}", TABS)}), text="a b b").lines == ["B\t2"]
    with pytest.raises(hdev.UsageError, match="table in ORC"):
        hadoop.run(job({"top.hql": top.replace("{}", "STORED AS ORC")}), text="a b b")


@full
def test_an_output_is_kept_replaced_and_never_printed_without_its_partitions(hadoop, command, job):
    script = "CREATE EXTERNAL TABLE o (n int) PARTITIONED BY (p int) LOCATION '${output}'; INSERT INTO o VALUES (1, 2)"
    folder = job({"a.hql": script})
    with pytest.raises(hdev.HdevError, match="lack the column p"):
        hadoop.run(folder)
    for _ in range(2):
        assert "is not printed" in command("run", folder, "--output=out", "--force").stderr
    assert tree(command.folder / "out") == {"_SUCCESS": b"", "p=2/000000_0": b"1\n"}


@full
def test_settings_side_files_and_the_time_limit_apply(hadoop, job, tmp_path):
    write(tmp_path, {"list.txt": "b\n"})
    script = "SELECT '${hiveconf:my.own}', k FROM (SELECT TRANSFORM (1) USING 'cat words -' AS k) t WHERE k = 'b'"
    options = {"properties": {"my.own": "x y"}, "files": {"words": "list.txt"}}
    assert hadoop.run(job({"a.hql": script}), **options).lines == ["x y\tb"]
    with pytest.raises(hdev.UsageError, match=r"hive\.nope"):
        hadoop.run(job({}), properties={"hive.nope": "1"})
    assert "timed out" in str(failure(hadoop, job({"a.hql": "SELECT TRANSFORM (1) USING 'sleep 3600'"}), timeout=8))
