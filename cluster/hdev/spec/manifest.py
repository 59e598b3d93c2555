"""Decides which files of a job's folder are shipped to its tasks."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from hdev.errors import UsageError
from hdev.files.local_files import HIVE_RECORD, is_litter, is_output_file, is_partition
from hdev.model import tomlfile, wording
from hdev.spec import script_names

MOST_BYTES = 100_000_000
MOST_FILES = 10_000
LITTER = "is a backup, or a file that a tool left behind"
INPUT = "input"
EXPORT_MARK = "`hdev export` wrote this folder"
DATA = "is the job's input or output"


class Manifest(msgspec.Struct, frozen=True):
    """The files of a job, relative to its folder. `left_out` has the reason for each file that is not shipped."""

    sizes: dict[str, int] = msgspec.field(default_factory=dict)
    folders: list[str] = msgspec.field(default_factory=list)
    left_out: dict[str, str] = msgspec.field(default_factory=dict)

    @property
    def is_too_large(self) -> bool:
        return sum(self.sizes.values()) > MOST_BYTES or len(self.sizes) > MOST_FILES

    def why_missing(self, name: str) -> str | None:
        path = Path(os.path.normpath(name))
        return next(filter(None, (self.left_out.get(part.as_posix()) for part in (path, *path.parents))), None)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns a failure to read a job's file or folder into an error for the user."""
    try:
        yield
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.", "Name it in .hdevignore.") from error


def scan(
    folder: Path, data: Collection[Path] = (), programs: Collection[str] = (), has_input: bool = False
) -> Manifest:
    """Lists the job's files, without `data`, which is the run's input and output. `programs` are the job's scripts.

    The folder input/ is data too, unless `has_input` is true, or a program or the job's only mapper lies in it.
    """
    data_paths = {path.resolve() for path in data}
    if not has_input and not any(name.startswith(f"{INPUT}/") for name in programs):
        rest = _scan(folder, data_paths | {folder / INPUT})
        if "mapper" not in map(script_names.role_of, scripts_in_input(folder)) or _has_a_job(folder, rest):
            return rest
    return _scan(folder, data_paths)


def scripts_in_input(folder: Path) -> list[str]:
    """Returns the names in input/ that look like the names of a job's scripts."""
    is_listable = os.path.isdir(folder / INPUT) and os.access(folder / INPUT, os.R_OK)
    return sorted(filter(script_names.role_of_script, os.listdir(folder / INPUT))) if is_listable else []


def _has_a_job(folder: Path, shipped: Manifest) -> bool:
    return any(
        name.endswith(".java")
        or (script_names.role_of_script(name) == "mapper" and not script_names.looks_like_test(name))
        or (name.endswith(".py") and size <= MOST_BYTES and b"mrjob" in (folder / name).read_bytes())
        for name, size in shipped.sizes.items()
    )


def _scan(folder: Path, data_paths: Collection[Path]) -> Manifest:
    ignores = _ignore_rules(folder)
    manifest = Manifest()
    pending = [folder]
    while pending:
        parent = pending.pop()
        with reading(parent):
            children = sorted(parent.iterdir())
        for path in children:
            name = path.relative_to(folder).as_posix()
            is_folder = path.is_dir()
            is_ignored = ignores(f"{name}/" if is_folder else name)
            reason = "is named in .hdevignore" if is_ignored else _reason_to_leave(path, folder, data_paths, is_folder)
            if reason:
                manifest.left_out[name] = reason
            elif is_folder:
                manifest.folders.append(name)
                pending.append(path)
            else:
                manifest.sizes[name] = path.stat().st_size
        if len(manifest.sizes) + len(manifest.folders) > MOST_FILES * 5:
            _refuse(folder, f"over {MOST_FILES * 5:,} files", manifest)
    return manifest


def scan_again(folder: Path, earlier: Manifest) -> Manifest:
    return scan(folder, [folder / name for name, reason in earlier.left_out.items() if reason == DATA], earlier.sizes)


def check_size(folder: Path, manifest: Manifest) -> None:
    if manifest.is_too_large:
        total = sum(manifest.sizes.values())
        _refuse(folder, f"{wording.size(total)} in {wording.counted(len(manifest.sizes), 'file')}", manifest)


def _refuse(folder: Path, amount: str, manifest: Manifest) -> None:
    largest = sorted(manifest.sizes.items(), key=lambda item: -item[1])[:5]
    raise UsageError(
        f"The job {folder} holds {amount}. Each task gets a copy, so the limit is "
        f"{wording.size(MOST_BYTES)} in {MOST_FILES:,} files. The largest:\n"
        + "\n".join(f"  {wording.size(size):>9}  {name}" for name, size in largest),
        "Name what the job does not need in its .hdevignore, and pass large side files with --files.",
    )


def _reason_to_leave(path: Path, folder: Path, data: Collection[Path], is_folder: bool) -> str | None:
    if path.name.startswith("."):
        return "is a dot-file"
    if is_litter(path.name) or path.name == "node_modules" or not (is_folder or path.is_file()):
        return LITTER
    if path.is_symlink():
        target = path.resolve()
        if not target.is_relative_to(folder) or path.parent.resolve().is_relative_to(target):
            return "is a link that leaves the job's folder"
    if path in data:
        return DATA
    if is_folder:
        names = os.listdir(path) if os.access(path, os.R_OK) else []
        if "pyvenv.cfg" in names or "conda-meta" in names:
            return "is a virtual environment"
        if "_SUCCESS" in names and all(is_output_file(name) or is_litter(name) or is_partition(name) for name in names):
            return "is an earlier job's output"
        if HIVE_RECORD in names:
            return "is a folder that Hive wrote"
        if _is_export(path, names):
            return "is an export"
    return None


def _is_export(path: Path, names: Collection[str]) -> bool:
    """Returns whether `hdev export` wrote the folder. The user may have edited run.sh since."""
    if "run.sh" not in names:
        return False
    if os.path.isfile(path / "README.md"):
        with reading(path / "README.md"), (path / "README.md").open("rb") as readme:
            if EXPORT_MARK.encode() in readme.read(1000):
                return True
    return any(os.path.isfile(path / "ship" / helper) for helper in ("hdev_task.py", "JobDriver.java"))


def _ignore_rules(folder: Path) -> Callable[[str], bool]:
    """Returns a function that tells whether the folder's .hdevignore names a path."""
    if not (path := folder / ".hdevignore").is_file():
        return lambda name: False
    from pathspec import GitIgnoreSpec  # Few jobs have the file, and the import is slow.

    tomlfile.require_small(path)
    try:
        return GitIgnoreSpec.from_lines(path.read_text(encoding="utf-8-sig").splitlines()).match_file
    except ValueError as error:
        raise UsageError(f"{path} cannot be read: {error}.", "It is UTF-8 text in the form of .gitignore.") from error
