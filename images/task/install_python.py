"""Fills one folder of the `pythons` volume. It runs as root, in a container of its own.

Usage: install_python.py FOLDER VERSION EXECUTABLE
"""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

REQUEST = Path(__file__).parent
BAD_REQUEST = 2


def pip(executable: str, *words: str) -> int:
    return subprocess.call([executable, "-m", "pip", "install", "--no-cache-dir", "--progress-bar=off", *words])


def install_interpreter(folder: Path, version: str, executable: str) -> int:
    if pip(sys.executable, "--quiet", "--target=/tmp/tools", "py-rattler==0.30.0"):
        return 1
    sys.path.insert(0, "/tmp/tools")
    import rattler
    from rattler.exceptions import SolverError

    async def fetch() -> None:
        wanted = [f"python {version}.*", "pip", "setuptools <81", "pyyaml"]
        records = await rattler.solve(["conda-forge"], wanted, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, folder, show_progress=False)

    try:
        asyncio.run(fetch())
    except SolverError as error:
        print("conda-forge has no Python %s for this platform: %s" % (version, error))
        return BAD_REQUEST
    # mrjob imports distutils, which setuptools brings back, and pipes, which Python 3.13 dropped.
    return 1 if pip(executable, "mrjob==0.7.4", "standard-pipes; python_version >= '3.13'") else 0


def install_packages(folder: Path, executable: str) -> int:
    folder.mkdir()
    os.environ["PYTHONUSERBASE"] = str(folder)
    os.chdir(REQUEST / "job")
    return BAD_REQUEST if pip(executable, "--user", "--no-warn-script-location", "-r", "requirements.txt") else 0


def main(folder: Path, version: str, executable: str) -> int:
    marker = folder.with_name(folder.name + ".complete")
    if marker.exists():
        return 0
    shutil.rmtree(folder, ignore_errors=True)
    saved = REQUEST / "saved.tar"
    if saved.exists() and subprocess.call(["tar", "-xf", saved, "-C", folder.parent]) == 0:
        code = 0
    else:
        print("hdev: fetching", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        os.environ.update(
            PIP_CONFIG_FILE=str(REQUEST / "pip.conf"),
            PIP_BREAK_SYSTEM_PACKAGES="1",
            PIP_DISABLE_PIP_VERSION_CHECK="1",
            PIP_ROOT_USER_ACTION="ignore",
            PIP_NO_PYTHON_VERSION_WARNING="1",
        )
        trusted = Path("/etc/ssl/certs/ca-certificates.crt")
        if (REQUEST / "ca.pem").exists():
            trusted.write_bytes(trusted.read_bytes() + (REQUEST / "ca.pem").read_bytes())
        os.environ.update(SSL_CERT_FILE=str(trusted), PIP_CERT=str(trusted))
        is_interpreter = Path(executable).is_relative_to(folder)
        code = (
            install_interpreter(folder, version, executable) if is_interpreter else install_packages(folder, executable)
        )
    if code == 0:
        subprocess.check_call(["sync", "--file-system", folder])
        marker.touch()
    return code


if __name__ == "__main__":
    status = main(Path(sys.argv[1]), sys.argv[2], sys.argv[3])
    sys.stdout.flush()
    os._exit(status)  # rattler's threads can crash an interpreter that is shutting down.
