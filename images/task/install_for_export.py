"""Fills an export's folders in the `pythons` volume, for install_python.py. Neither folder runs on this machine.

export-wheels-DIGEST                  has a wheel of each of the job's packages, for the other cluster's workers.
export-python-VERSION-ARCHITECTURE    has python.tar.gz, an interpreter that runs from any folder.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

BAD_REQUEST = 2
REQUEST = Path(__file__).parent
# pip decides markers such as platform_machine by asking the Python that it runs on.
_PIP_AS_ON = "import platform, runpy; platform.machine = lambda: {!r}; runpy.run_module('pip', run_name='__main__')"
_OLD_TAGS = {5: "manylinux1", 12: "manylinux2010", 17: "manylinux2014"}
_PACKAGE_LINE = re.compile(r"\s*(?:[^-\s#]|-e|--editable|--hash|--require-hashes)")
_NOT_NEEDED = (
    "conda-meta include man compiler_compat *-linux-gnu share/man share/terminfo share/doc share/info lib/terminfo "
    "lib/*.a lib/pkgconfig lib/libtcl* lib/libtk* lib/tcl* lib/tk* lib/itcl* lib/tdbc* lib/thread* lib/lib?san.* "
    "lib/python*/test lib/python*/idlelib lib/python*/tkinter lib/python*/ensurepip lib/python*/site-packages/*"
)


def install(folder: Path, executable: str, install_from_conda: Callable[..., int]) -> int:
    request = json.loads((REQUEST / "export.json").read_bytes())
    folder.mkdir()
    if folder.name.startswith("export-python-"):
        return _pack_interpreter(folder, request, install_from_conda)
    return Wheels(folder, executable, request).fetch()


def _pack_interpreter(folder: Path, request: dict[str, Any], install_from_conda: Callable[..., int]) -> int:
    root, platform = Path(tempfile.mkdtemp(), "python"), {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
    if code := install_from_conda(root, [f"python {request['python']}.*"], True, platform[request["machine"]]):
        return code
    subprocess.check_call(["bash", "-c", f"rm -rf {_NOT_NEEDED}"], cwd=root)
    for program in (root / "bin").iterdir():
        if not program.name.startswith("python"):
            program.unlink()
    for link in [path for path in root.rglob("*") if path.is_symlink() and not path.exists()]:
        link.unlink()  # YARN fails on a link that leads nowhere.
    if request["python"] != "2.7":
        # A task cannot save compiled modules, and the times of the files have changed since conda compiled them.
        options = ["--invalidation-mode=unchecked-hash"] if request["python"] != "3.6" else []
        compiling = [request["executable"], "-m", "compileall", "-qq", "-f", "-j0", *options]
        subprocess.call([*compiling, root / f"lib/python{request['python']}"])
    return subprocess.call(["tar", "-czf", folder / "python.tar.gz", "--owner=0", "--group=0", "-C", root, "."])


class Wheels:
    """The real pip chooses the packages, on the workers' version of Python. It also builds those without a wheel."""

    def __init__(self, folder: Path, executable: str, request: dict[str, Any]) -> None:
        self._folder, self._request, self._scratch = folder, request, Path(tempfile.mkdtemp())
        self._pip = [executable, "-c", _PIP_AS_ON.format(request["machine"])]
        glibcs, machine = range(request["newest_glibc"], 4, -1), request["machine"]
        self._platforms = [f"manylinux_2_{minor}_{machine}" for minor in glibcs]
        self._platforms += [f"{tag}_{machine}" for minor, tag in _OLD_TAGS.items() if minor in glibcs]
        self._platforms.append(f"linux_{machine}")
        (REQUEST / "job").mkdir(exist_ok=True)
        os.chdir(REQUEST / "job")

    def fetch(self) -> int:
        options = [f"--wheel-dir={self._folder}", *self._as_installed()]
        has_listing = os.path.exists("requirements.txt")
        if has_listing and self._run("wheel", *options, "--requirement=requirements.txt"):
            return BAD_REQUEST
        listed = self._keep_only_options() if has_listing else ""
        options += ["--requirement=requirements.txt"] if has_listing else []
        for name, requirement in self._request["implied"].items():
            is_there = any(_name(wheel) == name for wheel in self._folder.iterdir())
            if not is_there and self._run("wheel", "--no-deps", *options, requirement):
                return BAD_REQUEST
        lacking = []
        for wheel in sorted(self._folder.iterdir()):
            if self._request["spark"] and _name(wheel) in ("pyspark", "py4j"):
                wheel.unlink()
            elif not self._fits(wheel) and (wheel.name in listed or not self._replace(wheel, has_listing)):
                lacking.append(" ".join(wheel.name.split("-")[:2]))
        if lacking:
            print(f"hdev: no wheel {', '.join(lacking)}")
        return BAD_REQUEST if lacking else 0

    def _run(self, command: str, *words: str) -> int:
        plain = ["--no-cache-dir", "--no-input", "--progress-bar=off"]
        return subprocess.call([*self._pip, command, *plain, *words], stdin=subprocess.DEVNULL)

    def _as_installed(self) -> list[str]:
        """Returns the options with which pip chooses the versions that `hdev run` has, and does not fetch Spark."""
        pins, options = "", [f"--constraint={self._scratch}/pins.txt", f"--find-links={self._scratch}"]
        if base := self._request["installed"]:
            listing = [sys.executable, "-m", "pip", "list", "--format=freeze"]
            for site in Path(base).glob("lib/*/site-packages"):
                pins += subprocess.check_output([*listing, f"--path={site}"], text=True)
        else:
            options.append("--prefer-binary")
        if spark := self._request["spark"]:
            pins += f"pyspark=={spark}\n"
            with zipfile.ZipFile(self._scratch / f"pyspark-{spark}-py3-none-any.whl", "w") as stand_in:
                facts = f"Metadata-Version: 2.1\nName: pyspark\nVersion: {spark}\n"
                stand_in.writestr(f"pyspark-{spark}.dist-info/METADATA", facts)
                stand_in.writestr(f"pyspark-{spark}.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        (self._scratch / "pins.txt").write_text(pins)
        return options

    def _keep_only_options(self) -> str:
        """Takes the packages out of the requirements files, and leaves where to find them. Returns their text."""
        for name, text in self._request["listings"].items():
            lines = re.sub(r"\\\r?\n", " ", text).splitlines()
            Path(name).write_text("".join(f"{line}\n" for line in lines if not _PACKAGE_LINE.match(line)))
        return "\n".join(self._request["listings"].values())

    def _fits(self, wheel: Path) -> bool:
        return not {"any", *self._platforms}.isdisjoint(wheel.stem.rpartition("-")[2].split("."))

    def _replace(self, wheel: Path, has_listing: bool) -> bool:
        """Fetches the same version for the workers' platform, in place of this machine's."""
        name, version = wheel.name.split("-")[:2]
        wheel.unlink()
        options = ["--no-deps", "--only-binary=:all:", *(f"--platform={tag}" for tag in self._platforms)]
        options += ["--requirement=requirements.txt"] if has_listing else []
        return not self._run("download", f"--dest={self._folder}", *options, f"{name}=={version}")


def _name(wheel: Path) -> str:
    return wheel.name.partition("-")[0].lower()
