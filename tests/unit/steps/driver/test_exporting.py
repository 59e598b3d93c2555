import pytest


@pytest.mark.parametrize(
    "line",
    [
        "/usr/local/hadoop/bin/hadoop fs -ls",
        "H=~/hadoop-2.7.3/bin/hadoop",
        'subprocess.call(["/opt/hadoop/bin/mapred"])',
        "export HADOOP_HOME=/home/ada/hadoop",
        'os.environ["HADOOP_HOME"] = "/opt/hadoop"',
        '"$MY_HADOOP"/bin/yarn jar a.jar',
        "PATH=/opt/hadoop/bin:$PATH",
    ],
)
def test_a_driver_with_its_own_path_to_hadoop_is_refused_by_line(cli, line):
    cli.write({"job/run.sh": ". ./env.sh\nhadoop fs -ls", "job/env.sh": f"# /usr/bin/hadoop\n{line}"})
    assert "Line 2 of env.sh" in cli.error("export", "job", "out", "--driver", "bash run.sh")
    assert not (cli.folder / "out").exists()


@pytest.mark.parametrize(
    "line",
    [
        "$HADOOP_HOME/bin/hadoop jar /usr/lib/hadoop-mapreduce/hadoop-streaming.jar",
        '"${HADOOP_HOME}"/bin/mapred streaming',
        "export PATH=$PATH:/opt/hadoop/bin",
        "PATH=$HADOOP_HOME/bin:$PATH",
        'HADOOP_HOME="${HADOOP_HOME:-/opt/hadoop}"',
    ],
)
def test_a_driver_that_leaves_the_path_to_its_cluster_is_exported(cli, line):
    cli.write({"job/run.sh": line})
    assert "run.sh OUTPUT" in cli("export", "job", "out", "--driver", "bash run.sh").stderr
