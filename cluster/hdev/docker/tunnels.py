"""Opens a cluster's published ports on this 127.0.0.1 too, where the engine has another. See images/task/tunnel.py.

A tunnel's process holds a lock file for each of its ports, by which later commands know that the port is served.
"""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from hdev.docker.engine import Engine
from hdev.events import Command
from hdev.model import bundled

# Not the temporary folder of the environment, which may differ between two commands.
_LOCKS = Path("/tmp")
_END_SECONDS = 10


def open_ports(engine: Engine, cluster_id: str, routes: Mapping[str, Mapping[int, str]]) -> list[int]:
    """Opens the ports that are not open yet, and returns those that another program holds.

    `routes` has, for each container that carries connections, each port's target as HOST:PORT.
    """
    taken, starting = [], []
    with ExitStack() as held:
        _lock(cluster_id, "opening", held, waits=True)
        for container, targets in routes.items():
            descriptors, words = list[int](), []
            for port, target in targets.items():
                if (lock := _lock(cluster_id, port, held)) is None:
                    continue
                try:
                    listener = held.enter_context(socket.create_server(("127.0.0.1", port), backlog=1024))
                except OSError:
                    taken.append(port)
                    continue
                descriptors += [lock, listener.fileno()]
                words.append(f"{listener.fileno()}={target}")
            if words:
                starting.append(_start(engine, container, words, descriptors))
        for process in starting:
            process.wait()
    return taken


def wait_for_end(cluster_id: str, ports: Iterable[int]) -> None:
    """Waits until the tunnels of stopped containers have ended, and removes their lock files."""
    give_up = time.monotonic() + _END_SECONDS
    with ExitStack() as held:
        _lock(cluster_id, "opening", held, waits=True)
        for port in ports:
            while _lock(cluster_id, port, held) is None and time.monotonic() < give_up:
                time.sleep(0.02)
            with suppress(FileNotFoundError):
                _lock_file(cluster_id, port).unlink()


def _start(engine: Engine, container: str, routes: list[str], descriptors: list[int]) -> "subprocess.Popen[bytes]":
    far_end = engine.command_line(["exec", "--interactive", container, "/usr/bin/python3", "-ISc"])
    engine.listener(Command((*far_end, "TUNNEL")))
    script = bundled.folder("images") / "task/tunnel.py"
    words = [sys.executable, "-IS", str(script), *routes, "--", *far_end, script.read_text()]
    nowhere = subprocess.DEVNULL
    return subprocess.Popen(
        words, stdin=nowhere, stdout=nowhere, stderr=nowhere, pass_fds=descriptors, start_new_session=True
    )


def _lock_file(cluster_id: str, name: int | str) -> Path:
    return _LOCKS / f"{cluster_id}.{socket.gethostname()}.{name}.lock"


def _lock(cluster_id: str, name: int | str, held: ExitStack, waits: bool = False) -> int | None:
    """Returns the descriptor of a lock that a child can inherit, or None if another process has the lock."""
    import fcntl  # Windows lacks this module.

    path = _lock_file(cluster_id, name)
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | (0 if path.exists() else os.O_CREAT), 0o644)
    held.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))
    except BlockingIOError:
        return None
    return descriptor
