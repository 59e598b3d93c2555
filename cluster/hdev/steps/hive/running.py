"""Runs a Hive script on the cluster, and puts its result in the step's output."""

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from hdev.errors import JobFailed, UsageError
from hdev.events import Note
from hdev.hadoop.client_log import ClientLog
from hdev.hadoop.entries import Entry
from hdev.hadoop.webhdfs import literal
from hdev.model.sources import Hdfs
from hdev.services.hive import SERVER
from hdev.spec.plan import HdfsInput, LocalInput, StepInput
from hdev.sql import conversation, failures, scripts
from hdev.sql.conversation import Conversation
from hdev.sql.local_paths import LocalPaths
from hdev.steps import step_output
from hdev.steps.common import program_output, programs, run_folder
from hdev.steps.common.placement import Placement
from hdev.steps.hive.step import RESOURCE_KINDS, HiveStep
from hdev.steps.kind import RunContext

_COPY = "-copied-for-hive"
_INVISIBLE_SEPARATOR = (
    "Hive has put the invisible character \\x01 between the output's columns. "
    "For tabs, write ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' after the directory."
)
_TABLE_FILE = re.compile(rb"(?s)PAR1\x15|ORC[^\0]{0,200}[\0-\x08]|Obj\x01|RCF\x01")
# A path with one of these would change the statement into which Hive puts the path.
_PLAIN_PATH = re.compile(r"[^'\"\\$*?\[\]{},%]*")


@dataclass
class HiveLog(ClientLog):
    """Follows the client's messages. `begin` is called when the client listens."""

    client: str = "Hive's client"
    activity: str = "Running"
    is_program: bool = True
    has_stdin: bool = True
    hear: Callable[[str], list[Any] | None] = field(kw_only=True)
    begin: Callable[[], None] = field(kw_only=True)
    ending: list[Any] = field(default_factory=lambda: ["lost"])

    def awaited(self) -> None:
        return None

    def feed(self, line: str) -> None:
        match self.hear(line):
            case ["ready"]:
                self.begin()
            case ["said", text]:
                self.said.append(text)
            case ["application", application] if application not in self.application_ids:
                self.application_ids.append(application)
            case [kind, *_] as message if kind in conversation.ENDINGS:
                self.ending = message


def variables(step: HiveStep, placement: Placement) -> dict[str, str]:
    folders = {f"input{number}": _folder_of(source, placement) for number, source in enumerate(step.inputs, 1)}
    folders |= {"input": folders["input1"]} if len(folders) == 1 else {}
    folders["output"] = placement.output(step.name)
    return {name: f"hdfs://{folder}" for name, folder in folders.items()} | dict(step.variables)


def _folder_of(source: StepInput, placement: Placement) -> str:
    """Returns a folder with just that input, since a table's LOCATION can be neither a file nor a glob."""
    paths = list(placement.paths(source))
    if isinstance(source, LocalInput):
        if len(paths) > 1 or source.roots.keys() & source.files.keys():
            return f"{placement.mirror(source)}/files"
    elif not isinstance(source, HdfsInput):
        return paths[0]
    is_one_folder = isinstance(source, LocalInput) or (len(paths) == 1 and source.roots[0].is_folder)
    is_usable = is_one_folder and _PLAIN_PATH.fullmatch(paths[0])
    return paths[0] if is_usable else f"{placement.folder}/input/{source.name}{_COPY}"


def _gather_inputs(step: HiveStep, context: RunContext) -> None:
    """Copies each input that has no folder of its own into one."""
    for source in step.inputs:
        folder, paths = _folder_of(source, context.placement), list(context.placement.paths(source))
        if not folder.endswith(_COPY) or context.hdfs.status(folder):
            continue
        is_one_folder = len(paths) == 1 and (entry := context.hdfs.status(paths[0])) and entry.is_folder
        context.hdfs.make_folder(posixpath.dirname(folder) if is_one_folder else folder)
        if (done := context.run_folder.session.run(["hadoop", "fs", "-cp", *map(literal, paths), folder])).code:
            problem = f"Hive needs the input in one folder, and the copy failed:\n{done.error_text[-1000:]}"
            raise UsageError(problem, "Name a folder as the input.")


def _resources(step: HiveStep, folder: str, context: RunContext) -> list[tuple[str, str]]:
    """Returns the side files as Hive adds them, which is under the last name of their paths."""
    resources = []
    for field_name, sides in step.attachments_by_field().items():
        for side in sides:
            target, uri = f"{folder}/{side.name}", context.placement.uri(side)
            source = side.source
            words = ["hadoop", "fs", "-get", literal(source.path)] if isinstance(source, Hdfs) else ["cp", "-RT", uri]
            if (done := context.run_folder.session.run([*words, target])).code:
                raise JobFailed(f"The side file {side.name} could not be copied: {done.error_text[-1000:]}")
            resources.append((RESOURCE_KINDS[field_name], target))
    return resources


def run(step: HiveStep, context: RunContext) -> None:
    placement, hdfs = context.placement, context.hdfs
    output, path = placement.output(step.name), placement.plan.code.folder / step.script
    name = f"hive-{placement.plan.steps.index(step)}"
    folder = f"{run_folder.shipped(placement.run_id)}/{name}"
    hdfs.make_folder(posixpath.dirname(output))
    _gather_inputs(step, context)
    context.run_folder.send({}, (), [f"shipped/{name}"])
    settings = {f"set:{key}": value for key, value in step.properties.items()}
    opening = conversation.opening(
        hdfs.home,
        settings | scripts.as_settings(variables(step, placement)),
        placement.plan.code.python,
        cmdenv=step.cmdenv,
        logs=f"{run_folder.logs(placement.run_id)}/{step.name}",
        inputs=[*programs.guarded_paths(step, placement), *(_folder_of(source, placement) for source in step.inputs)],
        outputs=[output],
    )
    request = conversation.script_request(
        scripts.read(path),
        step.script,
        format="tsv" if step is placement.plan.steps[-1] else "text table",
        result_file=f"{folder}.rows",
        resources=_resources(step, folder, context),
    )
    session = context.session_on(SERVER)
    talk = Conversation(session, LocalPaths(path.parent, context.workers[0], context.listener))

    def begin() -> None:
        talk.tell("request", opening)
        talk.tell("request", request)

    log = HiveLog(hear=talk.heard, begin=begin)
    context.submit(step, conversation.CLIENT, log, session)
    if log.ending[0] == "failed":
        raise failures.explain(log.ending[1], talk.refusal)
    if log.ending[0] not in ("done", "quit"):
        raise failures.broken(list(log.said))
    if not hdfs.status(output):
        program_output.store_printed(f"{folder}.rows", output, step.label, hdfs, context.run_folder.session)
    else:  # A statement that finds no rows leaves an empty folder.
        _require_text(step, program_output.take(hdfs, output, step_output.is_hidden_from_sql) or [], context)
        program_output.mark_as_output(hdfs, output)


def _require_text(step: HiveStep, files: Sequence[Entry], context: RunContext) -> None:
    """Hive's files have no endings, and one statement writes all of them in one format."""
    first = next((file for file in files if file.size), None)
    start = b"".join(context.hdfs.read(first, 0, min(first.size, 256))) if first else b""
    if _TABLE_FILE.match(start):
        step_output.refuse_reading(step, "It is a table in ORC, Parquet or Avro, which has no lines.", context)
        return
    step_output.require_whole_lines(step, [file.path for file in files], context)
    if b"\x01" in start:
        context.listener(Note(_INVISIBLE_SEPARATOR))
