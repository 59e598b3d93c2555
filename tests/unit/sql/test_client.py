"""The parts of Hive's client that need no server."""

import json
import sys
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdev.errors import UsageError
from hdev.sql import rows, scripts, tables
from support import ROOT, tree, write

sys.path.append(str(ROOT / "images/client"))
from hdev_hive import formats, messages, statements, written_folders
from hdev_hive.connection import Result


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("a;;\n\n b -- c;\n d", [(1, "a"), (3, "b \n d")]),
        ("select ';', \"--\", `;`, '\\';'; /* x;\n */ y", [(1, "select ';', \"--\", `;`, '\\';'"), (2, "y")]),
        ("dfs -ls /*;\nset a=it's; set b=c\\;d", [(1, "dfs -ls /*"), (2, "set a=it's"), (2, "set b=c;d")]),
        ("select /*+ MAPJOIN(a) */ 1 - -1 / 2", [(1, "select /*+ MAPJOIN(a) */ 1 - -1 / 2")]),
        ("delete from t where a = '\n;'", [(1, "delete from t where a = '\n;'")]),
        ("-- nothing\n", []),
    ],
)
def test_a_script_is_cut_at_its_own_semicolons(script, expected):
    assert [statement[:2] for statement in statements.split(script)] == expected


@pytest.mark.parametrize("opener", ["'", '"', "`", "/*"])
def test_an_unclosed_quote_or_comment_has_its_line(opener):
    with pytest.raises(statements.Unclosed) as raised:
        statements.split(f"a;\nb\n{opener} c;\n")
    assert raised.value.line == 3


def _printed(format, types, *columns):
    names = ["a"] * len(types)
    return "".join(formats.FORMATS[format](Result(names, types, iter([list(columns)]))))


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.none() | st.text(), min_size=1), st.floats(allow_nan=False, allow_infinity=False))
def test_json_and_python_get_each_value_back(texts, number):
    nested = f"{{1:{json.dumps(texts, separators=',:')},2:null}}"
    types, columns = ["map<int,array<string>>", "double", "decimal(38,2)"], ([nested], [number], ["0.10"])
    (row,) = json.loads(_printed("json", types, *columns), parse_float=Decimal)
    assert (row["a"], float(row["a_2"]), str(row["a_3"])) == ({"1": texts, "2": None}, number, "0.10")
    assert list(rows.of_batch(types, _printed("python", types, *columns))) == [
        ({1: texts, 2: None}, number, Decimal("0.10"))
    ]


def test_numbers_are_written_as_hive_writes_them():
    numbers = [1e7, 1234.5, 1e-4, -1.5e300, float("nan"), float("-inf"), 0.0, None]
    assert _printed("tsv", ["double"], numbers) == "1.0E7\n1234.5\n1.0E-4\n-1.5E300\nNaN\n-Infinity\n0.0\nNULL\n"


def test_a_table_lines_up_wide_characters_and_shows_no_control_codes():
    table = tables.Table(["k", "total"], ["string", "bigint"])
    printed = table.lines("词\t5\n\x1b\t60\n") + table.end()
    assert printed.splitlines() == ["k     total", "----  -----", "词        5", "\\x1b     60", "(2 rows)"]


def test_a_failed_task_is_told_by_its_first_attempts_last_cause():
    error = (
        "Error while compiling statement: FAILED: Execution Error, return code 2 from a.b.TezTask. Vertex failed, "
        "diagnostics=[Task failed, info=[Error: java.lang.RuntimeException: outer\n\tat a.B.c(B.java:1)\n"
        "Caused by: org.apache.hadoop.hive.ql.metadata.HiveException: The reason\n\tat a.B.c(B.java:2)\n"
        "], TaskAttempt 1 failed, info=[\nCaused by: another"
    )
    assert messages.clean(error) == ("The reason", 1)


@pytest.mark.parametrize("content", ["a\r\né".encode("utf-8-sig"), "a\r\né".encode("utf-16"), "a\ré".encode()])
def test_a_script_is_read_however_it_was_saved(content):
    assert scripts.decoded(content, "a.hql") == "a\né"


@pytest.mark.parametrize("content", ["a\né".encode("latin-1"), "a".encode("utf-16-le")])
def test_a_script_in_an_unmarked_encoding_is_refused(content):
    with pytest.raises(UsageError, match="Save the script as UTF-8"):
        scripts.decoded(content, "a.hql")


@pytest.mark.parametrize("change", [{"000000_0": "b"}, {"notes.txt": ""}, {"sub/.hidden": ""}, {".hdev-hive": "[1]"}])
def test_a_folder_that_someone_has_changed_is_not_replaced(tmp_path, change):
    for text in "ba":
        with written_folders.replacing(tmp_path / "out") as draft:
            write(draft, {"000000_0": text})
    before = tree(write(tmp_path / "out", change).parent)
    with pytest.raises(written_folders.NotWrittenByHive), written_folders.replacing(tmp_path / "out") as draft:
        write(draft, {"000000_0": "c"})
    assert tree(tmp_path) == before
