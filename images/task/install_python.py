"""Fills one folder of the `pythons` volume. It runs as root, in a container of its own.

Usage: install_python.py FOLDER VERSION EXECUTABLE [SPARK]

The folder gets Maven if EXECUTABLE is `mvn`, Python if EXECUTABLE lies in the folder, a part of Spark or of an export
if the folder's name says so, and else the job's packages. SPARK is the user base that has PySpark for this Python.

It ends as soon as its stdin does, which hdev holds open.
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

REQUEST = Path(__file__).parent
BAD_REQUEST = 2


def pip(executable: str, *words: str) -> int:
    command = [executable, "-m", "pip", "install", "--no-cache-dir", "--no-input", "--progress-bar=off", *words]
    return subprocess.call(command, stdin=subprocess.DEVNULL)


def install_from_conda(folder: Path, wanted: list[str], with_dependencies: bool, platform: str = "") -> int:
    """Installs conda-forge's packages for this machine, or for any Linux of another `platform`."""
    if pip(sys.executable, "--quiet", "--target=/tmp/tools", "py-rattler==0.30.0"):
        return 1
    sys.path.insert(0, "/tmp/tools")
    import rattler
    from rattler.exceptions import SolverError
    from rattler.package.build_string import BuildString

    async def solve_and_install() -> None:
        if platform:  # The oldest C library that conda-forge supports.
            anywhere = [
                rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), BuildString("0"))
                for name, version in (("__glibc", "2.17"), ("__unix", "0"))
            ]
            machine = {"platforms": [platform, "noarch"], "virtual_packages": anywhere}
        else:
            machine = {"virtual_packages": rattler.VirtualPackage.detect()}
        records = await rattler.solve(["conda-forge"], wanted, **machine)
        records = [
            record for record in records if with_dependencies or record.name.normalized == folder.name.split("-")[0]
        ]
        await rattler.install(
            records, folder, platform=rattler.Platform(platform) if platform else None, show_progress=False
        )

    try:
        asyncio.run(solve_and_install())
    except SolverError as error:
        print(f"conda-forge has no {wanted[0].capitalize().removesuffix('.*')} for this platform: {error}")
        return BAD_REQUEST
    return 0


def install_interpreter(folder: Path, version: str, executable: str) -> int:
    if code := install_from_conda(
        folder, [f"python {version}.*", "pip", "setuptools <81", "pyyaml"], with_dependencies=True
    ):
        return code
    # mrjob imports distutils, which setuptools brings back, and pipes, which Python 3.13 dropped.
    return 1 if pip(executable, "mrjob==0.7.4", "standard-pipes; python_version >= '3.13'") else 0


def install_packages(folder: Path, executable: str, spark: str | None) -> int:
    folder.mkdir()
    if spark:
        import install_spark

        install_spark.link_into(folder, Path(spark))
    os.environ["PYTHONUSERBASE"] = str(folder)
    os.chdir(REQUEST / "job")
    return BAD_REQUEST if pip(executable, "--user", "--no-warn-script-location", "-r", "requirements.txt") else 0


def fetch(folder: Path, version: str, executable: str, spark: str | None) -> int:
    sys.path.insert(0, str(REQUEST))
    os.environ.update(
        json.loads((REQUEST / "proxies.json").read_bytes()),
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
    if executable == "mvn":  # Maven runs on the image's own Java.
        return install_from_conda(folder, [f"maven {version}.*"], with_dependencies=False)
    if Path(executable).is_relative_to(folder):
        return install_interpreter(folder, version, executable)
    if folder.name.startswith("export-"):
        import install_for_export

        return install_for_export.install(folder, executable, install_from_conda)
    if folder.name.startswith("spark-"):
        import install_spark

        return install_spark.install(folder, version, executable)
    return install_packages(folder, executable, spark)


def end_with_stdin(complete: threading.Event) -> None:
    while os.read(0, 65536):
        pass
    os._exit(0 if complete.is_set() else 1)


def main(folder: Path, version: str, executable: str, spark: str | None = None) -> int:
    marker = folder.with_name(folder.name + ".complete")
    if marker.exists():
        return 0
    complete = threading.Event()
    watch = threading.Thread(target=end_with_stdin, args=[complete], daemon=True)
    watch.start()
    shutil.rmtree(folder, ignore_errors=True)
    saved = REQUEST / "saved.tar"
    restored = saved.exists() and subprocess.call(["tar", "-xf", saved, "-C", folder.parent]) == 0
    if not restored:
        print("hdev: fetching", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        if code := fetch(folder, version, executable, spark):
            return code
    subprocess.check_call(["sync", "--file-system", folder])
    marker.touch()
    complete.set()
    if not restored:
        print("\nhdev: fetched", flush=True)
        watch.join()  # hdev copies the folder out meanwhile.
    return 0


if __name__ == "__main__":
    status = main(Path(sys.argv[1]), *sys.argv[2:])
    sys.stdout.flush()
    os._exit(status)  # rattler's threads can crash an interpreter that is shutting down.
