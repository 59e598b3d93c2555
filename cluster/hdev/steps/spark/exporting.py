"""A PySpark step's part of an export, which uses the other cluster's own `spark-submit`."""

from pathlib import Path, PurePosixPath
from urllib.parse import quote

from hdev.model import bundled
from hdev.model.sources import JobInput
from hdev.steps.common import programs
from hdev.steps.common.export_script import (
    PYTHON_PROGRAMS,
    ExportedStep,
    ExportScript,
    continued,
    option_lines,
    shell_word,
    variable,
    with_variables,
)
from hdev.steps.spark import configuration, running
from hdev.steps.spark.step import SparkStep

_LAUNCHER = "hdev_spark.py"
_PYTHONS = ("spark.pyspark.python", "spark.pyspark.driver.python")


def export(step: SparkStep, script: ExportScript) -> ExportedStep:
    code, shipped, output = script.plan.code, variable("shipped"), shell_word(script.output(step.name))
    target, commands = script.target(step, [], f"{shipped}/"), script.side_files_into("job", step)
    setup, files, archives = _job_files(script)
    conf = configuration.with_side_files(step, list(step.files), target.uri)
    conf = configuration.with_uris(conf, files, [*archives, *target.archives])
    variables = {"PYTHONPATH": str(PurePosixPath(step.script).parent), **step.cmdenv}
    for name, value in variables.items():
        conf |= {f"spark.executorEnv.{name}": value, f"spark.yarn.appMasterEnv.{name}": value}
    is_client = step.deploy_mode == "client"
    on_client = f"{shipped}/client/{PYTHON_PROGRAMS}/python" if is_client and script.carries_python else target.python
    # These win over a PYSPARK_DRIVER_PYTHON of the user's, which is often Jupyter.
    conf |= dict(zip(_PYTHONS, (target.python, on_client), strict=True))
    if not running.uses_hive(step, code):  # Else the next run would find this run's tables in its way.
        conf.setdefault("spark.sql.warehouse.dir", script.path_finder("as_url", commands)([_warehouse(step)]))

    arguments = script.with_urls(step, step.all_arguments(), commands)
    may_lack_input = step.inputs == (JobInput(),) and not programs.marks_in(step.arguments)
    if may_lack_input:
        arguments[-2:] = [f"${{input:+{word}}}" for word in arguments[-2:]]
    lines = [
        f"in_job_folder {with_variables({**step.cmdenv, 'HDEV_PRINTED': f'{shipped}/printed'})}",
        f"spark-submit --master yarn --deploy-mode {step.deploy_mode}",
        *option_lines([word for name, value in conf.items() for word in ("--conf", f"{name}={value}")]),
        '"${spark_options[@]}"',
        " ".join([f'"$shipped/{_LAUNCHER}"', shell_word(step.script), *arguments, ">&2"]),
    ]
    commands += [": >printed", continued(lines), *([] if is_client else [f"require_written {output}"])]
    return ExportedStep(
        commands=commands + script.taking_result(step, may_write_table=True),
        setup=["find_spark_options", *setup, *(["unpack_python"] if is_client and script.carries_python else [])],
        functions=Path(__file__).with_name("functions.sh"),
        files={f"ship/{_LAUNCHER}": (bundled.folder("images") / "client/hdev_spark/on_yarn.py").read_bytes()},
        client_needs=[f"spark-submit of Spark {code.python.spark}", *(["the workers' Python"] if is_client else [])],
        settled=frozenset(("spark.master", "spark.submit.deployMode", *configuration.FETCHED, *_PYTHONS)),
        needs_input=not may_lack_input,
    )


def _warehouse(step: SparkStep) -> str:
    return f"{variable('steps')}/_warehouse/{step.name}"


def _job_files(script: ExportScript) -> tuple[list[str], list[str], list[str]]:
    """Returns the commands and the URIs of the files and archives with which an executor gets the job's folder."""
    commands, files, archives = [], [], []
    paths = map(PurePosixPath, script.plan.code.manifest.sizes)
    for number, (name, is_folder) in enumerate({path.parts[0]: len(path.parts) > 1 for path in paths}.items()):
        source, packed = shell_word(f"job/{name}"), f"job-{number}"
        if is_folder:
            commands.append(f"tar -cf {packed}.tar -C {source} .")
            archives.append(f"{variable('shipped')}/{packed}.tar#{quote(name)}")
        else:
            commands.append(f"cp {source} {packed}")
            files.append(f"{variable('shipped')}/{packed}#{quote(name)}")
    return commands, files, archives
