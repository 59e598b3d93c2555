"""PySpark scripts that fail, or that are stopped."""

import re
import shlex
import signal

import pytest

import hdev
from spark_scripts import WORD_COUNT, script
from support import eventually, failure, write

full = pytest.mark.full
_PARSE = """
    def number(text):
        return int(text)

    def parse(line):
        line = line.strip()
        return number(line)
"""
_SLEEPS = "import time\nsc.parallelize([0]).foreach(lambda _: print('asleep') or time.sleep(3600))"


@pytest.mark.parametrize(
    ("action", "options"),
    [
        ("sc.textFile(sys.argv[1]).map(parse).sum()", {}),
        ("spark.read.text(sys.argv[1]).select(F.udf(parse)('value')).collect()", {}),
        pytest.param("sc.textFile(sys.argv[1]).map(parse).sum()", {"deploy_mode": "cluster"}, marks=full),
    ],
)
def test_an_executors_exception_has_the_users_frames_and_the_arguments(hadoop, job, action, options):
    folder = job({**script(f"from parsing import parse\n{action}"), "parsing.py": _PARSE})
    said = str(failure(hadoop, folder, text="1\n x \n", **options))
    assert re.findall(r'File ".*/job/(\w+\.py)", line \d+, in (\S+)', said) == [
        ("parsing.py", "parse"),
        ("parsing.py", "number"),
        ("main.py", "<module>"),
    ]
    assert said.count("File ") == 3
    assert "ValueError: invalid literal for int() with base 10: 'x'\n\nThe call was: parse(line=' x ')" in said
    assert "task-logs" not in said
    assert hadoop.runs()[0].state == "failed"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("spark.range(1).select('nmae')", r"main\.py\", line 6.*\n.*AnalysisException: .*`nmae`"),
        ("sc.parallelize([0]).count()\nsys.exit('no good')", "exited with code 1:\n\nno good"),
        *(
            pytest.param(*case, marks=full)
            for case in [
                ("print('Usage: main FILE'); sys.exit(-1)", "exited with code 255.*Its arguments were: none"),
                ("os._exit(3)", "exited with code 3"),
                ("sc.parallelize([0]).map(lambda _: __import__('nltk')).count()", "add the line `nltk`"),
                ("sc.parallelize([0]).map(lambda _: os._exit(1)).count()", "ended its process"),
                ("sc.parallelize([0]).map(lambda _: sys.exit(0)).count()", "SystemExit"),
                ("sc.parallelize([0]).map(lambda _: next(iter([]))).count()", r"(?s)StopIteration.*<lambda>\(_=0\)"),
                ("F.pandas_udf(len, 'int')", "`pandas` and `pyarrow`"),
                ("spark.sql('SELECT 1 div (id - id) FROM range(1)').show()", "DIVIDE_BY_ZERO"),
                ("spark.read.text('hdfs://nowhere.invalid:9000/a').count()", "another cluster's address"),
                ("spark.read.csv(os.path.abspath('a.csv'))", r"give `--input \S*/job/a.csv`"),
                ("print(sys.argv[1])", "wants more arguments"),
                ("rows = spark.range(3)\nspark.stop()\nprint(rows.collect())", r"after stop\(\)"),
                ("rows = spark.range(3)\nspark.stop()\nprint(rows.count())", r"after stop\(\)"),
                ("print(open('hdfs:///a').read())", "Only Spark reads"),
                ("os.system('pkill -9 -f SparkSubmi[t]')\nspark.range(3).count()", "driver has died"),
                ("for _ in 1, 2: spark.range(1).write.csv('twice')", "`hdev rm -r /user/.*/twice`"),
            ]
        ),
    ],
)
def test_a_failure_names_its_cause(hadoop, job, body, expected):
    said = str(failure(hadoop, job(script(body))))
    assert re.search(expected, said, re.DOTALL), said
    assert len(said.splitlines()) < 25
    assert "site-packages" not in said


