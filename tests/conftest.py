import pytest
from hypothesis import settings

from support import write

settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def job(tmp_path):
    """Writes files into a job's folder, and gives the folder."""
    return lambda files: write(tmp_path / "job", files)
