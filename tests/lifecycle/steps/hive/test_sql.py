"""`hdev sql` and `hadoop.sql`."""

import csv
import datetime
import io
import json
import os
import pty
import random
import select
import signal
import subprocess
from decimal import Decimal

import pytest

import hdev
from support import HDEV, eventually, write

full = pytest.mark.full
ODD = 'a\tb\nc\r\\ "q" ,;--é\x01'
ODD_IN_SQL = r"""'a\tb\nc\r\\ "q" ,;--é\001'"""
SLEEPS = "SELECT TRANSFORM (n) USING 'sleep 3600' FROM (SELECT explode(array(1)) n) t"


def test_a_file_as_windows_saves_it_is_loaded_and_grouped(hadoop, tmp_path):
    write(tmp_path, {"da ta/a%20b.csv": "\ufeffé,1\r\nb,2\r\n".encode(), "da ta/c:d.csv": "é,5".encode("utf-16")})
    script = "CREATE TABLE t (k string, n int) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';\n"
    script += "LOAD DATA LOCAL INPATH '${hivevar:folder}' INTO TABLE t; -- it's loaded; now\n"
    write(tmp_path, {"load.hql": script.replace("\n", "\r\n").encode("utf-8-sig")})
    assert hadoop.sql(file="load.hql", hivevar={"folder": "da ta"}) == []
    rows = hadoop.sql("SELECT k, sum(n) total FROM t GROUP BY k ORDER BY k")
    assert (rows.columns, rows) == (["k", "total"], [("b", 2), ("é", 6)])


def test_values_have_pythons_types(hadoop):
    cases = {
        "1Y": 1,
        "9007199254740993L": 2**53 + 1,
        "1e-20": 1e-20,
        "CAST(0.1 AS float)": 0.1,
        "12345678901234567890.10BD": Decimal("12345678901234567890.1"),
        "NULL": None,
        "false": False,
        "unhex('00ff')": b"\0\xff",
        ODD_IN_SQL: ODD,
        "date'2024-02-29'": datetime.date(2024, 2, 29),
        "timestamp'2024-01-02 03:04:05.5'": datetime.datetime(2024, 1, 2, 3, 4, 5, 500000),
        "CAST('2024-01-02 03:00:00 UTC' AS timestamp with local time zone)": datetime.datetime(
            2024, 1, 2, 3, tzinfo=datetime.UTC
        ),
        "-interval '1 02:00:00' day to second": -datetime.timedelta(hours=26),
        f"map(1, array({ODD_IN_SQL}, NULL), 2, NULL)": {1: [ODD, None], 2: None},
        "array(named_struct('a b', 1.5, 'd', date'2024-01-01', 'e', array()))": [
            {"a b": Decimal("1.5"), "d": datetime.date(2024, 1, 1), "e": []}
        ],
    }
    (row,) = hadoop.sql(f"SELECT {', '.join(cases)}")
    assert [(type(value), value) for value in row] == [(type(value), value) for value in cases.values()]


