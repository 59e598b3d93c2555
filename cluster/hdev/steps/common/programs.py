"""What the steps that launch their own jobs share: Java programs, drivers and PySpark scripts."""

import re
import shlex
from collections.abc import Collection, Sequence

from hdev.errors import UsageError
from hdev.hadoop.webhdfs import one_glob
from hdev.model import wording
from hdev.model.sources import Hdfs
from hdev.spec.plan import LocalInput, PlannedStep, StepInput
from hdev.steps.common.placement import Placement
from hdev.steps.common.run_folder import RunFolder

# Among a program's arguments, @input stands for all inputs, and @input2 for the second input.
INPUT_ARGUMENT = re.compile(r"@input(\d*)")
OUTPUT_ARGUMENT = "@output"
# A word that stands for a path, as in `@input`, `OUT=@output` or `--output-dir=@output/final`.
PATH_WORD = re.compile(r"(?s)(?P<before>[\w.-]+=)?(?P<mark>@input\d*|@output)(?P<after>/.*)?")
GUARD = {"rpc.engine.org.apache.hadoop.hdfs.protocolPB.ClientNamenodeProtocolPB": "hdev.InputGuard"}


def marks_in(words: Sequence[str]) -> list[str]:
    return [match["mark"] for match in map(PATH_WORD.fullmatch, words) if match]


def input_numbers(words: Sequence[str]) -> set[int]:
    return {int(number) for mark in marks_in(words) if (number := mark.removeprefix("@input")).isdigit()}


def require_clear_marks(step: PlannedStep, words: Sequence[str], program: str) -> None:
    """Refuses an @input or @output that hdev would not replace, or that names no input of the step."""
    for word in words:
        if not PATH_WORD.fullmatch(word) and (mark := re.search(r"(?<![\w.@])@(input\d*|output)\b", word)):
            in_shell = f" With `bash -c`, give it after the text: bash -c 'hadoop fs -ls \"$1\"' bash {mark[0]}"
            raise UsageError(
                f"{mark[0]} stands inside the {program}'s argument {shlex.quote(word)}, where hdev puts no path.",
                f"Write it as an argument of its own, or as NAME={mark[0]}.{in_shell if program == 'driver' else ''}",
            )
    require_every_input(step, marks_in(words))


def with_paths(step: PlannedStep, words: Sequence[str], placement: Placement) -> list[str]:
    """Returns the words with a URL in place of each @input and @output. mrjob takes a bare path for a local path."""

    def with_path(word: str) -> str:
        if not (match := PATH_WORD.fullmatch(word)):
            return word
        inputs = inputs_named(step, match["mark"])
        path = as_one_path(inputs, placement) if inputs else placement.output(step.name)
        return f"{match['before'] or ''}hdfs://{path}{match['after'] or ''}"

    return list(map(with_path, words))


def require_every_input(step: PlannedStep, arguments: Collection[str]) -> None:
    """Refuses arguments that name single inputs, unless they name exactly the step's inputs."""
    named = {match[1] for match in map(INPUT_ARGUMENT.fullmatch, arguments) if match}
    numbers = {str(number) for number in range(1, len(step.inputs) + 1)}
    if absent := named - numbers - {""}:
        raise UsageError(
            f"{step.label} has {wording.counted(len(numbers), 'input')}, so there is no @input{min(absent)}.",
            "Give each its own --input, or list them under `input` in job.toml.",
        )
    if named and "" not in named and (unused := numbers - named):
        raise UsageError(f"The arguments of {step.label} leave an input out.", f"Add @input{min(unused)} to them.")


def inputs_named(step: PlannedStep, argument: str) -> Sequence[StepInput]:
    """Returns the inputs for which the argument stands, if any."""
    if not (numbered := INPUT_ARGUMENT.fullmatch(argument)):
        return ()
    return [step.inputs[int(numbered[1]) - 1]] if numbered[1] else step.inputs


def as_one_path(inputs: Sequence[StepInput], placement: Placement) -> str:
    return one_glob(_paths(inputs, placement))


def guarded_paths(step: PlannedStep, placement: Placement) -> list[str]:
    in_hdfs = [side.source.path for side in step.attachments() if isinstance(side.source, Hdfs)]
    return _paths(step.inputs, placement) + in_hdfs


def guard(step: PlannedStep, placement: Placement) -> dict[str, str]:
    """Returns the properties with which a JVM refuses to change the step's input."""
    return GUARD | {f"hdev.input.{number}": path for number, path in enumerate(guarded_paths(step, placement))}


def _paths(inputs: Sequence[StepInput], placement: Placement) -> list[str]:
    paths = []
    for source in inputs:
        if isinstance(source, LocalInput) and len(source.roots) > 1:
            paths.append(f"{placement.mirror(source)}/files")
        else:
            paths += placement.paths(source)
    return paths


def keep_written(step: PlannedStep, placement: Placement, folder: RunFolder) -> str:
    """Copies the files that the program wrote in its folder into HDFS, and returns a note about them, if any."""
    in_hdfs = f"{placement.folder}/written/{step.name}"
    written = folder.run(["hdev-keep-written", in_hdfs], {}).text.split("\0")[:-1]
    return f"It also wrote {wording.some(written)} in its folder. `hdev get {in_hdfs}` fetches that." if written else ""
