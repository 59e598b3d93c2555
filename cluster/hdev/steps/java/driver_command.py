"""Turns a planned Java step into the arguments of hdev.JobDriver, for the cluster, `--dry-run` and `export`."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from hdev.errors import UsageError
from hdev.hadoop import properties
from hdev.model.shared_code import tuning
from hdev.spec.plan import PlannedStep, StepInput
from hdev.steps.common import programs, run_folder
from hdev.steps.common.placement import Placement, Target
from hdev.steps.java.step import JavaStep

DRIVER, WAITER = "hdev.JobDriver", "hdev.JobWaiter"
# The variable that names the file in which the driver notes the program's jobs for the waiter.
JOURNAL = "HDEV_JOURNAL"
# With this variable, YARN starts a task through images/bin/hdev-java-task.
WITH_TASK_LOGS = {"JAVA_HOME": "/opt/hadoop/logged"}
OWN_JARS_FIRST = "mapreduce.job.user.classpath.first"
# These variables are replaced or extended by YARN, or by the bash that starts a container's JVM.
# hdev's own scripts, which start the JVMs, name their variables hdev_*.
_RESERVED_VARIABLES = re.compile(
    r"(CLASS|APP_CLASS|LD_LIBRARY_)?PATH|JAVA_HOME|HOME|USER|LOGNAME|SHELL|(OLD)?PWD|MALLOC_ARENA_MAX|JVM_PID"
    r"|CONTAINER_ID|NM_(HOST|PORT|HTTP_PORT|AUX_SERVICE_.*)|LOCAL_(USER_)?DIRS|LOG_DIRS|HADOOP_TOKEN_FILE_LOCATION"
    r"|STD(OUT|ERR)_LOGFILE_ENV|_|E?UID|PPID|SHLVL|SHELLOPTS|BASH(OPTS|PID|_.*)?|S?RANDOM|SECONDS|LINENO|GROUPS|IFS"
    r"|OPT(IND|ERR)|PS[124]|EPOCH(SECONDS|REALTIME)|hdev_.*"
)


def on_cluster(step: JavaStep, placement: Placement, sizes: Mapping[str, int]) -> list[str]:
    """Returns the command for hdev's own cluster."""
    is_plain = not (step.files or step.archives or step.libjars or step.cmdenv)
    needs = tuning.Needs(has_own_classes=True, may_set_heap_in_code=True, may_be_plain_java=is_plain)
    tuned = placement.tuned(step, needs, sizes)
    target = placement.target(step, tuned, [], WITH_TASK_LOGS)
    shipped, output = run_folder.shipped(placement.run_id), placement.output(step.name)
    generic, rest = driver_arguments(step, target, shipped, output, partial(programs.as_one_path, placement=placement))
    generic += properties.as_options(programs.guard(step, placement) | placement.final_properties(step))
    variables = [f"{name}={value}" for name, value in environment(step).items()]
    return [*(["env", *variables] if variables else []), "hadoop", DRIVER, *generic, *rest]


def built_jar(step: JavaStep) -> str:
    """Returns the name of the jar into which the step's sources are compiled."""
    return f"compiled-{_file_name(step)}.jar"


def journal(step: JavaStep, folder: str) -> str:
    return f"{folder}/jobs-{_file_name(step)}"


def _file_name(step: JavaStep) -> str:
    return hashlib.sha256(step.name.encode()).hexdigest()[:32]


def own_jars_first(jars: str) -> dict[str, str]:
    """Returns the variables that make `hadoop classpath` list the jars ahead of Hadoop's, for the compiler."""
    return {"HADOOP_USER_CLASSPATH_FIRST": "true", "HADOOP_CLASSPATH": jars}


def asks_for_own_jars_first(step: JavaStep) -> bool:
    values = (step.properties.get(name, "") for name in (OWN_JARS_FIRST, "mapreduce.job.classloader"))
    return bool(step.libjars) and any(value.strip().lower() == "true" for value in values)


def environment(step: PlannedStep) -> dict[str, str]:
    """Returns the driver's variables. Tasks get the prefixed copies, which the `hadoop` script leaves alone."""
    for name in step.cmdenv:
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise UsageError(
                f"A Java job's tasks cannot have the variable {name}, since YARN sets their variables with bash.",
                "Give it a name of ASCII letters, digits and underscores, or pass the value as a property with -D.",
            )
        if _RESERVED_VARIABLES.fullmatch(name):
            raise UsageError(
                f"A Java job would not see {name} as given, since Hadoop or its shell sets that variable too.",
                f"Choose another name. `-D mapreduce.map.env.{name}=VALUE` and `-D mapreduce.reduce.env.{name}=VALUE` "
                "leave it to Hadoop's own rules.",
            )
    return {**step.cmdenv, **{f"HDEV_FOR_TASKS_{name}": value for name, value in step.cmdenv.items()}}


def as_properties(variables: Mapping[str, str]) -> dict[str, str]:
    """Returns the properties that give a job's task containers those variables."""
    return {f"mapreduce.{kind}.env.{name}": value for kind in ("map", "reduce") for name, value in variables.items()}


def driver_arguments(
    step: JavaStep, target: Target, folder: str, output: str, as_one: Callable[[Sequence[StepInput]], str]
) -> tuple[list[str], list[str]]:
    """Returns the -D options and the other arguments. `folder` has the shipped files; `as_one` joins inputs."""
    chosen = {**target.tuning, **as_properties(target.cmdenv), **step.all_properties()}

    uris_by_option = {
        "-files": [f"{target.uri(side)}#{side.name}" for side in step.files],
        "-archives": [f"{target.uri(side)}#{side.name}" for side in step.archives],
        "-libjars": list(map(target.uri, step.libjars)),
    }
    words = [word for option, uris in uris_by_option.items() if uris for word in (option, ",".join(uris))]
    jar = target.uri(step.jar) if step.jar else f"{folder}/{built_jar(step)}" if step.sources or step.maven else "-"
    words += ["--", folder, jar, step.main]
    for argument in step.arguments:
        if inputs := programs.inputs_named(step, argument):
            argument = as_one(inputs)
        words.append(output if argument == programs.OUTPUT_ARGUMENT else argument)
    return properties.as_options(chosen), words
