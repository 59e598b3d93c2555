"""Where local input is copied. A run has a folder to itself, and leaves it for the next run to bring up to date."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hdev.storage.home import Home

FIRST = "staged"


@contextmanager
def reserved(home: Home) -> Iterator[str]:
    """The first folder that no other run has."""
    for name in itertools.chain([FIRST], (f"{FIRST}-{number}" for number in itertools.count(2))):
        try:
            held = home.project.lock(f"{home.cluster_id}.{name}").acquire(blocking=False)
        except TimeoutError:
            continue
        with held:
            yield f"{home.state}/{name}"
        return


def clear(home: Home) -> None:
    """Removes the folders that no run has."""
    for entry in home.hdfs.children(home.state):
        if entry.name.startswith(FIRST):
            with suppress(TimeoutError), home.project.lock(f"{home.cluster_id}.{entry.name}").acquire(blocking=False):
                home.hdfs.delete(entry.path)
