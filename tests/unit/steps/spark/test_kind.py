"""Which files are PySpark scripts, and what each gets."""

import pytest

from hdev.errors import NoInput, UsageError
from hdev.planning import interpreter
from spark_scripts import WORD_COUNT
from support import WORDCOUNT, write
from unit.loaded_jobs import load

_SESSION = "from pyspark.sql import SparkSession\ndef session():\n    return SparkSession.builder.getOrCreate()"


@pytest.mark.parametrize(
    "files",
    [
        {"main.py": WORD_COUNT},
        {"main.py": "import context\ncontext.session()", "context.py": _SESSION},
        {"main.py": WORD_COUNT, "udfs.py": "from pyspark.sql import functions", "test_main.py": WORD_COUNT},
        {"main.py": "\ufeffimport pyspark, os\r\nos.system('hadoop fs -ls')\r\npyspark.SparkContext()\r\n".encode()},
    ],
)
def test_the_one_script_that_makes_a_context_is_the_job(job, files):
    folder = job(files)
    assert [load(path).steps[0].script for path in (folder, folder / "main.py")] == ["main.py"] * 2


def test_a_script_whose_import_has_a_mistake_is_still_pysparks(job):
    assert load(job({"a.py": "from\xa0pyspark\xa0import\xa0SparkContext"}) / "a.py").steps[0].title == "PySpark script"


def test_several_scripts_need_a_choice(job):
    with pytest.raises(UsageError, match=r"several PySpark scripts: a\.py, b\.py"):
        load(job({"a.py": WORD_COUNT, "b.py": WORD_COUNT}))


@pytest.mark.parametrize(
    ("inputs", "given", "expected"),
    [
        ([], ["5"], ["5"]),
        (["a"], ["5"], ["5", "IN", "OUT"]),
        (["a"], ["@input", "5"], ["IN", "5"]),
        (["a"], ["--to=@output", "@input"], ["--to=OUT", "IN"]),
        (["a", "b"], ["@input2", "@input1"], ["IN", "IN"]),
        ([], ["@output"], ["OUT"]),
    ],
)
def test_the_input_and_the_output_follow_unless_they_are_placed(workspace, job, tmp_path, inputs, given, expected):
    write(tmp_path, {"a": "a", "b": "b"})
    folder = job({"wc.py": WORD_COUNT, "input/unnamed.txt": "c"})
    (command,) = workspace.plan(folder, input=[tmp_path / name for name in inputs], args=given)
    arguments = command[command.index("wc.py") + 1 :]
    named = [word.partition("hdfs:///") for word in arguments]
    assert [start + (url and ("OUT" if path.endswith("/output") else "IN")) for start, url, path in named] == expected


def test_properties_get_the_names_that_spark_knows(workspace, job):
    (command,) = workspace.plan(job({"wc.py": WORD_COUNT}), properties={"spark.a": "b c", "mapred.job.name": "x"})
    assert {"spark.a=b c", "spark.hadoop.mapreduce.job.name=x"} <= set(command)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"reducers": 2}, "--reducers does not apply"),
        ({"mapper": "cat"}, "--mapper does not apply"),
        ({"whole_files": True}, "--whole-files does not apply"),
        ({"show": "map"}, "--show.*PySpark"),
        ({"cprofile": True}, "--cprofile does not apply"),
        ({"local": True}, "--local"),
        ({"deploy_mode": "yarn"}, "client or cluster"),
        ({"python": "2.7"}, "only on Python 3"),
        ({"args": "@output"}, "would not learn of the input"),
        ({"args": "x@ @input2"}, "no @input2"),
        ({"properties": {"spark.master": "local"}}, "always runs on YARN"),
        ({"properties": {"spark.executor.memory": "lots"}}, "512m or 2g"),
        ({"properties": {"spark.executor.memory": "1t"}}, "no node can give"),
        ({"properties": {"spark.driver.memory": "100m"}}, "needs 450 MB"),
        ({"properties": {"spark.hdev.idleSeconds": "-1"}}, "whole number"),
    ],
)
def test_what_cannot_apply_is_refused_by_name(workspace, job, options, said):
    with pytest.raises(UsageError, match=f"(?s){said}"):
        workspace.run(job({"wc.py": WORD_COUNT}) / "wc.py", text="a", **options)


def test_a_mark_for_the_input_needs_a_named_input(workspace, job):
    with pytest.raises(NoInput, match="no input is named"):
        workspace.plan(job({"wc.py": WORD_COUNT}), args="@input")


def test_only_a_pyspark_script_takes_a_deploy_mode(job):
    with pytest.raises(UsageError, match="--deploy-mode has no effect"):
        load(job(WORDCOUNT), deploy_mode="cluster")


def _python(job, listing, **options):
    return interpreter.choose(load(job({"wc.py": WORD_COUNT, "requirements.txt": listing}), **options), None, print)


@pytest.mark.parametrize(
    ("listing", "python", "version", "has_packages"),
    [
        ("", "3.11", "4.3.0", False),
        ("", "3.9", "3.5.10", False),
        ("PySpark == 4.0  # pinned", "3.11", "4.0.0", False),
        ("pyspark>=3.3,<4\r\npyspark-client\r\n", "3.11", "3.5.10", False),
        ("pyspark[sql]==3.5.1", "3.11", "3.5.1", True),
        ("pyspark-stubs==3.0\npyspark", "3.12", "4.3.0", True),
    ],
)
def test_requirements_choose_the_version(job, listing, python, version, has_packages):
    chosen = _python(job, listing, python=python)
    assert (chosen.spark, bool(chosen.requirements_digest)) == (version, has_packages)


@pytest.mark.parametrize(
    "line", ["pyspark==2.4.8", "pyspark~=4.0.0", "pyspark @ https://example.org/p.tgz", "pyspark=3"]
)
def test_a_spark_that_hdev_cannot_run_is_refused(job, line):
    with pytest.raises(UsageError, match=r"Write pyspark==4\.3\.0"):
        _python(job, line)


def test_a_job_without_spark_installs_none(job):
    assert interpreter.choose(load(job(WORDCOUNT)), None, print).parts("tag") == {}


def test_a_partition_that_hadoop_hides_is_never_left_out_of_the_input(workspace, job, tmp_path):
    data = write(tmp_path / "data", {"_c0=a/part-00000": "a", "more.txt": "b"})
    with pytest.raises(UsageError, match="_c0=a is a partition"):
        workspace.plan(job({"wc.py": WORD_COUNT}), input=data)
