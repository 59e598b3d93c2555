"""The cure for a script's error.

A script may print its records to stderr, and an exception's message may quote one. So a cure is chosen by the class of
the exception in the job's own traceback, or else checked against the job's files.
"""

import os
import re
import shlex
from pathlib import Path, PurePosixPath

import msgspec

from hdev.files.formats import encoding_advice
from hdev.hadoop import properties
from hdev.model import wording
from hdev.spec.plan import MRJOB_HELPER, Code
from hdev.steps.common.task_logs import Task

MORE_MEMORY = "Give the cluster more with `hdev up --memory`."
_PACKAGES = {"sklearn": "scikit-learn", "PIL": "pillow", "cv2": "opencv-python-headless", "bs4": "beautifulsoup4"}
_PACKAGES |= {"yaml": "pyyaml", "dateutil": "python-dateutil"}
_FRAME = re.compile(r' {2}File "(.*)", line \d+')
_ABSENT = re.compile(
    r"(?m)(?:[Pp]ath does not exist:|Input Pattern) (\w+):(?://[^/]*)?(/.*?)(?:\. SQLSTATE.*| matches 0 files)?$"
)
# If more lines than this follow a traceback, they are no exception's message, and the script went on.
_LONGEST_MESSAGE_LINES = 40
_PYTHON_2_MESSAGES = {
    "NameError": r"name '(xrange|unicode|raw_input)' is not defined",
    "AttributeError": r"'[\w.]+' object has no attribute '(has_key|iteritems|decode)'",
    "SyntaxError": r"Missing parentheses in call to 'print'",
}


class _Raised(msgspec.Struct, frozen=True):
    """An exception, with its class's bare name and the file of each frame."""

    kind: str
    message: str
    files: list[str]

    def says(self, kinds: str, pattern: str = "") -> re.Match[str] | None:
        """Returns a match if the class is one of `kinds`, and the message starts with the pattern."""
        return re.match(pattern, self.message) if self.kind in kinds.split() else None


def cure(code: Code, stderr: str, task: Task | None = None, script: str | None = None) -> str:
    """Returns the cure, or nothing. `task` is the task that wrote `stderr`, and `script` the file that it ran."""
    lines = stderr.rstrip().split("\n")
    if task and task.report and task.report.aborted_for == "stray-print":
        return "Stdout carries the records from step to step. Print with file=sys.stderr, and read it in `hdev logs`."
    if raised := _last_raised(code, lines):
        return (code.mrjob and _for_mrjob(raised)) or _for_python(code, raised, task, script)
    # As in `cat: stop.txt: No such file or directory`, and in the words of awk and Perl.
    complaint = next((line for line in lines[:-4:-1] if "No such file or directory" in line), "")
    names = re.findall(r"""[^\s:'"`‘’()]+""", complaint[:500].partition("No such file or directory")[0])
    return next(filter(None, (_file_in_job(code, name, script) for name in names[:0:-1])), "")


def _last_raised(code: Code, lines: list[str]) -> _Raised | None:
    """Returns the exception with which stderr ends, if its traceback passes through the job's own code."""
    frames = [number for number, line in enumerate(lines) if _FRAME.match(line)]
    if not frames:
        return None
    start = next((at for at in range(frames[-1], -1, -1) if not lines[at].startswith(" ")), -1) + 1
    end = next((at for at in range(frames[-1], len(lines)) if not lines[at].startswith(" ")), len(lines))
    files = [frame[1] for frame in map(_FRAME.match, lines[start:end]) if frame]
    own_names = {PurePosixPath(name).name for name in ("<string>", MRJOB_HELPER, *code.manifest.sizes, *code.scripts)}
    if len(lines) - end > _LONGEST_MESSAGE_LINES or own_names.isdisjoint(PurePosixPath(file).name for file in files):
        return None
    head = re.match(r"(?:[\w.]+\.)?(\w+)(?:: ?|$)", lines[end]) if end < len(lines) else None
    return _Raised(head[1], "\n".join(lines[end:])[head.end() :], files) if head else None


