"""A planned step as the arguments of `mapred streaming`, for the cluster, `--dry-run` and `export` alike."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote

from hdev.hadoop import properties
from hdev.model.python import IMAGE_PYTHON, Python
from hdev.model.shared_code import tuning
from hdev.spec.commands import Program
from hdev.spec.plan import JOB_ARCHIVE, LAUNCHER, MRJOB_HELPER, Attachment, Code
from hdev.steps.common import run_folder
from hdev.steps.common.placement import Placement, Target
from hdev.steps.streaming import keys
from hdev.steps.streaming.step import PASSED_ON, StreamingStep

_TO_RESIDENT_SUPERVISOR = "/opt/hadoop/bin/hdev-supervise"
# That program is Perl's, and would heed these variables of the task.
_OF_PERL = re.compile("PERL|LC_|LANG")
_PLAIN = "/=:,+@-_.[]*?"
# Streaming puts the list of inputs in one variable, which Linux limits.
_LONGEST_VARIABLE = 20_000
EXIT_IS_FAILURE = "stream.non.zero.exit.is.failure"
SCRIPT_EXIT_IS_FAILURE = "hdev.script.exit.is.failure"
# What hdev, MapReduce and YARN themselves put into a container's folder.
_TAKEN_NAMES = re.compile(
    rf"{LAUNCHER}|{JOB_ARCHIVE}|{MRJOB_HELPER}|hdev-.*|(file|archive)-[0-9a-f]+|tmp|job\.(jar|xml)|jobSubmitDir|sysfs"
    r"|\.?(launch_container\.sh|container_tokens|default_container_executor\w*\.sh)(\.crc)?"
)
# A file's name has at most 255 bytes, and hex doubles them.
_LONGEST_SPELLED_NAME = 100


def on_cluster(step: StreamingStep, placement: Placement, sizes: Mapping[str, int]) -> list[str]:
    """Returns the command for hdev's own cluster."""
    plan = placement.plan
    needs = tuning.Needs(
        has_own_classes=bool(step.libjars), reduces_in_script=bool(step.reducer and step.reducer.words)
    )
    tuned = placement.tuned(step, needs, sizes)
    if fields := keys.partition_fields(step):
        tuned["hdev.keys.fields"] = ",".join(map(str, fields))
    target = placement.target(step, tuned, helpers(plan.code), supervisor_variables(placement))
    is_resident = placement.capacity.profile == "fast" and tuning.may_reuse_jvms(step.properties, needs)
    generic = [*generic_options(step, target), *properties.as_options(placement.final_properties(step))]
    client = ["mapred", "streaming", *(["-D", "hdev.client=resident"] if is_resident else [])]
    may_fork = is_resident and tuning.SIDE_BY_SIDE in target.tuning and not any(map(_OF_PERL.match, step.cmdenv))
    wrapper = [*([_TO_RESIDENT_SUPERVISOR] if may_fork else []), *supervised(placement)]
    return [*client, *generic, *other_options(step, target, placement.output(step.name), wrapper)]


def supervised(placement: Placement) -> list[str]:
    """Returns the words that start a script under the supervisor, which every worker sees in the run's folder."""
    supervisor = f"{run_folder.shipped(placement.run_id)}/{run_folder.SUPERVISOR}"
    return [Python(IMAGE_PYTHON).executable, "-ES", supervisor, placement.plan.code.python.executable]


def supervisor_variables(placement: Placement) -> dict[str, str]:
    variables = {
        "HDEV_KEPT": run_folder.root(placement.run_id),
        "HDEV_MEASURE": ",".join(placement.plan.measures),
        "HDEV_SHOWN": run_folder.shown(placement.run_id) if placement.plan.shown else "",
    }
    return {name: text for name, text in variables.items() if text}


def generic_options(step: StreamingStep, target: Target) -> list[str]:
    """Returns the -D options. Hadoop takes them only ahead of all others."""
    chosen = {**target.tuning, **task_properties(step)}
    if sum(len(path) for given in step.inputs for path in target.globs(given)) > _LONGEST_VARIABLE:
        chosen.setdefault("stream.jobconf.truncate.limit", str(_LONGEST_VARIABLE))
    if _leaves_reducers_open(step, target):
        chosen[properties.REDUCES] = str(step.reducers)
    return properties.as_options(chosen)


