"""A real image registry on 127.0.0.1, from Debian's docker-registry."""

import json
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def started() -> Iterator[int]:
    """Gives its port. It is empty, and goes with all that was pushed."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = int(probe.getsockname()[1])
    with tempfile.TemporaryDirectory(prefix="hdev-registry-") as folder:
        settings = Path(folder, "settings.yml")
        storage = {"filesystem": {"rootdirectory": folder}}
        settings.write_text(json.dumps({"version": "0.1", "storage": storage, "http": {"addr": f"127.0.0.1:{port}"}}))
        words = ["docker-registry", "serve", str(settings)]
        with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as registry:
            try:
                while not _answers(port) and registry.poll() is None:
                    time.sleep(0.1)
                yield port
            finally:
                registry.terminate()


def _answers(port: int) -> bool:
    with socket.socket() as caller:
        return caller.connect_ex(("127.0.0.1", port)) == 0
