"""PySpark scripts that succeed."""

import subprocess
import tempfile
import zipfile

import pytest

import hdev
from spark_scripts import WORD_COUNT, script
from support import MAPPER, REDUCER, Cli, application, eventually, tree, write

full = pytest.mark.full


def test_a_local_script_runs_on_yarn_unchanged(command, spark_cluster):
    command.write({"wc.py": WORD_COUNT, "data/a b.txt": "\ufeffb a\r\né b\r\n".encode()})
    done = command("run", "wc.py", "--input", "data")
    assert done.stdout == "a\t1\nb\t2\né\t1\n"
    assert "master local[*] gives way to YARN" in done.stderr
    (application_id,) = command.json("runs")[0]["application_ids"]
    assert application(spark_cluster, application_id)["applicationType"] == "SPARK"
    assert "sortByKey at wc.py:7" in command("report").stdout


def test_executors_have_the_jobs_modules_files_and_variables(hadoop, job, tmp_path):
    body = """
        def look(_):
            from lib import words
            print("said by an executor")
            return [os.uname().nodename, words.NAME, open("list.txt").read(), open(SparkFiles.get("side")).read(),
                    os.environ["ODD"]]
        print(*sc.parallelize([0], 1).map(look).first(), open(SparkFiles.get("side")).read(), sep="\\n")
        print(sys.argv[1:], os.path.exists("lib/__pycache__"))
    """
    folder = job({**script(body), "lib/words.py": "NAME = 'module'", "list.txt": "file"})
    before, odd = tree(folder), "a \"$b' \\ é"
    side = write(tmp_path, {"s.txt": "side file"}) / "s.txt"
    result = hadoop.run(folder, files={"side": side}, cmdenv={"ODD": odd}, args=["a b", ""])
    assert result.lines == ["nodemanager-1", "module", "file", "side file", odd, "side file", "['a b', ''] False"]
    assert "said by an executor" in "".join(hadoop.logs())
    assert tree(folder) == before


def test_a_relative_path_starts_at_the_workspaces_home(spark_cluster, job, tmp_path):
    body = """
        sc.textFile("a.txt").map(lambda line: (line, 1)).saveAsNewAPIHadoopFile(
            "copy", "org.apache.hadoop.mapreduce.lib.output.TextOutputFormat")
        print(spark.read.text("copy").first()[0])
    """
    for text in ("first", "second"):
        with spark_cluster.workspace() as hadoop:
            hadoop.put(write(tmp_path, {"a.txt": text}) / "a.txt")
            assert hadoop.run(job(script(body))).lines == [f"{text}\t1"]
            assert b"".join(hadoop.cat("copy")) == f"{text}\t1\n".encode()


@pytest.mark.parametrize("file_format", ["parquet", pytest.param("orc", marks=full)])
def test_a_table_is_printed_as_rows_in_its_own_order(hadoop, job, tmp_path, file_format):
    body = f"""
        spark.conf.set("spark.sql.adaptive.enabled", "false")
        spark.conf.set("spark.sql.shuffle.partitions", "3")
        table = spark.sql(r'''SELECT id, repeat('x', int(id * id) * 99) big, if(id = 0, 'a\\tb\\\\', null) `a.b`,
            float(0.1) f, array(id, null) list, timestamp'9999-12-31 01:02:03' t, '007' zip FROM range(9)''')
        table.orderBy("id").write.partitionBy("zip").{file_format}(sys.argv[1])
    """
    folder = job(script(body))
    rows = [line.split("\t") for line in hadoop.run(folder, args="@output").lines]
    assert [row[0] for row in rows] == list("012345678")
    assert rows[0][2:] == ["a\\tb\\\\", "0.1", "[0,null]", "9999-12-31 01:02:03", "007"]
    assert rows[1][2] == "NULL"
    kept = hadoop.run(folder, args="@output", output=tmp_path / "out")
    assert list((tmp_path / "out/zip=007").glob(f"*.{file_format}"))
    with pytest.raises(hdev.HdevError, match="is a table"):
        list(kept)


@full
def test_the_command_keeps_a_table_that_it_does_not_print(command):
    command.write(script("spark.range(1).write.parquet(sys.argv[1])"))
    assert command("run", "main.py", "--output=out", "--", "@output").stdout == ""
    assert list(command.folder.glob("out/*.parquet"))


