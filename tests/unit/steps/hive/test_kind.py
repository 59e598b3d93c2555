"""Which files are Hive scripts, and what each gets."""

import pytest

from hdev.errors import NoInput, UsageError
from hdev.services import hive, programs
from hdev.spec import manifest
from hdev.sql.shared_code import written_folders
from support import WORDCOUNT, write
from unit.loaded_jobs import load


def test_a_folders_one_script_is_the_job_but_not_beside_a_mapper(job):
    folder = job({"a.sql": "SELECT 1"})
    assert [load(path).steps[0].script for path in (folder, folder / "a.sql")] == ["a.sql"] * 2
    assert load(job(WORDCOUNT)).steps[0].title == "Streaming"
    with pytest.raises(UsageError, match=r"--hive a\.sql"):
        load(job({"a.sql": "SELECT TRANSFORM (a) USING 'mapper.py' FROM t"}))


def test_the_variables_name_a_folder_for_each_input(workspace, job, tmp_path):
    write(tmp_path, {"a.txt": "a", "b/b.txt": "b"})
    folder = job({"a.hql": "SELECT '${input1}', '${hivevar:input2}'"})
    (command,) = workspace.plan(folder, input=[tmp_path / "a.txt", tmp_path / "b"], hivevar={"n": "1 2"})
    variables = dict(word.split("=") for word in command if "=" in word)
    assert {name: value.rpartition("/")[2] for name, value in variables.items()} == {
        "input1": "files",
        "input2": "b",
        "output": "output",
        "n": "1 2",
    }


@pytest.mark.parametrize(
    ("script", "options", "error", "message"),
    [
        ("SELECT '${hivevar:input}'", {}, NoInput, "no input is named"),
        ("-- ${hivevar:input}\nSELECT 1", {"text": "a"}, UsageError, "would not learn of the input"),
        ("SELECT 1", {"reducers": 2}, UsageError, "--reducers does not apply"),
        ("SELECT 1", {"args": "a"}, UsageError, "no script to take a"),
        ("SELECT 1", {"hivevar": {"a b": ""}}, UsageError, "name of a Hive variable"),
    ],
)
def test_what_cannot_apply_is_refused(workspace, job, script, options, error, message):
    with pytest.raises(error, match=message):
        workspace.plan(job({"a.hql": script}), **options)


def test_a_variable_for_another_kind_of_job_is_refused(workspace):
    with pytest.raises(UsageError, match="--hivevar has no effect"):
        workspace.plan("wordcount", hivevar={"a": "b"})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cd a && hive -e 'x'", True),
        ("n=$(hive -S -f a.hql)", True),
        ("mapred streaming -libjars $HIVE_HOME/lib/a.jar", True),
        ("hdfs dfs -ls /user/hive -R", False),
        ("mkdir hive", False),
        ("# hive -e x", False),
    ],
)
def test_only_hives_command_and_jars_start_hive(tmp_path, text, expected):
    assert programs.starts(hive.COMMAND, ["bash", "-c", text], lambda: tmp_path) == expected


def test_a_folder_that_hive_wrote_is_no_part_of_the_job(job):
    folder = job({"a.hql": "SELECT 1"})
    with written_folders.replacing(folder / "out") as draft:
        write(draft, {"000000_0": "1"})
    assert list(manifest.scan(folder).sizes) == ["a.hql"]
