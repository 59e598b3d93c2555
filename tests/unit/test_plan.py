"""Plans, tuning, and reading Hadoop's answers."""

import pytest
from hdev._images.task import hdev_task
from hypothesis import given
from hypothesis import strategies as st

from hdev import UsageError
from hdev.executors.client_log import ClientLog
from hdev.executors.submission import stall_reason
from hdev.jobs import mrjob_steps
from hdev.jobs.commands import Program
from hdev.jobs.model import Job, Step
from hdev.planning import streaming, tuning

CAT = Program("cat", ("cat",))
UBER = "mapreduce.job.ubertask.enable"


def planned(cluster=None, **fields):
    step = Step("s", CAT, **fields)
    site = streaming.Site("python3", ["w", "j"], lambda side: side.source, properties=cluster or {})
    return streaming.arguments(Job("j", None, (step,)), step, site, ["in"], "out", {"tuned": "1"})


@given(st.lists(st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]))))
def test_any_words_survive_streamings_splitting(words):
    encoded = streaming.wrapper_arguments(Step("s", CAT), "mapper", Program("", tuple(words)), {})
    assert not any(mark in word for word in encoded for mark in " \"'$")
    assert [hdev_task.decode(word) for word in " ".join(encoded).split(" ")[1:]] == words


def test_generic_options_come_first():
    flags = planned(reducer=CAT, properties={"a": "1"}, cmdenv={"A": "b"})[::2]
    assert flags == sorted(flags, key=lambda flag: flag not in ("-D", "-files"))


@pytest.mark.parametrize(
    ("fields", "cluster", "count"),
    [
        ({}, {"mapreduce.job.reduces": "4"}, "0"),
        ({"reducer": CAT}, {}, "1"),
        ({"reducer": CAT}, {"mapreduce.job.reduces": "4"}, "4"),
        ({"reducer": CAT, "properties": {"mapred.reduce.tasks": "0"}}, {"mapreduce.job.reduces": "4"}, "0"),
        ({"reducers": 2, "properties": {"mapred.reduce.tasks": "3"}}, {}, "2"),
    ],
)
def test_the_number_of_reducers(fields, cluster, count):
    words = planned(cluster, **fields)
    assert words[words.index("-numReduceTasks") + 1] == count


def test_users_settings_beat_tuning():
    assert "tuned=1" in planned()
    assert "tuned=1" not in planned({"tuned": "2"}) + planned(properties={"tuned": "2"})


@pytest.mark.parametrize("fields", [{"combiner": CAT}, {"sort_values": True}])
def test_what_a_map_only_job_would_ignore_is_refused(fields):
    with pytest.raises(UsageError):
        planned(**fields)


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
    assert UBER in tuning.for_step(Step("s", CAT), 1, 100, {}, 1024)
    assert UBER not in tuning.for_step(Step("s", CAT, properties={name: "512"}), 1, 100, {}, 1024)
    assert UBER not in tuning.for_step(Step("s", CAT), 1, 100, {name: "512"}, 1024)


def test_no_shortcut_for_large_input_or_several_reducers():
    assert UBER not in tuning.for_step(Step("s", CAT), 2, 100, {}, 1024)
    assert {UBER, "hdev.jit"}.isdisjoint(tuning.for_step(Step("s", CAT), 1, tuning.SMALL_BYTES + 1, {}, 1024))


def test_only_a_script_reducer_with_hdevs_heap_keeps_its_input_in_memory():
    def keeps(**fields):
        tuned = tuning.for_step(Step("s", CAT, **fields), 1, tuning.SMALL_BYTES + 1, {}, 1024)
        return "mapreduce.reduce.input.buffer.percent" in tuned

    assert keeps(reducer=CAT)
    assert not keeps(reducer=Program("aggregate", ()))
    assert not keeps(reducer=CAT, properties={"mapreduce.reduce.java.opts": "-Xmx100m"})


@pytest.mark.parametrize(
    ("application", "reason"),
    [
        ({}, "slow to start"),
        ({"state": "ACCEPTED", "runningContainers": 0}, "waiting for other jobs"),
        ({"state": "ACCEPTED", "runningContainers": 1}, "slow to start"),
        ({"state": "RUNNING", "runningContainers": 1}, "script may be stuck"),
    ],
)
def test_a_job_without_progress_is_given_its_own_reason(application, reason):
    assert reason in stall_reason(application)


def test_the_clients_log():
    log = ClientLog()
    for line in (
        "packageJobJar: [] [x] y tmpDir=null",
        "2026-01-01 10:00:00,000 INFO impl.YarnClientImpl: Submitted application application_1_0002",
        "2026-01-01 10:00:01,000 INFO mapreduce.Job:  map 50% reduce 0%",
        "2026-01-01 10:00:02,000 INFO mapreduce.Job: Job job_1_0002 failed with state FAILED due to: Task failed",
        "\tat a.B.c(B.java:1)",
        "2026-01-01 10:00:02,000 INFO mapreduce.Job: Counters: 1",
        "\tJob Counters ",
        "\t\ta=b=-3",
    ):
        log.feed(line)
    assert (log.application_id, log.progress) == ("application_1_0002", (50, 0))
    assert log.counters == {"Job Counters": {"a=b": -3}}
    assert log.complaints == ["FAILED: Task failed"]


@pytest.mark.parametrize(
    ("protocol", "line", "record"),
    [
        ("StandardJSONProtocol", '["a"]\t{"b": null}', (["a"], {"b": None})),
        ("StandardJSONValueProtocol", "[1]\t", (None, [1])),
        ("TextValueProtocol", "a\tb", (None, "a\tb")),
        ("BytesProtocol", "a\tb", (b"a", b"b")),
    ],
)
def test_mrjob_records(protocol, line, record):
    assert mrjob_steps.decoder(f"mrjob.protocol.{protocol}")(line) == record


def test_pickled_records_are_never_loaded():
    with pytest.raises(UsageError, match="cannot decode"):
        mrjob_steps.decoder("mrjob.protocol.PickleProtocol")
