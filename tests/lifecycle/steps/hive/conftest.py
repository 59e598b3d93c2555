"""These tests share a cluster of their own, since a waiting application would disturb the tests of other jobs."""

import tempfile

import pytest

from support import Cli, cluster_of_new_project


@pytest.fixture(scope="package")
def hive_cluster():
    with cluster_of_new_project() as cluster:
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
