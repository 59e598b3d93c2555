"""A Java job's tasks may share the ApplicationMaster's JVM, and then give what they would give in containers."""

import pytest

from java_programs import program
from support import eventually, failure

IN_CONTAINERS = {"mapreduce.job.ubertask.enable": "false"}
FILES = {"a": "a", "b": "b", "c": "c"}


def shares_jvm(result):
    return "NUM_UBER_SUBMAPS" in result.counters["Job Counters"]


def test_tasks_that_share_a_jvm_share_no_static_field_and_no_log(hadoop, job):
    mapper = 'System.out.println("saw " + line); out.write(line + ":" + ++seen + owner, null);'
    main = 'owner = "main"; job(paths[0], paths[1], "").waitForCompletion(true);'
    folder = job(program(main, mapper, 'static int seen; static String owner = "task";'))
    for _ in range(2):
        result = hadoop.run(folder, text=FILES)
        assert (sorted(result.lines), shares_jvm(result)) == (["a:1task", "b:1task", "c:1task"], True)
        logs = [log.text for log in hadoop.task_logs(result.id) if log.task.startswith("attempt")]
        assert sorted(logs) == ["saw a\n", "saw b\n", "saw c\n"]


def test_a_task_that_could_change_its_jvm_gets_a_container(hadoop, job):
    mapper = 'out.write(line + ":" + System.setProperty("left", "over"), null);'
    result = hadoop.run(job(program(mapper=mapper)), text=FILES)
    assert (sorted(result.lines), shares_jvm(result)) == (["a:null", "b:null", "c:null"], False)


@pytest.mark.full
@pytest.mark.parametrize("setting", ["mapreduce.map.memory.mb=512", "mapreduce.map.maxattempts=2"])
def test_a_setting_for_containers_in_the_program_gets_containers(hadoop, job, setting):
    name, value = setting.split("=")
    main = f'Job job = job(paths[0], paths[1], ""); job.getConfiguration().set("{name}", "{value}"); job.submit();'
    assert not shares_jvm(hadoop.run(job(program(main)), text="a"))


HOLD = "List<byte[]> held = new ArrayList<>(); for (int i = 0; i < %d; i++) held.add(new byte[1 << 20]);"
REPLACE_COMPARATOR = "WritableComparator.define(Text.class, new WritableComparator(Text.class) {});"


@pytest.mark.full
@pytest.mark.parametrize(
    "deed",
    [HOLD % 500, 'for (int i = 0; i < 3; i++) System.out.println("x".repeat(1 << 19));', REPLACE_COMPARATOR],
    ids=["memory", "printing", "comparator"],
)
def test_a_job_that_comes_into_doubt_starts_again_in_containers(hadoop, job, deed):
    result = hadoop.run(job(program(mapper=f'System.out.println("once"); {deed} out.write(line, null);')), text="a")
    assert (result.lines, shares_jvm(result), len(result.application_ids)) == (["a"], False, 1)
    assert sum(log.text.count("once") for log in hadoop.task_logs(result.id)) == 1
    assert hadoop.run("wordcount", text="b a b").lines == ["a\t1", "b\t2"]


@pytest.mark.full
@pytest.mark.parametrize(
    ("deed", "sign"),
    [
        (HOLD % 1500, "OutOfMemoryError"),
        ("map(offset, line, out);", "StackOverflowError"),
        ("System.exit(3);", "exit code 3"),
        ('throw new IllegalStateException("no");', "IllegalStateException: no"),
    ],
    ids=["memory", "stack", "exit", "exception"],
)
def test_a_task_fails_as_it_does_in_a_container(hadoop, job, deed, sign):
    folder = job(program(mapper=deed))
    usual, in_containers = (str(failure(hadoop, folder, text="a", properties=way)) for way in ({}, IN_CONTAINERS))
    assert sign in in_containers
    assert sign in usual


@pytest.mark.full
def test_a_task_that_hangs_is_killed_with_its_job(hadoop, job):
    assert "timed out" in str(failure(hadoop, job(program(mapper="while (true) {}")), text="a", timeout=3))
    assert hadoop.run(job(program()), text="a").lines == ["a"]


@pytest.mark.full
def test_the_log_says_why_tasks_get_containers(hadoop, job):
    mapper = "out.write(java.time.DayOfWeek.MONDAY.hashCode(), null);"
    result = hadoop.run(job(program(mapper=mapper)), text="a")
    logs = ("yarn", "logs", "-applicationId", result.application_ids[0], "-appOwner", "hadoop")
    reason = "containers, because it may use the hash code of a java.time.DayOfWeek"
    eventually(lambda: reason in hadoop.exec(*logs).stdout)