def test_each_format_keeps_tabs_line_ends_and_nulls(command):
    query = f"SELECT {ODD_IN_SQL} s, NULL n, '' e, map(1, 2.5) m, count(*) c FROM (SELECT explode(array(1))) t"
    assert command("sql", query).stdout == 'a\\tb\\nc\\r\\\\ "q" ,;--é\x01\tNULL\t\t{1:2.5}\t1\n'
    as_json = json.loads(command("sql", "--format=json", stdin=query).stdout)
    assert as_json == [{"s": ODD, "n": None, "e": "", "m": {"1": 2.5}, "c": 1}]
    text = subprocess.check_output([HDEV, "sql", "--format=csv", query], cwd=command.folder).decode()
    assert list(csv.reader(io.StringIO(text, newline=""))) == [list("snemc"), [ODD, "", "", "{1:2.5}", "1"]]
    assert ',,"",' in text


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("SELECT 1;\n-- ;\nSELECT a,\n\n  b c d", "Line 5: .*'d'"),
        ("SELECT 1;\nSELECT * FROM nope", "Line 2: Table not found 'nope'"),
        ("SELECT '${date}'", r"\$\{date\} has no value"),
        ("SELECT 'a;\n", "Line 1: The quote ' is never closed"),
        ("SELECT n, assert_true(n < 2) FROM (SELECT explode(array(1, 2)) n) t ORDER BY n", "Line 1: ASSERT_TRUE"),
        *(
            pytest.param(*case, marks=full)
            for case in [
                ("CREATE TABLE t (a int); CREATE TABLE t (a int)", "Line 1: Table .* already exists"),
                ("CREATE TABLE t (date string)", "backticks"),
                ("CREATE TABLE t (a int); LOAD DATA INPATH 'x' INTO TABLE t", "LOAD DATA LOCAL"),
                ("CREATE TABLE t (a int); UPDATE t SET a = 1", "transactional"),
                ("SELECT ${n}", "has no value"),
                ("dfs -cat nope", "No such file"),
                ("SELECT array(unhex('00'))", "hex()"),
                ("SET hive.tez.container.size=999999; SELECT max(n) FROM (SELECT explode(array(1)) n) t", "memory"),
            ]
        ),
    ],
)
def test_an_error_has_the_line_and_no_java(hadoop, script, expected):
    with pytest.raises(hdev.JobFailed, match=f"(?s){expected}") as failed:
        hadoop.sql(script)
    assert len(str(failed.value)) < 700
    assert not any(sign in str(failed.value) for sign in ("\tat ", "Exception", "org.apache.hadoop.hive.ql.exec"))


@full
def test_statements_end_where_hive_ends_their_strings_and_comments(hadoop):
    chance, pieces = random.Random(1), {";": ";", "--": "--", "/*": "/*", "*/": "*/", "\n": "\n", "`": "`", " ": " "}
    pieces |= {r"\'": "'", r"\"": '"', r"\\": "\\"}
    gaps = ["", " ", "\n", " -- it's; \"\n", " /* ;' -- */ ", "\n--\n"]
    script, expected = "", []
    for _ in range(150):
        quote, chosen = chance.choice("'\""), chance.choices(list(pieces), k=chance.randrange(6))
        before, between, after = chance.choices(gaps, k=3)
        script += f"{before}SELECT {between}{quote}{''.join(chosen)}{quote}{after};"
        expected.append("".join(map(pieces.get, chosen)))
    with hadoop.sql_session() as session:
        printed = "".join(session.text(script, format="json")).replace("]\n[", ",")
    assert [row["_c0"] for row in json.loads(printed)] == expected


@full
@pytest.mark.parametrize("storage", ["TEXTFILE", "JSONFILE", "ORC", "PARQUET", "AVRO"])
def test_each_storage_keeps_partitions_and_nested_values(hadoop, storage):
    rows = hadoop.sql(f"""
        CREATE TABLE t (a array<int>, m map<string, double>, s struct<x: string>) PARTITIONED BY (p string)
        STORED AS {storage};
        INSERT INTO t SELECT array(1, 2), map('k', 0.5D), named_struct('x', 'é'), p
        FROM (SELECT explode(array('a/b', 'c')) p) partitions;
        SELECT *, count(*) OVER () FROM t ORDER BY p
    """)
    assert rows == [([1, 2], {"k": 0.5}, {"x": "é"}, partition, 2) for partition in ("a/b", "c")]


@full
def test_a_count_sees_the_files_that_were_added_beside_hive(hadoop, tmp_path):
    hadoop.sql("""
        CREATE TABLE t (a string, b string) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde';
        INSERT INTO t VALUES ('x', 'y'); ANALYZE TABLE t COMPUTE STATISTICS
    """)
    hadoop.put(write(tmp_path, {"more.csv": '"a,b",c\n'}) / "more.csv", to="warehouse/t")
    assert hadoop.sql("SELECT count(*) FROM t") == [(2,)]
    assert hadoop.sql("SELECT min(a) FROM t") == [("a,b",)]


@full
def test_a_transactional_table_works_as_the_error_says(hadoop):
    with pytest.raises(hdev.JobFailed) as failed:
        hadoop.sql("CREATE TABLE plain (n int); DELETE FROM plain")
    script = "CREATE TABLE t (n int) STORED AS ORC TBLPROPERTIES ('transactional'='true');"
    script += "INSERT INTO t VALUES (1), (2); UPDATE t SET n = 5 WHERE n = 1; SELECT sum(n) FROM t"
    assert hadoop.sql(failed.value.cure.splitlines()[-1] + script) == [(7,)]


