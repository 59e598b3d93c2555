"""Refuses Java sources that need more than compiling against Hadoop: a build by Gradle, or resources."""

import os
import re
import shlex
import zipfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath

from hdev.errors import UsageError
from hdev.files.local_files import is_litter
from hdev.model import tomlfile, wording
from hdev.steps.java import main_classes
from hdev.steps.java.step import JavaProgram

_BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
# These groups are Hadoop's own jars, and libraries that only test or log.
_HARMLESS_GROUP = re.compile(
    r"org\.apache\.(hadoop|mrunit|logging\.log4j)|jdk\.tools|junit|org\.(junit|mockito|hamcrest|slf4j)(\..*)?"
    r"|log4j|commons-logging|ch\.qos\.(reload4j|logback)"
)
_HARMLESS_RESOURCE = re.compile(r"log4j2?\.(properties|xml)|logback\.xml|META-INF/MANIFEST\.MF|(.*/)?\.(git|keep).*")

# These are all the words that a plain project may have. Anything else is refused.
_PLAIN_GRADLE_WORDS = {
    *("plugins", "id", "apply", "plugin", "java", "application", "library", "idea", "eclipse", "group", "version"),
    *("description", "rootProject", "name", "repositories", "mavenCentral", "mavenLocal", "jcenter", "dependencies"),
    *("sourceCompatibility", "targetCompatibility", "JavaVersion", "toolchain", "languageVersion", "of", "set", "jar"),
    *("JavaLanguageVersion", "manifest", "attributes", "to", "mainClass", "mainClassName", "tasks", "named", "test"),
    *("Test", "useJUnit", "useJUnitPlatform", "ext", "def", "val", "hadoopVersion"),
}
_GRADLE_TEXT = re.compile(r"""(?s)("[^"\n]*"|'[^'\n]*')|//[^\n]*|/\*.*?(?:\*/|\Z)""")
_GRADLE_DEPENDENCY = re.compile(
    r"""\b(implementation|api|compile|runtime|runtimeOnly|compileOnly|test[A-Z]\w{0,30})[ (]{1,9}"""
    r"""(?:platform\()?(?:group *[:=] *)?["']([\w.-]+)(?::|["'], *name *[:=] *["'])([\w.-]+)[^"'\n]*["']"""
)

_LOOKS_UP = {
    *("getResource", "getResourceAsStream", "getResources", "getSystemResource", "getSystemResourceAsStream"),
    *("ResourceBundle", "ServiceLoader", "getConfResourceAsReader", "getConfResourceAsInputStream"),
}
# Hadoop's Configuration takes a string as the name of a file on the class path, and a Path as a local file.
_ADDS_RESOURCE = re.compile(r"\badd(?:Default)?Resource\(\s*(?!new\b)")
_NO_RESOURCE = re.compile(r"(?i).*\.(java|class|jar|md|sh|bat|iml)|(readme|license|makefile).*|(pom|build)\.xml")


def build_file_of(source: Path, folder: Path) -> Path | None:
    """Returns the nearest build file above the source, if that build compiles it. `folder` is the job's."""
    candidates = (parent / name for parent in source.parents for name in _BUILD_FILES)
    build = next(filter(os.path.isfile, candidates), None)
    if build is None or source.is_relative_to(build.parent / "src" / "main"):
        return build
    if build.name != "pom.xml" and "/src/main/" in source.as_posix():  # A module of Gradle needs no file of its own.
        return build
    is_near = build.is_relative_to(folder) or source.is_relative_to(build.parent / "src")
    tomlfile.require_small(build)
    names_sources = re.search(rb"<sourceDirectory>(?!src/main/java)|srcDir", build.read_bytes())
    return build if names_sources and (is_near or build.parent == folder.parent) else None


def build_files(folder: Path, program: JavaProgram) -> list[Path]:
    """Returns the build files that compile the program's sources. The first is that of the main class."""
    return list(dict.fromkeys(filter(None, (build_file_of(folder / name, folder) for name in program.sources))))


def require_plain(folder: Path, program: JavaProgram, libjars: Collection[str]) -> None:
    """Refuses a Gradle project that needs Gradle itself. An obstacle completes "a Gradle project with ..."."""
    builds, obstacles = build_files(folder, program), list[str]()
    for build in builds:
        obstacles += ["sources that Maven builds"] if build.name == "pom.xml" else _in_gradle(build, libjars)
        if _has_resources(build.parent / "src" / "main" / "resources"):
            obstacles.append("resources in src/main/resources")
    if obstacles:
        raise UsageError(
            f"{wording.path(builds[0].parent)} is a Gradle project with {wording.some(dict.fromkeys(obstacles))}. "
            "hdev only compiles .java files, so its result could differ from that of Gradle's build.",
            f"Build the jar, and run it with your other options:\n{_gradle_commands(builds[0], program.main)}",
        )


