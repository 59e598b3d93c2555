"""The folder that a cluster belongs to."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hdev.errors import UsageError

if TYPE_CHECKING:
    from filelock import BaseFileLock


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def find(cls, start: Path) -> "Project":
        start = start.resolve()
        home = Path.home().resolve()
        for folder in (start, *start.parents):
            if folder == home and folder != start:
                break
            if cls(folder).is_marked:
                return cls(folder)
        return cls(start)

    @property
    def is_marked(self) -> bool:
        return os.path.isfile(self.root / "hdev.toml") or os.path.isdir(self.root / ".hdev")

    @property
    def inode(self) -> str:
        """Tells this folder from a later one at the same path."""
        return str(self.root.stat().st_ino)

    def generated(self, *names: str) -> Path:
        """A folder under `.hdev/`, made if it is missing."""
        folder = self.root.joinpath(".hdev", *names)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if not (ignore := self.root / ".hdev" / ".gitignore").exists():
                ignore.write_text("*\n")
        except OSError as error:
            raise UsageError(
                f"hdev cannot write its files to {folder}: {error.strerror}.", "Work in a folder that you can write to."
            ) from error
        return folder

    def lock(self, name: str) -> "BaseFileLock":
        from filelock import FileLock  # Kept off the path of pytest runs that use no cluster.

        return FileLock(self._lock_file(name))

    def is_locked(self, name: str) -> bool:
        """By a living process: a killed one cannot leave a lock held."""
        if not self._lock_file(name).exists():
            return False
        try:
            with self.lock(name).acquire(blocking=False):
                return False
        except TimeoutError:
            return True

    def forget_lock(self, name: str) -> None:
        """For a lock whose name will never be used again."""
        self._lock_file(name).unlink(missing_ok=True)

    def _lock_file(self, name: str) -> Path:
        return self.generated("locks") / f"{name}.lock"

    def remembered_id(self) -> str | None:
        """The id in `.hdev/`, unless that came here in a copy of another project."""
        marker = _read_marker(self.root)
        if not marker:
            return None
        origin = Path(marker["path"])
        if origin != self.root:
            if _read_marker(origin).get("id") == marker["id"] and not origin.samefile(self.root):
                return None
            self.remember_id(marker["id"])
        return marker["id"]

    def remember_id(self, project_id: str) -> None:
        folder = self.generated()
        draft = folder / f"project.{os.urandom(4).hex()}"
        draft.write_text(json.dumps({"id": project_id, "path": str(self.root)}))
        draft.replace(folder / "project.json")

    def new_id(self) -> str:
        slug = re.sub(r"[^a-z0-9]+", "-", self.root.name.lower())[:16].strip("-")
        return "-".join(filter(None, ["hdev", slug, os.urandom(3).hex()]))

    def shorten(self, path: Path) -> str:
        """A name for `path` that still holds after the project is moved."""
        path = path.resolve()
        return path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else str(path)


def _read_marker(root: Path) -> dict[str, str]:
    try:
        marker = json.loads((root / ".hdev" / "project.json").read_bytes())
        return {"id": marker["id"], "path": marker["path"]}
    except (OSError, ValueError, KeyError):
        return {}
