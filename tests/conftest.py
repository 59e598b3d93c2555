import os
import random

import pytest
from hypothesis import settings

from support import write

settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Shuffles each file's tests, so that none can lean on another. ORDER=2 gives another order."""
    chance, files = random.Random(os.environ.get("ORDER", "1")), {}
    items.sort(key=lambda item: (files.setdefault(item.path, len(files)), chance.random()))


@pytest.fixture
def job(tmp_path):
    """Writes files into a job's folder, and gives the folder."""
    return lambda files: write(tmp_path / "job", files)
