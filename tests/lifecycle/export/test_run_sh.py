"""run.sh as a production job: it can be run again, and OUTPUT's readers see a whole result or none."""

import pytest

from support import WORDCOUNT, eventually

pytestmark = pytest.mark.full

ONCE = "-D mapreduce.map.maxattempts=1"
MOODY = """
    import sys, time
    for line in sys.stdin:
        while line.startswith("wait"):
            print(line, flush=True)
            time.sleep(1)
        print(100 // int(line))
"""
TABLE = {"good": "5", "better": "4", "bad": "0", "slow": "wait", "table/day=1/part-00000": "old\t"}


def running_applications(trial):
    return trial.sh("yarn application -list").stdout.count("application_")


def test_a_failure_shows_the_traceback_and_leaves_the_old_output_and_nothing_else(trial, job):
    trial.export(job({"mapper.py": MOODY}), TABLE)
    assert "exists already" in trial.sh("out/run.sh $T/good $T/table/day=1", 2).stderr
    said = trial.sh(f"out/run.sh $T/bad $T/table/day=1 --overwrite {ONCE}", 1).stderr
    assert 'mapper.py", line 6' in said
    assert "ZeroDivisionError" in said
    trial.sh(f"out/run.sh $T/bad $T/table/year=1/day=2 {ONCE}", 1)
    assert (trial.names("table"), trial.lines("table/day=1")) == (["day=1"], ["old\t"])

    trial.sh("out/run.sh --overwrite $T/good $T/table/day=1/; out/run.sh $T/better $T/table/year=1/day=2")
    assert (trial.names("table"), trial.lines("table/day=1")) == (["day=1", "year=1"], ["20\t"])
    assert trial.names("table/year=1/day=2") == ["_SUCCESS", "part-00000"]


def test_a_failed_first_step_ends_a_pipeline(trial, job):
    steps = '[[steps]]\nmapper = "mapper.py"\n[[steps]]\nmapper = "cat"\n'
    trial.export(job({"mapper.py": MOODY, "job.toml": steps}), TABLE)
    said = trial.sh(f"out/run.sh $T/bad $T/table/day=2 {ONCE}", 1).stderr
    assert (said.count("Submitted application"), "does not exist" in said) == (1, False)
    assert trial.names("table") == ["day=1"]


@pytest.mark.parametrize("kill", ["-INT -- -", "-TERM "])
def test_a_signal_kills_the_job_and_readers_never_see_its_work(trial, job, kill):
    trial.export(job({"mapper.py": MOODY}), TABLE)
    start = "set -m; out/run.sh $T/slow $T/table/day=1 --overwrite 2>log & echo $! >pid; wait $!"
    with trial.foreign.start(trial.script(start)) as process:
        eventually(lambda: "part-00000" in trial.sh('hadoop fs -ls -R "$T/table/.*"', None).stdout)
        assert [name[0] for name in trial.names("table")] == [".", "d"]
        trial.sh(f"kill {kill}$(cat pid)")
        assert process.wait() == 130
    assert (running_applications(trial), trial.names("table"), trial.lines("table/day=1")) == (0, ["day=1"], ["old\t"])
    assert "Streaming" not in trial.sh("ps -eo args").stdout.replace("streaming", "Streaming")


def test_of_two_runs_to_one_output_only_one_delivers(trial, job):
    trial.export(job({"mapper.py": MOODY}), TABLE)
    both = "for name in good better; do (out/run.sh $T/$name $T/table/day=2 2>/dev/null && echo $name) & done; wait"
    (winner,) = trial.sh(both).stdout.split()
    assert trial.lines("table/day=2") == [{"good": "20\t", "better": "25\t"}[winner]]
    assert (trial.names("table"), trial.names("table/day=2")) == (["day=1", "day=2"], ["_SUCCESS", "part-00000"])


