"""Writes the lists of the classes that the JVMs of Hadoop, Spark and Hive load, for the class archives.

Usage: python -m scripts.classlist hadoop|spark|hive

Run it after changing a version or hdev's Java classes. A stale list costs speed, never correctness.
"""

import contextlib
import gzip
import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import requests

import hdev

ROOT = Path(__file__).resolve().parent.parent
RECORD = "-Xshare:off -XX:DumpLoadedClassList=/tmp/classes-%p-%t.list"
DAEMONS = ("namenode", "datanode-1", "resourcemanager", "nodemanager-1", "historyserver")


def exercise(cluster: hdev.Cluster) -> None:
    cluster.put(ROOT / "jobs/wordcount/input")
    cluster.run("wordcount").lines  # noqa: B018
    # The resident master records nothing, and such a property keeps a job out of it.
    for way in ({"io.recorded": "true"}, {"mapreduce.job.ubertask.enable": "false"}):
        cluster.run("wordcount", properties=way, text="a b\n" * 20_000, reducers=2)
        cluster.run("wordcount", properties=way, reducers=2, combiner="reducer.py", sort_values=True)
        with contextlib.suppress(hdev.JobFailed):
            cluster.run("wordcount", properties=way, mapper="false")
    cluster.run("java", text="a b", properties={"mapreduce.job.ubertask.enable": "false"})
    for command in ("-ls -R /user", "-put /etc/hosts hosts", "-cat hosts", "-rm -r hosts", "-mkdir -p a/b"):
        cluster.exec(f"hadoop fs {command}").check_returncode()
    yarn, history = cluster.urls.yarn, cluster.urls.history
    for page in (f"{yarn}/ws/v1/cluster/apps", f"{yarn}/nm/1/node", f"{history}/ws/v1/history/mapreduce/jobs"):
        requests.get(page, timeout=60)


def loaded(cluster: hdev.Cluster, containers: Sequence[str]) -> set[str]:
    listings = (cluster.exec("sh", "-c", "cat /tmp/classes-*.list", service=name).stdout for name in containers)
    lines = (line for listing in listings for line in listing.splitlines())
    # Ids belong to one JVM's list. A class with a source came from a loader of its own, which no archive serves.
    return {line.partition(" id: ")[0] for line in lines if line and line[0] != "#" and " source: " not in line}


def of_hadoop() -> set[str]:
    with tempfile.TemporaryDirectory() as project:
        services = {name: {"environment": {"HADOOP_OPTS": RECORD}} for name in DAEMONS}
        Path(project, "hdev.override.yaml").write_text(json.dumps({"services": services}))
        common = "@/opt/hadoop/etc/opens.args -XX:+UseSerialGC -cp /opt/hadoop/share/all.jar:$CLASSPATH"
        with hdev.Cluster(project=project, properties={"hdev.jvm": f"{common} {RECORD}"}) as cluster:
            exercise(cluster)
            cluster.down()  # A second start loads what reading stored data needs.
            cluster.up()
            return loaded(cluster, DAEMONS)


def of_spark() -> set[str]:
    recording = {f"spark.{process}.extraJavaOptions": RECORD for process in ("driver", "executor")}
    with tempfile.TemporaryDirectory() as project, hdev.Cluster(project=project) as cluster:
        for mode in ("client", "cluster"):
            cluster.run(
                ROOT / "scripts/spark_exercise/exercise.py", text="a b\nb c", properties=recording, deploy_mode=mode
            )
        return loaded(cluster, ["spark", "nodemanager-1"])


def of_hive() -> set[str]:
    recording = {f"tez.{process}.launch.cmd-opts": RECORD for process in ("am", "task")}
    with tempfile.TemporaryDirectory() as project:
        services = {"hive": {"environment": {"HADOOP_OPTS": RECORD}}}
        Path(project, "hdev.override.yaml").write_text(json.dumps({"services": services}))
        with hdev.Cluster(project=project, properties=recording) as cluster:
            cluster.run(ROOT / "scripts/hive_exercise/exercise.hql", text="a,1\nb,2\n")
            return loaded(cluster, ["hive", "nodemanager-1"])


def main(product: str) -> None:
    record, path = {
        "hadoop": (of_hadoop, "classlist.gz"),
        "spark": (of_spark, "task/spark.classlist.gz"),
        "hive": (of_hive, "hive/classlist.gz"),
    }[product]
    ordered = sorted(record(), key=lambda name: (name.startswith("@"), name))
    (ROOT / "images" / path).write_bytes(gzip.compress("\n".join(ordered).encode() + b"\n", mtime=0))
    print(f"{len(ordered)} entries")


if __name__ == "__main__":
    main(*sys.argv[1:])