@full
def test_dfs_and_source_use_the_workspaces_home_and_the_hosts_files(hadoop, tmp_path):
    write(tmp_path, {"a b.txt": "one\ntwo\n", "inner.hql": "dfs -mkdir d;\ndfs -put 'a b.txt' d;"})
    assert hadoop.sql("SET hivevar:f=inner; source ${f}.hql; dfs -cat d/*") == [("one",), ("two",)]
    assert hadoop.sql("CREATE EXTERNAL TABLE t (s string) LOCATION 'd'; SELECT * FROM t") == [("one",), ("two",)]
    with pytest.raises(hdev.UsageError, match="hdev get"):
        hadoop.sql("dfs -get d /tmp/d")


def test_each_test_has_a_database_that_ends_with_it(hive_cluster):
    with hive_cluster.workspace() as first, hive_cluster.workspace() as second:
        names = [hadoop.sql("CREATE TABLE t (n int); SELECT current_database()")[0] for hadoop in (first, second)]
        assert len({*names, ("default",)}) == 3
    eventually(lambda: not set(names).intersection(hive_cluster.sql("SHOW DATABASES")))


def _peak_kilobytes(command, rows):
    query = f"SELECT n, repeat('x', 200) FROM (SELECT posexplode(split(space({rows - 1}), ' ')) AS (n, s)) t"
    with subprocess.Popen([HDEV, "sql", query], cwd=command.folder, stdout=subprocess.PIPE) as process:
        assert sum(1 for _ in process.stdout) == rows
        return os.wait4(process.pid, 0)[2].ru_maxrss


@full
def test_a_large_result_is_not_kept_in_memory(command):
    assert _peak_kilobytes(command, 1_000_000) < _peak_kilobytes(command, 100_000) + 30_000


@full
def test_a_script_goes_on_when_its_reader_has_left(command):
    many = "SELECT posexplode(split(space(300000), ' '))"
    with command.start("sql", f"{many}; {many}; CREATE TABLE after_head (n int)") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(120) == 0
    assert "after_head" in command("sql", "SHOW TABLES").stdout


def _has_sleeper(cluster):
    return cluster.exec("pgrep", "--full", "--exact", r"(\S*/)?sleep 3600", service="nodemanager").returncode == 0


@full
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_query_ends_with_its_command(command, hive_cluster, ending):
    with command.running("sql", SLEEPS) as process:
        eventually(lambda: _has_sleeper(hive_cluster))
        assert "end a job that is running" in command.error("up", "-Dio.file.buffer.size=8192")
        process.send_signal(ending)
        assert process.wait(60) == {signal.SIGINT: 130, signal.SIGKILL: -9}[ending]
    eventually(lambda: not _has_sleeper(hive_cluster))
    assert command("sql", "SELECT count(*) FROM (SELECT explode(array(1, 2))) t").stdout == "2\n"


@full
def test_the_prompt_keeps_its_session_through_an_error_and_ctrl_c(command):
    def start():
        child, terminal = pty.fork()
        if not child:
            os.chdir(command.folder)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execve(HDEV, [HDEV, "sql"], command.env)
        return child, terminal

    def type_and_await(keys, *texts):
        os.write(terminal, keys.encode())
        seen = ""
        for text in texts:
            while text not in seen:
                assert select.select([terminal], [], [], 120)[0], seen
                seen += os.read(terminal, 65536).decode(errors="replace")
            seen = seen.partition(text)[2]

    child, terminal = start()
    type_and_await("", "hive> ")
    type_and_await("SET hivevar:kept=41;\n", "hive> ")
    type_and_await("SELECT nope;\n", "Invalid table alias", "hive> ")
    type_and_await(f"{SLEEPS};\n", "Running line 1")
    type_and_await("\x03", "cancelled", "hive> ")
    type_and_await("SELECT ${kept}\n+ 1 AS answer;\n", "------", "42", "(1 row)", "hive> ")
    type_and_await("\x04", "\n")
    assert os.waitpid(child, 0)[1] == 0
    child, terminal = start()
    type_and_await("", "hive> ")
    type_and_await("\x1b[A", "AS answer;")
    os.write(terminal, b"\x15quit\n")
    assert os.waitpid(child, 0)[1] == 0