def _for_mrjob(raised: _Raised) -> str:
    in_protocol = any(file.endswith("mrjob/protocol.py") for file in raised.files)
    if in_protocol and (raised.says("JSONDecodeError") or raised.says("ValueError", "No JSON object")):
        return "A line of its input is not JSON. If a task starts a program, send that one's stdout elsewhere."
    if raised.says("TypeError", "a bytes-like object") and raised.files[-1].endswith("mrjob/job.py"):
        return "On Python 3, a protocol's write() must give bytes. If the job is for Python 2, add `--python 2.7`."
    if raised.says("AttributeError", "'Namespace' object"):
        return "A task sees the options that configure_args adds with add_passthru_arg or add_file_arg."
    return ""


def _for_python(code: Code, raised: _Raised, task: Task | None, script: str | None) -> str:
    if (
        raised.says("ImportError ModuleNotFoundError", ".*mrjob|No module named job")
        and "mrjob.py" in code.manifest.sizes
    ):
        return "The job's own mrjob.py hides the mrjob library. Rename it."
    if module := raised.says("ImportError ModuleNotFoundError", r"No module named '?(\w+)"):
        return _missing_module(code, module[1])
    if (name := raised.says("KeyError", r"u?'([\w.]+)'")) and re.search(r"\b(os|UserDict)(\.py|>)$", raised.files[-1]):
        new = properties.variable_in_place_of(name[1])
        return f"Hadoop 3 has no variable {name[1]}. Its name is {new}." if new else ""
    if resource := raised.says("LookupError", r"(?s).*?Resource \W*(?:\d+m)?([\w/]+)\S* not found.*nltk"):
        return _missing_nltk_data(code, resource[1].rpartition("/")[2])
    if raised.says("UnicodeDecodeError", "'utf-?8(-sig)?'"):
        return _undecodable(task)
    opening = r"""\[Errno 2\] No such file or directory: [ub]?['"](.+)['"]|(.+) not found\."""  # The second is NumPy's.
    if file := raised.says("FileNotFoundError IOError OSError", opening):
        name_given = file[1] or file[2]
        return _file_in_job(code, name_given, script) or _file_outside_job(code, name_given)
    if raised.says("MemoryError _ArrayMemoryError"):
        return (
            f"The script ran out of memory. mapreduce.map.memory.mb and .reduce.memory.mb set its share. {MORE_MEMORY}"
        )
    if raised.kind == "SyntaxError" and raised.files[-1].startswith("<") and len(raised.files) > 1:
        return ""  # The script gave a record to eval().
    if code.python.version != "2.7" and any(raised.says(*pair) for pair in _PYTHON_2_MESSAGES.items()):
        return "That is Python 2. If the whole job is, add `--python 2.7`."
    if raised.says("SyntaxError"):
        return f"Tasks run on Python {code.python.version}; --python chooses another."
    return ""


def _undecodable(task: Task | None) -> str:
    reading = task and task.report and task.report.reading
    if task and reading and reading.is_utf8 is False:
        return encoding_advice(task.input)
    if task and not (reading and (reading.is_utf8 or reading.how == "nothing")):
        return ""
    return (
        "The job's input is not the cause. If those bytes are from a file that the script opens, save that file "
        "as UTF-8, or name its encoding, as in `open(path, encoding='latin-1')`."
    )


def _file_in_job(code: Code, name: str, script: str | None) -> str:
    """Returns the cure if the job's folder has the file that a script did not find, and else nothing."""
    manifest, wanted = code.manifest, PurePosixPath(os.path.normpath(name))
    if not wanted.name or str(wanted) in manifest.sizes:
        return ""
    beside = PurePosixPath(os.path.normpath(PurePosixPath(script or ".").parent / wanted))
    for path in (wanted, beside):
        if (reason := manifest.why_missing(str(path))) and os.path.exists(code.folder / path):
            sent = _files_option(code.folder / path, wanted)
            return f"{path} was not shipped with the job, because it {reason}. Send it with {sent or '--files'}."
    namesakes = [path for path in map(PurePosixPath, (*manifest.sizes, *manifest.folders)) if path.name == wanted.name]
    if not namesakes or wanted in namesakes:
        return ""
    nearest = min(namesakes, key=lambda path: (path != beside, not f"/{path}".endswith(f"/{wanted}"), path))
    sent = _files_option(code.folder / nearest, wanted)
    advice = f"Add {sent}, or open the file by that path." if sent else "Open the file by that path."
    return f"A task starts at the top of the job's folder, where that file is {nearest}. {advice}"


