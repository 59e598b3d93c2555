"""The delegation tokens with which hdev calls a secure HDFS, so that the host needs no Kerberos library."""

import json
import time
from contextlib import suppress

import requests

from hdev.docker.engine import Engine
from hdev.docker.node import ContainerNode
from hdev.errors import ClusterError, UsageError
from hdev.lifecycle import deaths, secret_files
from hdev.lifecycle.inventory import ClusterState
from hdev.services.kerberos import KDC, SUPERUSER, TICKETS, login_variables
from hdev.services.table import CLIENT

# HDFS accepts a token for a day, and a transfer that starts with the token may take most of that.
_USED_FOR_SECONDS = 3600
_ASK = (
    f": </dev/tcp/{KDC.name}/{TICKETS.inside} && KRB5_CLIENT_KTNAME=$1 KRB5CCNAME=MEMORY: curl --silent --show-error "
    "--fail --max-time 60 --noproxy '*' --negotiate --user : 'http://namenode:9870/webhdfs/v1/?op=GETDELEGATIONTOKEN'"
)


class KeptToken:
    """One user's token. The NameNode's container asks for it with the user's keytab, and a file keeps it."""

    def __init__(self, engine: Engine, state: ClusterState, user: str) -> None:
        self._engine, self._state, self._user = engine, state, user
        self._file = secret_files.folder(state.id) / f"{user}.token"
        self._text, self._issued = "", 0.0
        with suppress(OSError):
            self._text, self._issued = self._file.read_text(), self._file.stat().st_mtime

    def current(self) -> str:
        return self._text if self._text and time.time() - self._issued < _USED_FOR_SECONDS else self.replace()

    def replace(self) -> str:
        require_kdc(self._engine, self._state)
        node = ContainerNode(self._engine, self._state.services[CLIENT.name].container or "")
        done = node.run(["bash", "-c", _ASK, "bash", login_variables(self._user)["KRB5_CLIENT_KTNAME"]])
        if "error: 401" in done.error_text:
            raise ClusterError(
                f"HDFS does not accept the keytab of {self._user}. Was its principal changed or removed?",
                "`hdev logs kdc` says why. `hdev down` and `hdev up` write the cluster's own keytabs again.",
            )
        if done.code:  # The caller finds out whether a daemon is starting or has died.
            raise requests.ConnectionError(f"No delegation token was issued: {done.error_text.strip()}")
        self._text, self._issued = str(json.loads(done.stdout)["Token"]["urlString"]), time.time()
        with suppress(UsageError):  # The file only spares the next command this request.
            secret_files.write(self._file, self._text.encode())
        return self._text


def of_user(engine: Engine, state: ClusterState, user: str = SUPERUSER) -> KeptToken | None:
    """Returns None for a cluster that demands no token."""
    return KeptToken(engine, state, user) if state.layout and state.layout.is_secure else None


def require_kdc(engine: Engine, state: ClusterState) -> None:
    if dead := state.lacking([KDC.name]):
        raise deaths.explain(engine, dead[0])
