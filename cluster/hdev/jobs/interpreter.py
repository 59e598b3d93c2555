"""Chooses a job's Python, and gathers its requirements."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from hdev import settings
from hdev.errors import UsageError
from hdev.events import Listener, Note
from hdev.jobs import dialect
from hdev.jobs.model import Job
from hdev.jobs.python import Python
from hdev.storage.formats import Conversion

_LOCAL_REFERENCE = re.compile(
    r"(?m)^\s*(-[rcf]|--requirement|--constraint|--find-links|-e|(?=\.|\S+\.whl\b))[= ]*(\S+)"
)


def choose(job: Job, project_default: str | None, listener: Listener) -> Python:
    version = job.python or _from_source(job, project_default, listener)
    return Python(version, requirements(job.folder))


def requirements(folder: Path) -> dict[str, bytes]:
    """requirements.txt with the job's own files that it refers to; nothing if it asks for nothing."""
    if not (folder / "requirements.txt").is_file():
        return {}
    found: dict[str, bytes] = {}
    pending = [folder / "requirements.txt"]
    for path in pending:
        name = path.relative_to(folder).as_posix()
        if name in found:
            continue
        found[name] = path.read_bytes()
        for _, target in _LOCAL_REFERENCE.findall(_text(found[name])) if path.suffix == ".txt" else ():
            if "://" in target:
                continue
            named = Path(os.path.abspath(path.parent / target))
            if not named.exists() or not named.is_relative_to(folder):
                raise UsageError(f"{path} refers to {target}, which is not in the job's folder.", "Copy it there.")
            inside = sorted(named.rglob("*")) if named.is_dir() else [named]
            pending += [
                file for file in inside if file.is_file() and "/." not in f"/{file.relative_to(folder).as_posix()}"
            ]
    return found if requirement_lines(found) else {}


def requirement_lines(files: Mapping[str, bytes]) -> list[str]:
    """What requirements.txt asks for, without its comments."""
    lines = _text(files.get("requirements.txt", b"")).splitlines()
    return [asked for line in lines if (asked := re.sub(r"(^|\s)#.*", "", line).strip())]


def _text(listing: bytes) -> str:
    """As pip reads it. PowerShell's `pip freeze >` writes UTF-16."""
    return listing.decode(Conversion().source_encoding("", listing) or "utf-8-sig", "replace")


def _from_source(job: Job, default: str | None, listener: Listener) -> str:
    python3 = default if default and default != "2.7" else settings.IMAGE_PYTHON
    for program in (program for step in job.steps for program in step.programs().values()):
        if hint := program.python_hint:
            version = {"2": "2.7", "3": python3}.get(hint, hint)
            settings.check_python(version, f"The Python of `{program.text}`")
            return version
    if default == python3:
        return python3
    sign = dialect.decisive_sign(job.folder, job.scripts())
    version = {2: "2.7", 3: python3}[sign.major] if sign else default or python3
    if version != (default or python3):
        listener(Note(f"Python {version}, because of {sign}"))
    return version
