"""Installs interpreters and packages for tasks, once, into a volume that every worker mounts."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from hdev.docker import host_network
from hdev.docker.engine import failure
from hdev.errors import UsageError
from hdev.events import Activity, Note, Progress
from hdev.lifecycle.installer import Installer, cache_folder
from hdev.model import bundled, wording
from hdev.model.node import Runner
from hdev.model.python import ROOT, Python

_BAD_REQUEST = 2  # The installer exits with this code if a version or a package cannot be installed.
MIRROR_CURE = "If you reach conda-forge through a mirror, it may lack a package."


def provide(installer: Installer, python: Python, runner: Runner | None = None) -> None:
    """Installs the missing parts of that Python. A `runner` that is open already is the quickest to ask for them."""
    parts = python.parts(installer.image_tag)
    markers = {folder: f"{ROOT}/{folder}.complete" for folder in parts}
    if not parts:
        return
    present = runner.run(["ls", *markers.values()]).text.split() if runner else installer.existing(*markers.values())
    if not (missing := [folder for folder in parts if markers[folder] not in present]):
        return
    files = {f"job/{name}": data for name, data in python.requirements.items()}
    arguments = [python.version, python.executable]
    if python.spark:
        files |= {name: bundled.script(name) for name in ("install_spark.py", "spark.classlist.gz")}
        arguments.append(f"{ROOT}/{python.pyspark_folder}")
    with installer.turn(python.requirements.values()):
        for folder in missing:
            install(installer, folder, parts[folder], arguments, files, _cure(python, folder))


def install(
    installer: Installer, folder: str, title: str, arguments: Sequence[str], files: Mapping[str, bytes], cure: str
) -> None:
    """Fills one folder of the volume with images/task/install_python.py, from the host's copy if there is one."""
    saved = cache_folder() / installer.image_tag.rpartition("-")[2] / f"{folder}.tar"
    request: dict[str, bytes | Path] = {**files, "pip.conf": host_network.pip_settings().encode()}
    request |= {"saved.tar": saved} if saved.is_file() else {}
    listener, lines, lacking = installer.engine.listener, [], ""
    with installer.started("install_python.py", [f"{ROOT}/{folder}", *arguments], request) as process:
        for raw in process.stdout:
            line = raw.decode(errors="replace").rstrip()
            lines += [] if line.startswith("hdev: ") else [line]
            if line == "hdev: fetching":
                listener(Note(f"Installing {title}. This happens once."))
            elif line == "hdev: fetched":
                installer.save(f"{ROOT}/{folder}", saved)
                process.stdin.close()
            elif line.startswith("hdev: no wheel "):
                lacking = line.removeprefix("hdev: no wheel ")
            elif line.startswith("hdev: downloaded "):
                listener(Progress("download", *map(int, line.split()[2:])))
            elif line.startswith(("Collecting ", "Building wheel for")):
                listener(Activity(host_network.without_passwords(line)))
    if lacking:
        raise UsageError(f"hdev cannot fetch {title}: there is no such wheel of {lacking}.", cure)
    if process.returncode == _BAD_REQUEST:
        raise UsageError(*failure(f"Installing {title} failed", "\n".join(lines), cure).args)
    if process.returncode:
        raise failure(f"Installing {title} failed", "\n".join(lines), "Check the network, and try again.")


def _cure(python: Python, folder: str) -> str:
    if folder == python.interpreter_folder:
        return f"Choose another version. {MIRROR_CURE}"
    if folder.startswith("spark-"):
        return "Check the network. The line `pyspark==VERSION` in requirements.txt chooses Spark, and --python Python."
    if python.imported == ():
        return (
            "The job's scripts import nothing from requirements.txt. Add --no-requirements to run the job without it."
        )
    imports = f" The job's scripts import {wording.some(python.imported)}." if python.imported else ""
    return (
        f"Check the names and versions, and keep only what the job imports.{imports} Tasks have no C compiler, "
        "so a compiled package needs a wheel. --no-requirements runs the job without requirements.txt."
    )
