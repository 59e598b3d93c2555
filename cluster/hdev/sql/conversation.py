"""Talks to images/client/hdev_hive/remote.py, in lines of JSON that are each a list.

The client says `ready`. The host sends each `request`: first the session's settings, and then scripts. A script gets
`columns`, `rows` and `end of rows` for each result, and at last `done`, `failed`, `quit`, `cancelled` or `lost`.
The host confirms each `rows` with `more`, and may send `cancel` or `no rows` at any time. The client may also ask for
the host's files, which this module answers.
"""

import base64
import json
import posixpath
from collections.abc import Mapping, Sequence
from typing import Any

from hdev.errors import UsageError
from hdev.events import Activity, Note
from hdev.model.node import NodeSession
from hdev.model.python import Python
from hdev.sql.local_paths import LocalPaths

CLIENT = ("env", "PYTHONPATH=/opt/hadoop/client", "/usr/bin/python3", "-PSs", "-m", "hdev_hive.remote")
ENDINGS = ("done", "failed", "quit", "cancelled", "lost")


def opening(
    home: str,
    settings: Mapping[str, str],
    python: Python,
    *,
    cmdenv: Mapping[str, str] | None = None,
    logs: str = "",
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
) -> dict[str, Any]:
    """Returns the first request. Hive may not change the `inputs`, and may write only the `outputs` under /hdev."""
    variables = {**(cmdenv or {}), **python.environment}
    for_scripts = {"python": python.executable, "path": python.program_folders, "variables": variables, "logs": logs}
    user, settings = posixpath.basename(home), {"hive.resultset.use.unique.column.names": "false", **settings}
    return {"user": user, "settings": settings, "for_scripts": for_scripts, "inputs": inputs, "outputs": outputs}


def script_request(
    script: str, name: str, *, format: str = "", result_file: str = "", resources: Sequence[tuple[str, str]] = ()
) -> dict[str, Any]:
    """Returns the request for a script. With a `result_file`, the rows go there, and the client ends afterwards."""
    return {"script": script, "name": name, "format": format, "result_file": result_file, "resources": resources}


class Conversation:
    def __init__(self, session: NodeSession, paths: LocalPaths) -> None:
        self._session, self._paths = session, paths
        # The host's own error, where a statement fails for a local path.
        self.refusal: UsageError | None = None

    def tell(self, *message: Any) -> None:
        self._session.tell(json.dumps(message).encode() + b"\n")

    def heard(self, line: str) -> list[Any] | None:
        """Returns the client's message, unless this method has dealt with it. Any other line comes as `said`."""
        message: list[Any] = json.loads(line) if line.startswith('["') else ["said", line]
        try:
            match message:
                case ["fetch", typed, is_data]:
                    for name, piece in self._paths.pieces(typed, is_data):
                        self.tell("bytes", name, base64.b64encode(piece).decode())
                case ["require replaceable", typed]:
                    self._paths.require_replaceable(typed)
                case ["replace", typed, folder, files]:
                    self._paths.replace(typed, folder, files)
                case ["note" | "running" as kind, text]:
                    self._paths.listener(Note(text) if kind == "note" else Activity(f"Running {text}"))
                    return None
                case _:
                    return message
        except UsageError as error:
            self.refusal = error
            self.tell("refused", error.problem)
        else:
            self.tell("granted")
        return None
