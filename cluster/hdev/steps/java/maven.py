"""Has Maven itself build a project: chooses the files that Maven gets, and explains a build that fails."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from hdev.errors import ClusterError, DiskFull, HdevError, JobFailed, UsageError, tells_of_full_disk
from hdev.files.local_files import is_litter
from hdev.model import wording
from hdev.model.maven import PROJECT_FOLDER, MavenRequest
from hdev.spec import manifest, packing
from hdev.steps.common import run_folder
from hdev.steps.common.export_script import Builder
from hdev.steps.java import driver_command, poms
from hdev.steps.java.step import JavaStep, MavenProject

POM = "pom.xml"
# A larger file at the top of a module is data, unless a POM names it.
_LARGEST_UNNAMED = 1 << 20
_NEVER_READ = ("target", ".git", ".hdev", ".idea")
_IS_WHOLE_FOLDER = re.compile(r"<(?:sourceDirectory|directory|source)>\s*(?:\.|\$\{(?:project\.)?basedir\})/?\.?/?\s*<")
_BEFORE_PACKING = ("maven-compiler-plugin", "maven-resources-plugin")
_BOILERPLATE = re.compile(
    r"\s*$|COMPILATION ERROR|To see the full|Re-run Maven|For more info|\[Help \d|After correcting|-> \[Help"
)


class Project:
    """The module of a pom.xml, with its parents and the sibling modules that it needs."""

    def __init__(self, pom: Path) -> None:
        self._pom, self._top = pom, poms.with_aggregators(pom)[-1]
        self._read = {path: poms.read(path) for path in [pom]}
        pending = [self._top]
        for path in pending:
            self._read[path] = poms.read(path)
            pending += [other for other in self._related(path) if other not in pending]
        self.root = Path(os.path.commonpath([path.parent for path in self._read]))

    def _related(self, pom: Path) -> Iterator[Path]:
        """Yields the POMs of the project's modules and of its parent, where those exist."""
        project = self._read[pom]
        names = [module.text or "" for module in project.iterfind(".//modules/module")]
        if project.find("parent") is not None:
            names += filter(None, [project.findtext("parent/relativePath", "..")])
        for path in (Path(os.path.normpath(pom.parent / name)) for name in names):
            if os.path.isfile(path := path / POM if path.is_dir() else path):
                yield path

    def _needed(self) -> list[Path]:
        """Returns the POMs of the modules whose files the build may read."""
        needed = [self._pom, *(path for path, project in self._read.items() if project.findtext("packaging") == "pom")]
        for pom in needed:
            names = {element.text or "" for element in self._read[pom].iterfind("./*//artifactId")}
            is_unclear = any("${" in name and not name.startswith(("hadoop-", "spark-")) for name in names)
            fitting = (
                path for path, project in self._read.items() if is_unclear or project.findtext("artifactId") in names
            )
            needed += [path for path in fitting if path not in needed]
        return needed

    def files(self) -> manifest.Manifest:
        """Returns the files that Maven gets, relative to `root`: each module's `src`, and whatever a POM names."""
        needed = self._needed()
        text = "\n".join(path.read_text(encoding="utf-8", errors="replace") for path in needed)
        is_whole, paths = _IS_WHOLE_FOLDER.search(text), list(self._read)
        for folder in dict.fromkeys(pom.parent for pom in needed):
            for path in sorted(folder.iterdir()):
                is_usual = path.name in ("src", ".mvn") or (path.is_file() and path.stat().st_size <= _LARGEST_UNNAMED)
                is_named = is_whole or re.search(rf"(?<![\w.-]){re.escape(path.name)}(?![\w-])", text)
                if (is_usual or is_named) and path.name not in _NEVER_READ and path / POM not in self._read:
                    paths += _files_under(path)
        shipped = manifest.Manifest({path.relative_to(self.root).as_posix(): path.stat().st_size for path in paths})
        manifest.check_size(self.root, shipped)
        return shipped

    def settled(self) -> MavenProject:
        digest = hashlib.sha256()
        for name in sorted(self.files().sizes):
            with manifest.reading(self.root / name):
                digest.update(os.fsencode(name) + hashlib.sha256((self.root / name).read_bytes()).digest())
        return MavenProject(self._pom, tuple(path.parent for path in self._needed()), digest.hexdigest())

    def request(self, archive: Path, main: str, jar: str) -> MavenRequest:
        pom, module = (path.relative_to(self.root).as_posix() for path in (self._top, self._pom.parent))
        return MavenRequest(archive, pom, module, self._is_quick(), main, jar)

    def _is_quick(self) -> bool:
        """Returns whether packing would add nothing to the classes and resources. In doubt, Maven packs."""
        for pom in self._needed():
            project, parent = self._read[pom], self._read[pom].findtext("parent/artifactId")
            has_remote_parent = parent and all(other.findtext("artifactId") != parent for other in self._read.values())
            plugins = (
                p for p in project.iterfind(".//build//plugin") if p.findtext("artifactId") not in _BEFORE_PACKING
            )
            moves_classes = any(project.find(f".//build/{tag}") is not None for tag in ("directory", "outputDirectory"))
            is_jar = project.findtext("packaging", "jar") in ("jar", "pom")
            if has_remote_parent or moves_classes or not is_jar or not all(map(poms.is_plain, plugins)):
                return False
        return True


