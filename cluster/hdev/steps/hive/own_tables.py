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
_ALTERS = re.compile(r"(?i)ALTER\s+TABLE\s+([^\s(]+)")
_CHANGES = re.compile(
    r"(?i)\b(?:(?:OVERWRITE|INTO|TRUNCATE)\s+(?:TABLE\s+)?|(?:MSCK\s+(?:REPAIR\s+)?)TABLE\s+)([^\s(]+)"
)
_LOCATION = re.compile(rf"(?i)\bLOCATION\s*['\"]{PATH_VARIABLE.pattern}")
_OWNS_ITS_FILES = re.compile(r"(?i)external\.table\.purge|['\"]transactional['\"]|\bSTORED\s+BY\b")
_ONLY_NAMES_IT = re.compile(r"(?i)(SELECT|WITH|FROM|INSERT|EXPORT|EXPLAIN|dfs)\b")


class Adapted(NamedTuple):
    text: str
    # The variables for paths that the script has, and those whose files a statement moves.
    variables: set[str]
    moved: set[str]
    has_partitions: bool


def adapted(text: str, name: str, defined: Collection[str]) -> Adapted:
    """Returns the script with the same lines. `defined` are the variables to which --hivevar gives another meaning."""
    taken = {*defined, *re.findall(r"(?i)\bset\s+hivevar:(\w+)\s*=", text)}
    variables, moved, has_partitions, lines = set[str](), set[str](), False, text.split("\n")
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
        created, altered = _CREATES.match(statement.text), _ALTERS.match(statement.text)
        for table in map(_plain, _CHANGES.findall(statement.text)):
            if tables.get(table, "output") != "output" or (table in tables and statement.text[:4].upper() == "MSCK"):
                cure = "Write to another table. For partitions, write ALTER TABLE ... ADD PARTITION."
                raise refuse(line, f"would change or repair {table}, which lies in the run's own folders", cure)
        if not used:
            continue
        if created and (location := _LOCATION.search(statement.text)) and not _OWNS_ITS_FILES.search(statement.text):
            tables[_plain(created[1])] = location[1]
            has_partitions |= bool(re.search(r"(?i)\bPARTITIONED\s+BY\b", statement.text))
            rest = "\n".join(lines[line - 1 :])
            if not (start := re.search(rf"(?<![^\s;]){re.escape(created[0])}(?![^\s(])", rest)):
                raise refuse(line, "has a comment inside CREATE TABLE NAME", "Move the comment.")
            ends = "\n" * created[0].count("\n")
            lines[line - 1 :] = f"{rest[: start.start()]}{_temporary(created[0])}{ends}{rest[start.end() :]}".split(
                "\n"
            )
        elif re.match(r"(?i)LOAD\s+DATA\b", statement.text):
            moved |= used - {"output"}
        elif not ((altered and _plain(altered[1]) in tables) or _ONLY_NAMES_IT.match(statement.text)):
            raise refuse(
                line,
                "could leave a lasting table in the run's input or output, or delete those files",
                "Write the variable in the LOCATION of a plain CREATE TABLE, or in LOAD DATA or INSERT OVERWRITE "
                "DIRECTORY.",
            )
        elif re.search(r"(?i)(\bDIRECTORY|^dfs\s+-(rm|mv)\b.*)\s*['\"]?\$\{(hivevar:)?input", statement.text):
            raise refuse(line, "would change the run's input", "Write to ${hivevar:output}.")
    return Adapted("\n".join(lines), variables, moved, has_partitions)


def _temporary(start: str) -> str:
    return " ".join(["CREATE TEMPORARY EXTERNAL TABLE", start.split()[-1]])


def _plain(table: str) -> str:
    return table.replace("`", "").lower().rpartition(".")[2]
