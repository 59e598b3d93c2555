"""Explains why a driver failed. The failure of one of its jobs counts for more than the driver's own exit code."""

import re
import shlex
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec.structs import replace

from hdev.errors import ASK_DOCTOR, ClusterError, DiskFull, HdevError, JobFailed, tells_of_full_disk
from hdev.hadoop import properties
from hdev.hadoop.client_log import LOGGED, ClientLog
from hdev.model import wording
from hdev.services.programs import HOW_TO_ADD
from hdev.spec.commands import Program
from hdev.spec.job import SCRIPT_ROLES
from hdev.spec.plan import Code, PlannedStep
from hdev.steps.common import cures, diagnosis
from hdev.steps.common.diagnosis import FailureAnalyzer
from hdev.steps.common.program_output import last_lines
from hdev.steps.common.task_logs import Task
from hdev.steps.driver.journal import DriverLog
from hdev.steps.driver.step import DriverStep
from hdev.steps.java import failures as java_failures
from hdev.steps.java.step import JavaStep
from hdev.steps.streaming import failures as streaming_failures
from hdev.steps.streaming.step import StreamingStep

_SEE_LOGS = "`hdev logs` shows all that the driver and its tasks printed."
_NOT_FOUND = re.compile(r"[^:]+: (?:line )?\d+: (?:exec: )?([^:]+): |(?:/usr/bin/)?env: .(.*).: |(?:make: )?([^:]+): ")


def without_hadoops_log(stderr: str) -> str:
    """Returns the last lines that the driver wrote itself, and Hadoop's errors."""
    lines, is_logged = [], False
    for line in stderr.splitlines():
        if logged := LOGGED.fullmatch(line):
            is_logged = logged[1] not in ("ERROR", "FATAL")
        elif not line.startswith("\t"):  # Hadoop's counters follow their line of the log, indented.
            is_logged = False
        if not is_logged and not (line.startswith("hdev: ") and line in lines):
            lines.append(line)
    return last_lines(lines)


def explain(step: DriverStep, log: DriverLog, stderr: str, analyzer: FailureAnalyzer) -> HdevError | None:
    driver = "The driver" if step.title == "driver" else f"The driver of {step.title}"
    events, shown = log.events, without_hadoops_log(stderr)
    body = f":\n\n{shown}\n" if shown else "."
    if "refused" in events:
        return JobFailed(
            f"{driver} was stopped, since {events['refused'][0]}",
            "Have the driver work on a copy, as after `hadoop fs -cp INPUT work`. Or store the data with `hdev put`, "
            "and give the driver that path in place of @input.",
        )
    for number, application in enumerate(log.application_ids, 1):
        state, reason = log.endings.get(application, ("SUCCEEDED", ""))
        if state != "SUCCEEDED":
            job = replace(step, label=f"job {number} of {step.title}")
            if state == "KILLED":
                return diagnosis.killed(f"The {job.label}", reason)
            return _of_job(job, application, f"{state}: {reason}", log.streaming.get(application), analyzer)
    if log.ran_locally:
        return JobFailed(f"{driver} ran a job in local mode.", "Take out what sets mapreduce.framework.name or -jt.")
    if events == {"exited": ["0"]}:
        return None
    if tells_of_full_disk(f"{stderr[-5000:]}{events}{log.said}") and analyzer.disk_is_full():
        return DiskFull()
    if "lacks" in events:
        line = events["lacks"][0]
        cure = cures.cure(analyzer.code, stderr) if "Error: " in line else _cure_for_lack(line, analyzer.code)
        return JobFailed(
            f"{driver} lacks something that it needs{body if line in shown else f': {line}'}", cure or _SEE_LOGS
        )
    if "failed" in events:
        exit_code, text = events["failed"]
        return _of_command(step, exit_code, text, analyzer)
    if "lingers" in events:
        return JobFailed(
            f"{driver} has ended, and a process of it still ran ten seconds later: {events['lingers'][0]}".strip(),
            "Have the driver wait for its background processes with `wait`, or end them.",
        )
    if "exited" not in events:
        return ClusterError(f"hdev could not run the driver of {step.title}:\n{last_lines(list(log.said))}", ASK_DOCTOR)
    if (code := int(events["exited"][0])) in (-9, 137):
        return JobFailed(f"{driver} was killed, most likely for lack of memory{body}", cures.MORE_MEMORY)
    ending = f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
    return JobFailed(f"{driver} {ending}{body}", _own_cure(analyzer.code, shown) or _SEE_LOGS)


