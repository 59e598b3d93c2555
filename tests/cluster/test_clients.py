"""HDFS's own protocol from the host, and the logs of jobs that hdev did not submit."""

import random
import re
import subprocess
import sys

import pytest

import host_clients
from support import STREAMING_JAR, code_blocks, eventually, write

FRAMES = """
    import os, fsspec, pandas, pyarrow.parquet

    home = f"{os.environ['HDFS_URL']}/user/{os.environ['HADOOP_USER_NAME']}"
    frame = pandas.read_csv(f"{home}/given.csv")
    frame.to_csv(f"{home}/copy.csv", index=False)
    hdfs, path = fsspec.url_to_fs(f"{home}/table.parquet")
    frame.to_parquet(path, filesystem=hdfs)
    assert pyarrow.parquet.read_table(path, filesystem=hdfs).to_pydict() == {"town": ["Évry", "Oslo"], "n": [1, 2]}
    assert pandas.read_parquet(path, filesystem=hdfs).equals(frame)
"""


def test_hdfs_native_writes_appends_and_reads(hadoop, hadoop_cluster):
    host_clients.run_on_published_ports(hadoop_cluster, hadoop.env, host_clients.NATIVE)
    assert b"".join(hadoop.cat("native.bin")) == random.Random(1).randbytes(5_000_000) + b"more"


def test_pandas_and_pyarrow_through_fsspec(hadoop, hadoop_cluster):
    text = "town,n\nÉvry,1\nOslo,2\n".encode()
    hadoop.hdfs.write("given.csv", text)
    host_clients.run_on_published_ports(hadoop_cluster, hadoop.env, FRAMES)
    assert b"".join(hadoop.cat("copy.csv")) == text
    assert b"".join(hadoop.cat("table.parquet")).startswith(b"PAR1")


def test_env_is_for_a_shell_and_the_address_alone_is_enough(cli, hadoop_cluster):
    variables = cli.json("env")
    shown = subprocess.check_output(["sh", "-c", f"{cli('env').stdout}\nenv"], env={}, text=True).splitlines()
    assert set(shown) >= {f"{name}={value}" for name, value in variables.items()}
    assert set(variables) == {"HADOOP_CONF_DIR", "HADOOP_USER_NAME", "HDFS_URL", "WEBHDFS_URL"}
    rpc = cli.json("status")["urls"]["rpc"]
    assert re.fullmatch(r"hdfs://localhost:\d+", rpc)
    bare = f"import hdfs_native\nwith hdfs_native.Client({rpc!r}).create('/user/hadoop/bare') as f: f.write(b'x')"
    host_clients.run_on_published_ports(hadoop_cluster, {}, bare)
    assert cli("cat", "bare").stdout == "x"


def test_both_protocols_work_inside_the_network_as_before(hadoop):
    address = f"http://namenode:9870/webhdfs/v1{hadoop.home}/inside"
    script = f"curl -sfL -T /etc/debian_version '{address}?op=CREATE'; curl -sfL '{address}?op=OPEN'"
    done = hadoop.exec("bash", "-ec", f"{script}; hadoop fs -cat inside", service="nodemanager")
    assert re.fullmatch(r"(12\.\d+\n)\1", done.stdout), done.stderr


@pytest.mark.full
def test_the_docs_spark_example(hadoop, hadoop_cluster, tmp_path):
    for words in (["venv", "--python", sys.executable, tmp_path], ["pip", "install", "--python", tmp_path, "pyspark"]):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *words], check=True)
    (example,) = (block for block in code_blocks("docs/testing.md", "python") if "pyspark" in block)
    (packages,) = tmp_path.glob("lib/*/site-packages")
    # The example's own process, so that the JVM that it starts can be watched. Its workspace is this test's.
    main = f"""
import hdev, pytest
from dataclasses import replace
cluster = hdev.Cluster({hadoop_cluster.name!r}, project={str(hadoop_cluster.project)!r})
test_spark(hdev.Workspace(replace(cluster._connection, home_folder={hadoop.home!r})), pytest.MonkeyPatch())
"""
    env = {"PYTHONPATH": str(packages), "SPARK_LOCAL_IP": "127.0.0.1"}
    made = host_clients.connections(env, [sys.executable, "-c", example + main], tmp_path)
    assert {address for address, _ in made} == {"127.0.0.1"}  # Spark has ports of its own there.
    ports = hadoop_cluster._connection.ready().layout.ports
    assert {ports["rpc"], ports["datanode-1"]} <= {port for _, port in made}
    assert "_SUCCESS" in hadoop.hdfs.list("totals")


@pytest.mark.full
def test_logs_has_the_traceback_of_a_job_typed_in_exec(cli):
    cli("put", write(cli.folder, {"a.txt": "a\n"}) / "a.txt")
    typed = f"hadoop jar {STREAMING_JAR} -input a.txt -output out -mapper 'python -c 1/0' -numReduceTasks 0"
    (application,) = set(re.findall(r"application_\d+_\d+", cli.sh(typed, code=1).stderr))
    at_once = cli("logs", application).stdout
    assert re.match(r"==> container_\w+ <==\nTraceback", at_once)
    assert "ZeroDivisionError" in at_once
    on_the_node = ["exec", "--service", "nodemanager", "find", "/opt/hadoop/logs", "-name", application]
    eventually(lambda: not cli(*on_the_node).stdout)
    assert "ZeroDivisionError" in cli("logs", application.replace("application", "job"), "--follow").stdout
    assert "Neither hdev nor YARN" in cli.error("logs", "application_1_0001")
