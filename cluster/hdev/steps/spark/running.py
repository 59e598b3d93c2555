"""Runs a PySpark script on the cluster, and puts its result in the step's output."""

import json
import posixpath
import re
from collections.abc import Sequence

import msgspec

from hdev.detect import python_source
from hdev.errors import UsageError
from hdev.events import Note
from hdev.files import formats
from hdev.hadoop.webhdfs import literal
from hdev.model.sources import Hdfs
from hdev.services.spark import DRIVERS
from hdev.spec.plan import Code, LocalInput
from hdev.steps import step_output
from hdev.steps.common import program_output, programs, run_folder
from hdev.steps.kind import RunContext
from hdev.steps.spark import configuration, failures
from hdev.steps.spark.journal import SparkLog
from hdev.steps.spark.step import SparkStep
from hdev.storage import records
from hdev.storage.home import allow_own_jobs

_SUPERVISOR = ("/usr/bin/python3", "-PSs", "-m", "hdev_spark.supervisor")
_TABLE_ENDINGS = (".parquet", ".orc")
_ROWS_SCRIPT = "/opt/hadoop/client/hdev_spark/rows.py"
# A script that names one of these may see or change the JVM in ways that cannot be undone for the next run.
_NEEDS_OWN_JVM = re.compile(
    r"\b(_jvm|_jsc|_gateway|_jsparkSession|setSystemProperty|statusTracker|uiWebUrl|readStream|addArtifacts?"
    r"|pyspark\.streaming|withResources"
    r"|(?i:add\s+(file|jar|archive)s?|load\s+data|((try_)?reflect|java_method)(?=\s*\()))\b"
)
_ASKS_FOR_HIVE = re.compile(r"(?m)^[^#\n]*\b(enableHiveSupport|HiveContext)\s*\(")
_READS_BYTES = re.compile(r"(?i)utf[-_]?16|binary(Files?|Records)|use_unicode")
_DEFAULTS = {
    "spark.python.daemon.module": "hdev_spark.daemon",
    "spark.hadoop.fs.hdfs.impl": "hdev.SparkHdfs",
    **{f"spark.hadoop.{name}": value for name, value in programs.GUARD.items()},
}


def uses_hive(step: SparkStep, code: Code) -> bool:
    is_set = step.properties.get("spark.sql.catalogImplementation") == "hive"
    return is_set or bool(_mention(_ASKS_FOR_HIVE, code, step.script))


def require_clear_encoding(step: SparkStep, code: Code) -> None:
    """Refuses to convert UTF-16 by default for a script that may decode the file itself."""
    if not (word := _mention(_READS_BYTES, code, step.script)):
        return
    for source in (source for source in step.inputs if isinstance(source, LocalInput)):
        for file in () if source.conversion.encoding else source.files.values():
            if source.conversion.source_encoding(file.path.name, formats.head(file.path)):
                raise UsageError(
                    f"{file.path} begins as UTF-16 does, and hdev would convert it to UTF-8. But {step.script} "
                    f"mentions {word}, and so may need the file's own bytes.",
                    "Give --raw for those bytes, or --encoding utf-8 for the converted text.",
                )


def run(step: SparkStep, arguments: list[str], context: RunContext) -> None:
    output = context.placement.output(step.name)
    allow_own_jobs(context.hdfs)
    context.hdfs.make_folder(posixpath.dirname(output))
    log, folder = _execute(step, arguments, "script", context)
    written = programs.keep_written(step, context.placement, context.run_folder)
    if error := failures.explain(step, log, context.analyzer):
        raise error

    notes = [failures.own_lines(log.events["ended"]["stderr"])]
    if (files := program_output.take(context.hdfs, output, step_output.is_hidden_from_sql)) is not None:
        notes.append(program_output.last_lines(log.events["ended"]["stdout"].splitlines()))
        texts = [file.path for file in files if not file.path.endswith(_TABLE_ENDINGS)]
        step_output.require_whole_lines(step, texts, context)
        _handle_tables(step, [file.path for file in files], context)
    else:
        program_output.store_printed(f"{folder}/stdout", output, step.label, context.hdfs, context.run_folder.session)
    for note in filter(None, [*notes, written]):
        context.listener(Note(note))


