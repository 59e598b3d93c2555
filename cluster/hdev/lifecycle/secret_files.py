"""A secure cluster's keytabs, tickets and tokens on the host.

They lie outside the project, so that no commit, archive or image of the project can take them along.
"""

import os
import shutil
import tempfile
from pathlib import Path

from hdev.errors import UsageError


def folder(cluster_id: str) -> Path:
    chosen = os.environ.get("XDG_STATE_HOME", "")  # By XDG's rules, a relative path is ignored.
    return Path(chosen if os.path.isabs(chosen) else Path.home() / ".local/state", "hdev", cluster_id)


def write(path: Path, data: bytes) -> None:
    """Writes a file in one step, and only its owner can ever read the file."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.with_name(".gitignore").write_text("*\n")  # Some people keep their home folder in git.
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(data)
        os.replace(draft.name, path)
    except OSError as error:
        raise UsageError(
            f"hdev cannot keep the cluster's keytabs in {path.parent}: {error.strerror}.",
            "Set XDG_STATE_HOME to a folder that you can write to.",
        ) from error


def remove_all(cluster_id: str) -> None:
    shutil.rmtree(folder(cluster_id), ignore_errors=True)
