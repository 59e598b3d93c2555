"""Adapts a script's tables over a run's input and output to a Hive that does not guard those folders.

hdev's own Hive drops such a table when the run ends, and never deletes its files. Any Hive does the same for a table
that is TEMPORARY EXTERNAL. A lasting table would have the next run read this run's input, and DROP TABLE could delete
that input.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from hdev.errors import UsageError
from hdev.sql.shared_code import statements
from hdev.steps.hive.step import PATH_VARIABLE

_CREATES = re.compile(r"(?i)CREATE\s+(?:TEMPORARY\s+)?(?:EXTERNAL\s+)?TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?([^\s(]+)")
_CHANGES = re.compile(r"(?i)\b(?:OVERWRITE|INTO|TRUNCATE|ALTER)\s+(?:TABLE\s+)?([^\s(]+)")
_LOCATION = re.compile(rf"(?i)\bLOCATION\s*['\"]{PATH_VARIABLE.pattern}")
_OWNS_ITS_FILES = re.compile(r"(?i)external\.table\.purge|['\"]transactional['\"]|\bSTORED\s+BY\b")
_ONLY_NAMES_IT = re.compile(r"(?i)(SELECT|WITH|FROM|INSERT|EXPORT|EXPLAIN|dfs)\b")


class Adapted(NamedTuple):
    text: str
    # The variables for paths that the script has, and those whose files a statement moves.
    variables: set[str]
    moved: set[str]


def adapted(text: str, name: str, defined: Collection[str]) -> Adapted:
    """Returns the script without comments, which trouble older clients. `defined` are the variables of --hivevar."""
    taken = {*defined, *re.findall(r"(?i)\bset\s+hivevar:(\w+)\s*=", text)}
    variables, moved, written = set[str](), set[str](), ""
    # The variable that each table lies in.
    tables: dict[str, str] = {}

    def refuse(line: int, problem: str, cure: str) -> UsageError:
        return UsageError(f"hdev cannot export {name}: line {line} {problem}.", cure)

    try:
        split = statements.split(text)
    except statements.Unclosed as error:
        raise refuse(error.line, "has a quote or a comment that is never closed", "Close it.") from error
    for statement in split:
        used, line = set(PATH_VARIABLE.findall(statement.text)) - taken, statement.line
        variables |= used
        created = _CREATES.match(statement.text)
        for table in map(_plain, _CHANGES.findall(statement.text)):
            if tables.get(table, "output") != "output":
                raise refuse(line, f"would change {table}, which lies in the run's input", "Write to another table.")
        changed, location = statement.text, _LOCATION.search(statement.text)
        if used and created and location and not _OWNS_ITS_FILES.search(statement.text):
            tables[_plain(created[1])] = location[1]
            if re.search(r"(?i)\bPARTITIONED\s+BY\b", statement.text):  # Hive may miss a temporary table's partitions.
                cure = "Give that table a LOCATION of its own on the other cluster, for example through --hivevar."
                raise refuse(line, "makes a table with partitions in the run's input or output", cure)
            changed = f"CREATE TEMPORARY EXTERNAL TABLE {changed[created.start(1) :]}"
        elif re.match(r"(?i)LOAD\s+DATA\b", statement.text):
            moved |= used - {"output"}
        elif used and not _ONLY_NAMES_IT.match(statement.text):
            raise refuse(
                line,
                "could leave a lasting table in the run's input or output, or delete those files",
                "Write the variable in the LOCATION of a plain CREATE TABLE, or in LOAD DATA or INSERT OVERWRITE "
                "DIRECTORY.",
            )
        elif used and re.search(r"(?i)(\bDIRECTORY|^dfs\s+-(rm|mv)\b.*)\s*['\"]?\$\{(hivevar:)?input", statement.text):
            raise refuse(line, "would change the run's input", "Write to ${hivevar:output}.")
        # Each statement keeps its line, for Hive's messages.
        written += "\n" * (line - 1 - written.count("\n")) + changed.replace(";", "\\;") + ";"
    return Adapted(f"{written}\n", variables, moved)


def _plain(table: str) -> str:
    return table.replace("`", "").lower().rpartition(".")[2]
