"""A driver's part of an export. The driver finds hadoop.sh in place of Hadoop's commands."""

import re
from pathlib import Path, PurePosixPath

from hdev.errors import UsageError
from hdev.spec import script_names
from hdev.spec.plan import LAUNCHER, Code
from hdev.steps.common.export_script import ExportedStep, ExportScript, continued, shell_word, with_variables
from hdev.steps.driver.step import DriverStep
from hdev.steps.streaming import exporting as streaming
from hdev.steps.streaming import streaming_command

# With each of these, a command would reach another Hadoop than that of the PATH, and run.sh would not see its job.
_OWN_HADOOP = re.compile(
    r"(?<![\w})\]\"'])[\"']?(?:~|\$\{?HOME\}?)?/[\w./-]*\bbin/(?:hadoop|mapred|yarn)\b"
    r"|\$[{(]?(?!HADOOP_(?:HOME|PREFIX|INSTALL)\b)\w+[})]?\"?(?:/[\w./-]*)?/bin/(?:hadoop|mapred|yarn)\b"
    r"|\bHADOOP_(?:HOME|PREFIX|INSTALL)(?:[\"']\])? *:?=(?!= ?|\"?\$\{HADOOP_\w+:?-)"
    r"|\bPATH *:?= *[\"']?(?![\"']?\$[{(]?PATH\b)\S*(?i:hadoop(?!_home))"
)


def export(step: DriverStep, script: ExportScript) -> ExportedStep:
    _require_plain_commands(step, script.plan.code)
    commands, (program, *words) = script.side_files_into("job", step), step.program.words
    arguments = script.with_urls(step, words, commands, "as_word")
    # Java's jobs would miss these, since only Streaming is sure to read its options.
    own = [*step.properties, *(name for name in step.cmdenv if name not in ("TZ", "LANG"))]
    folders = {side.name: side.shipped_as for side in step.archives}
    settings = {
        "driver_defaults": [f"{name}={value}" for name, value in step.all_properties().items()],
        "driver_variables": [streaming_command.encode(f"{name}={value}") for name, value in step.cmdenv.items()],
        "driver_files": [f"{side.shipped_as}#{side.name}" for side in step.files],
        "driver_folders": [f"{shipped_as}#{name}" for name, shipped_as in folders.items()],
        "not_for_java": own,
        "driver_inputs": script.paths(step.inputs),
    }
    if odd := next((side for side in step.attachments() if not re.fullmatch(r"[\w.-]+", side.name, re.ASCII)), None):
        raise UsageError(f"An exported driver cannot give its tasks a file named {odd.name}.", "Use PATH#NAME.")
    commands += [f"{name}=({' '.join(map(shell_word, values))})" for name, values in settings.items()]
    commands.append(f"hadoop fs -mkdir -p {shell_word(script.output(step.name).removesuffix('/output'))}")
    commands.append(
        continued([f"run_driver {with_variables(step.cmdenv)}", " ".join([shell_word(program), *arguments])])
    )
    here = Path(__file__).parent
    return ExportedStep(
        commands=commands + script.taking_result(step, may_write_table=False),
        setup=["find_streaming", "unpack_python"],
        functions=here / "functions.sh",
        files={
            f"ship/{LAUNCHER}": streaming.launcher(),
            "ship/hadoop.sh": (here / "hadoop.sh").read_text(encoding="utf-8").encode(),
        },
        client_needs=["the workers' Python", *([] if step.program.is_python or "/" in program else [program])],
        switches=streaming.STREAMING_SWITCH,
        starts_commands=True,
    )


def _require_plain_commands(step: DriverStep, code: Code) -> None:
    """Refuses a driver, or a script that it names, which says where Hadoop lies on its author's machine."""
    scripts = [name for name in code.manifest.sizes if name.endswith((".sh", ".bash", ".py", ".mk", ".env"))]
    makefiles = [name for name in code.manifest.sizes if script_names.MAKEFILE.fullmatch(name)]
    pending = [step.program.script] if step.program.script else makefiles
    texts = {"the driver's command": step.program.text}
    pending += [name for name in scripts if name not in pending and PurePosixPath(name).name in step.program.text]
    for name in pending:
        texts[name] = text = (code.folder / name).read_text(encoding="utf-8", errors="replace")
        pending += [other for other in scripts if other not in pending and PurePosixPath(other).name in text]
    for name, text in texts.items():
        for number, line in enumerate(text.split("\n"), 1):
            if _OWN_HADOOP.search(re.sub(r"(^|\s)#.*", "", line)):
                raise UsageError(
                    f"Line {number} of {name} says where Hadoop lies, and another cluster has its own place for that.",
                    "Write plain `hadoop` or `mapred`, or $HADOOP_HOME/bin/hadoop without setting HADOOP_HOME. "
                    "run.sh then gives the driver's jobs their Python, and sees when a job fails.",
                )