@full
def test_several_tables_are_printed_in_turn_and_a_mixture_is_refused(hadoop, job):
    tables = "spark.range(1).write.parquet(sys.argv[1] + '/a')\nspark.sql('SELECT 1, 2').write.orc(sys.argv[1] + '/b')"
    assert hadoop.run(job(script(tables)), args="@output").lines == ["0", "1\t2"]
    with pytest.raises(hdev.HdevError, match="both a table and the file c/part"):
        hadoop.run(job(script(f"{tables}\nspark.range(1).write.csv(sys.argv[1] + '/c')")), args="@output")


@full
@pytest.mark.parametrize("column", ["town", "_c0"])
def test_the_column_of_a_partition_is_never_lost(hadoop, job, tmp_path, column):
    body = f"spark.sql('SELECT 1 {column}, 2 n').write.partitionBy('{column}').{{}}(sys.argv[1])"
    assert hadoop.run(job(script(body.format("parquet"))), args="@output").lines == ["2\t1"]
    folder = job(script(body.format("csv")))
    with pytest.raises(hdev.HdevError, match=f"lack the column {column}"):
        hadoop.run(folder, args="@output")
    for output in (tmp_path / "out", "hdfs:out") * 2:
        kept = hadoop.run(folder, args="@output", output=output, force=True)
    assert [path.read_text() for path in tmp_path.glob(f"out/{column}=1/*.csv")] == ["2\n"]
    with pytest.raises(hdev.HdevError, match=f"lack the column {column}"):
        list(kept)

    first = '[[steps]]\nname = "a"\nspark = "main.py"\nargs = ["@output"]\n[[steps]]\nname = "b"\n'
    with pytest.raises(hdev.UsageError, match=f"lack the column {column}"):
        hadoop.run(job({"job.toml": first + 'mapper = "cat"'}))
    reader = script("print(*spark.read.csv(sys.argv[1], 'n int').first())")["main.py"]
    assert hadoop.run(job({"job.toml": first + 'spark = "b.py"', "b.py": reader})).lines == ["2 1"]


@full
def test_utf_16_is_converted_unless_the_script_may_decode_it(hadoop, job, tmp_path):
    data = write(tmp_path, {"a.csv": "é,1\r\n".encode("utf-16")}) / "a.csv"
    assert hadoop.run(job(script("print(*spark.read.csv(sys.argv[1]).first())")), input=data).lines == ["é 1"]
    folder = job(script("print(*spark.read.csv(sys.argv[1], encoding='UTF-16', multiLine=True).first())"))
    with pytest.raises(hdev.UsageError, match="Give --raw"):
        hadoop.run(folder, input=data)
    assert hadoop.run(folder, input=data, raw=True).lines == ["é 1"]
    folder = job(script("print(sc.textFile(sys.argv[1]).first().encode('utf-16-be').hex())"))
    assert hadoop.run(folder, input=data, encoding="utf-8").lines == ["00e9002c0031"]


@full
def test_cluster_mode_runs_the_driver_on_a_worker(hadoop, job):
    body = "import helper\nprint(os.uname().nodename, sc.textFile(sys.argv[1]).map(helper.twice).collect())"
    folder = job({**script(body), "helper.py": "def twice(text): return text * 2"})
    assert hadoop.run(folder, text="a", deploy_mode="cluster").lines == ["nodemanager-1 ['aa']"]
    assert len(hadoop.report().steps[0].stages) == 1


@full
def test_pandas_udfs_use_the_jobs_packages_and_python(hadoop, job):
    body = """
        import pandas
        @F.pandas_udf("string")
        def version(numbers: pandas.Series) -> pandas.Series:
            return numbers.map(lambda number: f"{number} {sys.version_info[1]}")
        print(*(row[0] for row in spark.range(2).select(version("id")).collect()), sep="\\n")
    """
    folder = job({**script(body), "requirements.txt": "pyspark[sql]==4.3.0\npyspark-client\n"})
    assert hadoop.run(folder, python="3.13").lines == ["0 13", "1 13"]


