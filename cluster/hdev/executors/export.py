"""Writes a folder that runs a job on any Hadoop cluster, with no hdev there."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from hdev import bundled
from hdev.errors import UsageError
from hdev.jobs import interpreter, packing, properties
from hdev.jobs.model import HDFS, JOB_INPUT, SideFile
from hdev.planning import streaming
from hdev.planning.request import Request
from hdev.results import outputs
from hdev.storage import formats

_START = """\
#!/usr/bin/env bash
# Runs {name} on a Hadoop cluster. It needs `hadoop` and `mapred` on the PATH.
#
#   ./run.sh INPUT OUTPUT [-D NAME=VALUE ...]     paths are in HDFS
#
# PYTHON         the interpreter on the workers (default: {python})
# STREAMING_JAR  the Streaming jar, where `mapred streaming` does not find it
#
# The workers must have: {needs}
set -euo pipefail

if [ $# -lt 2 ]; then
  echo "Usage: $0 INPUT OUTPUT [-D NAME=VALUE ...]" >&2
  exit 2
fi
input=$1
output=${{2%/}}
shift 2
# Hadoop would let the new names below win over their old ones.
set -- "${{@/mapred.reduce.tasks=/mapreduce.job.reduces=}}"
set -- "${{@/mapred.job.name=/mapreduce.job.name=}}"
PYTHON=${{PYTHON:-{python}}}
here=$(cd "$(dirname "$0")" && pwd)
steps=$output.steps-$$
shipped=$(mktemp -d)
trap 'rm -rf "$shipped"' EXIT

client=(mapred streaming)
if [ -n "${{STREAMING_JAR-}}" ]; then
  client=(hadoop jar "$(cd "$(dirname "$STREAMING_JAR")" && pwd)/$(basename "$STREAMING_JAR")")
fi

# Hadoop takes these names as URIs, so they are given from a folder where they are plain.
cp -R "$here"/ship/* "$shipped"
tar -cf "$shipped/{archive}" -C "$here/job" .
cd "$shipped"
"""
_REFUSE_EXISTING = """
if hadoop fs -test -e "$output"; then
  echo "$output already exists." >&2
  exit 2
fi
"""


@dataclass(frozen=True)
class Export:
    """`packed` is relative to `folder`; `needs` is what the workers must have installed."""

    folder: Path
    packed: list[str]
    needs: list[str]


def write(request: Request, folder: Path) -> Export:
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} already exists.", "Export into a new or empty folder.")
    needs = _needs(request)
    outputs.deliver_local(folder, True, lambda draft: _fill(request, draft, needs))
    packed = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return Export(folder, packed, needs)


def _variable(name: str) -> str:
    return f"\0{name}\0"


def _shell_word(word: str) -> str:
    """Quotes everything but the variables."""
    parts = enumerate(word.split("\0"))
    return "".join(f'"${{{part}}}"' if number % 2 else shlex.quote(part) for number, part in parts if part) or "''"


def _needs(request: Request) -> list[str]:
    packages = interpreter.requirement_lines(request.python.requirements)
    if request.job.mrjob:
        packages += ["mrjob==0.7.4 (with setuptools from Python 3.12, and standard-pipes from 3.13)"]
    programs = (program for step in request.job.steps for program in step.programs().values())
    tools = {program.words[0] for program in programs if program.words and not program.is_python}
    return [f"Python {request.python.version}", *packages, *sorted(tool for tool in tools if not tool.startswith("./"))]


def _fill(request: Request, folder: Path, needs: list[str]) -> None:
    job = request.job
    for name in ("", *request.contents.folders):
        (folder / "job" / name).mkdir(parents=True)
    for name, data, executable in packing.job_files(job, request.contents):
        (folder / "job" / name).write_bytes(data)
        (folder / "job" / name).chmod(0o755 if executable else 0o644)
    (folder / "ship").mkdir()
    (folder / "ship" / streaming.WRAPPER).write_bytes(bundled.script(streaming.WRAPPER))
    for side, name in packing.side_names(job).items():
        if not side.source.startswith((HDFS, "@")):
            (shutil.copytree if os.path.isdir(side.source) else shutil.copy)(side.source, folder / "ship" / name)

    python = "python2.7" if request.python.version == "2.7" else "python3"
    one_line = {"name": " ".join(job.name.split()), "needs": " ".join("; ".join(needs).split())}
    script = _START.format(python=python, archive=streaming.JOB_ARCHIVE, **one_line)
    uses_steps = len(job.steps) > 1 or bool(request.local)
    script += _REFUSE_EXISTING * uses_steps
    own_inputs = {source: _pack_input(request, source, folder, number) for number, source in enumerate(request.local)}
    if own_inputs:
        script += 'hadoop fs -mkdir -p "$steps"\ncp -R "$here/data" data\nhadoop fs -put data "$steps/_data"\n'
    script += "".join(_step_commands(request, number, own_inputs) for number in range(len(job.steps)))
    script += '\nhadoop fs -rm -r -f -skipTrash "$steps"\n' * uses_steps
    (folder / "run.sh").write_bytes(script.encode(errors="surrogateescape"))
    (folder / "run.sh").chmod(0o755)


def _pack_input(request: Request, source: str, folder: Path, number: int) -> str:
    """Copies a step's own local input, and gives its place in HDFS."""
    local = request.local[source]
    for place, path in local.files.items():
        target = folder / "data" / str(number) / place.removeprefix(f"{local.state}/files/")
        target.parent.mkdir(parents=True, exist_ok=True)
        encoding = request.conversion.source_encoding(path.name, formats.head(path))
        with target.open("wb") as file:
            file.writelines(formats.to_utf8(formats.chunks(path), encoding, path) if encoding else formats.chunks(path))
    return f"{_variable('steps')}/_data/{number}"


def _step_commands(request: Request, number: int, own_inputs: dict[str, str]) -> str:
    job = request.job
    step, names = job.steps[number], packing.side_names(job)

    def place(source: str) -> str:
        if source == JOB_INPUT:
            return _variable("input")
        if source.startswith("@"):
            return _variable("output") if source[1:] == job.steps[-1].name else f"{_variable('steps')}/{source[1:]}"
        return own_inputs.get(source) or _hdfs_path(source)

    def locate(side: SideFile) -> str:
        if not side.source.startswith(HDFS):
            return names[side]
        path = _hdfs_path(side.source)
        return (
            "hdfs://"
            + ("" if path.startswith("/") else f"/user/{_variable('HADOOP_USER_NAME:-$(id -un)')}/")
            + quote(path)
        )

    site = streaming.Site(_variable("PYTHON"), [streaming.WRAPPER, streaming.JOB_ARCHIVE], locate)
    words = streaming.arguments(
        job, step, site, [place(source) for source in job.inputs_of(number)], place(f"@{step.name}")
    )
    lines = [
        f"hadoop fs -text {_shell_word(place(side.source) + '/part-*')} >{names[side]}\n"
        for side in step.files
        if side.source.startswith("@")
    ]
    return f"\n# {step.name}\n" + "".join(lines) + _streaming_command(words)


def _streaming_command(words: list[str]) -> str:
    pairs = list(zip(words[::2], words[1::2], strict=True))
    reducers = next(pair for pair in pairs if pair[0] == "-numReduceTasks")
    if reducers[1] != "0":  # As a property, so that a -D given to run.sh can change it.
        pairs.remove(reducers)
        pairs.insert(0, ("-D", f"{properties.REDUCES}={reducers[1]}"))
    lines = [f"{option} {_shell_word(value)}" for option, value in pairs]
    lines.insert(sum(option == "-D" for option, _ in pairs), '"$@"')
    return " \\\n  ".join(['"${client[@]}"', *lines]) + "\n"


def _hdfs_path(source: str) -> str:
    return re.sub(r"^hdfs:(//[^/]*)?", "", source)
