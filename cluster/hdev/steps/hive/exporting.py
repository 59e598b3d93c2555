"""A Hive step's part of an export, which uses the other cluster's own `hive`."""

import itertools
import re
from pathlib import Path, PurePosixPath

from hdev.errors import UsageError
from hdev.model.sources import Hdfs
from hdev.spec.plan import Code
from hdev.sql import scripts
from hdev.steps.common.export_script import (
    PYTHON_PROGRAMS,
    ExportedStep,
    ExportScript,
    continued,
    is_local_folder,
    option_lines,
    shell_word,
    variable,
)
from hdev.steps.hive import own_tables
from hdev.steps.hive.step import PATH_VARIABLE, RESOURCE_KINDS, HiveStep

_RUNS_SCRIPT = re.compile(r"(?i)\bUSING\s+['\"]")
_USES_TIME = re.compile(r"(?i)unix_?time|timestamp|current_date")
# A name with a dot may be one of the other cluster's own settings.
_VARIABLE = re.compile(r"\$\{(?:hive(?:var|conf):)?([\w-]+)\}")
_SOURCED = re.compile(r"(?im)(?:^|;)\s*source\s+([^;\s]+)")
_AS_IN_HDEV = {
    # count(*) would answer from statistics, which miss the files that a job has added.
    "hive.compute.query.using.stats": "false",
    # Tez reads a table's subfolders, and MapReduce must be asked to.
    "mapreduce.input.fileinputformat.input.dir.recursive": "true",
}
_SWITCH = {"HIVE": "The command of Hive's client, in place of `hive`. For Beeline, write `beeline -u URL`."}


def export(step: HiveStep, script: ExportScript) -> ExportedStep:
    code, commands = script.plan.code, list[str]()
    text, sourced = scripts.read(code.folder / step.script), _sourced(step, code)
    for name, other in {**sourced, **{f"--hivevar {name}": value for name, value in step.variables.items()}}.items():
        if (mention := PATH_VARIABLE.search(other)) and mention[1] not in step.variables:
            raise UsageError(
                f"{name} has {mention[0]}, and an export follows that variable only in {step.script} itself.",
                f"Write the variable in {step.script}.",
            )
    adapted = own_tables.adapted(text, step.script, step.variables.keys())
    _require_values(step, {step.script: text, **sourced})
    if not (script.is_last(step.name) or "output" in adapted.variables):
        raise UsageError(
            f"{step.script} prints its result, and in an export a later step cannot read printed rows.",
            "Write them with INSERT OVERWRITE DIRECTORY '${hivevar:output}' "
            "ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t'.",
        )
    paths = {}
    for name in sorted(adapted.variables - {"output"}):
        if (number := int(name.removeprefix("input") or 0)) > len(step.inputs):
            raise UsageError(f"{step.script} has the variable {name}, and fewer inputs.", "List them in job.toml.")
        find = script.path_finder("as_copy" if name in adapted.moved else "as_folder", commands)
        copy = f"{variable('steps')}/_copies/{step.name}/{name}"
        paths[name] = find([copy, *script.paths(step.inputs[number - 1 : number] if number else step.inputs)])
    paths["output"] = script.path_finder("as_hive_url", commands)([script.output(step.name)])

    runs_scripts = any(map(_RUNS_SCRIPT.search, [text, *sourced.values()]))
    wrapper = {"hive.exec.script.wrapper": f"./{PYTHON_PROGRAMS}/start"} if runs_scripts else {}
    # Tez reads these two properties too.
    in_tasks = ",".join(f"{name}={step.cmdenv[name]}" for name in ("TZ", "LANG"))
    settings = _AS_IN_HDEV | {f"mapreduce.{kind}.env": in_tasks for kind in ("map", "reduce")} | wrapper
    settings |= step.properties
    options = [("--hivevar", paths | dict(step.variables)), ("--hiveconf", settings)]
    words = [word for option, table in options for pair in table.items() for word in (option, "=".join(pair))]
    path = PurePosixPath(step.script)
    pairs = " ".join(shell_word(f"{name}={value}") for name, value in step.cmdenv.items())
    uses_time = any(map(_USES_TIME.search, [text, *sourced.values(), *step.variables.values()]))
    commands.append(f"hive_variables=({pairs}) uses_time={'yes' if uses_time else shell_word('')}")
    commands += [": >added.hql", *_adding(step, runs_scripts)]
    commands.append(
        continued([f"run_hive {shell_word(str(path.parent))} {shell_word(path.name)}", *option_lines(words)])
    )
    if "output" in adapted.variables:
        commands.append(f"accept_empty {shell_word(script.output(step.name))}")
    return ExportedStep(
        commands=commands + script.taking_result(step, may_write_table=True),
        functions=Path(__file__).with_name("functions.sh"),
        files={f"job/{step.script}": adapted.text.encode()}
        | {f"job/{name}": own_tables.adapted(sourced[name], name, ()).text.encode() for name in sourced},
        client_needs=["hive, or Beeline"],
        switches=_SWITCH,
        runs_python=runs_scripts,
        starts_commands=runs_scripts,
    )


def _require_values(step: HiveStep, texts: dict[str, str]) -> None:
    """Refuses a variable without a value. Another Hive would leave its name in the statement, as text."""
    assigned = (re.findall(r"(?i)\bset\s+(?:hive(?:var|conf):)?([\w.-]+)\s*=", text) for text in texts.values())
    known = {*step.variables, *step.properties, *itertools.chain(*assigned)}
    for name, text in texts.items():
        for mention in _VARIABLE.finditer(re.sub(r"(?m)(^|\s)--.*", "", text)):
            if mention[1] not in known and not PATH_VARIABLE.fullmatch(mention[0]):
                cure = f"-D {mention[1]}=VALUE" if "hiveconf:" in mention[0] else f"--hivevar {mention[1]}=VALUE"
                raise UsageError(f"{name} has the variable {mention[0]}, which has no value.", f"Give {cure}.")


def _sourced(step: HiveStep, code: Code) -> dict[str, str]:
    """Returns the text of each of the job's files that the script runs with `source`."""
    folder, texts, pending = PurePosixPath(step.script).parent, dict[str, str](), [step.script]
    for name in pending:
        texts[name] = scripts.read(code.folder / name)
        named = (str(folder / typed) for typed in _SOURCED.findall(texts[name]))
        pending += [other for other in dict.fromkeys(named) if other in code.manifest.sizes and other not in pending]
    return {name: text for name, text in texts.items() if name != step.script}


def _adding(step: HiveStep, runs_scripts: bool) -> list[str]:
    """Returns the commands that write the ADD statements for the side files, and for the job's Python."""
    commands, folder = [], shell_word(f"{variable('steps')}/_added/{step.name}")
    for field_name, sides in step.attachments_by_field().items():
        for side in sides:
            if not re.fullmatch(r"[\w.-]+", side.name, re.ASCII) or is_local_folder(side):
                raise UsageError(
                    f"An exported Hive script cannot add {side.name}.",
                    "Give a file, or an archive with --archives. Name it with letters, digits, _, . and - alone.",
                )
            how, source = ("-cp", side.source.path) if isinstance(side.source, Hdfs) else ("-put", side.shipped_as)
            commands.append(f"add_to_hive {folder} {RESOURCE_KINDS[field_name]} {how} {shell_word(source)} {side.name}")
    if runs_scripts:
        commands.append(f"add_python_to_hive {folder}")
    return commands