@full
def test_requirements_choose_another_spark(hadoop, job):
    body = """
        spark.range(2).select(F.udf(lambda n: sc_version * n)("id")).write.parquet(sys.argv[1])
    """
    folder = job({**script("sc_version = sc.version\n" + body.strip()), "requirements.txt": "pyspark==3.5.10"})
    assert hadoop.run(folder, args="@output").lines == ["", "3.5.10"]
    assert hadoop.report().steps[0].stages
    with pytest.raises(hdev.JobFailed, match=r"The call was: <lambda>\(n=0\)"):
        hadoop.run(job(script("sc.parallelize([0]).map(lambda n: 1 / n).collect()")))


@full
def test_side_archives_and_added_files_reach_the_executors(hadoop, job, tmp_path):
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as archive:
        archive.writestr("inner.txt", "packed")
    read = "print(sc.parallelize([0], 1).map(lambda _: open({}).read()).first())"
    assert hadoop.run(job(script(read.format("'p/inner.txt'"))), archives={"p": tmp_path / "pack.zip"}).lines == [
        "packed"
    ]
    for text in ("first", "second"):
        folder = job(
            {**script("sc.addFile('sub/a.txt')\n" + read.format("SparkFiles.get('a.txt')")), "sub/a.txt": text}
        )
        assert hadoop.run(folder).lines == [text]


_PIPELINE = {
    "job.toml": """
        [[steps]]
        name = "count"
        mapper = "mapper.py"
        reducer = "reducer.py"
        [[steps]]
        name = "table"
        spark = "table.py"
        [[steps]]
        name = "top"
        spark = "top.py"
        args = ["2"]
        [[steps]]
        name = "shout"
        mapper = "tr a-z A-Z"
    """,
    "mapper.py": MAPPER,
    "reducer.py": REDUCER,
    "table.py": script("spark.read.csv(sys.argv[1], 'w string, n int', '\\t').write.parquet(sys.argv[2])")["main.py"],
    "top.py": script("for w, n in spark.read.parquet(sys.argv[2]).sort(-F.col('n')).take(int(sys.argv[1])): print(w)")[
        "main.py"
    ],
}


@full
def test_a_pipeline_mixes_spark_and_streaming(hadoop, job):
    assert hadoop.run(job(_PIPELINE), text="a b b c c c").lines == ["C\t", "B\t"]
    job({"top.py": script("print(spark.read.parquet(sys.argv[2]).count())")["main.py"]})
    assert hadoop.run(job({}), text="a b b c c c", from_step="top").lines == ["3\t"]
    job({"top.py": script("spark.range(1).write.parquet(sys.argv[3])")["main.py"]})
    with pytest.raises(hdev.UsageError, match="wrote parquet files, and the step shout reads lines"):
        hadoop.run(job({}), text="a")


@full
def test_the_spark_steps_of_an_mrjob_job_run(hadoop, job):
    source = """
        from mrjob.job import MRJob
        from mrjob.step import INPUT, OUTPUT, MRStep, SparkScriptStep, SparkStep

        class Count(MRJob):
            def configure_args(self):
                super().configure_args()
                self.add_passthru_arg("--times", type=int)

            def repeat(self, source, output):
                from pyspark import SparkContext
                times = self.options.times
                SparkContext().textFile(source).flatMap(lambda line: [line] * times).saveAsTextFile(output)

            def steps(self):
                return [
                    SparkStep(self.repeat, spark_args=["--executor-memory", "1g"]),
                    SparkScriptStep("wc.py", args=[INPUT, OUTPUT]),
                ]

        if __name__ == "__main__":
            Count.run()
    """
    folder = job({"count.py": source, "wc.py": WORD_COUNT})
    assert hadoop.run(folder / "count.py", text="a b a", args="--times 3").lines == ["a\t6", "b\t3"]


