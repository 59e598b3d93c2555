"""up, put, run, logs, and the commands around them."""

import random
import shlex

import pytest
import requests

from support import WORDCOUNT, counted, docker, eventually, tree


def test_counts_megabytes_of_mixed_text_on_yarn(cli, hadoop_cluster):
    chance = random.Random(1)
    words = [stem + str(number) for stem in ("tide", "café", "词频", "ψ", "🌊") for number in range(400)]
    texts = {f"data/{n}.txt": "\n".join(" ".join(chance.choices(words, k=9)) for _ in range(20_000)) for n in "abc"}
    cli.write(texts)
    cli("put", "data/")
    done = cli("run", "wordcount")
    assert done.stdout == counted(" ".join(texts.values()))
    assert "3 files" in done.stderr
    assert "map 100%" in done.stderr
    assert "reduce 100%" in done.stderr
    assert "counted 2000 different words" in cli("logs").stdout
    (application,) = cli.json("runs")[0]["application_ids"]
    report = requests.get(f"{hadoop_cluster.urls.yarn}/ws/v1/cluster/apps/{application}").json()["app"]
    assert (report["applicationType"], report["finalStatus"]) == ("MAPREDUCE", "SUCCEEDED")


def test_j2_a_second_run_gets_a_folder_of_its_own(cli):
    cli.write({"a.txt": "a b a\n"})
    first, second = (cli.json("run", "wordcount", "--input", "a.txt") for _ in range(2))
    assert first["output"] != second["output"]
    for summary in (first, second):
        assert summary["state"] == "succeeded"
        assert summary["counters"]["Map-Reduce Framework"]["Map output records"] == 3
        assert cli("cat", summary["output"]).stdout == "a\t2\nb\t1\n"


def test_j15_a_run_without_an_application_is_an_error(cli):
    cli.write({"a.txt": "a\n"})
    assert "local mode" in cli.error("run", "wordcount", "--input", "a.txt", "-D", "mapreduce.framework.name=local")
    cli.sh("mv $HADOOP_CONF_DIR/mapred-site.xml /tmp/")
    try:
        done = cli("run", "wordcount", "--input", "a.txt", code=3)
    finally:
        cli.sh("mv /tmp/mapred-site.xml $HADOOP_CONF_DIR/")
    assert "did not run on YARN" in done.stderr
    assert done.stdout == ""


def test_the_demos_sample_is_never_a_candidate(cli):
    assert "the\t6\n" in cli("demo").stdout
    cli.write({f"job/{name}": text for name, text in WORDCOUNT.items()})
    assert "has no input" in cli.error("run", "job")
    assert "has no input" in cli("logs").stdout


def test_one_data_set_is_read_as_it_is_now_and_several_are_listed(cli):
    cli.write({"data/a.txt": "old\n", "more/b.txt": "more\n"})
    cli("put", "data")
    cli.write({"data/a.txt": "new\n"})
    assert cli("run", "wordcount").stdout == "new\t1\n"
    cli("put", "more")
    listing = cli.error("run", "wordcount")
    assert "--input hdfs:data" in listing
    assert "--input hdfs:more" in listing
    (cli.folder / "more/b.txt").unlink()
    (cli.folder / "more").rmdir()
    assert "--input hdfs:more" in cli.error("run", "wordcount", "--input", "more")


def test_stdin_globs_and_hdfs_paths_add_up(cli):
    cli.write({"x/1.txt": "a\n", "y/2.txt": "b\n", "y/3.md": "no\n", "kept/4.txt": "c\n"})
    cli("put", "kept")
    done = cli("run", "wordcount", "--input", "-", "--input", "[xy]/*.txt", "--input", "hdfs:kept/*", stdin="d a\n")
    assert done.stdout == "a\t2\nb\t1\nc\t1\nd\t1\n"


def test_an_output_is_replaced_only_on_request_and_after_success(cli):
    cli.write({"a.txt": "a\n", "b.txt": "b\n"})
    cli("run", "wordcount", "--input", "a.txt", "--output", "out")
    cli("run", "wordcount", "--input", "a.txt", "--output", "hdfs:kept/out")
    for output in ("out", "hdfs:kept/out"):
        assert "already exists" in cli.error("run", "wordcount", "--input", "b.txt", "--output", output)
        cli("run", "wordcount", "--input", "b.txt", "--output", output, "--force", "--mapper", "false", code=1)
    assert tree(cli.folder / "out") == {"_SUCCESS": b"", "part-00000": b"a\t1\n"}
    assert cli("cat", "kept/out").stdout == "a\t1\n"

    cli("run", "wordcount", "--input", "b.txt", "--output", "out", "--force")
    cli("run", "wordcount", "--input", "b.txt", "--output", "hdfs:kept/out", "--force")
    assert (cli.folder / "out/part-00000").read_text() == cli("cat", "kept/out").stdout == "b\t1\n"

    cli("put", "a.txt", "--to", "kept/out")
    assert "a.txt" in cli.error("run", "wordcount", "--input", "b.txt", "--output", "hdfs:kept/out", "--force")


