"""A PySpark step's part of an export, which uses the other cluster's own `spark-submit`."""

from pathlib import PurePosixPath
from urllib.parse import quote

from hdev.model import bundled
from hdev.model.sources import JobInput, Local
from hdev.spec.requirements import requirement_lines
from hdev.steps.common import programs
from hdev.steps.common.export_script import ExportedStep, ExportScript, option_lines, shell_word, variable
from hdev.steps.spark import configuration
from hdev.steps.spark.step import SparkStep

_LAUNCHER = "hdev_spark.py"


def export(step: SparkStep, script: ExportScript) -> ExportedStep:
    code, shipped, output = script.plan.code, variable("shipped"), script.output(step.name)
    target, commands = script.target(step, [], f"{shipped}/"), list[str]()
    setup, files, archives = _job_files(script)
    conf = configuration.with_side_files(step, list(step.files), target.uri)
    conf = configuration.with_uris(conf, files, archives)
    variables = {"PYTHONPATH": str(PurePosixPath(step.script).parent), **step.cmdenv}
    for name, value in variables.items():
        conf |= {f"spark.executorEnv.{name}": value, f"spark.yarn.appMasterEnv.{name}": value}
    conf["spark.pyspark.python"] = variable("PYTHON")

    def with_path(word: str) -> str:
        if not (match := programs.PATH_WORD.fullmatch(word)):
            return shell_word(word)
        globs = [glob for source in programs.inputs_named(step, match["mark"]) for glob in target.globs(source)]
        commands.append(f"path{len(commands)}=$(as_url {' '.join(map(shell_word, globs or [output]))})")
        return shell_word(f"{match['before'] or ''}{variable(f'path{len(commands) - 1}')}{match['after'] or ''}")

    arguments = list(map(with_path, step.all_arguments()))
    if step.inputs == (JobInput(),) and not programs.marks_in(step.arguments):  # The job may have no input at all.
        arguments[-2:] = [f"${{input:+{word}}}" for word in arguments[-2:]]
    # The driver finds the side files in its own folder too.
    commands += [
        f"cp -R {side.shipped_as} {shell_word(f'job/{side.name}')}"
        for side in step.files
        if "://" not in target.uri(side)
    ]
    commands += [
        f"cp -R {side.shipped_as.removesuffix('.tar')} {shell_word(f'job/{side.name}')}"
        for side in step.archives
        if isinstance(side.source, Local) and side.source.absolute.is_dir()
    ]
    start = " ".join(map(shell_word, ["env", *(f"{name}={value}" for name, value in step.cmdenv.items())]))
    options = option_lines([word for name, value in conf.items() for word in ("--conf", f"{name}={value}")])
    lines = [
        f"spark_step {step.deploy_mode} {shell_word(output)} {start}",
        f"spark-submit --master yarn --deploy-mode {step.deploy_mode}",
        *options,
        '${spark_options[@]+"${spark_options[@]}"}',
        " ".join([f'"$shipped/{_LAUNCHER}"', shell_word(step.script), *arguments]),
    ]
    packages = [line for line in requirement_lines(code.python.requirements) if not line.lower().startswith("pyspark")]
    return ExportedStep(
        commands=[*commands, " \\\n  ".join(lines)],
        setup=['cp -R "$here/job" job', *setup],
        files={_LAUNCHER: (bundled.folder("images") / "client/hdev_spark/on_yarn.py").read_bytes()},
        needs=[
            f"Python {code.python.version}",
            *packages,
            f"Spark {code.python.spark}, with spark-submit where run.sh is typed",
        ],
        settled=set(),
        uses_work_folder=True,
    )


def _job_files(script: ExportScript) -> tuple[list[str], list[str], list[str]]:
    """Returns the commands and the URIs of the files and archives with which an executor gets the job's folder."""
    commands, files, archives = [], [], []
    paths = map(PurePosixPath, script.plan.code.manifest.sizes)
    for number, (name, is_folder) in enumerate({path.parts[0]: len(path.parts) > 1 for path in paths}.items()):
        source, packed = shell_word(f"job/{name}"), f"job-{number}"
        if is_folder:
            commands.append(f"tar -cf {packed}.tar -C {source} .")
            archives.append(f"{variable('shipped')}/{packed}.tar#{quote(name)}")
        else:  # The export leaves out a file that may hold a secret.
            commands.append(f"cp {source} {packed} 2>/dev/null || : >{packed}")
            files.append(f"{variable('shipped')}/{packed}#{quote(name)}")
    return commands, files, archives
