"""Runs a script's `dfs` command. The server's own would hide its errors, and has one home folder for all users."""

import os
import select
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from hdev_hive.connection import Batch, HiveError, Result

INSTEAD = dict.fromkeys(("-get", "-copyToLocal", "-getmerge", "-moveToLocal"), "hdev get") | {
    "-moveFromLocal": "dfs -put"
}
_GUARDS = ("-Dfs.hdfs.impl=hdev.hive.GuardedHdfs", "-Dfs.file.impl=hdev.hive.GuardedFiles")
_BATCH_BYTES = 1 << 20


def local_sources(words: Sequence[str]) -> list[int]:
    """Returns the positions of the words that are local paths."""
    paths = [number for number, word in enumerate(words) if not word.startswith("-") and words[number - 1] != "-t"]
    return paths[:-1] or paths if words and words[0] in ("-put", "-copyFromLocal", "-appendToFile") else []


@contextmanager
def running(words: Sequence[str], user: str, between_polls: Callable[[], None]) -> Iterator[Result | None]:
    """Runs the command to its end, and yields the lines that it has printed, if any."""
    variables = os.environ | {"HADOOP_USER_NAME": user, "HADOOP_CLASSPATH": "/opt/hive/lib/hdev-hive.jar"}
    with tempfile.TemporaryFile() as printed, tempfile.TemporaryFile() as errors:
        command = ["hadoop", "fs", *_GUARDS, *words]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=printed, stderr=errors, env=variables)
        ended = os.pidfd_open(process.pid)
        try:
            while not select.select([ended], [], [], 0.2)[0]:
                between_polls()
        finally:
            os.close(ended)
            process.kill()
        if process.wait():
            errors.seek(0)
            said = errors.read(_BATCH_BYTES).decode(errors="replace").partition("\nUsage: ")[0]
            raise HiveError(said.strip() or f"`dfs` exited with code {process.returncode}.")
        yield Result(["DFS Output"], ["string"], _batches(printed)) if printed.tell() else None


def _batches(printed: IO[bytes]) -> Iterator[Batch]:
    printed.seek(0)
    while lines := printed.readlines(_BATCH_BYTES):
        yield [[line.decode(errors="replace").removesuffix("\n") for line in lines]]