@full
def test_an_export_runs_with_the_clusters_own_spark_submit(spark_cluster, job, tmp_path):
    body = """
        from lib import words
        lines = sc.textFile(sys.argv[2]).map(lambda x: [x, words.NAME, open("a list").read(), open("side").read()])
        print(sc.master, sys.argv[1], sc.getConf().get("spark.x"), os.environ["ODD"], *lines.first())
        print(open("more/m.txt").read())
    """
    folder = job({**script(body, spark_master="local"), "lib/words.py": "NAME = 'module'", "a list": "file"})
    side = write(tmp_path, {"s.txt": "side", "in.txt": "line", "more/m.txt": "more"}) / "s.txt"
    exported = spark_cluster.project / "jobs/exported"
    files = {"side": side, "more": tmp_path / "more"}
    spark_cluster.export(folder, exported, args=["$x y"], files=files, cmdenv={"ODD": "a b"})
    spark_cluster.put(tmp_path / "in.txt")
    done = spark_cluster.exec("bash exported/run.sh in.txt exported -D spark.x=1")
    assert done.returncode == 0, done.stderr[-3000:]
    assert b"".join(spark_cluster.cat("exported")) == b"yarn $x y 1 a b line module file side\nmore\n"
    folder = job({"main.py": WORD_COUNT})
    spark_cluster.export(folder, exported.with_name("on-yarn"), deploy_mode="cluster")
    assert spark_cluster.exec("bash on-yarn/run.sh in.txt on-yarn").returncode == 0
    assert b"".join(spark_cluster.cat("on-yarn")) == b"line\t1\n"
    subprocess.run(["shellcheck", "--severity=warning", exported / "run.sh"], check=True)


@full
def test_watch_runs_an_edited_script_again_and_expect_judges_each_result(spark_cluster):
    command = Cli(tempfile.mkdtemp(dir=spark_cluster.project))
    command.write({"job/main.py": script("print(sc.range(3).sum())")["main.py"], "expected.txt": "6\n"})
    with command.running("run", "job", "--watch", "--expect", "expected.txt") as process:
        eventually(lambda: "expected.txt" in (line := process.stderr.readline()) and "Error" in line)
        command.write({"job/main.py": script("print(sc.range(4).sum())")["main.py"]})
        assert process.stdout.readline() == "6\n"


@full
def test_the_report_says_when_spark_has_forgotten_stages(hadoop, job):
    hadoop.run(job(script("for _ in range(230):\n    sc.parallelize([0], 1).count()")))
    (step,) = hadoop.report().steps
    assert f"lacks {230 - len(step.stages)}," in step.remarks[-1]


@full
def test_the_report_names_a_task_that_got_most_of_the_data(hadoop, job):
    body = "spark.range(200_000).repartition(4, F.expr('if(id < 190000, 0, id)')).write.csv(sys.argv[1])"
    hadoop.run(job(script(body)), args="@output")
    assert any("% of the data" in remark for remark in hadoop.report().steps[0].remarks)


@full
def test_there_are_as_many_executors_as_workers(cli):
    body = """
        import helper
        print(len(set(sc.parallelize(range(8), 8).map(helper.slow_container).collect())))
        print(spark.range(99).groupBy(F.udf(lambda n: n % 2)("id")).count().count())
    """
    helper = "import os, time\ndef slow_container(_):\n    time.sleep(0.5)\n    return os.environ['CONTAINER_ID']"
    cli.write({**script(body), "helper.py": helper, "hdev.toml": 'workers = 2\nmemory = "5g"'})
    assert cli("run", "main.py").stdout == "2\n2\n"


@full
def test_executors_on_two_workers_exchange_their_records(cli):
    body = """
        import helper
        hosts = sc.parallelize(range(12), 12).map(helper.slow_host).groupByKey(3).mapValues(len).collectAsMap()
        print(sorted(hosts), sum(hosts.values()))
    """
    helper = "import os, time\ndef slow_host(n):\n    time.sleep(0.5)\n    return os.uname().nodename, n"
    cli.write({**script(body), "helper.py": helper, "hdev.toml": 'workers = 2\nmemory = "5g"'})
    # A worker of this size has room for only two executors.
    printed = cli("run", "main.py", "-D", "spark.executor.instances=3").stdout
    assert printed == "['nodemanager-1', 'nodemanager-2'] 12\n"


@full
def test_the_stock_profile_runs_spark_as_released(cli):
    cli.write({"wc.py": WORD_COUNT, "a.txt": "a a", "hdev.toml": 'profile = "stock"'})
    assert cli("run", "wc.py", "--input=a.txt").stdout == "a\t2\n"
