"""The main process of the spark container. It starts the Spark Connect server for the first client, and relays to it.

Usage: python3 -m hdev_spark.service          serves
       python3 -m hdev_spark.service token    saves the present variables for the server, and prints the token
       python3 -m hdev_spark.service start    returns once the server runs
"""

import asyncio
import json
import os
import secrets
import shutil
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

from hdev_spark import catalogue, settings, yarn

_PORT, _SERVER_PORT = 15002, 15003
_SHARED = Path("/task-logs/.spark")
# On a volume, so that a notebook's address outlives a restart.
_TOKEN, _VARIABLES = _SHARED / "token", _SHARED / "connect.json"
# gRPC begins with these bytes. A health check sends none, and a browser cannot send them.
_HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_IDLE_SECONDS = 30 * 60


class Door:
    def __init__(self) -> None:
        self._server: asyncio.subprocess.Process | None = None
        self._catalogue: dict[str, str] = {}
        self._starting = asyncio.Lock()
        self._clients, self._used_at = 0, time.monotonic()

    async def serve(self) -> None:
        await asyncio.start_server(self._admit, "0.0.0.0", _PORT)
        while True:
            await asyncio.sleep(60)
            async with self._starting:
                is_idle = not self._clients and time.monotonic() - self._used_at > _IDLE_SECONDS
                if is_idle and self._server and self._server.returncode is None:
                    await self._server.communicate(b"\n")

    async def _admit(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.IncompleteReadError):
            if await reader.readexactly(len(_HTTP2_PREFACE)) == _HTTP2_PREFACE:
                self._clients += 1
                try:
                    await self._start_server()
                    server_reader, server_writer = await asyncio.open_connection("127.0.0.1", _SERVER_PORT)
                    server_writer.write(_HTTP2_PREFACE)
                    await asyncio.gather(_relay(reader, server_writer), _relay(server_reader, writer))
                finally:
                    self._clients, self._used_at = self._clients - 1, time.monotonic()
        writer.close()

    async def _start_server(self) -> None:
        async with self._starting:
            if self._server and self._server.returncode is None:
                if self._catalogue == catalogue.settings() or self._clients > 1:
                    return
                await self._server.communicate(b"\n")  # Hive has started or stopped since.
            self._catalogue = catalogue.settings()
            variables = os.environ | json.loads(_VARIABLES.read_bytes())
            variables["SPARK_CONNECT_AUTHENTICATE_TOKEN"] = _TOKEN.read_text()
            words = [variables["PYSPARK_PYTHON"], "-m", "hdev_spark.connect", str(_SERVER_PORT)]
            pipe = asyncio.subprocess.PIPE
            self._server = await asyncio.create_subprocess_exec(*words, stdin=pipe, stdout=pipe, env=variables)
            assert self._server.stdout
            await self._server.stdout.readline()


async def _relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(1 << 18):
            writer.write(data)
            await writer.drain()
    writer.close()


def _draft(text: str) -> Path:
    draft = _SHARED / f"draft-{os.getpid()}"
    draft.touch(0o600)
    draft.write_text(text)
    return draft


def _token() -> str:
    settings.wait_for_container()
    variables = {name: os.environ[name] for name in ("PYSPARK_PYTHON", "PYTHONUSERBASE", "SPARK_HOME")}
    _draft(json.dumps(variables)).replace(_VARIABLES)
    return _TOKEN.read_text()


def _wait_for_server() -> None:
    with socket.create_connection(("127.0.0.1", _PORT)) as connection:
        connection.sendall(_HTTP2_PREFACE)
        sys.exit(0 if connection.recv(1) else 1)


def _prepare() -> None:
    """Clears away what the drivers of this container's last start have left."""
    shutil.rmtree(settings.STATE, ignore_errors=True)
    shutil.rmtree(_SHARED / "applications", ignore_errors=True)
    _SHARED.mkdir(exist_ok=True)
    if not _TOKEN.exists():
        _draft(secrets.token_hex(24)).replace(_TOKEN)
    yarn.kill(yarn.TAG)
    settings.STATE.mkdir()


if __name__ == "__main__":
    if sys.argv[1:] == ["token"]:
        print(_token())
    elif sys.argv[1:] == ["start"]:
        _wait_for_server()
    else:
        _prepare()
        asyncio.run(Door().serve())
