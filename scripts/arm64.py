"""Builds the arm64 images, under emulation where the engine is not arm64, and runs four jobs on them."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import hdev
from hdev import events

MACHINE = "import platform, sys, numpy\nsys.stdin.read()\nprint(platform.machine(), numpy.arange(4).sum())\n"


def show(event: events.Event) -> None:
    if isinstance(event, events.Note | events.Activity) and event.text:
        print(f"    {event.text}", flush=True)


def main() -> int:
    os.environ["DOCKER_DEFAULT_PLATFORM"] = "linux/arm64"
    os.environ.setdefault("HDEV_BASE_IMAGE", "arm64v8/debian:bookworm-slim")
    with tempfile.TemporaryDirectory(prefix="hdev-arm64-") as folder:
        Path(folder, "numpy_job").mkdir()
        Path(folder, "numpy_job/mapper.py").write_text(MACHINE)
        Path(folder, "numpy_job/requirements.txt").write_text("numpy\n")
        cluster = hdev.Cluster(project=folder, listener=show)
        checks: dict[str, tuple[Callable[[], object], object]] = {
            "build": (lambda: len(cluster.build("linux/arm64")), 6),
            "up": (lambda: cluster.up() and cluster.exec("uname -m").stdout.strip(), "aarch64"),
            "word count": (lambda: cluster.run("wordcount", text="a é a").lines, ["a\t2", "é\t1"]),
            "Python 2.7": (lambda: cluster.run("python2", text="a|b|a").lines, ["a\t2", "b\t1"]),
            "mrjob on 3.12": (lambda: cluster.run("mrjob_top", text="a a", python="3.12").lines, ['"a"\t2']),
            "numpy": (lambda: set(cluster.run(Path(folder, "numpy_job"), text="a").lines), {"aarch64 6\t"}),
        }
        failed = 0
        try:
            for name, (check, expected) in checks.items():
                started = time.monotonic()
                try:
                    found: object = check()
                except hdev.HdevError as error:
                    found = error
                failed += found != expected
                verdict = "ok" if found == expected else f"FAILED: {found}"
                print(f"{name}: {verdict} ({time.monotonic() - started:.0f} s)", flush=True)
        finally:
            cluster.destroy()
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
