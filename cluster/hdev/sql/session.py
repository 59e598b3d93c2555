"""A session of Hive outside a run."""

from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any

from hdev.errors import UsageError
from hdev.model.node import NodeSession, Output
from hdev.sql import conversation, failures, rows, tables
from hdev.sql.conversation import Conversation
from hdev.sql.local_paths import LocalPaths
from hdev.sql.rows import Rows

FORMATS = ("table", "tsv", "csv", "json")
_CANCEL_SECONDS = 10


class SqlSession:
    """A session keeps its database, its settings and its temporary tables, and runs one script at a time."""

    def __init__(
        self, session: NodeSession, paths: LocalPaths, opening: dict[str, Any], check_cluster: Callable[[], None]
    ) -> None:
        self._session, self._conversation, self._check_cluster = session, Conversation(session, paths), check_cluster
        self._unread, self._said = deque[str](), list[str]()
        # True once a script has said `quit`, or the connection has ended.
        self.has_ended = False
        session.start(conversation.CLIENT, has_stdin=True)
        self._conversation.tell("request", opening)

    def rows(self, script: str, name: str = "") -> Rows:
        """Runs the statements, and returns the rows of the last that has some. `name` is for errors."""
        last, types = Rows(), []
        with closing(self._results(script, name, "python")) as messages:
            for message in messages:
                if message[0] == "columns":
                    last, types = Rows(message[1]), message[2]
                elif message[0] == "rows":
                    last += rows.of_batch(types, message[1])
        return last

    def text(self, script: str, name: str = "", *, format: str = "tsv") -> Generator[str, None, None]:
        """Runs the statements, and yields the rows of each as text, in pieces. Closing the iterator cancels."""
        require_format(format)
        table = tables.Table([], [])
        with closing(self._results(script, name, format)) as messages:
            for message in messages:
                if format != "table":
                    yield from message[1:] if message[0] == "rows" else ()
                elif message[0] == "columns":
                    table = tables.Table(message[1], message[2])
                else:
                    yield table.lines(message[1]) if message[0] == "rows" else table.end()

    def skip_rows(self) -> None:
        """Has the script that is running go on to its end, with few or none of its remaining rows."""
        self._conversation.tell("no rows")

    def _results(self, script: str, name: str, format: str) -> Generator[list[Any], None, None]:
        if self.has_ended:
            raise UsageError("This session of Hive has ended.", "Open another.")
        self._conversation.refusal = None
        self._conversation.tell("request", conversation.script_request(script, name, format=format))
        try:
            while (message := self._next())[0] not in conversation.ENDINGS:
                yield message
                if message[0] == "rows":
                    self._conversation.tell("more")
        except BaseException:
            self._cancel()
            raise
        self.has_ended = message[0] in ("quit", "lost")
        if message[0] in ("lost", "failed"):
            self._check_cluster()
        if message[0] == "lost":
            raise failures.broken(self._said)
        if message[0] == "failed":
            raise failures.explain(message[1], self._conversation.refusal)

    def _next(self) -> list[Any]:
        while True:
            while not self._unread:
                answer = self._session.receive(2.5)
                if answer is None:
                    self._check_cluster()
                elif isinstance(answer, Output):
                    self._unread += answer.data.decode(errors="replace").splitlines()
                else:
                    return ["lost"]
            message = self._conversation.heard(self._unread.popleft())
            if message and message[0] == "said":
                self._said.append(message[1])
            elif message and message[0] not in ("ready", "application"):
                return message

    def _cancel(self) -> None:
        """Returns when Hive has stopped the statement. If that takes long, the session ends."""
        self.has_ended = True
        self._conversation.tell("cancel")
        endings = tuple(f'["{ending}"' for ending in conversation.ENDINGS)
        while not any(line.startswith(endings) for line in self._unread):
            self._unread.clear()
            if not isinstance(answer := self._session.receive(_CANCEL_SECONDS), Output):
                return
            self._unread += answer.data.decode(errors="replace").splitlines()
        self._unread.clear()
        self.has_ended = False


def require_format(format: str) -> None:
    if format not in FORMATS:
        raise UsageError(f"--format cannot be {format!r}.", f"Give one of {', '.join(FORMATS)}.")
