"""Which shortcuts a step gets on the fast profile."""

import pytest

from hdev.jobs.commands import Program
from hdev.jobs.model import Job, Step
from hdev.planning import steps, tuning

CAT = Program("cat", ("cat",))
UBER = "mapreduce.job.ubertask.enable"


def step(**fields):
    return steps.plan_all(Job("j", None, (Step("s", CAT, **fields),)), {}, {}, {})[0]


@pytest.mark.parametrize(
    "name",
    [
        "mapreduce.map.env",
        "mapred.child.java.opts",
        "mapred.map.max.attempts",
        "mapreduce.reduce.memory.mb",
        "mapreduce.task.timeout",
    ],
)
def test_no_shortcut_where_a_setting_needs_containers(name):
    assert UBER in tuning.for_step(step(), 100, {}, 1024)
    assert UBER not in tuning.for_step(step(properties={name: "512"}), 100, {}, 1024)
    assert UBER not in tuning.for_step(step(), 100, {name: "512"}, 1024)


def test_no_shortcut_for_large_input_or_several_reducers():
    assert UBER not in tuning.for_step(step(reducers=2), 100, {}, 1024)
    assert {UBER, "hdev.jit"}.isdisjoint(tuning.for_step(step(), tuning.SMALL_BYTES + 1, {}, 1024))


def test_only_a_script_reducer_with_hdevs_heap_keeps_its_input_in_memory():
    def keeps(**fields):
        tuned = tuning.for_step(step(**fields), tuning.SMALL_BYTES + 1, {}, 1024)
        return "mapreduce.reduce.input.buffer.percent" in tuned

    assert keeps(reducer=CAT)
    assert not keeps(reducer=Program("aggregate", ()))
    assert not keeps(reducer=CAT, properties={"mapreduce.reduce.java.opts": "-Xmx100m"})
