"""The job's Python in an export: its wheels, its interpreter, and the scripts with which a task starts them."""

import ast
import importlib.metadata
import re
import shlex
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from hdev.detect import python_source
from hdev.docker.host_network import without_passwords
from hdev.errors import UsageError
from hdev.lifecycle import export_files
from hdev.lifecycle.running import RunningCluster
from hdev.model import bundled
from hdev.model.export_target import Workers
from hdev.spec.plan import Plan
from hdev.spec.requirements import requirement_lines

_PROGRAM = "#!/usr/bin/env python\nimport sys\nfrom {module} import {top}\nsys.exit({attribute}())\n"


class CarriedPython:
    def __init__(self, plan: Plan, workers: Workers, has_packages: bool, has_interpreter: bool) -> None:
        self._python, self._workers, self._has_interpreter = plan.code.python, workers, has_interpreter
        code, self._wheels = plan.code, list[str]()
        # A program may start any of the job's Python files.
        is_open = any(step.is_program for step in plan.steps)
        scripts = [name for name in code.manifest.sizes if name.endswith(".py")] if is_open else list(code.scripts)
        self._modules = [code.folder / name for name in python_source.modules(code.folder, code.scripts, False)]
        self._implied = _implied(
            {name.partition(".")[0] for name in python_source.libraries(code.folder, scripts)}, workers
        )
        self._has_packages = has_packages and bool(self._python.requirements or self._implied)

    @property
    def is_carried(self) -> bool:
        return self._has_packages or self._has_interpreter

    @property
    def default_interpreter(self) -> str:
        """The interpreter that run.sh takes without PYTHON. Through hdev-python, a colon parts alternatives."""
        version = self._workers.python
        return "python2.7" if version == "2.7" else f"python{version}:python3" if self._is_compiled() else "python3"

    def require_syntax(self) -> None:
        """Refuses a script with syntax that is newer than the workers' Python, as far as this Python can tell."""
        if self._workers.python == self._python.version:
            return
        for path in self._modules:
            if not _syntax_error(path, None) and (error := _syntax_error(path, (3, int(self._workers.python[2:])))):
                raise UsageError(
                    f"Line {error.lineno} of {path.name} does not run on Python {self._workers.python}: {error.msg}.",
                    "Change that line. Or leave out --target-python, and add --with-python.",
                )

    def fetch(self, cluster: RunningCluster, export: Path) -> None:
        if self._has_packages:
            wheels = export_files.provide_wheels(cluster.installer, self._python, self._workers, self._implied)
            _copy(cluster, wheels, export / "packages")
            self._wheels = sorted(path.name for path in (export / "packages").iterdir())
        if self._has_interpreter:
            _copy(cluster, export_files.provide_interpreter(cluster.installer, self._workers), export)

    def starters(self, export: Path, starts_commands: bool) -> dict[str, bytes]:
        """Returns the files of ship/hdev-python. `starts_commands` is for tasks whose commands run.sh cannot know."""
        workers, here = self._workers, Path(__file__).parent
        needs_version = any(re.search(r"-cp\d+-cp", name) for name in self._wheels)
        python = (here / "python.sh").read_text(encoding="utf-8")
        python = python.replace("@VERSION@", shlex.quote(workers.python if needs_version else ""))
        python = python.replace("@MACHINE@", workers.machine if self._is_compiled() or self._has_interpreter else "''")
        programs = dict(program for name in self._wheels for program in _programs(export / "packages" / name))
        programs |= {
            "python": python.encode(),
            f"python{workers.python[0]}": b'#!/bin/sh\nexec "${0%/*}/python" "$@"\n',
        }
        if starts_commands:
            programs["start"] = (
                (here / "start.sh").read_text(encoding="utf-8").replace("@MAJOR@", workers.python[0]).encode()
            )
        files = {f"bin/{name}": content for name, content in programs.items()}
        return files | {"sitecustomize.py": bundled.script("for_export/sitecustomize.py")}

    def needs(self) -> list[str]:
        """Returns what the workers must have installed."""
        needs = [] if self._has_interpreter else [f"Python {self._workers.python}"]
        if self._is_compiled() or self._has_interpreter:
            glibc = max([17 if self._has_interpreter else 5, *map(_oldest_glibc, self._wheels)])
            needs.append(f"{self._workers.platform}, with glibc 2.{glibc} or later")
        if not self._has_packages:
            lines = [line for line in requirement_lines(self._python.requirements) if not line.startswith("pyspark")]
            needs += [*map(without_passwords, lines), *self._implied.values()]
        return needs

    def _is_compiled(self) -> bool:
        return any(not name.endswith("-any.whl") for name in self._wheels)


def _implied(imported: set[str], workers: Workers) -> dict[str, str]:
    """Returns the imported packages that every Python of hdev's has without a line in requirements.txt."""
    minor, implied = int(workers.python[2:]), dict[str, str]()
    if "mrjob" in imported:
        implied["mrjob"] = "mrjob==0.7.4"
    if imported & {"mrjob", "yaml"}:
        implied["pyyaml"] = "PyYAML"
    # mrjob imports distutils, which Debian packs apart and Python 3.12 has dropped, and pipes, which 3.13 has dropped.
    if imported & {"setuptools", "pkg_resources"} or (imported & {"mrjob", "distutils"} and workers.python != "2.7"):
        implied["setuptools"] = "setuptools<81"
    if imported & {"mrjob", "pipes"} and minor >= 13:
        implied["standard_pipes"] = "standard-pipes"
    return implied


def _syntax_error(path: Path, version: tuple[int, int] | None) -> SyntaxError | None:
    try:
        ast.parse(path.read_bytes(), feature_version=version)
    except SyntaxError as error:
        return error
    return None


def _copy(cluster: RunningCluster, folder: str, target: Path) -> None:
    target.mkdir(exist_ok=True)
    with tempfile.TemporaryFile() as packed:
        packed.writelines(cluster.client.stream(["tar", "--create", f"--directory={folder}", "."]))
        packed.seek(0)
        with tarfile.open(fileobj=packed) as archive:
            for entry in archive:
                if content := archive.extractfile(entry):
                    with (target / Path(entry.name).name).open("wb") as file:
                        shutil.copyfileobj(content, file)


def _programs(wheel: Path) -> Iterator[tuple[str, bytes]]:
    """Yields the commands that pip would install with the wheel."""
    with zipfile.ZipFile(wheel) as opened:
        for name in opened.namelist():
            if script := re.fullmatch(r"[^/]+\.data/scripts/([^/]+)", name):
                yield script[1], re.sub(rb"\A#!python\S*", b"#!/usr/bin/env python", opened.read(name))
            elif re.fullmatch(r"[^/]+\.dist-info/entry_points\.txt", name):
                facts = importlib.metadata.PathDistribution(zipfile.Path(opened, name.removesuffix("entry_points.txt")))
                for entry in facts.entry_points.select(group="console_scripts"):
                    text = _PROGRAM.format(module=entry.module, top=entry.attr.partition(".")[0], attribute=entry.attr)
                    yield Path(entry.name).name, text.encode()


def _oldest_glibc(wheel: str) -> int:
    """Returns the minor version of the oldest glibc 2 that the wheel's tags promise to run on."""
    tags = wheel.replace("manylinux2014", "manylinux_2_17").replace("manylinux2010", "manylinux_2_12")
    return min(map(int, re.findall(r"manylinux_2_(\d+)", tags)), default=5)
