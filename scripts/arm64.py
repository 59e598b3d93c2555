"""Builds the arm64 images, under emulation where the engine is not arm64, and runs six jobs on them.

They are published beside the engine's own and pulled again, so that one name is seen to serve both.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import hdev
from hdev import events
from scripts import loopback_registry

MACHINE = "import platform, sys, numpy\nsys.stdin.read()\nprint(platform.machine(), numpy.arange(4).sum())\n"


def show(event: events.Event) -> None:
    if isinstance(event, events.Note | events.Activity) and event.text:
        print(f"    {event.text}", flush=True)


def publish(cluster: hdev.Cluster, place: str) -> list[str]:
    """Gives the architectures under one published name, and leaves the engine without the arm64 images."""
    cluster.build("linux/amd64", push=place)
    os.environ |= {"DOCKER_DEFAULT_PLATFORM": "linux/arm64", "HDEV_IMAGES": place}
    os.environ.setdefault("HDEV_BASE_IMAGE", "arm64v8/debian:bookworm-slim")
    name = cluster.build(push=place)[0]
    subprocess.run(["docker", "rmi", *cluster.build()], check=True, capture_output=True)
    listed = subprocess.check_output(["docker", "buildx", "imagetools", "inspect", name], text=True)
    return sorted(re.findall(r"Platform: +linux/(\w+)", listed))


def lacking_in_mirror(python: str) -> str | None:
    """What a solver that is not hdev's misses for that bare Python. A whole channel has all that its packages need."""
    words = ["micromamba", "create", "--dry-run", "--json", "--name=unmade", "--platform=linux-aarch64"]
    words += ["--override-channels", "--channel=conda-forge", f"python={python}"]
    answer = json.loads(subprocess.run(words, capture_output=True, check=False).stdout)
    lacking = re.search(r"nothing provides (.+) needed by", "\n".join(answer.get("solver_problems", ())))
    return lacking[1] if lacking else None


def verdict(found: object, expected: object) -> str:
    if found == expected:
        return "ok"
    uninstalled = re.match(r"Installing Python (\S+) failed", str(found))
    if uninstalled and shutil.which("micromamba") and (lacking := lacking_in_mirror(uninstalled[1])):
        return f"not tried: the mirror of conda-forge lacks {lacking}"
    return f"FAILED: {found}"


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="hdev-arm64-") as folder, loopback_registry.started() as port:
        Path(folder, "numpy_job").mkdir()
        Path(folder, "numpy_job/mapper.py").write_text(MACHINE)
        Path(folder, "numpy_job/requirements.txt").write_text("numpy\n")
        cluster = hdev.Cluster(project=folder, listener=show)
        checks: dict[str, tuple[Callable[[], object], object]] = {
            "build and push": (lambda: publish(cluster, f"127.0.0.1:{port}/both"), ["amd64", "arm64"]),
            "pull and up": (lambda: cluster.up() and cluster.exec("uname -m").stdout.strip(), "aarch64"),
            "word count": (lambda: cluster.run("wordcount", text="a é a").lines, ["a\t2", "é\t1"]),
            "Python 2.7": (lambda: cluster.run("python2", text="a|b|a").lines, ["a\t2", "b\t1"]),
            "mrjob on 3.12": (lambda: cluster.run("mrjob_top", text="a a", python="3.12").lines, ['"a"\t2']),
            "PySpark": (lambda: cluster.run("sales", text="Oslo,5\nOslo,7").lines, ["Oslo\t2\t12"]),
            "Hive": (lambda: cluster.run("towns", text="Oslo,5\nOslo,7").lines, ["Oslo\t12"]),
            "numpy": (lambda: set(cluster.run(Path(folder, "numpy_job"), text="a").lines), {"aarch64 6\t"}),
        }
        verdicts = []
        try:
            for name, (check, expected) in checks.items():
                started = time.monotonic()
                try:
                    found: object = check()
                except hdev.HdevError as error:
                    found = error
                verdicts.append(verdict(found, expected))
                print(f"{name}: {verdicts[-1]} ({time.monotonic() - started:.0f} s)", flush=True)
        finally:
            cluster.destroy()
    return 1 if any(said.startswith("FAILED") for said in verdicts) else 0


if __name__ == "__main__":
    sys.exit(main())
