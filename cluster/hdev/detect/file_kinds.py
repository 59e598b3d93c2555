"""Tells by a file's content what it is: a Streaming script, an mrjob job, a launch script, or something else."""

import re
from pathlib import Path

from hdev.detect import python_source
from hdev.model.shared_code import interpreters
from hdev.spec import commands, manifest, script_names

_LAUNCHES = re.compile(rb"(?m)^(?:[^#\n]|(?<=\S)#)*((hadoop|yarn|mapred|\$[^\s$]+) +(jar|streaming)\b|\s-mapper\s)")
# A shell script's other ways to use Hadoop, and a Python program's.
_USES_HADOOP = re.compile(
    rb"(?m)^(?:[^#\n]|(?<=\S)#)*(\b(hadoop|hdfs)[\"}]* +d?fs\b| d?fs +-[a-z]|(-r|--runner)[ =]+hadoop\b)"
)
_DRIVES_IN_PYTHON = re.compile(
    rb"(?s)\bmake_runner\(|\A(?=.*\b(subprocess|system|popen|commands)\b).*(?i:\b(hadoop|hdfs|mapred|yarn)\b|HADOOP_)"
)
_READS_STDIN = re.compile(rb"stdin|fileinput|\binput\(|raw_input\(|/dev/fd/0|(open|read|FileIO)\(0")
_IMPORTS_PYSPARK = re.compile(r"(?m)^(from|import)\s+pyspark\b")
# A zip may have a #! line in front.
_ZIP = re.compile(rb"(#![^\n]*\n)?PK(\x03\x04|\x05\x06)")
_FRAMEWORKS = ("pyspark", "mrjob")


def content(path: Path, most: int = manifest.MOST_BYTES) -> bytes:
    """Returns at most `most` bytes of the file. The default cuts only a file that is too large for any job."""
    with manifest.reading(path), path.open("rb") as file:
        return file.read(min(most, path.stat().st_size))


def reads_stdin(source: bytes) -> bool:
    return _READS_STDIN.search(source) is not None


def is_script(path: Path) -> bool:
    if path.suffix:
        return path.suffix in commands.SCRIPT_ENDINGS
    # With no ending, a name such as `reducer_output` is not enough.
    return bool(interpreters.shebang(path) or (script_names.role_of(path.name) and _is_program(path)))


def is_launch_script(path: Path) -> bool:
    return path.suffix != ".py" and _LAUNCHES.search(content(path)) is not None


def is_driver(folder: Path, name: str) -> bool:
    """Returns whether a file that the user has named launches Hadoop's commands. A mapper may run `hadoop fs` too."""
    path = folder / name
    is_makefile = script_names.MAKEFILE.fullmatch(path.name)
    if not (
        is_makefile or is_script(path) or interpreters.shebang(path) or (not path.suffix and not path.name.isupper())
    ):
        return False
    source = content(path)
    if not interpreters.is_python_file(path):
        may_be_mapper = not is_makefile and (script_names.role_of(name) or re.search(rb"\bread\b|stdin", source))
        return is_launch_script(path) or bool(_USES_HADOOP.search(source) and not may_be_mapper)
    if not _DRIVES_IN_PYTHON.search(source) or is_mrjob(folder, name):
        return False
    launches = re.search(rb"make_runner\(|-mapper\b|\bjar\b", source)
    return not _may_read_stdin(folder, name) or bool(launches and not script_names.role_of(name))


def is_mrjob(folder: Path, name: str) -> bool:
    """Returns whether the file defines or runs a class that derives from MRJob, perhaps through other files."""
    source = content(folder / name) if interpreters.is_python_file(folder / name) else b""
    if b"class" not in source and b"run" not in source:
        return False
    outline = python_source.outline(folder / name)
    if not (outline.classes or outline.runs):
        return False
    parents: dict[str, set[str]] = {}
    for module in python_source.modules(folder, [name], top_level_only=False):
        module_outline = python_source.outline(folder / module)
        aliases = ((alias, {real}) for alias, real in module_outline.aliases.items())
        for child, bases in (*module_outline.classes.items(), *aliases):
            parents.setdefault(child, set()).update(bases)
    family, pending = set(), [*outline.classes, *outline.runs]
    while pending:
        family.add(member := pending.pop())
        pending += parents.get(member, set()) - family
    if "MRJob" in family:
        return True
    if not outline.runs or b"make_runner" in source or _may_read_stdin(folder, name):
        return False
    if any(imported.name == "mrjob.job" for imported in outline.imports):  # The class is made at run time.
        return True
    # The base class may lie outside the folder. A Streaming script would be named for its role.
    has_steps = any(method.startswith(("mapper", "reducer", "steps")) for method in outline.functions)
    is_foreign = bool(family - parents.keys() - {"object", "Thread"} - outline.runs)
    return bool(outline.runs & outline.classes.keys()) and is_foreign and (has_steps or not script_names.role_of(name))


def is_pyspark(folder: Path, name: str) -> bool:
    """Returns whether the file, or a module of the job that it imports, imports PySpark. An mrjob job may do so too."""
    if not name.endswith(".py"):
        return False
    imports = any(library.partition(".")[0] == "pyspark" for library in python_source.libraries(folder, [name]))
    # The import itself may have the mistake that the user must be told of.
    text = python_source.read(folder / name)
    imports = imports or ("pyspark" in text and bool(_IMPORTS_PYSPARK.search(python_source.without_strings(text))))
    return imports and not is_mrjob(folder, name)


def why_no_streaming_script(folder: Path, name: str) -> str | None:
    """Returns why hdev should not guess that the file is a mapper or a reducer, as the end of a sentence."""
    if _ZIP.match(content(folder / name, 300)):
        return "is a zip archive"
    if not interpreters.is_python_file(folder / name):
        return None
    imported = python_source.libraries(folder, [name])
    if script_names.role_of(name) and _may_read_stdin(folder, name):  # A mapper may use mrjob's protocols.
        imported = {library for library in imported if not f"{library}.".startswith("mrjob.protocol.")}
    packages = {library.partition(".")[0] for library in imported}
    return next((f"imports {framework}" for framework in _FRAMEWORKS if framework in packages), None)


def why_no_mapper(folder: Path, name: str) -> str | None:
    """Returns why a file that the user named as the job cannot be a mapper. It may be any file at all."""
    path = folder / name
    if reason := why_no_streaming_script(folder, name):
        return reason
    if not (is_script(path) or interpreters.shebang(path) or (not path.suffix and _is_program(path))):
        return "is no script, Java source or jar"
    if interpreters.is_python_file(path) and not script_names.role_of(name) and not _may_read_stdin(folder, name):
        return "does not read stdin, as a mapper would, and is no mrjob job"
    return None


def _may_read_stdin(folder: Path, name: str) -> bool:
    modules = python_source.modules(folder, [name], top_level_only=False)
    return any(reads_stdin(content(folder / module)) for module in modules)


def _is_program(path: Path) -> bool:
    source = content(path)
    return source.startswith(b"\x7fELF") or b"sys.stdin" in source
