"""An HTTP session for the gateway on 127.0.0.1."""

import re
from http import HTTPStatus
from typing import Any, Protocol

import requests

TOKEN_IN_URL = re.compile(r"(?<![^?&])delegation=[^&\s]*&?")


class DelegationToken(Protocol):
    """The proof of a user's name that a secure HDFS accepts in place of a Kerberos ticket."""

    def current(self) -> str: ...

    def replace(self) -> str:
        """Returns a new token, because HDFS has refused the current token."""


class _TokenSession(requests.Session):
    def __init__(self, token: DelegationToken) -> None:
        super().__init__()
        self._token = token

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        if "/webhdfs/v1" not in request.path_url:
            return super().send(request, **options)
        answer = super().send(_with_token(request, self._token.current()), **options)
        is_refused = answer.status_code == HTTPStatus.FORBIDDEN and "InvalidToken" in answer.text
        if is_refused and isinstance(request.body, bytes | str | None):  # A stream cannot be sent again.
            return super().send(_with_token(request, self._token.replace()), **options)
        return answer


def _with_token(request: requests.PreparedRequest, token: str) -> requests.PreparedRequest:
    signed = request.copy()
    address, _, query = str(request.url).partition("?")
    signed.url = f"{address}?delegation={token}&{TOKEN_IN_URL.sub('', query)}"
    return signed


def local_session(token: DelegationToken | None = None) -> requests.Session:
    session = _TokenSession(token) if token else requests.Session()
    session.trust_env = False  # Else HTTP_PROXY would capture calls to 127.0.0.1.
    return session
