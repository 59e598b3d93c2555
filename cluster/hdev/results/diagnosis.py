"""Says why a step failed. The script's own words outrank Hadoop's."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hdev.errors import JobFailed
from hdev.jobs.manifest import Manifest
from hdev.results.task_logs import TaskLog

_SHOWN_LINES = 60
_PACKAGES = {"sklearn": "scikit-learn", "PIL": "pillow", "cv2": "opencv-python-headless", "bs4": "beautifulsoup4"}
_PACKAGES |= {"yaml": "pyyaml", "dateutil": "python-dateutil"}
MORE_MEMORY = "Give the cluster more with `hdev up --memory`."


@dataclass(frozen=True)
class Scene:
    """What the messages need to know about the job."""

    folder: Path
    contents: Manifest
    python: str

    @property
    def shown_folder(self) -> Path:
        return Path(os.path.relpath(self.folder)) if self.folder.is_relative_to(Path.cwd()) else self.folder

    def with_own_paths(self, text: str) -> str:
        """A task sees its scripts by relative names. The user knows them by the job's folder."""
        return re.sub(r'(?m)^(\s*File ")([^/<"][^"]*)', lambda found: f"{found[1]}{self.shown_folder / found[2]}", text)


def script_failure(scene: Scene, log: TaskLog) -> JobFailed:
    """`log` has the paths that the user knows."""
    where = f"task {log.task}" + (f", input {log.input}" if log.input else "")
    problem = f"The {log.role} of {log.step} failed ({where}):\n\n{excerpt(log.text)}\n"
    return JobFailed(
        problem, cure(scene, log.text, log.input) or "`hdev logs` shows all that the tasks wrote to stderr."
    )


def excerpt(stderr: str) -> str:
    lines = stderr.rstrip().splitlines()[-_SHOWN_LINES:]
    start = next((number for number, line in enumerate(lines) if line.startswith("Traceback (most")), None)
    if start is None:
        lines = lines[-20:]
    else:
        lines = [line for line in lines[start:] if not re.fullmatch(r"hdev: the \w+ exited with code 1\.", line)]
    return "\n".join(line[:1000] for line in lines)


def cure(scene: Scene, stderr: str, source: str = "") -> str:
    end = "\n".join(stderr.rstrip().splitlines()[-4:])
    if "mrjob" in end and "mrjob.py" in scene.contents.sizes:
        return "The job's own mrjob.py hides the mrjob library. Rename it."
    if module := re.search(r"No module named '?([\w]+)", end):
        return _missing_module(scene, module[1])
    if re.search(r"UnicodeDecodeError: 'utf-?8'", end) or ("UnicodeDecodeError" in end and scene.python != "2.7"):
        return (
            f"{source or 'Some of the input'} may not be UTF-8. Name its encoding with --encoding, as in "
            "`--encoding gbk` or `--encoding latin-1`; for a file in HDFS, give that to `hdev put`."
        )
    if file := re.search(r"No such file or directory: u?['\"](.+)['\"]", end):
        if reason := scene.contents.why_missing(file[1]):
            return f"{file[1]} was not shipped with the job, because it {reason}. Send it with --files."
        return f"A task sees only the job's folder and its side files. Put {Path(file[1]).name} there, or use --files."
    if setting := re.search(r"ran out of memory.* (mapreduce\.\w+\.memory\.mb)", end):
        return f"Keep less in memory, or raise the limit, as in `-D {setting[1]}=2048`."
    if "MemoryError" in end:
        return (
            f"The script ran out of memory. mapreduce.map.memory.mb and .reduce.memory.mb set its share. {MORE_MEMORY}"
        )
    if "without reading all of its input" in end:
        return "Hadoop calls this a broken pipe. Read stdin to its end, as `for line in sys.stdin: pass` does."
    if re.search(
        r"no attribute '(mr|add_passthrough_option|add_file_option|configure_options)'|'Namespace' object", end
    ):
        return "mrjob 0.7 has MRStep in place of self.mr(), and configure_args in place of configure_options."
    if scene.python != "2.7" and re.search(
        r"'(xrange|unicode|raw_input|has_key|iteritems|decode)'|call to 'print'", end
    ):
        return "That is Python 2. If the whole job is, add `--python 2.7`."
    if "SyntaxError" in end:
        return f"Tasks run on Python {scene.python}; --python chooses another."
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
    elif "Timed out after" in text:
        advice = "The script was silent for longer than mapreduce.task.timeout. Have it write reporter:status: lines."
    elif "ClassNotFoundException" in text or "class not found" in text:
        advice = "Check the class's name, and add its jar with --libjars."
    elif "Broken pipe" in text or "Stream closed" in text:
        advice = "The script exited without reading all of its input. Read stdin to its end."
    elif text.startswith("KILLED") and "kill" in text.lower():
        advice = "The application was killed from outside this command."
    else:
        advice = "The history server has Hadoop's full logs: `hdev open history`."
    return JobFailed(f"{step} failed in Hadoop:\n" + "\n".join(f"  {line}" for line in said[:12]), advice)


def _missing_module(scene: Scene, module: str) -> str:
    for name in (module, f"{module}.py"):
        if reason := scene.contents.why_missing(name):
            return f"{name} was not shipped with the job, because it {reason}."
    package = _PACKAGES.get(module, module)
    return (
        f"If {module} comes from a package, add the line `{package}` to {scene.shown_folder / 'requirements.txt'}. "
        "If it is your own, put it in the job's folder."
    )
