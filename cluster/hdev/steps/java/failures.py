"""Explains why a Java step failed, with the user's own stack frames."""

import re
import shlex
from collections.abc import Iterable
from itertools import groupby
from pathlib import PurePosixPath

from hdev.errors import DiskFull, HdevError, JobFailed, UsageError, tells_of_full_disk
from hdev.model import wording
from hdev.spec.plan import Code
from hdev.steps.common import cures
from hdev.steps.common.diagnosis import FailureAnalyzer, find_cure, killed
from hdev.steps.java.driver_log import JavaLog
from hdev.steps.java.step import JavaStep

_FRAME = re.compile(r"\s+at (?:[\w.]+/)?([\w.$]+)\.[\w$<>]+\((\w+\.java)?:?(\d+)?.*\)")
_OF_A_LIBRARY = re.compile(r"(org\.apache\.hadoop\.(?!examples\.)|javax?\.|jdk\.|sun\.|hdev\.|com\.sun\.)")
_SHOWN_LINES = 60
_SHOWN_FRAMES = 10
_ARGUMENTS = (
    "A program gets the arguments after --, then the input, then the output. To place those two yourself, write "
    "@input and @output among the arguments; @input1, @input2 and so on are the single inputs."
)
_IN_MAIN = {
    r"IndexOutOfBounds|FileAlreadyExists.*/hdev/|(?i:usage)": _ARGUMENTS,
    r"FileAlreadyExists": "The program names that folder itself. Remove it with `hdev rm -r`.",
    r"(Input path|File) does not exist": "That path is in HDFS. `hdev put` stores files there.",
    r"ConnectException|Wrong FS|UnknownHost": "If the program names a cluster's address, take that out.",
}
_OWN_JARS_FIRST = "`-D mapreduce.job.user.classpath.first=true` puts the job's jars first."
# An exception's name counts only at the start of a line, or as the cause that another names. Elsewhere it may be data.
_THROWN = r'(?m)^(?:Exception in thread ".*?" |Caused by: )?(?:[\w.$]+: )*java\.\w+\.'
_ANYWHERE = {
    rf"{_THROWN}(NoSuchMethod|NoSuchField|AbstractMethod|IncompatibleClassChange|IllegalAccess|Verify)Error": (
        "The job was compiled against another version of a library than the one that it met. Hadoop has its own "
        f"copies of libraries such as Guava and Jackson, which come first. Add your version with --libjars; then "
        f"{_OWN_JARS_FIRST}"
    ),
    rf"{_THROWN}UnsupportedClassVersionError": "The cluster has Java 17. Compile with `javac --release 17` or lower.",
    rf"{_THROWN}ExceptionInInitializerError": "A static field or block of that class failed as the class was loaded.",
    rf"{_THROWN}(NoClassDefFoundError|ClassNotFoundException)": "Add the jar that has that class with --libjars.",
    rf"{_THROWN}NoSuchMethodException.*<init>": (
        "Hadoop makes such objects itself: the class must be static, with no arguments."
    ),
    rf"{_THROWN}IOException: Type mismatch in \w+ from map": (
        "Name the mapper's types with setMapOutputKeyClass and setMapOutputValueClass."
    ),
}
_OVERFLOW = (
    "Look for a recursion without an end, or a regular expression that repeats a group over a long text. "
    "If the code only needs a deeper stack, add {}."
)
# YarnChild logs an Error with these words, and JavaTask.java sends the Error to the task's stderr.
_ERROR_OF_TASK = "\nError running child : "


def hidden_jars(code: Code, step: JavaStep, output: str) -> UsageError:
    """Returns the error for sources that compile only with the job's jars ahead of Hadoop's."""
    return UsageError(
        f"{compile_failure(code, step, output).problem}\n"
        "Hadoop has another version of a library in --libjars. Hadoop's version comes first, also in the tasks.",
        _OWN_JARS_FIRST,
    )


def compile_failure(code: Code, step: JavaStep, output: str) -> JobFailed:
    text = re.sub(r"(?m)^\./(?=.*\.java:\d+: )", lambda _: f"{wording.path(code.folder)}/".removeprefix("./"), output)
    by_sign = {
        "unmappable character": "Save that file as UTF-8.",
        "package org.apache.hadoop": "hdev has the classes of Hadoop 3.4's HDFS, YARN and MapReduce.",
        "does not exist": "Add the jar that has that package with --libjars.",
    }
    shown = "\n".join(line[:1000] for line in text.splitlines() if not line.startswith("Note: "))
    return JobFailed(
        f"{step.label} does not compile, so nothing was submitted:\n\n{shown}\n", find_cure(output, by_sign)
    )


def _own_frames(lines: Iterable[str]) -> list[re.Match[str]]:
    return [frame for frame in map(_FRAME.match, lines) if frame and not _OF_A_LIBRARY.match(frame[1])]


