"""A Streaming step's part of an export."""

import re

from hdev.model import bundled
from hdev.spec.plan import JOB_ARCHIVE, LAUNCHER
from hdev.steps.common.export_script import ExportedStep, ExportScript, continued, option_lines, shell_word
from hdev.steps.streaming import planning, streaming_command
from hdev.steps.streaming.step import StreamingStep

STREAMING_SWITCH = {"STREAMING_JAR": "The path of Hadoop's Streaming jar, if run.sh does not find it."}
# Each module comes after the modules that it imports.
_LAUNCHER_MODULES = ("__init__", "words", "variables", "folder", "forgiving", "__main__")
_ONLY_FOR_MYPY = rb"(?m)  # type: .*|^TYPE_CHECKING = False\r?\nif TYPE_CHECKING:\r?\n.*\n"


def launcher() -> bytes:
    """Returns images/task/hdev_launcher as one file, since Hadoop copies each file of an export to each worker."""
    joined = b"\n\n".join(bundled.script(f"hdev_launcher/{name}.py") for name in _LAUNCHER_MODULES)
    return re.sub(rb"\n{4,}", b"\n\n\n", re.sub(_ONLY_FOR_MYPY + rb"|^from \.\w+ import .*\n", b"", joined))


def export(step: StreamingStep, script: ExportScript) -> ExportedStep:
    code, commands = script.plan.code, []
    helpers = {LAUNCHER: launcher()} | {name: bundled.script(name) for name in streaming_command.helpers(code)}
    target = script.target(step, list(helpers))
    if step.reads_names:
        commands.append(f"list_files {shell_word(','.join(script.paths(step.inputs)))} >.input-files")
        commands.append(f"hadoop fs -put .input-files {shell_word(target.list_of_files)}")
    generic = option_lines(streaming_command.generic_options(step, target))
    others = option_lines(streaming_command.other_options(step, target, script.output(step.name)))
    tools = {program.words[0] for program in step.programs().values() if program.words and not program.is_python}
    tools |= {"hadoop"} if step.reads_names else set()
    return ExportedStep(
        commands=[*commands, continued(['"${streaming[@]}"', *generic, '"$@"', *others])],
        setup=["find_streaming", f"tar -cf {JOB_ARCHIVE} -C job ."],
        files={f"ship/{name}": content for name, content in helpers.items()},
        needs=sorted(tool for tool in tools if not tool.startswith("./")),
        switches=STREAMING_SWITCH,
        settled=frozenset(planning.settled_properties(step, bool(code.mrjob))),
    )
