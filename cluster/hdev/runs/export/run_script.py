"""Puts an export's run.sh together, from its steps' commands and from just the functions that those call."""

import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from hdev.files.local_files import HIDDEN_STARTS
from hdev.hadoop import properties
from hdev.model.sources import Hdfs, JobInput, StepOutput
from hdev.spec.plan import Plan
from hdev.steps.common.export_script import ExportedStep, ExportScript, is_local_folder, shell_word

_HERE = Path(__file__).parent
_ANY_NUMBER = 100_000
# Hadoop would also forgive a task that the wrapper has failed. The wrapper forgives only the script's own exit code.
_FORGIVING = "stream.non.zero.exit.is.failure=hdev.script.exit.is.failure"


def input_counts(plan: Plan, parts: Sequence[ExportedStep]) -> tuple[int, int]:
    """Returns the fewest and the most INPUT arguments."""
    readers = [
        (source.number, part)
        for step, part in zip(plan.steps, parts, strict=True)
        for source in step.inputs
        if isinstance(source, JobInput)
    ]
    if not readers or (count := max(number for number, _ in readers)):
        return (count, count) if readers else (0, 0)
    return int(any(part.needs_input for _, part in readers)), _ANY_NUMBER


def input_words(plan: Plan, parts: Sequence[ExportedStep]) -> str:
    """Returns what stands before OUTPUT in the usage of run.sh."""
    fewest, most = input_counts(plan, parts)
    if fewest == most:
        return "".join(f"INPUT{number if most > 1 else ''} " for number in range(1, most + 1))
    return "INPUT... " if fewest else "[INPUT...] "


def uses_starters(parts: Sequence[ExportedStep], script: ExportScript) -> bool:
    """Returns whether a step needs the folder ship/hdev-python."""
    return any(part.starts_commands or (part.runs_python and script.carries_python) for part in parts)


def text(script: ExportScript, parts: Sequence[ExportedStep], demanded: Sequence[str], interpreter: str) -> str:
    plan, runs_python = script.plan, any(part.runs_python for part in parts)
    settings = _settings(plan, parts)
    settings += [f"PYTHON=${{PYTHON:-{interpreter}}}"] if runs_python else []
    fields = {
        "@NAME@": " ".join(plan.job.split()),
        "@INPUTS@": input_words(plan, parts),
        "# @SETTINGS@": "\n".join(settings),
        "# @DEMANDS@\n": f"demand {' '.join(demanded)}\n" if demanded else "",
        ": '@STEPS@'": "\n  ".join(_commands(script, parts)).replace("\n  \0", "\n"),
        "  # @EXPLAIN@\n": "  show_traceback\n" if runs_python else "",
    }
    template = (_HERE / "run.sh").read_text(encoding="utf-8")
    libraries = dict.fromkeys([*(part.functions for part in parts if part.functions), _HERE / "functions.sh"])
    fields["# @FUNCTIONS@"] = _called(libraries, "\n".join([template, *fields.values()]))
    # The fields are filled in one pass, so that a user's text is never taken for a field.
    return re.sub("|".join(fields), lambda field: fields[field[0]], template)


def _settings(plan: Plan, parts: Sequence[ExportedStep]) -> list[str]:
    settled = {"mapreduce.framework.name=local", *(setting for part in parts for setting in part.settled)}
    settled |= {properties.SMALLEST_SPLIT for step in plan.steps if step.whole_files}
    named = {properties.REDUCES, *(rule.partition("=")[0] for rule in settled)}
    named |= {name for step in plan.steps for name in step.all_properties()}
    renamed = [f"{old}={new}" for old, new in properties.new_names().items() if new in named]
    sources = (
        source for step in plan.steps for source in (*step.inputs, *(side.source for side in step.attachments()))
    )
    in_hdfs = dict.fromkeys(source.path for source in sources if isinstance(source, Hdfs))
    fewest, most = input_counts(plan, parts)
    return [
        f"fewest_inputs={fewest} most_inputs={most} also_read=({shlex.join(in_hdfs)})",
        "# The steps were worked out from these properties, so -D cannot change them.",
        f"settled=({shlex.join(sorted(settled))})",
        "# Hadoop lets a property's new name win over its old one, so -D goes by the names that the steps use.",
        "renamed=(\n  " + "\n  ".join([*renamed, _FORGIVING]) + "\n)",
    ]


def _commands(script: ExportScript, parts: Sequence[ExportedStep]) -> list[str]:
    """Returns the commands of the function `steps`. A zero byte stands for an empty line."""
    plan, has_programs = script.plan, any(step.is_program for step in script.plan.steps)
    sides = [side for step in plan.steps for side in step.attachments()]
    commands = ['[ ! -d "$here/ship" ] || cp -R "$here/ship/." .']
    commands += ['mkdir job && { [ ! -d "$here/job" ] || cp -Rp "$here/job/." job; } && chmod -R u+w .']
    commands += ["pack_python"] if uses_starters(parts, script) else []
    commands += dict.fromkeys(command for part in parts for command in part.setup)
    commands += dict.fromkeys(
        f"tar -cf {side.shipped_as} -C {side.shipped_as.removesuffix('.tar')} ."
        for side in sides
        if is_local_folder(side)
    )
    if any(isinstance(side.source, Hdfs) and not side.source.path.startswith("/") for side in sides):
        commands.append("home=$(absolute '')")
    if plan.inputs():
        commands.append('cp -R "$here/data" data && hadoop fs -put data "$steps/_data"')
    for step, part in zip(plan.steps, parts, strict=True):
        commands += ["\0", f"# {step.name}", ': >"$log"']
        for side in step.files:
            if isinstance(side.source, StepOutput):
                files = f"{script.output(side.source.step)}/[^{HIDDEN_STARTS}]*"
                commands.append(f"hadoop fs -text {shell_word(files)} >{side.shipped_as}")
        commands += part.commands
    if plan.steps[-1].is_program:
        commands.append(f"deliver {shell_word(script.output(plan.steps[-1].name))}")
    return commands + (["keep_written"] if has_programs else [])


def _called(libraries: Iterable[Path], caller: str) -> str:
    """Returns the functions that the caller uses, and those that they use in turn."""
    blocks = (block for path in libraries for block in path.read_text(encoding="utf-8").strip().split("\n\n")[1:])
    functions = {re.findall(r"(?m)^(\w+)\(\) \{$", block)[0]: block for block in blocks}
    texts, names = [caller], set[str]()
    for text in texts:
        words = set(re.findall(r"(?<![\w$/.-])\w+(?![\w/=.-])", re.sub(r"(?m)^\s*#.*", "", text)))
        texts += [functions[name] for name in words & functions.keys() - names]
        names |= words & functions.keys()
    return "\n\n".join(block for name, block in functions.items() if name in names)
