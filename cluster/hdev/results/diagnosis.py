"""Says why a step failed. The script's own words outrank Hadoop's."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from hdev import wording
from hdev.errors import JobFailed, JobKilled
from hdev.jobs import properties
from hdev.planning.plan import Code, StreamingStep
from hdev.results import failing_record
from hdev.results.failing_record import LineFinder
from hdev.results.task_logs import Task, with_own_paths
from hdev.storage.formats import is_compressed

_SHOWN_LINES = 60
_TRACEBACK = "Traceback (most recent call last)"
_PACKAGES = {"sklearn": "scikit-learn", "PIL": "pillow", "cv2": "opencv-python-headless", "bs4": "beautifulsoup4"}
_PACKAGES |= {"yaml": "pyyaml", "dateutil": "python-dateutil"}
MORE_MEMORY = "Give the cluster more with `hdev up --memory`."


def syntax_failure(code: Code, complaint: str) -> JobFailed:
    return JobFailed(
        f"{code.mrjob or code.folder.name} has a syntax error on Python {code.python.version}, "
        f"so nothing was submitted:\n\n{with_own_paths(code.folder, complaint)}",
        cure(code, complaint),
    )


def to_blame(tasks: Sequence[Task]) -> Task | None:
    """The first script that failed, other than in an attempt that Hadoop then replaced.

    Of several, one whose input was kept comes first: the job may have ended before the others' was.
    """
    last_attempts = {task.id.rpartition("_")[0]: task.id for task in tasks}.values()
    failed = [task for task in tasks if task.failed and task.report and task.id in last_attempts]
    return next((task for task in failed if task.report and task.report.kept), failed[0] if failed else None)


def script_failure(code: Code, step: StreamingStep, task: Task, find: LineFinder, otherwise: str) -> JobFailed:
    """`task` has the paths that the user knows. `otherwise` is the advice where no cure is known."""
    report = task.report
    assert report
    where = f"task {task.id}, input {task.input}" if task.input else f"task {task.id}"
    said = [excerpt(task.stderr)]
    if not (report.outcome == "exited" and report.code == 1 and _TRACEBACK in said[0]):
        said.append(f"hdev: {report.detail}")
    advice = {
        "out-of-memory": f"Keep less in memory, or raise the limit, as in `-D {report.memory_setting}=2048`.",
        "broken-pipe": "Hadoop calls this a broken pipe. Read stdin to its end, as `for line in sys.stdin: pass` does.",
        "not-utf8": _name_the_encoding(task.input),
        "breakpoint": "A task has no keyboard. "
        + (
            "`hdev debug` runs it again with yours"
            if report.kept
            else "After a run on the cluster, `hdev debug` has one"
        )
        + ", and stops there.",
    }.get(report.outcome) or cure(code, task.stderr, task.input)
    record, reading = failing_record.explain(step, task, find)
    body = "\n\n".join(filter(None, ["\n".join(filter(None, said)), reading]))
    error = JobFailed(f"The {task.role} of {step.title} failed ({where}):\n\n{body}\n", advice or otherwise)
    error.record = record
    return error


def excerpt(stderr: str) -> str:
    lines = stderr.rstrip().splitlines()[-_SHOWN_LINES:]
    start = next((number for number, line in enumerate(lines) if line.startswith(_TRACEBACK)), -20)
    return "\n".join(wording.visible(line.expandtabs(), 1000) for line in lines[start:])


def cure(code: Code, stderr: str, source: str = "") -> str:
    """From the end of what the script itself wrote."""
    end = "\n".join(stderr.rstrip().splitlines()[-4:])
    if "mrjob" in end and "mrjob.py" in code.manifest.sizes:
        return "The job's own mrjob.py hides the mrjob library. Rename it."
    if code.mrjob and "among mrjob's records" in end:
        return "Stdout carries the records from step to step. Print with file=sys.stderr, and read it in `hdev logs`."
    if code.mrjob and re.search(r"JSONDecodeError|No JSON object", end) and "protocol.py" in stderr:
        return "A line of its input is not JSON. If a task starts a program, send that one's stdout elsewhere."
    if (name := re.search(r"KeyError: u?'([\w.]+)'", end)) and (new := properties.variable_in_place_of(name[1])):
        return f"Hadoop 3 has no variable {name[1]}. Its name is {new}."
    if resource := re.search(r"(?s)LookupError.*?Resource \W*(?:\d+m)?([\w/]+)\S* not found.*nltk", stderr[-3000:]):
        return _missing_nltk_data(code, resource[1].rpartition("/")[2])
    if module := re.search(r"No module named '?([\w]+)", end):
        return _missing_module(code, module[1])
    if re.search(r"UnicodeDecodeError: 'utf-?8'", end) or (
        "UnicodeDecodeError" in end and code.python.version != "2.7"
    ):
        return _name_the_encoding(source)
    if file := re.search(r"No such file or directory: u?['\"](.+)['\"]", end):
        if reason := code.manifest.why_missing(file[1]):
            return f"{file[1]} was not shipped with the job, because it {reason}. Send it with --files."
        return f"A task sees only the job's folder and its side files. Put {Path(file[1]).name} there, or use --files."
    if "MemoryError" in end:
        return (
            f"The script ran out of memory. mapreduce.map.memory.mb and .reduce.memory.mb set its share. {MORE_MEMORY}"
        )
    if code.mrjob and "write(key, value)" in stderr[-400:] and "bytes-like object" in end:
        return "On Python 3, a protocol's write() must give bytes. If the job is for Python 2, add `--python 2.7`."
    if code.mrjob and "'Namespace' object" in end:
        return "A task sees the options that configure_args adds with add_passthru_arg or add_file_arg."
    if code.python.version != "2.7" and re.search(
        r"'(xrange|unicode|raw_input|has_key|iteritems|decode)'|call to 'print'", end
    ):
        return "That is Python 2. If the whole job is, add `--python 2.7`."
    if "SyntaxError" in end:
        return f"Tasks run on Python {code.python.version}; --python chooses another."
    return ""


def hadoop_failure(step: str, complaints: Sequence[str], attempt: str) -> JobFailed:
    """`attempt` is the diagnostics of the failed task attempt, if there was one."""
    said = [line.strip() for line in (attempt.splitlines() or complaints) if not re.match(r"\s+(at |\.\.\. \d)", line)]
    said = [line[:600] for line in dict.fromkeys(said) if line]
    text = "\n".join(said)
    if "more than the supported max container capability" in text or "Invalid resource request" in text:
        advice = f"A task asks for more than any node has. Ask for less. {MORE_MEMORY}"
    elif "OutOfMemoryError" in text or re.search(r"[eE]xit ?[cC]ode:? (is )?137", text):
        advice = (
            "Hadoop's side of the task ran out of memory. Raise mapreduce.map.memory.mb or mapreduce.reduce.memory.mb."
        )
    elif "Too many counter" in text:
        advice = "Only the cluster can raise that limit: `hdev up -D mapreduce.job.counters.max=1000`."
    elif "Timed out after" in text:
        advice = "The script was silent for longer than mapreduce.task.timeout. Have it write reporter:status: lines."
    elif re.search(r"org\.apache\.hadoop\.mapreduce\.lib\S+ not org\.apache\.hadoop\.mapred\.", text):
        advice = "Streaming takes the classes of Hadoop's older API. Give the one under org.apache.hadoop.mapred."
    elif "ClassNotFoundException" in text or "class not found" in text:
        advice = "Check the class's name, and add its jar with --libjars."
    elif "Broken pipe" in text or "Stream closed" in text:
        advice = "The script exited without reading all of its input. Read stdin to its end."
    else:
        advice = "The history server has Hadoop's full logs: `hdev open history`."
    return JobFailed(f"{step} failed in Hadoop:\n" + "\n".join(f"  {line}" for line in said[:12]), advice)


def killed(step: str, complaints: Sequence[str]) -> JobKilled:
    said = next((line.removeprefix("KILLED:").strip() for line in complaints if line.startswith("KILLED:")), "")
    return JobKilled(f"{step} was killed from outside this command. {said}".strip(), "`hdev run` starts it again.")


def _name_the_encoding(source: str) -> str:
    if is_compressed(source, b""):
        return f"The text in {source} may not be UTF-8. Decompress the file, and name its encoding with --encoding."
    return (
        f"{source or 'Some of the input'} may not be UTF-8. Name its encoding with --encoding, as in "
        "`--encoding gbk` or `--encoding latin-1`; for a file in HDFS, give that to `hdev put`."
    )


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
    # A script may reach upwards with sys.path, or be part of a package.
    for above in list(code.folder.parents)[:3]:
        for found in (path for path in (above / f"{module}.py", above / module / "__init__.py") if path.is_file()):
            own = os.path.relpath(found if found.parent == above else found.parent)
            return f"{own} lies outside the job's folder. If that is it, send it along: --files {shlex.quote(own)}"
    package, listing = _PACKAGES.get(module, module), wording.path(code.folder) / "requirements.txt"
    return (
        f"If {module} comes from a package, add the line `{package}` to {listing}. "
        "If it is your own, put it in the job's folder."
    )
