"""The files through which Hive's server, its tasks and hdev's clients meet. Every container that runs jobs has them."""

import fcntl
import json
import os
import shutil
import uuid
from pathlib import Path

SHARED = Path("/task-logs/.hive")
HOME, CLIENTS, PASSWORD, SERVER_LOCK = (SHARED / name for name in ("home", "clients", "password", "server.lock"))
PORT = 10000


def server_runs() -> bool:
    """Returns whether the server's process exists. That process may still be starting."""
    try:
        with SERVER_LOCK.open() as lock:
            fcntl.lockf(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except (BlockingIOError, PermissionError):
        return True
    return False


class ClientFolder:
    """The folder of one client, which ClientFolder.java reads. The server removes it if the client dies."""

    def __init__(self, inputs: list[str], outputs: list[str], for_scripts: dict[str, object]) -> None:
        self.path = self._shared_folder(CLIENTS / uuid.uuid4().hex)
        self._lock = (self.path / "unlocked").open("w")
        fcntl.lockf(self._lock, fcntl.LOCK_EX)
        (self.path / "unlocked").rename(self.path / "lock")
        for name, text in {"inputs": "\0".join(inputs), "outputs": "\0".join(outputs)}.items():
            (self.path / name).write_text(text)
        (self.path / "scripts.json").write_text(json.dumps(for_scripts))
        for name in ("types", "applications", "failures", "causes"):
            (self.path / name).touch()
            (self.path / name).chmod(0o666)
        self.scripts = self._shared_folder(self.path / "scripts")

    @staticmethod
    def _shared_folder(path: Path) -> Path:
        path.mkdir()
        path.chmod(0o777)  # `hdev exec` may run as another user than the server.
        return path

    def new_folder(self) -> Path:
        return self._shared_folder(self.path / uuid.uuid4().hex[:8])

    def take_lines(self, name: str) -> list[str]:
        """Returns the lines that the server or a task has added to that file, and empties the file."""
        lines = (self.path / name).read_text().split("\n")[:-1]
        if lines:
            os.truncate(self.path / name, 0)
        return lines

    def remove(self) -> None:
        self._lock.close()
        shutil.rmtree(self.path, ignore_errors=True)
