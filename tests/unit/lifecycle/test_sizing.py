import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdev import ClusterError, UsageError
from hdev.lifecycle import sizing
from hdev.project.settings import Settings


@given(st.integers(1800, 200_000), st.integers(1, 8), st.integers(1, 8))
def test_limits_fit_the_engine_and_a_task_fits_beside_a_master(engine_mb, workers, datanodes):
    if engine_mb < sizing.needed_mb(workers, datanodes):
        with pytest.raises(ClusterError, match="too little memory"):
            sizing.divide(None, engine_mb, workers, datanodes)
        return
    sizes = sizing.divide(None, engine_mb, workers, datanodes)
    counts = {"nodemanager": workers, "datanode": datanodes}
    counts["spark"] = counts["hive"] = 0  # Those containers' limits come on top.
    counts["kdc"] = 0  # A cluster with a KDC has no workers.
    assert sum(limit * counts.get(role, 1) for role, limit in sizes.limits_mb.items()) <= engine_mb
    assert 256 <= sizes.task_mb <= sizes.node_mb - sizes.master_mb


@pytest.mark.parametrize(("memory", "message"), [("1g", "too little"), ("64g", "more than Docker's")])
def test_memory_that_cannot_work_is_refused(memory, message):
    with pytest.raises(UsageError, match=message):
        sizing.divide(memory, 8000, 1, 1)


def test_hdfs_alone_fits_a_small_engine_and_leaves_room_for_yarn_on_a_large_one():
    alone, both = ({"hdfs"}, {"hdfs", "yarn"})
    limits = sizing.for_settings(Settings(), 950, 1, alone).limits_mb
    assert limits["namenode"] + limits["datanode"] + limits["gateway"] <= 950
    with pytest.raises(ClusterError, match="too little memory"):
        sizing.for_settings(Settings(), 950, 1, both)
    assert sizing.for_settings(Settings(), 2000, 1, alone) == sizing.for_settings(Settings(), 2000, 1, both)
