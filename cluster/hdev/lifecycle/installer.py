"""Runs a script that downloads, in a container that has the host's network and may write to the `pythons` volume."""

import io
import json
import os
import tarfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import msgspec
from docker.errors import NotFound

from hdev.docker import host_network, own_container, relay
from hdev.docker.engine import Engine
from hdev.docker.node import ContainerNode
from hdev.events import Note
from hdev.lifecycle import images
from hdev.model import bundled
from hdev.model.python import ROOT
from hdev.project.folder import Project
from hdev.services.table import CLIENT
from hdev.spec import packing

LABEL = "hdev.installer"
_BOOTSTRAP = (
    "import runpy, sys, tarfile; tarfile.open(fileobj=sys.stdin.buffer, mode='r|').extractall('/tmp/install'); "
    "runpy.run_path('/tmp/install/script.py', run_name='__main__')"
)


def cache_folder() -> Path:
    """Returns the folder in which the host keeps a copy of each download, so that a new cluster downloads nothing."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hdev" / "pythons"


class Installer(msgspec.Struct, frozen=True):
    engine: Engine
    project: Project
    cluster_id: str
    image_tag: str

    @property
    def image(self) -> str:
        return images.name(CLIENT.name, self.image_tag)

    @property
    def container(self) -> str:
        return f"{self.cluster_id}-installer"

    def existing(self, *paths: str) -> list[str]:
        """Returns those of the volume's files that exist, and the names in those that are folders.

        The answer is empty while the cluster is not running.
        """
        container = f"{self.cluster_id}-{CLIENT.name}-1"
        with self.engine.calling() as api:
            try:
                if not api.inspect_container(container)["State"]["Running"]:
                    return []
            except NotFound:
                return []
        return ContainerNode(self.engine, container).run(["ls", *paths]).text.split()

    @contextmanager
    def turn(self, texts: Iterable[bytes] = ()) -> Iterator[None]:
        """Keeps other installs out. A script reaches the local ports that the host's settings or the `texts` name."""
        ports = host_network.loopback_ports(texts)
        with self.project.lock(f"{self.cluster_id}.pythons"), relay.of_ports(self.engine, self.image, ports):
            own_container.remove_labelled(self.engine, self.cluster_id, LABEL)
            yield

    @contextmanager
    def started(
        self, script: str, arguments: Sequence[str], files: Mapping[str, bytes | Path], more_options: Sequence[str] = ()
    ) -> Iterator[Any]:
        """Yields the `docker` process of a script of images/task. The container ends when its stdin closes.

        Addresses may hold passwords, so the files go through stdin, and never into the container's config.
        """
        proxies = {name: os.environ[name] for name in host_network.proxy_variables()}
        files = {**files, "script.py": bundled.script(script), "proxies.json": json.dumps(proxies).encode()}
        if certificates := host_network.certificates():
            files["ca.pem"] = certificates.read_bytes()
        words = ["run", "--rm", "--interactive", "--init", "--log-driver=none", f"--name={self.container}"]
        words += [f"--label={LABEL}={self.cluster_id}", "--user=0", "--network=host", *more_options]
        words += [f"--volume={self.cluster_id}_pythons:{ROOT}", self.image, "python3", "-c", _BOOTSTRAP, *arguments]
        with self.engine.started(words) as process:
            with suppress(BrokenPipeError):  # If the script has ended, its output says why.
                _send(files, process.stdin)
            yield process

    def save(self, path: str, saved: Path) -> None:
        """Copies a folder of the running container into a tar file of the host."""
        draft = saved.with_suffix(f".{os.getpid()}")
        try:
            saved.parent.mkdir(parents=True, exist_ok=True)
            with self.engine.calling() as api, draft.open("wb") as file:
                file.writelines(api.get_archive(self.container, path)[0])
            draft.replace(saved)
        except OSError as error:
            self.engine.listener(Note(f"No copy was kept for other clusters: {saved.parent}: {error.strerror}."))
            if draft.exists():
                draft.unlink()


def _send(files: Mapping[str, bytes | Path], pipe: IO[bytes]) -> None:
    with tarfile.open(fileobj=pipe, mode="w|") as archive:
        for name, content in files.items():
            with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as opened:
                packing.add_file(archive, name, opened)
    pipe.flush()