def _file_outside_job(code: Code, name: str) -> str:
    wanted, sentence = PurePosixPath(os.path.normpath(name)), "A task sees only the job's folder and its side files."
    for folder in (Path.cwd(), code.folder.parent):
        if os.path.isfile(folder / wanted) and (sent := _files_option(folder / wanted, wanted)):
            return f"{sentence} If {wording.path(folder / wanted)} is that file, add {sent}."
    return f"{sentence} Put {wanted.name} there, or use --files."


def _files_option(file: Path, opened_as: PurePosixPath) -> str:
    """Returns the option that gives a task the file at that path, if any. For `a/b.txt` it sends the folder `a`."""
    depth = len(opened_as.parts)
    if opened_as.is_absolute() or ".." in opened_as.parts or file.parts[-depth:] != opened_as.parts:
        return ""
    return f"`--files {shlex.quote(str(wording.path(Path(*file.parts[: len(file.parts) - depth + 1]))))}`"


def _missing_nltk_data(code: Code, resource: str) -> str:
    folder = shlex.quote(str(wording.path(code.folder) / "nltk_data"))
    return (
        "pip installs NLTK without its data. Fetch that into the job with "
        f"`python -m nltk.downloader -d {folder} {resource}`, and add `--cmdenv NLTK_DATA=nltk_data`."
    )


def _missing_module(code: Code, module: str) -> str:
    for name in (module, f"{module}.py"):
        if reason := code.manifest.why_missing(name):
            return f"{name} was not shipped with the job, because it {reason}."
    for name in code.manifest.sizes:
        if name.endswith((f"/{module}.py", f"/{module}/__init__.py")):
            inside = name.removesuffix("/__init__.py")
            sent = _files_option(code.folder / inside, PurePosixPath(PurePosixPath(inside).name))
            return f"{inside} lies in a folder that is not on the script's import path. If that is it, add {sent}."
    # A script may reach upwards with sys.path, or be part of a package.
    for above in list(code.folder.parents)[:3]:
        for file in filter(os.path.isfile, (above / f"{module}.py", *(above / module).glob("*.py"))):
            own = os.path.relpath(file if file.parent == above else file.parent)
            return f"{own} lies outside the job's folder. If that is it, send it along: --files {shlex.quote(own)}"
    package, listing = _PACKAGES.get(module, module), wording.path(code.folder) / "requirements.txt"
    return (
        f"If {module} comes from a package, add the line `{package}` to {listing}. "
        "If it is your own, put it in the job's folder."
    )


def absent_input(code: Code, complaint: str, home: str) -> str:
    """Returns the cure if Hadoop or Spark complains that an input is missing. The job's folder may have that file."""
    if not (absent := _ABSENT.search(complaint)):
        return ""
    if absent[1] == "file":
        return "A job sees no file of this machine outside the job's folder. Give the data with --input PATH."
    if in_job := re.fullmatch(r"/task-logs/[\w-]+/shipped/job/(.*)", absent[2]):  # No later run has that path.
        return (
            "The script makes that path from its own folder, but a path without a scheme is in HDFS. Have the script "
            f"read sys.argv[1], and give `--input {shlex.quote(str(wording.path(code.folder / in_job[1])))}`."
        )
    wanted = PurePosixPath(absent[2])
    while re.search(r"[*?\[{]", str(wanted)):
        wanted = wanted.parent
    wanted = wanted.relative_to(home) if wanted.is_relative_to(home) else wanted
    candidates = [folder / wanted for folder in (code.folder, Path.cwd(), *code.folder.parents[:2])]
    candidates += [folder / wanted.name for folder in (code.folder, *sorted(code.folder.glob("*/")))]
    if wanted.name and (local := next(filter(os.path.exists, candidates), None)):
        command = [
            "hdev",
            "put",
            str(wording.path(local)),
            *(["--to", str(wanted.parent)] if wanted.parent.parts else []),
        ]
    else:
        command = ["hdev", "put", "FILE", "--to", str(wanted)]
    return f"That path is in HDFS. `{shlex.join(command)}` fills it."
