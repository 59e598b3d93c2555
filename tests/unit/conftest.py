"""No test here reaches an engine."""

import io
import subprocess
import sys

import pytest

import hdev.cli
from support import WORDCOUNT, Cli


@pytest.fixture(autouse=True)
def _no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    monkeypatch.delenv("HDEV_NAME", raising=False)


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """The command, run inside this process, in a folder with a word count and its input."""

    class InProcess(Cli):
        def _run(self, words, stdin, env):
            capfd.readouterr()
            with monkeypatch.context() as patch:
                patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
                for name, value in (env or {}).items():
                    patch.setenv(name, value)
                code = hdev.cli.execute(list(map(str, words)))
            return subprocess.CompletedProcess(words, code, *capfd.readouterr())

    monkeypatch.chdir(tmp_path)
    cli = InProcess(tmp_path)
    cli.write({f"job/{name}": text for name, text in WORDCOUNT.items()} | {"a.txt": "b a b\n"})
    return cli
