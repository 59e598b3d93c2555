"""These tests share a cluster of their own, since a waiting application would disturb the tests of other jobs."""

import tempfile

import pytest

from support import InProcessCli, cluster_of_new_project


@pytest.fixture(scope="package")
def spark_cluster():
    with cluster_of_new_project() as cluster:
        yield cluster


@pytest.fixture
def hadoop(spark_cluster):
    with spark_cluster.workspace() as workspace:
        yield workspace


@pytest.fixture
def command(spark_cluster):
    """The command, in an empty folder of the cluster's project."""
    return InProcessCli(tempfile.mkdtemp(dir=spark_cluster.project))
