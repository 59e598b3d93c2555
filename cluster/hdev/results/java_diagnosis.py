"""Says why a Java step failed, with the user's own frames."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from hdev import wording
from hdev.errors import JobFailed
from hdev.planning.plan import Code, JavaStep

_FRAME = re.compile(r"\s+at (?:[\w.]+/)?([\w.$]+)\.[\w$<>]+\((\w+\.java)?:?(\d+)?.*\)")
_OF_A_LIBRARY = re.compile(r"(org\.apache\.hadoop\.(?!examples\.)|javax?\.|jdk\.|sun\.|hdev\.|com\.sun\.)")
_SHOWN_LINES = 40
_ARGUMENTS = (
    "A program gets the arguments after --, then the input, then the output. To place those two yourself, write "
    "@input and @output among the arguments; @input1, @input2 and so on are the single inputs."
)
_IN_MAIN = {
    r"does not let a job|IndexOutOfBounds|FileAlreadyExists.*/hdev/|(?i:usage)|wrote nothing|no job": _ARGUMENTS,
    r"FileAlreadyExists": "The program names that folder itself. Remove it with `hdev rm -r`.",
    r"(Input path|File) does not exist": "That path is in HDFS. `hdev put` stores files there.",
    r"ConnectException|Wrong FS|UnknownHost": "If the program names a cluster's address, take that out.",
}
_ANYWHERE = {
    r"NoClassDefFound|ClassNotFound": "Add the jar that has that class with --libjars.",
    r"NoSuchMethodException.*<init>": "Hadoop makes such objects itself: the class must be static, with no arguments.",
    r"Type mismatch in \w+ from map": "Name the mapper's types with setMapOutputKeyClass and setMapOutputValueClass.",
}


def compile_failure(code: Code, step: JavaStep, said: str) -> JobFailed:
    text = re.sub(r"(?m)^\./(?=.*\.java:\d+: )", lambda _: f"{wording.path(code.folder)}/".removeprefix("./"), said)
    cures = {
        "unmappable character": "Save that file as UTF-8.",
        "package org.apache.hadoop": "hdev has the classes of Hadoop 3.4's HDFS, YARN and MapReduce.",
        "does not exist": "Add the jar that has that package with --libjars.",
    }
    shown = "\n".join(line[:1000] for line in text.splitlines() if not line.startswith("Note: "))
    return JobFailed(f"{step.label} does not compile, so nothing was submitted:\n\n{shown}\n", _cure(said, cures))


def has_own_frames(lines: Iterable[str]) -> bool:
    return any(not _OF_A_LIBRARY.match(frame[1]) for frame in map(_FRAME.match, lines) if frame)


def task_failure(code: Code, step: JavaStep, task: str, trace: str) -> JobFailed | None:
    """None where Hadoop's own account says more."""
    cure = _cure(trace, _ANYWHERE)
    if not (cure or has_own_frames(trace.splitlines())):
        return None
    role = "combiner" if "CombinerRunner.combine" in trace else "mapper" if "_m_" in task else "reducer"
    shown = _shown(code, step, trace.removeprefix("Error: ").splitlines())
    return JobFailed(
        f"The {role} of {step.label} failed (task {task}):\n\n{shown}\n",
        cure or "`hdev logs` shows all that the tasks printed.",
    )


def program_failure(code: Code, step: JavaStep, what: str, said: Iterable[str], advice: str) -> JobFailed:
    shown = _shown(code, step, said)
    body = f":\n\n{shown}\n" if shown else "."
    return JobFailed(f"The program {step.main} {what}{body}", advice or _cure(what + shown, _IN_MAIN | _ANYWHERE))


def _cure(text: str, cures: Mapping[str, str]) -> str:
    return next((cure for sign, cure in cures.items() if re.search(sign, text)), "")


def _shown(code: Code, step: JavaStep, lines: Iterable[str]) -> str:
    kept = []
    for line in lines:
        if not (frame := _FRAME.match(line)):
            kept += [line[:1000]] if line.strip() and not re.match(r"\s+\.\.\. \d+ more", line) else []
        elif not _OF_A_LIBRARY.match(frame[1]):
            kept += _with_source(code, step, frame)
    return "\n".join(kept[-_SHOWN_LINES:])


def _with_source(code: Code, step: JavaStep, frame: re.Match[str]) -> list[str]:
    files = [code.folder / name for name in step.sources if PurePosixPath(name).name == frame[2]]
    if len(files) != 1 or not frame[3] or not files[0].is_file():
        return [f"    {frame[0].strip()}"]
    source = "".join(files[0].read_text(encoding="utf-8", errors="replace").split("\n")[int(frame[3]) - 1 :][:1])
    if re.search(r"\bclass\s+\w", source) or source.strip().startswith("extends"):
        return []  # The compiler's bridge to a generic method.
    place = frame[0].strip().replace(f"({frame[2]}:", f"({wording.path(files[0])}:")
    return [f"    {place}", f"        {source.strip()[:200]}"]
