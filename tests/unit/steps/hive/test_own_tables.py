import pytest

from hdev import UsageError
from hdev.steps.hive.own_tables import adapted
from support import tree

TABLE = "CREATE TABLE t (a int) LOCATION '${hivevar:input}';\n"


def test_only_tables_in_the_runs_folders_become_temporary_and_lines_keep_their_numbers():
    script = (
        "CREATE TABLE kept (a int); create external table\nif not exists `in` (a int) -- ;\nlocation '${input}/x';\n"
        "CREATE TABLE o LOCATION \"${hivevar:output}\" AS SELECT 'CREATE TABLE o ';"
    )
    assert adapted(script, "a.hql", ()).text == (
        "CREATE TABLE kept (a int);CREATE TEMPORARY EXTERNAL TABLE `in` (a int) \nlocation '${input}/x';\n\n"
        "CREATE TEMPORARY EXTERNAL TABLE o LOCATION \"${hivevar:output}\" AS SELECT 'CREATE TABLE o ';\n"
    )


def test_a_variable_with_another_meaning_is_left_alone():
    assert adapted(TABLE, "a.hql", ["input"]).text == TABLE
    assert not adapted(f"SET hivevar:input=/data;{TABLE}", "a.hql", ()).variables


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT OVERWRITE TABLE T SELECT 1",
        "insert into t values (1)",
        "TRUNCATE TABLE `t`",
        "ALTER TABLE t SET TBLPROPERTIES ('EXTERNAL'='FALSE')",
        "CREATE TABLE p (a int) PARTITIONED BY (day int) LOCATION '${hivevar:output}'",
        "ALTER TABLE lasting ADD PARTITION (d=1) LOCATION '${hivevar:input}'",
        "CREATE DATABASE d LOCATION '${hivevar:output}'",
        "CREATE TABLE p (a int) LOCATION '${input}' TBLPROPERTIES ('external.table.purge'='true')",
        "SET hivevar:other=${hivevar:input}",
        "INSERT OVERWRITE DIRECTORY '${hivevar:input}' SELECT 1",
        "dfs -rm -r ${hivevar:input}",
    ],
)
def test_a_statement_that_could_change_the_input_or_leave_a_table_is_refused(statement):
    with pytest.raises(UsageError, match="hql: line 2 "):
        adapted(f"{TABLE}{statement};", "a.hql", ())


def test_a_script_as_windows_saves_it_is_exported_as_plain_utf8_without_its_secret(cli):
    cli.write({"sql/a.hql": TABLE.replace("\n", "\r\n").encode("utf-16")})
    assert "\n  DB_PASSWORD\n" in cli("export", "sql", "out", "--hivevar", "db_password=hunter2").stdout
    files = tree(cli.folder / "out")
    assert files["job/a.hql"] == TABLE.replace("CREATE", "CREATE TEMPORARY EXTERNAL").encode()
    assert b"hunter2" not in b"".join(files.values())


def test_a_sourced_script_with_the_input_is_refused(cli):
    cli.write({"sql/a.hql": "source b.hql;", "sql/b.hql": TABLE})
    assert "b.hql has ${hivevar:input}" in cli.error("export", "sql/a.hql", "out")


def test_a_variable_without_a_value_is_refused(cli):
    cli.write({"sql/a.hql": "SET hivevar:own=1; -- ${gone}\nSELECT ${own}, '${hivevar:skip}';"})
    assert "--hivevar skip=VALUE" in cli.error("export", "sql", "out")
    cli("export", "sql", "out", "--hivevar", "skip=a")
