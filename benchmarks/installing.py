"""Installs hdev as a user gets it: from a wheel, with compiled bytecode, in an environment of its own."""

import os
import shutil
import sys
from pathlib import Path

from benchmarks.measuring import run

ROOT = Path(__file__).resolve().parent.parent


def checkout(folder: Path) -> Path:
    """With its uncommitted changes. It is built from a copy, since a stale build/ would end up in the wheel."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", folder=ROOT).stdout
    for name in os.fsdecode(listed).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return _install(folder)


def commit(name: str, folder: Path) -> Path:
    folder.mkdir()
    run("git", "archive", f"--output={folder / 'source.tar'}", name, folder=ROOT)
    run("tar", "-xf", "source.tar", folder=folder)
    return _install(folder)


def _install(source: Path) -> Path:
    """Gives the `hdev` program."""
    uv = sys.executable, "-m", "uv"
    run(*uv, "venv", "--python", sys.executable, ".venv", folder=source)
    options = "--python=.venv", "--compile-bytecode", "--constraint=requirements-dev.lock"
    run(*uv, "pip", "install", *options, ".[pytest]", folder=source)
    return source / ".venv/bin/hdev"