def task_properties(step: StreamingStep) -> dict[str, str]:
    """Returns the step's properties as its tasks get them.

    Hadoop sees only the wrapper's exit code, so Hadoop would also forgive a script that was killed or never started.
    The wrapper is asked in Hadoop's place, and forgives only the script's own exit code.
    """
    chosen = step.all_properties()
    if EXIT_IS_FAILURE in chosen:
        chosen[SCRIPT_EXIT_IS_FAILURE] = chosen[EXIT_IS_FAILURE]
    return chosen | {EXIT_IS_FAILURE: "true"}


def other_options(step: StreamingStep, target: Target, output: str, wrapper: Sequence[str] = ()) -> list[str]:
    """Returns the options after -D. The words of `wrapper` start each script, or else the launcher does."""
    wrapper = wrapper or [target.python, "-ES", LAUNCHER]
    words = ["-files", ",".join([*target.shipped, *(_aliased(target, side, "file") for side in step.files)])]
    if archives := [*target.archives, *(_aliased(target, side, "archive") for side in step.archives)]:
        words += ["-archives", ",".join(archives)]
    if step.libjars:
        words += ["-libjars", ",".join(map(target.uri, step.libjars))]
    globs = [path for given in step.inputs for path in target.globs(given)]
    words += [word for path in ([target.list_of_files] if step.reads_names else globs) for word in ("-input", path)]
    words += ["-output", output]
    if not _leaves_reducers_open(step, target):  # This beats any -D.
        words += ["-numReduceTasks", str(step.reducers)]

    environment = {**target.cmdenv, **step.cmdenv}
    plain = {name: value for name, value in environment.items() if encode(name + value) == name + value}
    words += [word for name, value in plain.items() for word in ("-cmdenv", f"{name}={value}")]
    needing_escapes = {name: value for name, value in environment.items() if name not in plain}
    for role, program in step.programs().items():
        if role == "mapper" or step.reducers or _leaves_reducers_open(step, target):
            command = " ".join([*wrapper, *wrapper_arguments(step, role, program, needing_escapes)])
            words += [f"-{role}", command if program.words else program.text]
    others = {name: getattr(step, name) for name in PASSED_ON}
    return words + [word for name, value in others.items() if value for word in (f"-{name}", value)]


def helpers(code: Code) -> list[str]:
    """Returns the scripts of hdev that a task needs in its working folder."""
    return [MRJOB_HELPER] if code.mrjob else []


def wrapper_arguments(step: StreamingStep, role: str, program: Program, environment: Mapping[str, str]) -> list[str]:
    """Returns the words percent-encoded, since Streaming splits a command at spaces and quotes, and has no escape."""
    words = [role, *(f"--env={name}={value}" for name, value in environment.items())]
    words += [f"--link={link}/{side.name}" for link, side in links(step).items()]
    if step.check_utf8 and role == "mapper":
        words.append("--utf8")
    return [encode(word) or "%" for word in (*words, *program.words)]


def links(step: StreamingStep) -> dict[str, Attachment]:
    """Returns each side file by the name that it has in the folder where the wrapper starts."""
    kinds = [*((side, "file") for side in step.files), *((side, "archive") for side in step.archives)]
    return {link_name(side, kind): side for side, kind in kinds}


def link_name(side: Attachment, kind: str) -> str:
    """Returns the file's own name, if that name is free and is safe in a URI and in YARN's launch script."""
    if re.fullmatch(r"[\w.-]+", side.name, re.ASCII) and not _TAKEN_NAMES.fullmatch(side.name):
        return side.name
    name = os.fsencode(side.name)
    return f"{kind}-{name.hex() if len(name) <= _LONGEST_SPELLED_NAME else hashlib.sha256(name).hexdigest()}"


def _leaves_reducers_open(step: StreamingStep, target: Target) -> bool:
    return target.takes_more_properties and not step.reducers_are_fixed


def _aliased(target: Target, side: Attachment, kind: str) -> str:
    return f"{target.uri(side)}#{link_name(side, kind)}"


def encode(word: str) -> str:
    return quote(word, safe=_PLAIN, errors="surrogateescape")