def task_failure(code: Code, step: JavaStep, task: str, diagnostics: str, stderr: str) -> JobFailed | None:
    """Returns a task's error, or None if Hadoop's `diagnostics` say more. Only stderr has an Error's trace."""
    _, has_error, error = stderr.rpartition(_ERROR_OF_TASK)
    trace = error if has_error else diagnostics.removeprefix("Error: ")
    kind = "map" if "_m_" in task else "reduce"
    of_the_task = {
        rf"{_THROWN}StackOverflowError": _OVERFLOW.format(f"`-D mapreduce.{kind}.java.opts=-Xss16m`"),
        rf"{_THROWN}OutOfMemoryError": f"Keep less in memory, or raise `-D mapreduce.{kind}.memory.mb`.",
    }
    cure = find_cure(trace, of_the_task | _ANYWHERE)
    if not (cure or has_error or _own_frames(trace.splitlines())):
        return None
    role = "combiner" if "CombinerRunner.combine" in trace else "mapper" if kind == "map" else "reducer"
    return JobFailed(
        f"The {role} of {step.label} failed (task {task}):\n\n{_shown(code, step, trace.splitlines())}\n",
        cure or "`hdev logs` shows all that the tasks printed.",
    )


def of_job(step: JavaStep, complaint: str, analyzer: FailureAnalyzer) -> HdevError:
    """Explains one job of the program that has failed, with Hadoop's `complaint`."""

    def explain_task(task: str, diagnostics: str) -> JobFailed | None:
        prefix = task.replace("task", "attempt")
        stderrs = [attempt.stderr for attempt in analyzer.tasks(step) if attempt.id.startswith(prefix)]
        return task_failure(analyzer.code, step, task, diagnostics, stderrs[-1] if stderrs else "")

    analyzer.require_undamaged(step, None)
    return analyzer.explain_in_hadoop(step, [complaint], explain_task=explain_task)


def explain(step: JavaStep, log: JavaLog, exit_code: int, output: str, analyzer: FailureAnalyzer) -> HdevError | None:
    """Returns the step's error, or None. An exit code proves nothing, since many programs ignore their job's end."""
    for state, reason in log.endings.values():
        if state == "KILLED":
            return killed(step.label, reason)
        if state != "SUCCEEDED":
            return of_job(step, f"{state}: {reason}", analyzer)
    analyzer.require_counters(step, log)
    has_output, cure = analyzer.hdfs.status(output) is not None, ""
    if log.ran_locally:
        what, cure = "ran its job in local mode", "Take out the line that sets mapreduce.framework.name."
    elif exit_code and has_output and log.application_ids and not _own_frames(log.said):
        what = f"exited with code {exit_code}, though its jobs succeeded"
        cure = f"0 stands for success, as in `waitForCompletion(true) ? 0 : 1`. Its output is in hdfs:{output}."
    elif exit_code:
        what = f"exited with code {exit_code}"
    elif not has_output:
        what = "wrote nothing to its output" if log.application_ids else "submitted no job"
        if folder := next(filter(None, reversed(log.folders.values())), ""):
            cure = f"The program names its own output, which `hdev cat {shlex.quote(folder)}` prints. {_ARGUMENTS}"
    else:
        return None
    if tells_of_full_disk("\n".join(log.said)) and analyzer.disk_is_full():
        return DiskFull()
    shown = _shown(analyzer.code, step, log.said)
    body = f":\n\n{shown}\n" if shown else "."
    overflow = {rf"{_THROWN}StackOverflowError": _OVERFLOW.format("`--cmdenv HADOOP_CLIENT_OPTS=-Xss16m`")}
    # A program that does nothing, or that tries to change its input, most likely has its arguments mixed up.
    met_guard = any(frame[1].startswith("hdev.InputGuard") for frame in map(_FRAME.match, log.said) if frame)
    in_main = (
        _ARGUMENTS
        if not exit_code or met_guard
        else cures.absent_input(analyzer.code, shown, analyzer.hdfs.home) or find_cure(shown, _IN_MAIN)
    )
    return JobFailed(f"The program {step.main} {what}{body}", cure or find_cure(shown, overflow | _ANYWHERE) or in_main)


def _shown(code: Code, step: JavaStep, lines: Iterable[str]) -> str:
    """Returns the last lines. Each stack trace keeps only a few of the user's frames, so its heading stays too."""
    shown = []
    for is_frame, run in groupby(lines, lambda line: bool(_FRAME.match(line))):
        if is_frame:
            frames = _own_frames(dict.fromkeys(run))  # A recursion repeats its frames.
            ends = frames if len(frames) <= _SHOWN_FRAMES else [*frames[: _SHOWN_FRAMES - 2], *frames[-2:]]
            shown += [line for frame in ends for line in _with_source(code, step, frame)]
        else:
            shown += [line[:1000] for line in run if line.strip() and not re.match(r"\s+\.\.\. \d+ more", line)]
    return "\n".join(shown[-_SHOWN_LINES:])


def _with_source(code: Code, step: JavaStep, frame: re.Match[str]) -> list[str]:
    files = [code.folder / name for name in step.sources if PurePosixPath(name).name == frame[2]]
    if len(files) != 1 or not frame[3] or not files[0].is_file():
        return [f"    {frame[0].strip()}"]
    source = "".join(files[0].read_text(encoding="utf-8", errors="replace").split("\n")[int(frame[3]) - 1 :][:1])
    if re.search(r"\bclass\s+\w", source) or source.strip().startswith("extends"):
        return []  # The frame is the compiler's bridge to a generic method.
    place = frame[0].strip().replace(f"({frame[2]}:", f"({wording.path(files[0])}:")
    return [f"    {place}", f"        {source.strip()[:200]}"]
