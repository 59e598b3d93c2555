"""These tests share a cluster of their own, since a waiting application would disturb the tests of other jobs."""

import os
import tempfile

import pytest

import hdev
from support import Cli


@pytest.fixture(scope="package")
def hive_cluster():
    with tempfile.TemporaryDirectory(prefix="hdev-test-") as folder:
        os.chmod(folder, 0o755)
        with hdev.Cluster("default", project=folder) as cluster:
            yield cluster


@pytest.fixture
def hadoop(hive_cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with hive_cluster.workspace() as workspace:
        yield workspace


@pytest.fixture
def command(hive_cluster):
    """The command, in an empty folder of the cluster's project."""
    return Cli(tempfile.mkdtemp(dir=hive_cluster.project))
