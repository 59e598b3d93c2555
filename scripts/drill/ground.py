"""The project that the drill works in."""

import random
import subprocess
import sys
from pathlib import Path

import hdev


class Broken(Exception):
    pass


class Ground:
    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.chance = folder, random.Random(seed)
        self.cluster = hdev.Cluster(project=folder)

    def start(self, *words: str) -> "subprocess.Popen[str]":
        command = [sys.executable, "-m", "hdev", *words]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=self.folder, text=True, start_new_session=True, stdout=pipe, stderr=pipe)

    def must(self, *words: str, code: int = 0) -> str:
        process = self.start(*words)
        out, err = process.communicate()
        if process.returncode != code:
            raise Broken(f"`hdev {' '.join(words)}` gave {process.returncode}:\n{err}")
        return out
