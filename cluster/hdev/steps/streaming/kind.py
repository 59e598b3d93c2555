"""Streaming as a kind of step."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from hdev.detect import file_kinds
from hdev.errors import UsageError, nearest
from hdev.events import Note
from hdev.hadoop import properties
from hdev.hadoop.client_log import ClientLog
from hdev.hadoop.webhdfs import WebHdfs
from hdev.model.node import Node
from hdev.model.python import Python
from hdev.services.programs import HOW_TO_ADD
from hdev.spec import commands, script_names
from hdev.spec.commands import PYTHON
from hdev.spec.job import SCRIPT_ROLES, Job
from hdev.spec.options import JobTable, StepTable
from hdev.spec.plan import Attachment, HdfsInput, PlannedStep
from hdev.steps.common.export_script import ExportedStep, ExportScript
from hdev.steps.common.placement import Placement
from hdev.steps.kind import Fields, Keys, RunContext, StepKind
from hdev.steps.streaming import failures, keys, planning, streaming_command
from hdev.steps.streaming.step import PASSED_ON, StreamingSpec, StreamingStep

_IO_TYPES = ("text", "rawbytes", "typedbytes", "keyonlytext")
_INSTEAD_OF_A_SCRIPT = {
    "partitioner": "Have the mapper print the field that picks the reducer first, then the rest of the key. Then give "
    f"--partitioner {properties.KEY_FIELD_PARTITIONER} -D stream.num.map.output.key.fields=2 "
    "-D mapreduce.partition.keypartitioner.options=-k1,1",
    "inputformat": "Parse the input in the mapper. With --whole-files, it gets all of a file.",
    "inputreader": "Parse the input in the mapper. With --whole-files, it gets all of a file.",
    "outputformat": "Have the reducer print the lines as they should be.",
}
# hdev itself puts these programs into steps, so the workers need not be asked about a Python job.
_ALWAYS_THERE = (PYTHON, "cat", "sh", "bash")
# The script's first argument is added to the PATH. The script prints each further argument that is no program.
_FIND_ABSENT = 'PATH=$PATH:$0; for name; do type -P -- "$name" >/dev/null || printf "%s\\0" "$name"; done'
# The notice for each counter of the task wrapper.
_NOTICES = {
    "Tasks that left input unread": "exited without reading all of its input. On larger input, that fails the job.",
    "Tasks whose exit code was forgiven": "exited with an error, which stream.non.zero.exit.is.failure=false "
    "forgives, so records may be missing. `hdev logs` shows why.",
    "Tasks that printed into the output": "printed to stdout, and those lines are in the output among its records. "
    "Print what is no result with file=sys.stderr.",
}


class StreamingKind(StepKind[StreamingSpec, StreamingStep]):
    spec_type, step_type = StreamingSpec, StreamingStep
    endings = (".py",)

    def recognize_file(self, folder: Path, name: str, table: JobTable) -> Keys | None:
        """Takes a file that no other kind has claimed for a mapper, unless the file plainly is no mapper."""
        path = folder / name
        if script_names.role_of(name) not in (None, "mapper"):
            raise UsageError(f"{path} is neither a mapper nor an mrjob job.", f"Run its folder: `hdev run {folder}`.")
        if file_kinds.is_launch_script(path):
            raise UsageError(
                f"{path} shows how to launch a job, and is no script.",
                f"hdev reads it when you type `hdev run {folder}`.",
            )
        if reason := file_kinds.why_no_mapper(folder, name):
            raise UsageError(
                f"{path} {reason}, so hdev does not take it for a mapper.",
                "hdev runs Streaming, mrjob, PySpark, Hive and Java jobs. Unpack an archive and run its folder. "
                "If this file launches jobs by itself, type:\n"
                f"  hdev run {shlex.join([str(folder), '--driver', name])}\n"
                "If it is a mapper after all, type:\n"
                f"  hdev run {shlex.join([str(folder), '--mapper', name])}",
            )
        return {"mapper": name}

    def define(self, table: StepTable, shared: Fields, folder: Path, where: str) -> StreamingSpec:
        _check_passed_on(table, f"{where}: " if where else "")
        texts = {role: text for role in SCRIPT_ROLES if (text := getattr(table, role)) is not None}
        return self.spec_type(
            **shared,
            commands={role: commands.parse_at(text, folder, role, where) for role, text in texts.items()},
            passed_on={key: value for key in PASSED_ON if (value := getattr(table, key))},
            sort_values=table.sort_values,
        )

    def plan(self, job: Job, spec: StreamingSpec, shared: Fields, separate: Sequence[Attachment]) -> StreamingStep:
        return planning.plan(job, spec, shared)

    def review(self, step: StreamingStep) -> list[str]:
        return keys.notes(step)

    def prepare(self, step: StreamingStep, context: RunContext) -> None:
        context.provide_python()
        _require_programs(step, context.placement.plan.code.python, context.workers)

    def command(self, step: StreamingStep, placement: Placement, sizes: Mapping[str, int]) -> list[str]:
        return streaming_command.on_cluster(step, placement, sizes)

    def run(self, step: StreamingStep, command: Sequence[str], context: RunContext) -> None:
        if step.reads_names:
            list_files(step, context.stored_inputs(step), context.placement, context.hdfs)
            context.origins[context.placement.list_of_files(step)] = "one file of the input"
        # A mapper that is a Java class runs without the task wrapper.
        log = ClientLog(has_reducers=bool(step.reducers), tasks_file_logs=bool(step.mapper.words))
        if (exit_code := context.submit(step, command, log)) or not log.application_id:
            raise failures.explain(step, log, exit_code, context.analyzer)
        context.analyzer.require_counters(step, log)
        for notice in notices(step, log):
            context.listener(Note(notice))

    def export(self, step: StreamingStep, script: ExportScript) -> ExportedStep:
        from hdev.steps.streaming import exporting

        return exporting.export(step, script)


def notices(step: PlannedStep, log: ClientLog) -> list[str]:
    """Returns a sentence for each thing that the task wrapper has counted."""
    counters = log.counters.get("hdev", {})
    return [f"A script of {step.label} {notice}" for counter, notice in _NOTICES.items() if counters.get(counter)]


def _check_passed_on(table: StepTable, prefix: str) -> None:
    if table.io and table.io not in _IO_TYPES:
        raise UsageError(
            f"{prefix}io cannot be {table.io!r}.", f"{nearest(table.io, _IO_TYPES)}It is one of {_IO_TYPES}."
        )
    for key, cure in _INSTEAD_OF_A_SCRIPT.items():
        name = (getattr(table, key) or "Absent").partition(",")[0]
        if not re.fullmatch(r"[\w$]+(\.[\w$]+)*", name) or Path(name).suffix in (*commands.SCRIPT_ENDINGS, ".java"):
            raise UsageError(f"{prefix}The {key} runs inside Hadoop, so it is a Java class, and {name} is not.", cure)
    reader, comma, reader_settings = (table.inputreader or "").partition(",")
    if reader.rpartition(".")[2] == "StreamXmlRecord":
        raise UsageError(
            f"{prefix}Hadoop has no record reader {reader}, though its own documentation spells the name so.",
            f"The class is StreamXmlRecordReader. Write {shlex.quote(f'{reader}Reader{comma}{reader_settings}')}",
        )
    if table.inputreader and re.fullmatch(
        r"(.*\.)?(Text|SequenceFileAsText|NLine)InputFormat", table.inputformat or ""
    ):
        raise UsageError(f"{prefix}Hadoop ignores an inputreader beside {table.inputformat}.", "Give only one of them.")


def _require_programs(step: StreamingStep, python: Python, workers: Sequence[Node]) -> None:
    """Refuses a step whose program, such as `ruby`, a worker lacks. The job's packages must be installed first."""
    users = {}
    for role, program in step.programs().items():
        name = program.words[0] if program.words else PYTHON
        is_in_task_folder = "/" in name and not name.startswith("/")
        if name not in _ALWAYS_THERE and not is_in_task_folder and (role == "mapper" or step.reducers):
            users[name] = f"The {role} {program.text}"
    if "PATH" in step.cmdenv or not users:
        return
    command = ["bash", "-c", _FIND_ABSENT, ":".join(python.program_folders), *users]
    for worker in workers:
        if absent := worker.run(command).text.split("\0")[:-1]:
            raise UsageError(
                f"{users[absent[0]]} needs the program {absent[0]}, and the workers have no such program.",
                f"Check the name. {HOW_TO_ADD} Or put a build for Linux into the job's folder, and start it as ./NAME.",
            )


def list_files(step: PlannedStep, stored: Iterable[HdfsInput], placement: Placement, hdfs: WebHdfs) -> None:
    """Writes the list of the input's files, for a step whose mappers each get one file's name."""
    names = (f"hdfs://{entry.path}\n" for source in stored for entry in source.files)
    hdfs.datanodes.surviving(partial(hdfs.write, placement.list_of_files(step), "".join(names).encode()))
