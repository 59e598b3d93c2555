"""Chooses the ports that a cluster publishes on the host."""

import errno
import socket
from collections.abc import Callable, Collection, Mapping

from hdev.errors import ClusterError
from hdev.settings import USUAL_PORTS

# Not Hadoop's usual ones: inside its container, a datanode listens on the others' published ports beside its own.
_BLOCKS, _CALLS = 21000, 22000


def usual(datanodes: int) -> dict[str, int]:
    numbers = range(1, datanodes + 1)
    blocks = {f"datanode-{number}": _BLOCKS + number for number in numbers}
    return USUAL_PORTS | blocks | {f"datanode-{number}-calls": _CALLS + number for number in numbers}


def published_by(service: str) -> dict[str, int]:
    """Each port inside its container, by the name of the host's."""
    if service.startswith("datanode-"):
        return {service: 9866, f"{service}-calls": 9867}
    if service == "gateway":
        return {name: USUAL_PORTS[name] for name in ("hdfs", "yarn", "history")}
    return {"rpc": 8021} if service == "namenode" else {}


def choose(
    datanodes: int, preferred: Mapping[str, int], reserved: Collection[int], is_usable: Callable[[int], bool]
) -> dict[str, int]:
    """The preferred ports where they can be had; else the usual ones, or the next above that are not reserved."""
    wanted, chosen = usual(datanodes), dict[str, int]()
    for name, port in preferred.items():
        if name in wanted and port not in chosen.values() and is_usable(port):
            chosen[name] = port
    for name, first in wanted.items():
        if name not in chosen:
            open_ports = (port for port in range(first, first + 1000) if port not in (*reserved, *chosen.values()))
            chosen[name] = next(filter(is_usable, open_ports), 0)
        if not chosen[name]:
            raise ClusterError(f"No port is free from {first} up.", "`hdev list` shows clusters that hold ports.")
    return {name: chosen[name] for name in wanted}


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