def _own_cure(code: Code, stderr: str) -> str:
    for name in re.findall(r"""([^\s:'"`]+)['"]?: No such file|No such file or directory: '(.+)'""", stderr)[::-1]:
        if cure := _left_out("".join(name), code):
            return cure
    if "Can't handle path: hdfs:" in stderr:
        return "Only mrjob's Hadoop runner reads HDFS. Give the job `-r hadoop`, or send a local file with --files."
    return "" if "No such file" in stderr else cures.cure(code, stderr)


def _left_out(name: str, code: Code) -> str:
    """Returns the cure if the user has the file, and the driver's copy of the job lacks it."""
    name = re.sub(r".*/shipped/job/", "", name)
    if name.startswith("../") and (code.folder / name).exists():
        command = ["hdev", "run", str(wording.path(code.folder.parent)), "--driver", f"bash {code.folder.name}/SCRIPT"]
        return (
            f"The driver has a copy of {wording.path(code.folder)} and nothing above it. "
            f"Run the folder above, as in `{shlex.join(command)}`."
        )
    if reason := code.manifest.why_missing(name):
        option = shlex.quote(str(wording.path(code.folder / name)))
        return f"{name} was not shipped with the job, because it {reason}. Send it with `--files {option}`."
    return ""


def _cure_for_lack(line: str, code: Code) -> str:
    name = "".join(match.groups("")) if (match := _NOT_FOUND.match(line)) else ""
    program = PurePosixPath(name).name
    if cure := _left_out(name, code):
        return cure
    if program in ("hadoop", "hdfs", "mapred", "yarn"):
        return f"Here that program is on the PATH, and HADOOP_HOME is set. Write `{program}` in place of {name}."
    if program.startswith("python"):
        return "Choose the job's Python with --python, and have the driver start it as `python`."
    if program in ("sudo", "su", "ssh"):
        return f"The driver already runs in the cluster, and may do anything in HDFS. Take `{program}` out."
    if program in ("mvn", "gradle", "ant", "sbt"):
        return f"Build the jar before the run, and take `{program}` out. `hdev run FOLDER` builds a Maven project."
    if program in ("[[", "source", "function", "let", "declare"):
        return "The script needs bash. Give it the first line #!/bin/bash, or run it with --driver 'bash SCRIPT'."
    if "not found" in line or "/" not in name:
        return f"Check the name. {HOW_TO_ADD}"
    if not name.startswith(("/", "../", "~")):
        return f"The job's folder has no {name}. Make that file or its folder, or check the path."
    return (
        "The driver runs in a copy of the job's folder, and sees nothing else of this machine. Name paths from there."
    )


def _of_command(step: DriverStep, exit_code: str, stderr: str, analyzer: FailureAnalyzer) -> JobFailed:
    """Explains a Hadoop command that failed though none of its jobs did."""
    log, code = ClientLog(), analyzer.code
    for line in stderr.splitlines():
        log.feed(line)
    complaints = [line for line in log.complaints if not line.startswith("hdev: ")]
    text, cure = "\n".join(complaints), ""
    if exists := re.search(r"Output directory (?:hdfs://[^/]*)?(.*) already exists", text):
        cure = (
            f"HDFS keeps what earlier runs wrote. Remove the folder with `hdev rm -r {shlex.quote(exists[1])}`, "
            "or have the driver remove it first, with `hadoop fs -rm -r -f`."
        )
    elif absent := cures.absent_input(code, text, analyzer.hdfs.home):
        cure = absent
    elif re.search(r"UnknownHost|ConnectException|Wrong FS|No FileSystem for scheme", text):
        cure = "The driver names another cluster's address. Take it out: hdfs:///PATH means this cluster."
    error = diagnosis.hadoop_failure(f"A Hadoop command of {step.title} exited with code {exit_code}", complaints, "")
    is_general = "hdev open history" in error.cure
    return JobFailed(error.problem, cure or _own_cure(code, text) or (_SEE_LOGS if is_general else error.cure))