@pytest.mark.parametrize(
    "read", ["sc.textFile('data/a.txt')", pytest.param("spark.read.csv('data/*.txt')", marks=full)]
)
def test_a_missing_path_gets_the_put_that_mends_it(command, spark_cluster, read):
    command.write({**script(f"print({read}.count())"), "data/a.txt": "a\nb\n"})
    (cure,) = re.findall(r"`hdev (put .*?)`", command.error("run", "main.py", code=1))
    command(*shlex.split(cure))
    assert command("run", "main.py").stdout == "2\n"
    spark_cluster.rm("data", recursive=True)


@pytest.mark.parametrize(
    "body",
    [
        "spark.range(1).write.mode('overwrite').csv(sys.argv[1])",
        pytest.param("spark.range(1).write.mode('append').csv(sys.argv[1])", marks=full),
        pytest.param(
            "spark.sql('SELECT 1 a, 2 b').write.partitionBy('a').mode('overwrite')"
            ".option('partitionOverwriteMode', 'dynamic').csv(sys.argv[1])",
            marks=full,
        ),
    ],
)
def test_a_script_cannot_change_its_input(hadoop, job, tmp_path, body):
    hadoop.put(write(tmp_path / "data", {"a.txt": "kept"}))
    assert "its own input" in str(failure(hadoop, job(script(body)), input="hdfs:data"))
    assert b"".join(hadoop.cat("data")) == b"kept"
    assert [entry.name for entry in hadoop.ls("data")] == ["a.txt"]


@full
def test_a_script_that_asks_for_too_much_memory_is_told_so(hadoop, job):
    with pytest.raises(hdev.UsageError, match=r"spark\.executor\.memory asks for 102400 MB"):
        hadoop.run(job(script("")), properties={"spark.executor.memory": "100g"})
    assert "hdev up --memory" in str(failure(hadoop, job(script("", spark_executor_memory="100g"))))


@full
def test_a_small_cluster_is_refused_before_anything_is_installed(cli):
    cli.write({"wc.py": WORD_COUNT, "a.txt": "a a", "hdev.toml": 'memory = "2g"'})
    said = cli.error("run", "wc.py", "--input=a.txt")
    assert "Installing" not in said
    assert "too little memory" in cli.error("exec", "spark-submit", "--version")
    assert "SPARK" not in cli("env").stdout
    cli(*re.findall(r"`hdev (up .*?)`", said)[0].split())
    assert cli("run", "wc.py", "--input=a.txt").stdout == "a\t2\n"
    # The waiting application holds memory that this job's tasks need.
    wide = ["-Dmapreduce.job.ubertask.enable=false", "--reducers=3", "--timeout=120"]
    assert cli("run", "wordcount", "--input=a.txt", *wide).stdout == "a\t2\n"


@full
@pytest.mark.parametrize("mode", ["client", "cluster"])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL, "timeout", "yarn"])
def test_a_run_that_is_stopped_leaves_no_task(command, spark_cluster, ending, mode):
    command.write({**script(_SLEEPS), "wc.py": WORD_COUNT, "a.txt": "a a"})
    earlier = {run.id for run in spark_cluster.runs()}
    limit = ["--timeout=25"] if ending == "timeout" else []
    with command.running("run", "main.py", f"--deploy-mode={mode}", *limit) as process:
        (run,) = eventually(
            lambda: [run for run in spark_cluster.runs() if run.id not in earlier and run.application_ids]
        )
        eventually(lambda: "asleep" in "".join(spark_cluster.logs(run.id)))
        if ending == "yarn":
            spark_cluster.exec("yarn", "application", "-kill", run.application_ids[0])
        elif ending != "timeout":
            process.send_signal(ending)
        said = process.communicate(timeout=120)[1]
    codes = {signal.SIGINT: 130, signal.SIGKILL: -9, "timeout": 1, "yarn": 1}
    assert process.returncode == codes[ending], said
    assert {"timeout": "timed out", "yarn": "killed from outside"}.get(ending, "") in said
    status = ["yarn", "application", "-status", run.application_ids[0]]
    eventually(lambda: "State : RUNNING" not in spark_cluster.exec(status).stdout)
    assert command("run", "wc.py", "--input=a.txt").stdout == "a\t2\n"


def test_a_users_own_service_cannot_have_the_name_of_sparks_container(cli):
    cli.write({"hdev.override.yaml": "services: {spark: {image: own-spark}}"})
    assert "Give your service another name" in cli.error("up")
