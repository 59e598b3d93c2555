"""Other programs than hdev read and write HDFS, from the host and inside the network."""

import os
import random
import re
import subprocess

import hdfs
import pytest

import appends
import host_clients
import profile_cases

FRAMES = """
    import os, fsspec, pandas, pyarrow.parquet

    home = f"{os.environ['HDFS_URL']}/user/{os.environ['HADOOP_USER_NAME']}"
    frame = pandas.read_csv(f"{home}/given.csv")
    frame.to_csv(f"{home}/copy.csv", index=False)
    hdfs, path = fsspec.url_to_fs(f"{home}/table.parquet")
    frame.to_parquet(path, filesystem=hdfs)
    assert pyarrow.parquet.read_table(path, filesystem=hdfs).to_pydict() == {"town": ["Évry", "Oslo"], "n": [1, 2]}
    assert pandas.read_parquet(path, filesystem=hdfs).equals(frame)
    # Arrow's threads may drop a Python file while the interpreter shuts down, which aborts the process.
    os._exit(0)
"""


def test_hdfs_native_writes_appends_and_reads(hadoop, hadoop_cluster):
    host_clients.run_on_published_ports(hadoop_cluster, hadoop.env, host_clients.NATIVE)
    assert b"".join(hadoop.cat("native.bin")) == random.Random(1).randbytes(5_000_000) + b"more"


def test_pandas_and_pyarrow_read_and_write_through_fsspec(hadoop, hadoop_cluster):
    text = "town,n\nÉvry,1\nOslo,2\n".encode()
    hadoop.hdfs.write("given.csv", text)
    host_clients.run_on_published_ports(hadoop_cluster, hadoop.env, FRAMES)
    assert b"".join(hadoop.cat("copy.csv")) == text
    assert b"".join(hadoop.cat("table.parquet")).startswith(b"PAR1")


def test_both_protocols_work_inside_the_network(hadoop):
    address = f"http://namenode:9870/webhdfs/v1{hadoop.home}/inside"
    script = f"curl -sfL -T /etc/debian_version '{address}?op=CREATE'; curl -sfL '{address}?op=OPEN'"
    done = hadoop.exec("bash", "-ec", f"{script}; hadoop fs -cat inside", service="nodemanager")
    assert re.fullmatch(r"(12\.\d+\n)\1", done.stdout), done.stderr


def test_webhdfs_clients_read_and_write(hadoop, hadoop_cluster, tmp_path):
    url = hadoop_cluster.urls.webhdfs
    # A datanode's address, in a file that must come back untouched.
    content = b'{"Location":"http://datanode-1:9864/x"} <a href="/x">' + os.urandom(3_000_000)
    (tmp_path / "up").write_bytes(content)
    for number, client in enumerate([hdfs.Client(url), hdfs.InsecureClient(url), hdfs.InsecureClient(url, "guest")]):
        client.upload(f"{hadoop.home}/{number}.html", str(tmp_path / "up"))
        with client.read(f"{hadoop.home}/{number}.html") as reader:
            assert reader.read() == content
    address = f"{url}/webhdfs/v1{hadoop.home}/curled"
    subprocess.run(["curl", "-sfL", "-T", tmp_path / "up", f"{address}?op=CREATE"], check=True)
    assert subprocess.check_output(["curl", "-sfL", f"{address}?op=OPEN"]) == content


def test_a_client_without_hdevs_classes_copies_files(hadoop):
    profile_cases.other_client_copies_files(hadoop)


@pytest.mark.full
def test_a_client_without_hdevs_classes_submits_a_job(hadoop):
    profile_cases.other_client_submits_a_job(hadoop)


def test_python_clients_append_to_a_file_that_asks_for_three_copies(hadoop, hadoop_cluster):
    appends.by_python_clients(hadoop, hadoop_cluster)


@pytest.mark.full
def test_hadoops_client_appends_to_a_file_that_asks_for_three_copies(hadoop, hadoop_cluster):
    appends.by_hadoops_client(hadoop, hadoop_cluster)
