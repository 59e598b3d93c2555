"""What a new user does, run inside a machine by that user. It prints each check's name and its miss, as JSON."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

PROJECT = Path.home() / "my project"
GIVEN = Path("/opt/given")
BASE = "debian:bookworm-slim"
PROXY_PORT = 3128
NUMPY_MAPPER = "import sys, numpy\nprint(numpy.arange(len(sys.stdin.read())).sum())\n"
HOST_CLIENT = """
import hdfs_native, os, sys
client = hdfs_native.Client(os.environ["HDFS_URL"])
with client.create(sys.argv[1]) as file:
    file.write(b"by RPC")
"""
DEAD_NODE = """
import hdev, hdfs_native
cluster = hdev.Cluster()
client = hdfs_native.Client(config_dir=cluster.env["HADOOP_CONF_DIR"])
for node in ("datanode-1", "datanode-2"):
    with client.create(f"/{node}") as file:
        file.write(b"twice")
    with cluster.stopped(node):
        assert b"".join(cluster.cat(f"/{node}")) == b"twice"
assert cluster.run("wordcount", text="a").lines == ["a\\t1"]
"""


class Miss(Exception):
    pass


def run(*words: str | Path, code: int = 0, **variables: str) -> "subprocess.CompletedProcess[str]":
    done = subprocess.run(words, cwd=PROJECT, env=os.environ | variables, capture_output=True, text=True, timeout=900)
    if done.returncode != code:
        raise Miss(f"{' '.join(map(str, words))} gave {done.returncode}:\n{(done.stdout + done.stderr)[-3000:]}")
    return done


def expect(wanted: str, text: str) -> None:
    if wanted not in text:
        raise Miss(f"{wanted!r} is not in:\n{text[-3000:]}")


def write(name: str, text: str) -> None:
    (PROJECT / name).parent.mkdir(parents=True, exist_ok=True)
    (PROJECT / name).write_text(text)


def source_of_images() -> dict[str, str]:
    """Returns the variables with which hdev gets a further service's image in the same way as the first images."""
    return {"HDEV_IMAGES": sys.argv[1]} if "pull" in sys.argv[2:] else {}


@contextmanager
def through_proxy(host: str) -> Iterator[dict[str, str]]:
    """Gives the variables of a proxy on 127.0.0.1, which must have been asked for that host."""
    log, settings = Path.home() / "proxy.log", Path.home() / "proxy.conf"
    log.write_text("")
    settings.write_text(f'Port {PROXY_PORT}\nListen 127.0.0.1\nLogFile "{log}"\nTimeout 600\n')
    with subprocess.Popen(["tinyproxy", "-d", "-c", settings]) as proxy:
        try:
            while "Starting main loop" not in log.read_text() and proxy.poll() is None:
                time.sleep(0.05)
            yield dict.fromkeys(["http_proxy", "https_proxy"], f"http://127.0.0.1:{PROXY_PORT}")
        finally:
            proxy.terminate()
    expect(host, log.read_text())


def build() -> None:
    run("docker", "load", "--input", GIVEN / "base.tar")
    # A builder that hdev must not use, and could not: its image cannot be had.
    run("docker", "buildx", "create", "--use", "--driver=docker-container", "--driver-opt=image=no.invalid/builder")
    with through_proxy("debian") as proxy:
        run("hdev", "build", code=0, **proxy)


def pull() -> None:
    said = run("hdev", "up", HDEV_IMAGES=sys.argv[1]).stderr
    expect("Pulling the images", said)
    if "Building" in said:
        raise Miss(said)


def commands() -> None:
    write("data/a.txt", "é b é\n")
    run("hdev", "up")
    run("hdev", "put", "data/")
    expect("b\t1\né\t2\n", run("hdev", "run", "wordcount").stdout)
    expect("counted 2", run("hdev", "logs").stdout)
    run("hdev", "check", "wordcount")
    run("hdev", "down")
    run("hdev", "exec", "hadoop", "fs", "-get", "data/a.txt", "fetched.txt")
    if (PROJECT / "jobs/fetched.txt").stat().st_uid != os.getuid():
        raise Miss("A file written in /app is not the user's.")
    run("hdev", "doctor")


def failing_job() -> None:
    write("jobs/fails/mapper.py", "import sys\nfor line in sys.stdin:\n    print(int(line))\n")
    said = run("hdev", "run", "fails", "--input", "data", code=1).stderr
    expect("ValueError", said)
    expect("data/a.txt:1", said)


def requirements() -> None:
    write("jobs/sums/mapper.py", NUMPY_MAPPER)
    write("jobs/sums/requirements.txt", "numpy\n")
    with through_proxy("CONNECT") as proxy:
        expect("15", run("hdev", "run", "sums", "--input", "data", code=0, **proxy).stdout)