def _files_under(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.is_file() else []
    inside = (Path(folder, name) for folder, _, names in os.walk(path, followlinks=True) for name in names)
    return [file for file in inside if file.is_file() and not is_litter(file.name)]


def main_class(folder: Path) -> str | None:
    """Returns the main class that the folder's pom.xml names, if it names exactly one."""
    elements = poms.read(folder / POM).iter() if (folder / POM).is_file() else ()
    names = {
        e.text for e in elements if re.search(r"(?i)(main|start)[.-]?class$", e.tag) and "${" not in (e.text or "${")
    }
    return names.pop() if len(names) == 1 else None


def build(step: JavaStep, context: Builder) -> str:
    """Returns the path of the jar on the cluster."""
    assert step.maven
    project = Project(step.maven.pom)
    jar = f"{run_folder.shipped(context.run_folder.run_id)}/{driver_command.built_jar(step)}"
    with tempfile.NamedTemporaryFile() as archive:
        packing.write_archive(project.root, [], project.files(), archive)
        archive.flush()
        if project.settled() != step.maven:  # Otherwise --from would take this run's output for that of other content.
            raise UsageError(f"{wording.path(project.root)} changed as the run started.", "Run the job again.")
        done = context.build_with_maven(project.request(Path(archive.name), step.main, jar))
    if done.code:
        raise _failure(step, project.root, done.text)
    return jar


def _failure(step: JavaStep, root: Path, output: str) -> HdevError:
    if tells_of_full_disk(output):
        return DiskFull()
    output = output.replace(f"{PROJECT_FOLDER}/", f"{wording.path(root)}/".removeprefix("./"))
    output = re.sub(r"(?<=\.java):\[(\d+),(\d+)\]", r":\1:\2:", output)
    # Maven repeats the compiler's errors in its summary, which comes last.
    errors = [
        line.removeprefix("[ERROR]")
        for line in output.rpartition("BUILD FAILURE")[2].splitlines()
        if "[INFO]" not in line
    ]
    lines = [
        re.sub(r" -> \[Help \d\]$", "", line[:1000]).removeprefix(" ")
        for line in errors
        if not _BOILERPLATE.match(line.strip())
    ]
    if "Compilation failure" in output:
        shown = "\n".join([line for line in lines if "Compilation failure" not in line and "-rf :" not in line][:40])
        cure = (
            "Add the library that has that package to pom.xml."
            if re.search(r"package \S+ does not exist", shown)
            else ""
        )
        return JobFailed(f"{step.label} does not compile, so nothing was submitted:\n\n{shown}\n", cure)
    problem = f"Maven could not build {step.label}, so nothing was submitted:\n\n" + "\n".join(lines[:20]) + "\n"
    if re.search(r"Could not transfer", output) and "Blocked mirror" not in output:
        return ClusterError(
            problem,
            "Check the network, and the mirror in ~/.m2/settings.xml. "
            "Behind a proxy that inspects HTTPS, set SSL_CERT_FILE.",
        )
    if "Could not resolve" in output or "could not be resolved" in output:
        return JobFailed(
            problem,
            "Check that name and version in pom.xml. Maven here cannot see what `mvn install` has put on this machine.",
        )
    return JobFailed(problem, "")