def test_overwrite_spares_what_is_no_output(trial, job):
    trial.export(job(WORDCOUNT), TABLE)
    for arguments, reason in {
        "$T/table/day=1 /user/ada/$T/table/../table/day=1": "which the job reads",
        '$T/good "$T/table/*/part-*" hdfs:///user/ada/$T/table/day=1': "which the job reads",
        "$T/table $T/table/day=1": "its old output",
        "$T/good $T/table/": "no job's output",
        '$T/good "$T/table/day=*"': "folder's own path",
        "$T/good .": "folder's own path",
        "$T/good /not-hers": "not a folder that you can write to",
    }.items():
        assert reason in trial.sh(f"out/run.sh {arguments} --overwrite", 2).stderr
    assert (trial.names("table"), trial.lines("table/day=1")) == (["day=1"], ["old\t"])


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (f"mapred streaming {ONCE} -mapper mapper.py -input $1 -output $2-a", "ZeroDivisionError"),
        ("hadoop jar absent.jar Main", "absent.jar"),
        ("no-such-command", "needs the command no-such-command"),
    ],
)
def test_a_driver_that_hides_a_failure_and_goes_on_fails(trial, job, command, reason):
    folder = job({"mapper.py": MOODY, "run.sh": f"{command} 2>/dev/null\necho fine"})
    trial.export(folder, TABLE, driver="bash run.sh @input @output")
    assert reason in trial.sh("out/run.sh $T/bad $T/table/day=2", 1).stderr
    assert trial.names("table") == ["day=1"]


def test_a_transform_shows_its_traceback(trial, job):
    script = """
        CREATE TABLE numbers (line string) LOCATION '${hivevar:input}';
        ADD FILE mapper.py;
        SELECT TRANSFORM (line) USING 'mapper.py' FROM numbers;
    """
    trial.export(job({"mapper.py": MOODY, "main.hql": script}), TABLE, hive="main.hql")
    assert "ZeroDivisionError" in trial.sh(f"out/run.sh $T/bad $T/table/day=2 {ONCE}", 1).stderr
    assert trial.names("table") == ["day=1"]


def test_outputs_with_accents_keep_their_names_without_a_locale(trial, job):
    trial.export(job({"run.sh": 'hadoop fs -cat "$1"'}), TABLE, driver="bash run.sh @input")
    trial.sh("export LC_ALL=C; out/run.sh $T/good $T/table/東京; out/run.sh $T/better $T/table/大阪")
    assert trial.sh("LANG=C.UTF-8 hadoop fs -cat $T/table/{東京,大阪}/part-*").stdout == "54"


def test_a_driver_loses_no_data(trial, job):
    script = """
        echo kept >"at 12:00"
        hadoop fs -getmerge $1 all; echo more >>all
        eval "hadoop fs $DEED"
    """
    trial.export(job({"run.sh": script}), TABLE, driver="bash run.sh @input @output")
    trial.sh('hadoop fs -mkdir "$T/good reports"')
    assert "could split" in trial.sh("DEED='-rm -r $2' out/run.sh $T/good \"$T/good reports/a\"", 2).stderr
    for deed in ("-rm -r -f $1", "-mv $1/part-* $2", "-rm -r ${1%/*}", "-put all $1"):
        assert "its own input" in trial.sh(f"DEED='{deed}' out/run.sh $T/table/day=1 $T/result", 1).stderr
    trial.sh("DEED='-cp $1 $2' out/run.sh $T/table/day=1 $T/result")
    assert (trial.lines(), trial.names("result/_written")) == (["old\t"], ["all", "at 12_00"])


def test_beeline_stops_at_a_failed_statement(trial, job):
    trial.export(job({"main.hql": "SELECT 1;\nSELECT * FROM absent;\nSELECT 2"}), TABLE)
    assert "absent" in trial.sh("HIVE='beeline -u jdbc:hive2://' out/run.sh $T/table/day=2", None).stderr
    assert trial.names("table") == ["day=1"]