def _execute(step: SparkStep, arguments: list[str], purpose: str, context: RunContext) -> tuple[SparkLog, str]:
    """Runs the step's script. Returns its journal, and the folder that has what it printed."""
    placement, code, user = context.placement, context.placement.plan.code, posixpath.basename(context.hdfs.home)
    shipped, tag = run_folder.shipped(placement.run_id), records.tag(placement.run_id)
    name = f"spark-{[planned.name for planned in placement.plan.steps].index(step.name)}-{purpose}"
    in_hdfs = [side for side in step.files if isinstance(side.source, Hdfs)]
    checks_users = placement.capacity.properties.get("dfs.permissions.enabled", "").strip().lower() == "true"
    variables = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1", **step.cmdenv}
    warehouse = {"spark.sql.warehouse.dir": f"hdfs://{placement.folder}/spark-warehouse/{step.name}"}
    request = {
        "tag": tag,
        "job": f"{shipped}/job",
        "logs": f"{run_folder.logs(placement.run_id)}/{step.name}" if purpose == "script" else f"{shipped}/{name}",
        "script": step.script,
        "arguments": arguments,
        "is_in_cluster": step.deploy_mode == "cluster",
        "may_share": purpose != "script" or not _mention(_NEEDS_OWN_JVM, code, step.script),
        "defaults": _DEFAULTS,
        "own_conf": warehouse,
        "conf": configuration.with_side_files(step, in_hdfs, placement.uri),
        "side_files": {side.name: placement.uri(side) for side in step.files if side not in in_hdfs},
        "cmdenv": step.cmdenv,
        "variables": variables | {"HADOOP_USER_NAME": user, "USER": user, **code.python.spark_environment},
        "path": code.python.program_folders,
        # Applications of different users could not be shared, and every test has a user of its own.
        "spark_user": user if checks_users else "hadoop",
    }
    files = {"request.json": json.dumps(request), "home": context.hdfs.home}
    files["inputs"] = "\0".join(programs.guarded_paths(step, placement))
    session = context.session_on(DRIVERS)
    context.run_folder.send(
        {f"shipped/{name}/{file}": text.encode() for file, text in files.items()}, (), [f"shipped/{name}"]
    )
    log = SparkLog(tell_user=lambda text: context.listener(Note(text)))
    log.activity = "Running" if purpose == "script" else "Reading the result of"
    context.submit(step, context.run_folder.in_job([*_SUPERVISOR, tag, f"{shipped}/{name}"], {}), log, session)
    return log, f"{shipped}/{name}"


def _mention(pattern: re.Pattern[str], code: Code, script: str) -> str | None:
    """Returns the first match in the script, or in the job's modules that the script imports."""
    modules = python_source.modules(code.folder, [script], top_level_only=False)
    matches = (pattern.search(python_source.read(code.folder / module)) for module in modules)
    return next((match[0] for match in matches if match), None)


def _handle_tables(step: SparkStep, files: Sequence[str], context: RunContext) -> None:
    """Has Spark turn a result in Parquet or ORC into rows. Refuses such an output where another step needs text."""
    plan, output = context.placement.plan, context.placement.output(step.name)
    tables = sorted({(_table_of(path), path.rpartition(".")[2]) for path in files if path.endswith(_TABLE_ENDINGS)})
    if not tables:
        return
    if reader := plan.reader_of_text(step):
        raise UsageError(
            f"{step.label} wrote {tables[0][1]} files, and the step {reader.name} reads lines of text.",
            "Have the script write text, as with write.csv(PATH, sep='\\t').",
        )
    if step is not plan.steps[-1] or not context.needs_text:
        return
    if other := next((path for path in files if not path.endswith(_TABLE_ENDINGS)), None):
        raise step_output.unprintable(output, f"It has both a table and the file {other.removeprefix(f'{output}/')}.")
    rows = f"{context.placement.folder}/rows"
    arguments = [word for folder, file_format in tables for word in (file_format, f"hdfs://{literal(folder)}")]
    converter = msgspec.structs.replace(step, script=_ROWS_SCRIPT, deploy_mode="client", files=())
    log, _ = _execute(converter, [f"hdfs://{rows}", *arguments], "rows", context)
    if error := failures.explain(converter, log, context.analyzer):
        raise step_output.unprintable(output, error.problem.rpartition("\n\n")[2])
    context.text_of_result = rows


def _table_of(file: str) -> str:
    """Returns the folder of the table that has that file, above any partitions such as year=2024."""
    return re.sub(r"(/[^/]*=[^/]*)*/[^/]*$", "", file)
