"""A session of HiveServer2, through impyla."""

import logging
import site
import socket
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from hdev_hive import places, values

# A list of values for each column.
Batch = list[list[Any]]
# Each batch has about this many characters, however wide a row is.
_BATCH_SIZE, _FIRST_ROWS, _MOST_ROWS = 1 << 20, 100, 10_000


class HiveError(Exception):
    """Hive has refused or failed a statement. The text is Hive's own, with any Java frames."""


class ServerLost(Exception):
    pass


@dataclass
class Result:
    names: list[str]
    types: list[str]
    batches: Iterator[Batch]
    has_header: bool = False

    @property
    def kinds(self) -> list[values.Type]:
        return list(map(values.parse_type, self.types))


@contextmanager
def _calling() -> Iterator[None]:
    from impala.error import HiveServer2Error
    from thrift.transport.TTransport import TTransportException

    try:
        yield
    except HiveServer2Error as error:
        raise HiveError(str(error)) from error
    except (TTransportException, ConnectionError) as error:
        raise ServerLost from error


def wait_for_server() -> None:
    while places.server_runs():
        with suppress(OSError), socket.create_connection(("hive", places.PORT)):
            return
        time.sleep(0.05)
    raise ServerLost


class Connection:
    """`settings` are those of the session. `between_polls` is called while a statement runs, and may raise."""

    def __init__(self, user: str, settings: Mapping[str, str], between_polls: Callable[[], None]) -> None:
        site.addsitedir(str(places.HOME / "python"))
        from impala import hiveserver2

        logging.disable()  # impyla logs each failure that it also raises.
        self._between_polls = between_polls
        with _calling():
            password = places.PASSWORD.read_text()
            self._service = hiveserver2.connect(
                "hive", places.PORT, user=user, password=password, auth_mechanism="PLAIN", retries=1
            )
            self._session = self._service.open_session(user, dict(settings))

    def close(self) -> None:
        with suppress(HiveError, ServerLost), _calling():
            self._session.close()

    @contextmanager
    def running(self, text: str, settings: Mapping[str, str]) -> Iterator[Result | None]:
        """Runs a statement, and yields its result with every type as `string`. Leaving the block early cancels it."""
        from impala_thrift_gen.TCLIService import ttypes

        with _calling():
            operation = self._session.execute(text, dict(settings), run_async=True)
        try:
            with _calling():
                states = ttypes.TOperationState
                under_way = (states.INITIALIZED_STATE, states.PENDING_STATE, states.RUNNING_STATE)
                while (status := operation.get_state()).operationState in under_way:
                    self._between_polls()
                if status.operationState != states.FINISHED_STATE:
                    raise HiveError(status.errorMessage or "The query was cancelled, or has timed out.")
                names = []
                if operation.has_result_set:  # impyla's own description fails on an interval.
                    request = ttypes.TGetResultSetMetadataReq(operation.handle)
                    names = [c.columnName for c in operation._rpc("GetResultSetMetadata", request).schema.columns]
            yield Result(names, ["string"] * len(names), self._batches(operation)) if names else None
        finally:
            with suppress(HiveError, ServerLost), _calling():
                operation._rpc("CloseOperation", ttypes.TCloseOperationReq(operation.handle))

    def _batches(self, operation: Any) -> Iterator[Batch]:
        from impala_thrift_gen.TCLIService import ttypes

        rows = _FIRST_ROWS
        while True:
            self._between_polls()
            with _calling():
                request = ttypes.TFetchResultsReq(operation.handle, ttypes.TFetchOrientation.FETCH_NEXT, rows)
                batch = list(map(_values_of, operation._rpc("FetchResults", request).results.columns))
            if not batch[0]:
                return
            size = sum(len(str(column[:: len(column) // 10 + 1])) for column in batch) // min(10, len(batch[0]))
            rows = max(1, min(_MOST_ROWS, _BATCH_SIZE // size))
            # A function such as explode may give more rows than were asked for.
            yield from ([column[start : start + rows] for column in batch] for start in range(0, len(batch[0]), rows))


def _values_of(column: Any) -> list[Any]:
    field, sent = next((field, sent) for field, sent in vars(column).items() if sent is not None)
    listed = [value.decode() for value in sent.values] if field == "stringVal" else list(sent.values)
    for number, bits in enumerate(sent.nulls):
        for bit in range(8) if bits else ():
            if bits >> bit & 1:
                listed[number * 8 + bit] = None
    return listed