def _of_job(job: DriverStep, application: str, reason: str, streaming: Any, analyzer: FailureAnalyzer) -> HdevError:
    """Explains a failed job as a step of the job's own kind would."""
    shared = {field: getattr(job, field) for field in PlannedStep.__struct_fields__}
    prefix = application.replace("application", "attempt") + "_"
    tasks = [_with_job_paths(task, job, analyzer.code) for task in analyzer.tasks(job) if task.id.startswith(prefix)]
    analyzer = replace(analyzer, tasks=lambda step: tasks)
    if not streaming:
        sources = tuple(name for name in analyzer.code.manifest.sizes if name.endswith(".java"))
        java = JavaStep(**shared, main="", jar=None, sources=sources, reducers=None, arguments=())
        return java_failures.of_job(java, reason, analyzer)
    log = ClientLog(application_ids=[application], complaints=[reason])
    error = streaming_failures.explain(_as_streaming(shared, streaming), log, 1, analyzer)
    if blamed := diagnosis.to_blame(tasks):
        error.cure = _unshipped(blamed, analyzer.code) or error.cure
    return error


def _as_streaming(shared: dict[str, Any], described: dict[str, Any]) -> StreamingStep:
    own = properties.current(shared["properties"], described["properties"])
    fields: dict[str, Any] = shared | {"properties": own} | dict.fromkeys(SCRIPT_ROLES)
    for role, words in {"mapper": [], **described["commands"]}.items():
        fields[role] = Program(shlex.join(words), tuple(words), next((w for w in words if w.endswith(".py")), None))
    fields |= dict.fromkeys(
        ("reducers_are_fixed", "declares_reducers", "sort_values", "check_utf8", "reads_names"), False
    )
    return StreamingStep(
        **fields,
        reducers=1,
        partitioner=own.get("mapred.partitioner.class"),
        inputformat=own.get("mapred.input.format.class"),
        inputreader=own.get("stream.recordreader.class"),
        outputformat=None,
        io=None,
    )


def _with_job_paths(task: Task, step: DriverStep, code: Code) -> Task:
    """Returns the task with each script's path in the job. A task knows `src/mapper.py` as `mapper.py`."""
    stderr = task.stderr
    for side in step.task_files(code):
        in_task, in_job = wording.path(code.folder) / side.name, wording.path(Path(str(side.source)))
        stderr = stderr.replace(f'File "{in_task}"', f'File "{in_job}"')
    return replace(task, stderr=stderr)


def _unshipped(task: Task, code: Code) -> str:
    """Returns the cure if the task lacked a file, which the driver's command must ship."""
    last_line = "".join(task.stderr.strip().splitlines()[-1:])
    if module := re.match(r"(?:ModuleNotFound|Import)Error: No module named '?(\w+)", last_line):
        names = [name for name in code.manifest.sizes if PurePosixPath(name).name == f"{module[1]}.py"]
    else:
        names = re.findall(r"^\w+Error: \[Errno 2\] No such file or directory: [ub]?'(.+)'", last_line)
    if not names:
        return ""
    name = PurePosixPath(names[0]).name
    return (
        "A task has only the files that the driver's command ships. "
        f"Add `-file PATH/{name}` there, or give hdev `--files PATH/{name}`. The task must open it as {name}."
    )