def host_client() -> None:
    variables = json.loads(run("hdev", "env", "--json").stdout)
    run(sys.executable, "-c", HOST_CLIENT, "/native", code=0, **variables)
    run("hdfs", "dfs", "-get", "/native", code=0, **variables)
    expect("by RPC", (PROJECT / "native").read_text())
    expect("Live datanodes", run("hdfs", "dfsadmin", "-report", code=0, **variables).stdout)


def programs() -> None:
    write("pages.txt", "a\t1.5\tb\nb\t0.5\tb\n")
    expect("a\t0.15", run("hdev", "run", "pagerank", "--input", "pages.txt").stdout)
    expect("1\t3", run("hdev", "run", "java", "--input", "data", "-D", "shortest=1").stdout)


def spark() -> None:
    write("sales.csv", "Oslo,20\nOslo,15\n")
    expect("Oslo\t2\t35", run("hdev", "run", "sales", "--input", "sales.csv", code=0, **source_of_images()).stdout)


def hive() -> None:
    write("sales.csv", "Oslo,20\nOslo,15\n")
    expect("Oslo\t35", run("hdev", "run", "towns", "--input", "sales.csv", code=0, **source_of_images()).stdout)


def dead_node() -> None:
    run("hdev", "up", "--datanodes", "2", "-D", "dfs.replication=2")
    run(sys.executable, "-c", DEAD_NODE)


def fixtures() -> None:
    run("hdev", "down")
    run("hdev", "init")
    expect("3 passed", run("pytest", "--quiet").stdout)


def kerberos() -> None:
    secure = {"HDEV_NAME": "secure"} | source_of_images()
    run("hdev", "up", "--security=kerberos", "--services=hdfs", code=0, **secure)
    try:
        variables = json.loads(run("hdev", "env", "--user=alice", "--json", code=0, **secure).stdout)
        run(sys.executable, "-c", HOST_CLIENT, "/user/alice/native", code=0, **variables)
        expect("by RPC", run("hdev", "cat", "/user/alice/native", code=0, **secure).stdout)
        expect("alice", run("hdev", "fs", "-ls", "/user/alice/native", code=0, **secure).stdout)
        expect("Permission denied", run("hdfs", "dfs", "-mkdir", "/user/hadoop/mine", code=1, **variables).stderr)
    finally:
        run("hdev", "destroy", "--yes", code=0, **secure)


def clean() -> None:
    """Beside an image, a volume and, where the engine can build, a build cache that are not hdev's."""
    can_build, ours = "build" in sys.argv[2:], run("hdev", "build").stdout.split()[0]
    run("docker", "volume", "create", "hdev-lookalike")
    if can_build:
        write("own/Dockerfile", f"FROM {BASE}\nRUN echo not hdevs >/note\n")
        run("docker", "build", "own")
    run("hdev", "clean")
    expect(ours, run("docker", "images", "--format={{.Repository}}:{{.Tag}}").stdout)
    use = json.loads(run("hdev", "df", "--json").stdout)
    if use["caches"] or not use["clusters"][0]["bytes"] or use["images"][0]["bytes"] < 10**8:
        raise Miss(f"After `clean`, `df` gives {use}")
    run("docker", "tag", ours, "hdev-mine:1")
    shared = json.loads(run("hdev", "df", "--json").stdout)
    if shared["images"][0]["bytes"] > use["images"][0]["bytes"] * 2 / 3:
        raise Miss(f"`df` counts what the user's own image keeps: {shared}")
    run("hdev", "clean", "--all", code=2)
    run("hdev", "clean", "--all", "--yes")
    kinds = (["ps", "--all"], ["images"], ["volume", "ls"], ["network", "ls"])
    left = [line for kind in kinds for line in run("docker", *kind).stdout.splitlines() if "hdev" in line]
    if len(left) != 2 or (PROJECT / ".hdev").exists() or (Path.home() / ".cache/hdev").exists():
        raise Miss(f"After `clean --all` there are {left}")
    if can_build:
        cache = run("docker", "system", "df", "--verbose", "--format={{json .BuildCache}}").stdout
        expect("not hdevs", cache)
        if "HDEV_BUILD" in cache:
            raise Miss(f"The build cache still has hdev's steps: {cache}")


CHECKS: dict[str, Callable[[], None]] = {
    "build": build,
    "pull": pull,
    "commands": commands,
    "failing job": failing_job,
    "requirements": requirements,
    "host client": host_client,
    "programs": programs,
    "spark": spark,
    "hive": hive,
    "dead node": dead_node,
    "fixtures": fixtures,
    "kerberos": kerberos,
    "clean": clean,
}


def main() -> None:
    """Arguments: the registry's prefix, then the checks."""
    shutil.rmtree(PROJECT, ignore_errors=True)
    PROJECT.mkdir()
    for name in sys.argv[2:]:
        try:
            CHECKS[name]()
            miss = None
        except (Miss, OSError, subprocess.TimeoutExpired) as error:
            miss = str(error)
        print(json.dumps([name, miss]), flush=True)
        if miss and name in ("build", "pull"):
            return


if __name__ == "__main__":
    main()
