"""Hive's server: its Tez sessions, its metastore, and its other clients."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

import doc_pages
import hdev
from spark_scripts import script
from support import MAPPER, REDUCER, ROOT, code_blocks, docker, eventually, write

pytestmark = pytest.mark.full
ON_TEZ = "SELECT count(*) FROM (SELECT explode(array(1, 2))) t"
_CLIENTS = """
import sys, sqlalchemy
from impala.dbapi import connect
url = sqlalchemy.make_url(sys.argv[2])
if sys.argv[1] == "pyhive":
    print(sqlalchemy.create_engine(url).connect().exec_driver_sql("SELECT sum(n) FROM t").scalar())
else:
    parts = dict(user=url.username, password=url.password, database=url.database, auth_mechanism="PLAIN")
    cursor = connect(url.host, url.port, **parts).cursor()
    cursor.execute("SELECT sum(n) FROM t")
    print(cursor.fetchone()[0])
"""
_CONNECT_CLIENT = """
import sys
from pyspark.sql import SparkSession
print([row.tableName for row in SparkSession.builder.remote(sys.argv[1]).getOrCreate().sql("SHOW TABLES").collect()])
"""


def _python_with(folder, *packages):
    for words in (["venv", "--python", sys.executable, "venv"], ["pip", "install", "--python", "venv", *packages]):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *words], check=True, cwd=folder)
    return folder / "venv/bin/python"


def _sessions(cluster):
    listed = requests.get(f"{cluster.urls.yarn}/ws/v1/cluster/apps?states=RUNNING&applicationTypes=TEZ").json()
    return [application["id"] for application in (listed["apps"] or {}).get("app", [])]


def test_the_tutorials_job_writes_a_table(command, hive_cluster):
    write(hive_cluster.project / "jobs/tutorial", {"mapper.py": MAPPER, "reducer.py": REDUCER, "a.txt": "b a b"})
    done = command.sh("""
        cd tutorial
        hdfs dfs -mkdir -p /user/hive/warehouse/words && hdfs dfs -put a.txt /user/hive/warehouse/words
        mapred streaming -libjars /opt/hive/lib/hive-exec-4.0.1.jar -files mapper.py,reducer.py \\
            -input /user/hive/warehouse/words -output /user/hive/warehouse/counts \\
            -mapper 'python3 mapper.py' -reducer 'python3 reducer.py'
        echo "CREATE TABLE counts (word string, n int) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t';" > make.hql
        hive -f make.hql
        hive -S --hivevar n=1 -e 'SELECT * FROM counts WHERE n > ${hivevar:n}'
    """)
    assert done.stdout.endswith("b\t2\n")
    assert command("sql", "SELECT sum(n) FROM counts").stdout == "3\n"
    assert "Table not found" in command.error("exec", "--", "hive", "-e", "SELECT * FROM nope", code=1)


def test_a_driver_can_use_hives_command(hadoop, job):
    queries = "CREATE TABLE t (s string); LOAD DATA LOCAL INPATH 'a.txt' INTO TABLE t; SELECT * FROM t"
    assert hadoop.run(job({"run.sh": f'hive -S -e "{queries}"', "a.txt": "a"}), driver="bash run.sh").lines == ["a"]


def test_pyhive_and_impyla_need_the_password(hadoop, command, tmp_path):
    python = _python_with(tmp_path, "pyhive[hive_pure_sasl]", "sqlalchemy<2.1", "impyla")
    hadoop.sql("CREATE TABLE t AS SELECT 7 n")
    url = hadoop.env["HIVE_URL"]
    password = url.split(":")[2].partition("@")[0]
    for client in ("pyhive", "impyla"):
        right, wrong = (
            subprocess.run([python, "-c", _CLIENTS, client, address], capture_output=True, text=True)
            for address in (url, url.replace(password, "guess"))
        )
        assert right.stdout == "7\n", right.stderr
        assert (wrong.stdout, "validating the login" in wrong.stderr) == ("", True)
    assert password in command("env").stdout
    assert password not in json.dumps(command.json("status")) + command("logs", "hive").stdout
    assert password not in docker("inspect", command.container("hive"))


def test_spark_and_hive_read_each_others_tables(hive_cluster, job):
    body = """
        print(spark.table("of_hive").first()[0])
        for _ in range(2):
            spark.range(3).withColumn("p", F.lit("x")).write.mode("overwrite").partitionBy("p").saveAsTable("of_spark")
        spark.sql("INSERT INTO of_hive VALUES (100)")
    """
    applications = []
    for number in (1, 2):
        with hive_cluster.workspace() as hadoop:
            hadoop.sql(f"CREATE TABLE of_hive STORED AS ORC AS SELECT {number} n")
            result = hadoop.run(job(script(body)), timeout=300)
            assert result.lines == [str(number)]
            assert hadoop.sql("SELECT p, sum(id) FROM of_spark GROUP BY p") == [("x", 3)]
            assert hadoop.sql("SELECT sum(n) FROM of_hive") == [(100 + number,)]
            applications += result.application_ids
    assert applications[0] == applications[1]


def test_spark_connect_and_spark_sql_have_hives_tables_once_hive_runs(cli):
    python = _python_with(cli.folder, "pyspark-client==4.3.0")
    cli("up", "--services=spark")
    url = hdev.Cluster("default", project=cli.folder).env["SPARK_CONNECT_URL"]
    client = cli.folder / "client.py"
    client.write_text(_CONNECT_CLIENT)

    def tables():
        return subprocess.run([python, client, url], capture_output=True, text=True, timeout=300).stdout

    assert tables() == "[]\n"
    cli("sql", "CREATE TABLE t AS SELECT 77 n")
    assert tables() == "['t']\n"
    assert "77" in cli("exec", "spark-sql", "-e", "SELECT * FROM t").stdout


def test_queries_share_a_session_unless_a_setting_needs_a_new_one(hadoop, job):
    def session_of(settings=""):
        result = hadoop.run(job({"a.hql": f"{settings} SELECT TRANSFORM (1) USING 'sh -c \"cat; echo $my_own\"'"}))
        return result.application_ids[0], result.lines[-1].partition("\t")[0]

    first, marked = session_of(), session_of("SET my.own=mark;")
    assert (first[1], marked) == ("", (first[0], "mark"))
    assert session_of("SET tez.am.resource.memory.mb=640;")[0] != first[0]
    assert session_of() == first


def test_a_query_holds_off_a_restart_only_while_it_runs(hive_cluster, command):
    hive_cluster.sql(ON_TEZ)
    hive_cluster.exec("rm -r /task-logs/.at-work")
    with ThreadPoolExecutor() as pool:
        query = pool.submit(hive_cluster.sql, "SELECT TRANSFORM (1) USING 'sleep 10' AS n")
        eventually(lambda: hive_cluster.exec("ls /task-logs/.at-work").stdout)
        refusal = command.error("up", "-D", "my.setting=1")
        query.result()
    command("up", "-D", "my.setting=1")
    command("up", "--reset")
    assert "a query of Hive" in refusal


def test_queries_at_once_each_get_their_own_result(hive_cluster):
    def ask(number):
        with hive_cluster.workspace() as hadoop:
            return hadoop.sql(f"CREATE TABLE t AS SELECT {number} n; SELECT sum(n) FROM t")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(8))) == [[(number,)] for number in range(8)]


def test_tables_outlive_a_kill_a_stop_and_new_jars_and_sessions_end_with_the_server(cli):
    cluster = hdev.Cluster("default", project=cli.folder)
    cli("sql", f"CREATE TABLE t AS SELECT 7 n; {ON_TEZ}")
    assert _sessions(cluster)
    with cluster.stopped("hive"):
        eventually(lambda: not _sessions(cluster))
        assert "hive" in cli.error("sql", "SELECT 1", code=3)
    assert cli("sql", "SELECT sum(n) FROM t").stdout == "7\n"
    cli("exec", "--", "yarn", "application", "-kill", *_sessions(cluster))
    assert cli("sql", ON_TEZ).stdout == "2\n"
    assert "hdev up" in cli.error("sql", "SELECT reflect('java.lang.System', 'exit', 1)", code=3)
    cli.sh("cd /task-logs/.hive && mv home-* home-of-an-older-release")
    cli("down")
    cli("up", "-Dhive.hdev.idleSeconds=5")
    assert cli("sql", "SELECT sum(n) FROM t").stdout == "7\n"
    assert "older" not in cli.sh("ls /task-logs/.hive").stdout
    eventually(lambda: not _sessions(cluster))


def test_a_small_cluster_is_refused_and_a_waiting_session_gives_its_memory_back(cli):
    cli.write({"a.txt": "a a", "hdev.toml": 'memory = "2g"'})
    assert "too little memory for Hive" in cli.error("sql", "SELECT 1")
    cli("up", "--memory=3g")
    assert cli("sql", ON_TEZ).stdout == "2\n"
    wide = ["-Dmapreduce.job.ubertask.enable=false", "--reducers=3", "--timeout=120"]
    assert cli("run", "wordcount", "--input=a.txt", *wide).stdout == "a\t2\n"
    assert cli("sql", ON_TEZ).stdout == "2\n"


def test_the_stock_profile_runs_hive_too(cli):
    cli.write({"hdev.toml": 'profile = "stock"'})
    assert cli("sql", ON_TEZ).stdout == "2\n"


def test_each_command_and_test_of_the_docs_does_what_the_page_shows(cli):
    (test,) = [block for block in code_blocks("docs/hive.md", "python") if "def test_" in block]
    cli.write({f"test_{name}.py": test for name in "ab"})
    doc_pages.follow(ROOT / "docs/hive.md", cli.folder, then=["hdev down", f"{sys.executable} -m pytest -n2"])
