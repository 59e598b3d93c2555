"""Keeps a cluster running until SIGINT or SIGTERM, so that many runs of the tests can share it."""

import signal
from contextlib import suppress

from foreign_cluster import started

# A shell starts a background command with SIGINT ignored, so that one needs its handler too.
for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, signal.default_int_handler)

with suppress(KeyboardInterrupt), started() as cluster:
    print(*cluster.containers.values(), f"FOREIGN_CLUSTER={cluster.prefix}", sep="\n", flush=True)
    signal.pause()