def _has_resources(folder: Path) -> bool:
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return any(not (is_litter(name.name) or _HARMLESS_RESOURCE.fullmatch(name.as_posix())) for name in names)


def _libraries(group: str, artifact: str, libjars: Collection[str]) -> list[str]:
    """Returns an obstacle, unless the dependency changes no result or the user gave it with --libjars."""
    is_given = any(re.fullmatch(rf"{re.escape(artifact)}(-\d.*)?\.jar", name) for name in libjars)
    is_harmless = _HARMLESS_GROUP.fullmatch(group) or is_given
    return [] if is_harmless else [f"the dependency {group}:{artifact}"]


def _in_gradle(build: Path, libjars: Collection[str]) -> Iterator[str]:
    """Yields the obstacles in a Gradle script. The script is a program, so every unknown word is an obstacle."""
    settings = [folder / name for folder in (build.parent, build.parent.parent) for name in _BUILD_FILES[3:]]
    for path in dict.fromkeys([build, *filter(os.path.isfile, settings)]):
        tomlfile.require_small(path)
        text = _GRADLE_TEXT.sub(r"\1", path.read_text(encoding="utf-8-sig", errors="replace"))
        for use, group, artifact in _GRADLE_DEPENDENCY.findall(text):
            yield from () if use.startswith(("test", "compileOnly")) else _libraries(group, artifact, libjars)
        # A plugin's name is a string, and counts as words.
        text = re.sub(r"""\b(id|plugin)[ (:=]{1,9}["']([^"'\n]*)["']""", r" \2 ", _GRADLE_DEPENDENCY.sub("", text))
        words = re.findall(r"\b(?!VERSION_)[^\W\d]\w*", _GRADLE_TEXT.sub(" ", text))
        if unknown := next((word for word in words if word not in _PLAIN_GRADLE_WORDS), None):
            yield f"`{unknown}` in {path.name}"


def _gradle_commands(build: Path, main: str) -> str:
    here = wording.path(build.parent)
    wrappers = (parent / "gradlew" for parent in (build.parent, build.parent.parent))
    gradle = next((_quoted(path) for path in wrappers if path.is_file()), "gradle")
    return (
        f"  {gradle} -p {_quoted(here)} jar\n"
        f"  hdev run {_quoted(here / 'build' / 'libs')}/*.jar --main {_quoted(main)}\n"
        "Add --libjars FOLDER for the jars of its other modules, and of its dependencies beyond Hadoop."
    )


def _quoted(word: object) -> str:
    return shlex.quote(str(word))


def require_on_class_path(folder: Path, program: JavaProgram, shipped: Collection[str], jars: Iterable[Path]) -> None:
    """Refuses plain sources that look on the class path for a file which none of `jars`, the local --libjars, holds."""
    sources = [main_classes.read(folder / name) for name in program.sources]
    looks_up = any(source.words & _LOOKS_UP for source in sources)
    if not (looks_up or any(_ADDS_RESOURCE.search(source.code) for source in sources)):
        return
    root = main_classes.source_root(folder / program.sources[0])
    beside_root = (path for path in (root.parent / "resources").rglob("[!.]*") if path.is_file())
    candidates = {*(folder / name for name in shipped), *beside_root}
    files = [file for file in sorted(candidates) if not _NO_RESOURCE.fullmatch(file.name)]
    spelled = {word for source in sources for word in re.split(r'["/]', source.code)}
    # A program may also put a name together as it runs.
    needed = [file for file in files if file.name in spelled] or (files if looks_up else [])
    packed: set[str] = set()
    for jar in filter(zipfile.is_zipfile, jars):
        with zipfile.ZipFile(jar) as opened:
            packed |= {PurePosixPath(name).name for name in opened.namelist()}
    if absent := [file for file in needed if file.name not in packed]:
        roots = dict.fromkeys(str(wording.path(_class_path_entry(file, root))) for file in absent)
        raise UsageError(
            f"{program.main} reads files from its class path, and hdev puts only the compiled classes there. "
            f"So the job would run without {wording.some(file.name for file in absent)}.",
            "Pack what it reads into a jar, and run the job again with `--libjars resources.jar`:\n"
            f"  python3 -m zipfile -c resources.jar {shlex.join(roots)}\n"
            "Name in .hdevignore a file that it does not read.",
        )


def _class_path_entry(file: Path, source_root: Path) -> Path:
    """Returns the file or folder that must lie at the top of the class path for the file to be found."""
    roots = [parent for parent in file.parents if parent.name == "resources" and source_root.parent in parent.parents]
    root = next(iter(roots), source_root if file.is_relative_to(source_root) else file.parent)
    return root / file.relative_to(root).parts[0]
