"""The stock profile: jobs give the same there, and an export needs nothing of hdev's."""

import shutil

import pytest
import requests

import appends
import hdev
import profile_cases
from hdev.model import bundled
from support import ROOT, STREAMING_JAR, counted, eventually


@pytest.mark.full
def test_stock_gives_what_fast_gives(cli, tmp_path):
    cli.write({"hdev.toml": 'profile = "stock"'})
    cli("up")
    cluster = hdev.Cluster(project=cli.folder)
    profile_cases.jvm_options_hold(cluster, tmp_path / "options")
    profile_cases.java_tasks_get_side_files_as_they_are(cluster, tmp_path / "java")
    profile_cases.scripts_get_side_folders_as_they_are(cluster, tmp_path / "scripts", {})
    profile_cases.other_client_copies_files(cluster)
    appends.by_python_clients(cluster, cluster)


@pytest.fixture(scope="module")
def stock(shared):
    # A plain Hadoop has no PYTHONPATH in its tasks.
    plain = "services: {nodemanager-1: {environment: {PYTHONPATH: /nowhere}, volumes: [{type: tmpfs, target: /app}]}}"
    shared.write({"hdev.toml": 'profile = "stock"', "hdev.override.yaml": plain})
    shared("up")
    return shared


@pytest.mark.full
@pytest.mark.parametrize("example", bundled.examples())
def test_an_example_gives_the_same_on_both_profiles(stock, hadoop, example):
    sample = ROOT / "jobs" / example / "input"
    on_stock = hdev.Cluster(project=stock.folder).run(example, input=sample)
    assert "NUM_UBER_SUBMAPS" not in ({} if example in ("sales", "towns") else on_stock.counters["Job Counters"])
    assert on_stock.lines
    assert hadoop.run(example, input=sample).lines == on_stock.lines


@pytest.mark.full
def test_a_small_file_goes_to_one_mapper(stock):
    stock.write({"lines/mapper.sh": "wc -l", "three.txt": "a\nb\nc\n"})
    assert stock("run", "lines", "--input", "three.txt").stdout == "3\t\n"


@pytest.mark.full
def test_check_and_report_work_as_on_the_fast_profile(stock):
    stock.write({"first/mapper.sh": "head -n 1", "first/input/a.txt": "a\nb\nc\nd\n", "words.txt": "a b a\n"})
    assert "splits" in [finding["hazard"] for finding in stock.json("check", "first", code=1)["findings"]]
    stock("run", "wordcount", "--input", "words.txt", "--combiner", "none")
    assert stock.json("report")["steps"][0]["heavy_keys"][0] == {"key": "a", "records": 2}


def exported(stock, example, flags, run):
    """Runs the export from a folder outside the mount, with the workers' /app empty."""
    shutil.copytree(ROOT / "jobs" / example, stock.folder / example)
    listing = stock("export", example, f"jobs/{example} out", *flags).stdout
    assert "run.sh" in listing
    script = (stock.folder / f"jobs/{example} out/run.sh").read_text()
    assert not any(word in script for word in ("/opt/hadoop", "/opt/pythons", "/app/", "/task-logs"))
    stock("put", f"{example}/input", "--to", example)
    typed = stock.sh(f"""
        cp -r '{example} out' '/tmp/{example} out'; cd /
        {run.format(f"'/tmp/{example} out/run.sh' {example}/input {example}/output")} >&2
        hadoop fs -ls {example} | grep -c {example}/
        hadoop fs -cat '{example}/output/part-*'
    """)
    folders, _, output = typed.stdout.partition("\n")
    assert folders == "2"
    return listing, output


@pytest.mark.full
def test_an_exported_pipeline_runs_with_a_hadoop_client_alone(stock):
    listing, output = exported(stock, "pipeline", ["--cmdenv", "A=two words"], "{}")
    assert "Python 3.11" in listing
    assert output == "fog\t50.0%\nrain\t25.0%\nsun\t12.5%\nwind\t12.5%\n"


@pytest.mark.full
def test_an_export_takes_a_python_a_jar_and_properties(stock):
    run = f"PYTHON=/usr/bin/python3.11 STREAMING_JAR=$(echo {STREAMING_JAR}) {{}} -D mapred.reduce.tasks=2"
    _, output = exported(stock, "package", [], run)
    assert sorted(output.splitlines()) == counted("log keeper storm wreck end storm").splitlines()
    assert len(stock.json("ls", "package/output/part-*")) == 2


@pytest.mark.full
def test_an_exported_mrjob_job_runs_and_carries_mrjob(stock):
    listing, output = exported(stock, "mrjob_top", ["--", "--top", "1"], "{}")
    assert "packages/mrjob-0.7.4" in listing
    assert output == '"gull"\t3\n'


@pytest.mark.full
def test_task_logs_reach_the_history_server_on_the_stock_profile(cli):
    with hdev.Cluster(project=cli.folder, profile="stock") as cluster:
        (application,) = cluster.run("wordcount", text="a b c").application_ids
        report = f"{cluster.urls.yarn}/ws/v1/cluster/apps/{application}"
        eventually(lambda: requests.get(report).json()["app"]["logAggregationStatus"] == "SUCCEEDED")
        history, number = f"{cluster.urls.history}/ws/v1/history", application.removeprefix("application_")
        attempts = requests.get(f"{history}/mapreduce/jobs/job_{number}/tasks/task_{number}_r_000000/attempts").json()
        container = attempts["taskAttempts"]["taskAttempt"][0]["assignedContainerId"]
        assert "counted 3 different words" in requests.get(f"{history}/containerlogs/{container}/stderr").text
