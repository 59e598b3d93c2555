"""The data that is installed with hdev."""

import gzip
import hashlib
import io
import os
import tarfile
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path


def folder(name: str) -> Path:
    """Returns the bundled folder `images`, `compose` or `examples`."""
    return Path(str(files(f"hdev._{name}")))


def examples() -> list[str]:
    return sorted(path.name for path in folder("examples").iterdir() if path.is_dir() and path.name[0] not in "_.")


def contents(name: str) -> dict[str, bytes]:
    """Returns each file of a bundled folder, with Unix line ends even if a Windows checkout has changed them."""
    root = str(folder(name))
    by_name = {}
    for parent, folders, names in os.walk(root):  # Every run does this, and pathlib would take three times as long.
        folders[:] = [name for name in folders if name != "__pycache__"]
        for path in (os.path.join(parent, name) for name in names if not name.startswith(".")):
            with open(path, "rb", buffering=0) as file:
                data = file.read()
            relative = path[len(root) + 1 :].replace(os.sep, "/")
            by_name[relative] = data if path.endswith(".gz") else data.replace(b"\r\n", b"\n")
    return dict(sorted(by_name.items()))


def script(name: str) -> bytes:
    """Returns one of the scripts that hdev sends into containers."""
    return (folder("images") / "task" / name).read_bytes()


def packed(by_name: Mapping[str, bytes]) -> bytes:
    """Returns a .tar.gz whose bytes depend only on the names and the contents."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in sorted(by_name.items()):
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return gzip.compress(buffer.getvalue(), compresslevel=6, mtime=0)


def digest(by_name: Mapping[str, bytes]) -> str:
    total = hashlib.sha256()
    for name, data in sorted(by_name.items()):
        total.update(name.encode() + hashlib.sha256(data).digest())
    return total.hexdigest()[:12]