@pytest.mark.full
def test_prune_removes_old_runs_and_nothing_else(cli):
    cli.write({"a.txt": "a\n"})
    cli("put", "a.txt")
    named = cli.json("run", "wordcount", "--input", "a.txt", "--output", "hdfs:named")
    newest = cli.json("run", "wordcount", "--input", "a.txt")
    assert "counted 1" in cli("logs", named["id"]).stdout
    cli("prune", "--keep", "1")
    assert [run["id"] for run in cli.json("runs")] == [newest["id"]]
    assert cli("cat", "a.txt", "named", newest["output"]).stdout == "a\na\t1\na\t1\n"
    assert "nothing at" in cli.error("ls", "/hdev/staged")
    assert named["id"] not in cli.sh("ls /task-logs").stdout


def test_exec_passes_stdin_and_the_exit_code(cli):
    assert cli("exec", "--", "sh", "-c", "pwd; cat; exit 7", stdin="in $HOME\n", code=7).stdout == "/app\nin $HOME\n"
    assert cli("exec", "--service", "datanode-1", "hostname").stdout == "datanode-1\n"
    assert "Did you mean namenode" in cli.error("exec", "--service", "namenod", "true")


def test_fs_is_hadoops_own(cli):
    cli("fs", "-put", "wordcount/input/harbour.txt", "copy.txt")
    assert "Found 1 items" in cli("fs", "-ls", "-h").stdout
    assert "Did you mean -cat" in cli.error("fs", "cat", "copy.txt", code=255)
    cli.write({"mine.txt": "x"})
    assert "hdev put" in cli.error("fs", "-put", "mine.txt", "/")


def test_the_launchers_take_the_usual_sub_commands(cli):
    shown = cli.sh("""
        hadoop version; python --version; java -version 2>&1
        yarn node -list; yarn application -list; mapred job -list; hdfs dfsadmin -report; hdfs fsck /
        ls $HADOOP_HOME/share/hadoop/mapreduce/hadoop-mapreduce-examples-3.4.2.jar
        hadoop fs -mkdir one; hadoop archive 2>&1 | head -3; hdfs namenode -format 2>&1
    """).stdout
    for sign in ("Hadoop 3.4.2", "Python 3", '"17.', "nodemanager-1:8041", "Live datanodes (1)", "HEALTHY"):
        assert sign in shown
    assert "-archiveName" in shown
    assert "nothing was changed" in shown


def test_no_daemon_runs_as_root(hadoop_cluster):
    for service in hadoop_cluster.status().services:
        owners = [line.split()[0] for line in docker("top", service.container, "-o", "uid,pid").splitlines()[1:]]
        assert owners
        assert "0" not in owners


def test_the_compose_file_works_with_plain_compose(cli, hadoop_cluster):
    generated = hadoop_cluster.project / ".hdev/clusters/pytest/compose.yaml"
    services = {service.name for service in hadoop_cluster.status().services}
    assert set(docker("compose", "-f", str(generated), "ps", "--services").split()) == services
    assert set(cli("compose", "ps", "--services").stdout.split()) == services
    containers = [service.container for service in hadoop_cluster.status().services]
    eventually(lambda: set(docker("inspect", "-f", "{{.State.Health.Status}}", *containers).split()) == {"healthy"})


def test_verbose_echoes_the_client_that_really_runs(cli):
    cli.write({"job/mapper.py": "import time; time.sleep(600)", "a.txt": "a\n"})
    with cli.running("run", "job", "-v", "--input", "a.txt") as run:
        echoed = shlex.split(eventually(lambda: " mapred streaming " in (line := run.stderr.readline()) and line))
        eventually(lambda: "map 0%" in run.stderr.readline())
        found = docker("exec", echoed[3], "pgrep", "--full", "--list-full", "/hdev-streaming ")
    assert echoed[4:8] == ["mapred", "streaming", "-D", "hdev.client=resident"]
    assert found.endswith(" ".join(echoed[8:]))


def test_a_daemon_has_a_log(cli):
    assert len(cli("logs", "resourcemanager", "--tail", "3").stdout.splitlines()) == 3


def test_doctor_passes(cli):
    report = cli("doctor").stdout
    assert "FAIL" not in report
    assert "nodemanager-1" in report


def test_watch_runs_again_after_an_edit(cli):
    cli.write({"job/mapper.py": "import sys; sys.stdin.read(); print('one')", "a.txt": "a\n"})
    with cli.running("run", "job", "--input", "a.txt", "--watch") as process:
        assert process.stdout.readline() == "one\t\n"
        cli.write({"job/mapper.py": "print("})
        eventually(lambda: "syntax error" in process.stderr.readline())
        cli.write({"job/mapper.py": "import sys; print(sys.stdin.read().strip())"})
        assert process.stdout.readline() == "a\t\n"
        cli.write({"a.txt": "b\n"})
        eventually(lambda: process.stdout.readline() == "b\t\n")
