"""Which files are drivers, and which command each gets."""

import pytest

from hdev import UsageError
from hdev.loading import loader
from hdev.steps.driver.step import DriverSpec
from support import MRJOB, WORDCOUNT

_LAUNCH = "hadoop jar streaming.jar -mapper mapper.py -reducer reducer.py -input in -output out"


@pytest.mark.parametrize(
    ("name", "text", "start"),
    [
        ("run.sh", f"for i in 1 2; do {_LAUNCH}; done", "bash"),
        ("rounds", f"#!/bin/sh\n$HADOOP_HOME/bin/{_LAUNCH}", None),
        ("show.sh", "hdfs dfs -cat out/part-00000", "bash"),
        ("count.sh", "[ $# -ge 1 ] && hadoop fs -cat $1 | wc -l", "bash"),
        ("count.sh", "H=hadoop\n$H fs -cat $1 | wc -l", "bash"),
        ("all.sh", "python count.py -r hadoop words.txt", "bash"),
        ("Makefile", f"run:\n\t{_LAUNCH}", "make"),
        ("loop.py", f"import os\nos.system('{_LAUNCH}')", None),
        ("loop.py", "from count import Count\nCount([]).make_runner().run()", None),
    ],
)
def test_a_named_file_that_launches_jobs_is_a_driver(job, name, text, start):
    folder = job({**WORDCOUNT, "count.py": MRJOB, name: text})
    (step,) = loader.load(folder / name, folder, {"args": ["5", "a b"]}).steps
    assert isinstance(step, DriverSpec)
    assert step.program.words[-2:] == ("5", "a b")
    assert start in (None, step.program.words[0])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mapper.sh", "hadoop fs -cat side.txt"),
        ("each.sh", 'while read -r path; do hadoop fs -cat "$path"; done'),
        (
            "each.py",
            "import subprocess, sys\nfor line in sys.stdin:\n    subprocess.run(['hadoop', 'fs', '-cat', line])",
        ),
        ("quiet.sh", f"# {_LAUNCH}\ncat"),
    ],
)
def test_a_mapper_that_mentions_hadoop_is_no_driver(job, name, text):
    folder = job({name: text})
    assert loader.load(folder / name, folder, {}).steps[0].commands["mapper"].script == name


def test_a_launch_script_that_nobody_named_is_never_run(job):
    folder = job({**WORDCOUNT, "run.sh": _LAUNCH})
    assert not isinstance(loader.load(folder, folder, {}).steps[0], DriverSpec)
    job({"run.sh": f"while true; do {_LAUNCH}; done"})
    with pytest.raises(UsageError, match=r"hdev run \S*job/run\.sh\n"):
        loader.load(folder, folder, {})


def test_the_marks_become_paths_and_other_words_stay(workspace, job):
    words = ["@input", "OUT=@output/last", "ada@input.example", "$(id)"]
    (command,) = workspace.plan(job({"run.sh": _LAUNCH}), driver="bash run.sh", text="a", args=words)
    assert command[:2] + command[4:] == ["bash", "run.sh", *words[2:]]
    assert command[2].startswith("hdfs:///")
    assert (command[3].startswith("OUT=hdfs:///"), command[3].endswith("/output/last")) == (True, True)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--input=a.txt"], "would not learn of the input"),
        (["--", "@input"], "no input is named"),
        (["--input=a.txt", "--", "@input", "x,@output"], "where hdev puts no path"),
        (["--input=a.txt", "--", "@input2"], "no @input2"),
        (["--mapper=cat"], "takes no mapper"),
        (["--local"], "--local"),
        (["--show=map"], "--show"),
    ],
)
def test_an_option_that_a_driver_would_not_heed_is_refused(cli, fake_cluster, words, reason):
    cli.write({"job/run.sh": _LAUNCH})
    assert reason in cli.error("run", "job/run.sh", *words)
    assert reason in cli.error("run", "job", "--driver=bash run.sh", *words)


def test_check_refuses_a_driver(cli, fake_cluster):
    cli.write({"job/run.sh": _LAUNCH})
    assert "driver" in cli.error("check", "job/run.sh")


@pytest.mark.parametrize("command", ["echo one; bash run.sh", "a&&b", "bash run.sh >log", "bash run.sh $N", "a\nb"])
def test_shell_syntax_is_refused_until_a_shell_gets_it(job, command):
    folder = job({"run.sh": _LAUNCH})
    with pytest.raises(UsageError, match="runs no shell") as caught:
        loader.load(folder, folder, {"driver": command})
    cure = caught.value.cure.partition("write: ")[2]
    assert loader.load(folder, folder, {"driver": cure}).steps[0].program.words == ("bash", "-c", command)


def test_a_driver_of_an_mrjob_job_with_removed_names_is_told_the_new_names(job):
    old = MRJOB.replace("def mapper", "def configure_options(self): pass\n        def mapper")
    folder = job({"count.py": old, "loop.py": "from count import Count\nCount([]).make_runner().run()"})
    with pytest.raises(UsageError, match="configure_options"):
        loader.load(folder / "loop.py", folder, {})


def test_a_script_that_gets_the_marks_is_never_run_as_a_mapper(job):
    folder = job({"outer.sh": 'bash ./inner.sh "$@"', **WORDCOUNT})
    assert isinstance(loader.load(folder / "outer.sh", folder, {"args": ["@input"]}).steps[0], DriverSpec)
    with pytest.raises(UsageError, match="only for a driver"):
        loader.load(folder, folder, {"args": ["@input"]})
