"""Writes images/classlist.gz: the classes that Hadoop's JVMs load, for the class archive.

Run it after changing Hadoop's version or images/java. A stale list costs speed, never correctness.
"""

import contextlib
import gzip
import json
import tempfile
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
    cluster.run("java", text="a b")
    for command in ("-ls -R /user", "-put /etc/hosts hosts", "-cat hosts", "-rm -r hosts", "-mkdir -p a/b"):
        cluster.exec(f"hadoop fs {command}").check_returncode()
    yarn, history = cluster.urls.yarn, cluster.urls.history
    for page in (f"{yarn}/ws/v1/cluster/apps", f"{yarn}/nm/1/node", f"{history}/ws/v1/history/mapreduce/jobs"):
        requests.get(page, timeout=60)


def loaded(cluster: hdev.Cluster) -> set[str]:
    listings = (cluster.exec("sh", "-c", "cat /tmp/classes-*.list", service=name).stdout for name in DAEMONS)
    lines = (line for listing in listings for line in listing.splitlines())
    # Ids belong to one JVM's list. A class with a source came from a loader of its own, which no archive serves.
    return {line.partition(" id: ")[0] for line in lines if line and line[0] != "#" and " source: " not in line}


def main() -> None:
    with tempfile.TemporaryDirectory() as project:
        services = {name: {"environment": {"HADOOP_OPTS": RECORD}} for name in DAEMONS}
        Path(project, "hdev.override.yaml").write_text(json.dumps({"services": services}))
        common = "@/opt/hadoop/etc/opens.args -XX:+UseSerialGC -cp /opt/hadoop/share/all.jar:$CLASSPATH"
        with hdev.Cluster(project=project, properties={"hdev.jvm": f"{common} {RECORD}"}) as cluster:
            exercise(cluster)
            cluster.down()  # A second start loads what reading stored data needs.
            cluster.up()
            names = loaded(cluster)
    ordered = sorted(names, key=lambda name: (name.startswith("@"), name))
    (ROOT / "images/classlist.gz").write_bytes(gzip.compress("\n".join(ordered).encode() + b"\n", mtime=0))
    print(f"{len(ordered)} entries")


if __name__ == "__main__":
    main()
