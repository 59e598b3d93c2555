"""Fetches an export's wheels and interpreter, with images/task/install_for_export.py. Both are kept as Pythons are."""

import json
from collections.abc import Mapping

from hdev.lifecycle import pythons
from hdev.lifecycle.installer import Installer
from hdev.model import bundled
from hdev.model.export_target import Workers
from hdev.model.python import ROOT, Python
from hdev.spec import requirements

_SCRIPT = "install_for_export.py"
_WHEELS_CURE = (
    "Choose a version that has a wheel for those workers, or describe other workers with --target-python and "
    "--target-platform. If the workers have the packages already, add --no-packages."
)


def provide_wheels(installer: Installer, python: Python, workers: Workers, implied: Mapping[str, str]) -> str:
    """Returns the folder with the wheels. `implied` has a requirement for each package that hdev's Pythons bring."""
    # For the job's own Python, the wheels get the versions with which `hdev run` has tested the job.
    is_same = workers.python == python.version
    pythons.provide(installer, python if is_same and python.requirements else Python(workers.python))
    request = {
        "implied": implied,
        "spark": python.spark,
        "installed": python.environment["PYTHONUSERBASE"] if is_same and python.requirements else None,
        "listings": {
            name: requirements.text_of(python.requirements[name]) for name in requirements.listings(python.requirements)
        },
    }
    files = {f"job/{name}": data for name, data in python.requirements.items()}
    files["export.json"] = json.dumps(workers._asdict() | request).encode()
    folder = f"export-wheels-{bundled.digest(files)}"
    return _provide(installer, folder, f"the job's packages for {workers}", workers, files, _WHEELS_CURE)


def provide_interpreter(installer: Installer, workers: Workers) -> str:
    """Returns the folder with python.tar.gz."""
    python = Python(workers.python)
    pythons.provide(installer, python)
    files = {"export.json": json.dumps(workers._asdict() | {"executable": python.executable}).encode()}
    folder, cure = f"export-python-{workers.python}-{workers.machine}", f"Choose another version. {pythons.MIRROR_CURE}"
    return _provide(installer, folder, f"Python {workers.python} for {workers.platform}", workers, files, cure)


def _provide(
    installer: Installer, folder: str, title: str, workers: Workers, files: dict[str, bytes], cure: str
) -> str:
    if not installer.existing(f"{ROOT}/{folder}.complete"):
        with installer.turn(files.values()):
            arguments = [workers.python, Python(workers.python).executable]
            pythons.install(installer, folder, title, arguments, files | {_SCRIPT: bundled.script(_SCRIPT)}, cure)
    return f"{ROOT}/{folder}"
