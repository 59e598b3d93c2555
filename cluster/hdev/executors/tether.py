"""Ties a run's applications to this process: images/bin/hdev-tether kills them once its stdin closes unannounced."""

import subprocess
from contextlib import suppress
from typing import Self

from hdev.engine.docker_api import Engine
from hdev.events import Command
from hdev.executors import shipment
from hdev.results import records

_KILL_SECONDS = 20


class Tether:
    def __init__(self, engine: Engine, namenode: str, run_id: str) -> None:
        words = (
            "docker",
            "exec",
            "--interactive",
            namenode,
            "hdev-tether",
            records.tag(run_id),
            shipment.folder(run_id),
        )
        engine.listener(Command(words))
        self._process = subprocess.Popen(
            words,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,  # Out of reach of the signals that end hdev.
        )
        assert self._process.stdin
        self._line = self._process.stdin

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if not self._line.closed:
            with self._line, suppress(BrokenPipeError):  # Its container has died.
                self._line.write(b"done\n")
            self.wait()

    def cut(self) -> None:
        self._line.close()

    def wait(self) -> None:
        """After `cut`, until the applications have ended. The tether goes on trying if this gives up."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_KILL_SECONDS)
