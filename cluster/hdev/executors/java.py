"""A planned Java step as the arguments of hdev.JobDriver, for the cluster, `--dry-run` and `export` alike."""

from collections.abc import Callable, Sequence

from hdev.executors import streaming
from hdev.planning.plan import INPUT_ARGUMENT, JavaStep, StepInput

DRIVER = "hdev.JobDriver"


def built_jar(step: JavaStep) -> str:
    """The name of the jar that its sources are compiled into."""
    return f"compiled-{step.name.encode().hex()[:100]}.jar"


def driver_arguments(
    step: JavaStep, target: streaming.Target, folder: str, output: str, as_one: Callable[[Sequence[StepInput]], str]
) -> tuple[list[str], list[str]]:
    """The -D options, and all that follows them. `folder` has the shipped files; `as_one` makes one glob of inputs."""
    variables = {**target.cmdenv, **step.cmdenv}.items()
    environment = {f"mapreduce.{kind}.env.{name}": value for kind in ("map", "reduce") for name, value in variables}
    chosen = {**target.tuning, **environment, **step.all_properties()}

    sides = {
        "-files": [f"{target.uri(side)}#{side.name}" for side in step.files],
        "-archives": [f"{target.uri(side)}#{side.name}" for side in step.archives],
        "-libjars": list(map(target.uri, step.libjars)),
    }
    words = [word for option, uris in sides.items() if uris for word in (option, ",".join(uris))]
    jar = target.uri(step.jar) if step.jar else f"{folder}/{built_jar(step)}" if step.sources else "-"
    words += ["--", folder, jar, step.main]
    for argument in step.arguments:
        if numbered := INPUT_ARGUMENT.fullmatch(argument):
            argument = as_one([step.inputs[int(numbered[1]) - 1]] if numbered[1] else step.inputs)
        words.append(output if argument == "@output" else argument)
    return streaming.as_options(chosen), words
