"""Reads a job's requirements.txt, and gathers the files that it refers to."""

import os
import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from hdev.errors import UsageError
from hdev.files.formats import Conversion
from hdev.model import tomlfile


def gather(folder: Path) -> dict[str, bytes]:
    """Returns requirements.txt and the job's files that it refers to, or nothing if it lists no requirement."""
    if not (folder / "requirements.txt").is_file():
        return {}
    files: dict[str, bytes] = {}
    listings = [folder / "requirements.txt"]
    for listing in listings:
        if not listing.is_file():
            raise UsageError(f"{listing} is named as a requirements file, and is a folder.", "Name a file in it.")
        tomlfile.require_small(listing)
        files[listing.relative_to(folder).as_posix()] = listing.read_bytes()
        nested, packages = _references(listing)
        listings += [path for target in nested if (path := _path_in_job(target, listing, folder)) not in listings]
        for package in (_path_in_job(target, listing, folder) for target in packages):
            for file in sorted(package.rglob("*")) if package.is_dir() else [package]:
                name = file.relative_to(folder).as_posix()
                if file.is_file() and "/." not in f"/{name}":
                    files[name] = file.read_bytes()
    return files if requirement_lines(files) else {}


def _references(listing: Path) -> tuple[list[str], list[str]]:
    """Returns the local paths in a requirements file: other requirements files, and packages or their folders."""
    from pip_requirements_parser import RequirementsFile  # Slow to import, and most jobs have no requirements.

    try:
        parsed = RequirementsFile.from_file(str(listing))
    except UnicodeError as error:
        raise UsageError(f"{listing} cannot be read: {error}.", "Save it as UTF-8.") from error

    def option_values(*keys: str) -> list[str]:
        return [target for line in parsed.options for key in keys for target in line.options.get(key, ())]

    def local(targets: list[str]) -> list[str]:
        return [unquote(target.removeprefix("file:")) for target in targets if "://" not in target]

    links = [requirement.link.url for requirement in parsed.requirements if requirement.link]
    return local(option_values("requirements", "constraints")), local(option_values("find_links") + links)


def _path_in_job(target: str, listing: Path, folder: Path) -> Path:
    path = Path(os.path.abspath(listing.parent / target))
    if not path.exists() or not path.is_relative_to(folder):
        raise UsageError(f"{listing} refers to {target}, which is not in the job's folder.", "Copy it there.")
    return path


def listings(files: Mapping[str, bytes]) -> list[str]:
    """Returns the names of the requirements files among the files that `gather` has returned."""
    names = ["requirements.txt"] if files else []
    for name in names:
        nested = re.findall(
            r"(?m)^\s*(?:-[rc]|--requirement|--constraint)[ =]*[\"']?([^\"'#\r\n]+)", text_of(files[name])
        )
        paths = (posixpath.normpath(posixpath.join(posixpath.dirname(name), path.strip())) for path in nested)
        names += [path for path in dict.fromkeys(paths) if path in files and path not in names]
    return names


def requirement_lines(files: Mapping[str, bytes]) -> list[str]:
    """Returns the lines of requirements.txt, without comments and empty lines."""
    lines = text_of(files.get("requirements.txt", b"")).splitlines()
    return [content for line in lines if (content := re.sub(r"(^|\s)#.*", "", line).strip())]


def text_of(data: bytes) -> str:
    """Decodes a text file by its byte-order mark, as pip does. PowerShell's `pip freeze >` writes UTF-16."""
    return data.decode(Conversion().source_encoding("", data) or "utf-8-sig", "replace")
