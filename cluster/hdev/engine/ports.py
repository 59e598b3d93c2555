"""Chooses the host's ports for the gateway."""

import errno
import socket
from collections.abc import Collection, Mapping

from hdev.errors import ClusterError

INNER = {"hdfs": 9870, "yarn": 8088, "history": 19888}


def choose(kept: Mapping[str, int], reserved: Collection[int]) -> dict[str, int]:
    """The ports that the cluster had if they are free; else Hadoop's usual ones, or the next above."""
    chosen: dict[str, int] = {}
    for name, usual in INNER.items():
        candidates = [port for port in range(usual, usual + 500) if port not in reserved]
        if name in kept:
            candidates.insert(0, kept[name])
        port = next((port for port in candidates if port not in chosen.values() and is_free(port)), None)
        if port is None:
            raise ClusterError(f"No port is free from {usual} up.", "`hdev list` shows clusters that hold ports.")
        chosen[name] = port
    return chosen


def is_free(port: int) -> bool:
    # Both families: the printed addresses say `localhost`, which a browser may take as either.
    for family, host in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
        try:
            with socket.create_server((host, port), family=family):
                pass
            # On macOS the bind succeeds even beside a server that listens on every address.
            with socket.create_connection((host, port), timeout=0.2):
                return False
        except OSError as error:
            if error.errno in (errno.EADDRINUSE, errno.EACCES):
                return False
    return True
