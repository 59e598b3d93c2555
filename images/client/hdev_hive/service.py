"""The start of the hive container, which prepares the volumes and becomes Hive's server.

Usage: python3 -m hdev_hive.service
"""

import fcntl
import os
import secrets
import shutil
import subprocess
from pathlib import Path

from hdev_hive import places, settings

_IN_IMAGE = Path("/opt/hive-image")
_METASTORE, _CONF = Path("/data/metastore"), Path("/tmp/hive-conf")


def _copy_whole(source: Path, target: Path) -> None:
    """Makes the target appear whole or not at all, also if the machine loses power. A class archive needs the times."""
    draft = target.with_name(f"{target.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    shutil.copytree(source, draft)
    subprocess.run(["sync", "--file-system", draft], check=True)
    draft.rename(target)


def _prepare() -> None:
    places.CLIENTS.mkdir(exist_ok=True)
    places.CLIENTS.chmod(0o777)
    if not places.PASSWORD.exists():
        (draft := places.SHARED / "password.draft").write_text(secrets.token_hex(24))
        os.sync()
        draft.rename(places.PASSWORD)
    if not _METASTORE.exists():
        _copy_whole(_IN_IMAGE / "metastore", _METASTORE)
    present = places.SHARED / f"home-{os.environ['HDEV_IMAGE_TAG']}"
    if not present.exists():
        for older in places.SHARED.glob("home-*"):
            shutil.rmtree(older)
        _copy_whole(_IN_IMAGE, present)
    places.HOME.unlink(missing_ok=True)
    places.HOME.symlink_to(present)


def main() -> None:
    places.SHARED.mkdir(exist_ok=True)
    # The lock passes to the JVM, and so lasts exactly as long as the server.
    lock = os.open(places.SERVER_LOCK, os.O_CREAT | os.O_RDWR, 0o644)
    fcntl.lockf(lock, fcntl.LOCK_EX)
    os.set_inheritable(lock, True)
    _prepare()
    settings.write(_CONF)
    os.chdir("/tmp")
    del os.environ["HADOOP_USER_NAME"]  # Hive would try to impersonate that user.
    options = [*settings.server_options(_CONF), *os.environ.get("HADOOP_OPTS", "").split()]
    os.execvp("java", ["java", *options, "hdev.hive.Server"])


if __name__ == "__main__":
    main()
