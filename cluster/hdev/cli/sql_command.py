"""The command `sql`, with its prompt."""

import sys
from collections import deque
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

import hdev
from hdev.cli.common import Invocation, command, pairs
from hdev.cli.display import Display

_REMEMBERED_LINES = 1000


@command()
def sql(
    call: Invocation,
    query: Annotated[str | None, typer.Argument(metavar="[QUERY]", help="Default: a prompt, or stdin.")] = None,
    file: Annotated[str | None, typer.Option("--file", "-f", metavar="FILE", help="A script to run.")] = None,
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help="table, tsv, csv or json. Default: table, and tsv in a pipe.")
    ] = None,
    hivevar: Annotated[list[str] | None, typer.Option(metavar="K=V", help="A variable. Repeatable.")] = None,
) -> None:
    """Run SQL statements on Hive, and print their rows."""
    from hdev.sql import scripts, session

    session.require_format(format := format or ("table" if sys.stdout.isatty() else "tsv"))
    script, name = None, ""
    if query is not None or file is not None:
        script, name = scripts.chosen(query, file)
    elif not sys.stdin.isatty():
        script = scripts.decoded(sys.stdin.buffer.read(), "stdin")
    cluster = call.cluster()
    with cluster.sql_session(hivevar=pairs(hivevar, "--hivevar")) as opened:
        if script is None:
            _prompt(call.display, opened, format, cluster.project / ".hdev/sql-history")
        else:
            _print(call.display, opened, script, name, format)


def _print(display: Display, session: "hdev.SqlSession", script: str, name: str, format: str) -> None:
    with closing(session.text(script, name, format=format)) as pieces:
        try:
            display.data(piece.encode(errors="replace") for piece in pieces)
        except SystemExit:  # The reader has gone, as after `| head`. The script's later statements must still run.
            session.skip_rows()
            deque(pieces, maxlen=0)


def _prompt(display: Display, session: "hdev.SqlSession", format: str, history: Path) -> None:
    import readline

    from hdev.sql.shared_code import statements

    _print(display, session, "", "", format)  # This waits for the server.
    display.finish()
    display.say("End each statement with a semicolon. Ctrl-C cancels a statement, and Ctrl-D leaves.", "dim")
    history.touch(0o600)
    with suppress(OSError):  # Another kind of readline wrote the file.
        readline.read_history_file(history)
    readline.set_history_length(_REMEMBERED_LINES)
    for script in statements.typed(input):
        readline.write_history_file(history)
        try:
            _print(display, session, script, "", format)
        except KeyboardInterrupt:
            if session.has_ended:
                raise
            display.say("\nThe statement was cancelled.")
        except hdev.HdevError as error:
            if session.has_ended or isinstance(error, hdev.ClusterError):
                raise
            display.error(error)
        display.finish()
        if session.has_ended:
            return
    print()
