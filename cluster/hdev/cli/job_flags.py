"""The flags that say what a job is. `run` and `export` share them."""

import itertools
from collections.abc import Mapping
from typing import Annotated, Any

import typer

import hdev
from hdev.cli.common import invocation, pairs


def _complete_job(incomplete: str) -> list[str]:
    try:
        return [name for name in hdev.job_names() if name.startswith(incomplete)]
    except hdev.HdevError:
        return []


Job = Annotated[
    str,
    typer.Argument(
        help="A folder or file, a name in the jobs folder, or a bundled example.",
        autocompletion=_complete_job,
        show_default=False,
    ),
]
Arguments = Annotated[list[str] | None, typer.Argument(metavar="[-- ARGS...]", help="For the job.", show_default=False)]
Input = Annotated[
    list[str] | None,
    typer.Option("--input", metavar="X", help="A local path or glob, hdfs:PATH, or -. Repeatable."),
]
Program = Annotated[
    str | None, typer.Option(metavar="CMD", help="A script with arguments, a command, or a Java class.")
]
Combiner = Annotated[str | None, typer.Option(metavar="CMD", help="The same; `none` turns it off.")]
Reducers = Annotated[int | None, typer.Option(metavar="N", help="Default 1; 0 makes a map-only job.")]
JavaClass = Annotated[str | None, typer.Option(metavar="CLASS", help="As in Streaming.")]
Io = Annotated[str | None, typer.Option(metavar="TYPE", help="text, rawbytes, typedbytes or keyonlytext.")]
SideFiles = Annotated[list[str] | None, typer.Option(metavar="PATH[#NAME]", help="As in Streaming. Repeatable.")]
Cmdenv = Annotated[list[str] | None, typer.Option(metavar="K=V", help="A variable for the scripts. Repeatable.")]
SortValues = Annotated[bool, typer.Option("--sort-values", help="Values reach the reducer sorted, as in a pipe.")]
WholeFiles = Annotated[bool, typer.Option("--whole-files", help="Never cut a file: one mapper reads all of it.")]
PythonVersion = Annotated[str | None, typer.Option(metavar="X.Y", help="The tasks' Python: 2.7, or 3.9 and later.")]


def options(context: typer.Context, known: Mapping[str, object]) -> Any:
    """The library's keywords, from a command's parameters of the same names."""
    parameters = context.params
    _refuse_stray(parameters["args"] or [], invocation(context).words)
    given = {key: value for key, value in parameters.items() if key in known and value not in (None, (), [])}
    given["cmdenv"] = pairs(parameters["cmdenv"], "--cmdenv")
    given["properties"] = pairs(parameters["properties"], "-D")
    return given


def refuse_streamings_spelling(words: list[str]) -> None:
    """Options pasted from a `mapred streaming` command."""
    same = ("input", "output", "mapper", "reducer", "combiner", "partitioner", "files", "archives", "libjars", "cmdenv")
    ours = {f"-{name}": f"--{name}" for name in (*same, "inputformat", "outputformat", "io")}
    ours |= {"-numReduceTasks": "--reducers", "-jobconf": "-D", "-file": "--files", "-cacheFile": "--files"}
    for word in itertools.takewhile(lambda word: word != "--", words) if words[:1] in (["run"], ["export"]) else ():
        if word in ours:
            raise hdev.UsageError(f"{word} is Streaming's spelling.", f"Here it is {ours[word]}.")


def _refuse_stray(arguments: list[str], words: list[str]) -> None:
    """Words that stood before `--` are a slip, and must not reach the job."""
    after = words[words.index("--") + 1 :] if "--" in words else []
    if stray := " ".join(arguments[: max(0, len(arguments) - len(after))]):
        if any(mark in stray for mark in "“”‘’–"):
            raise hdev.UsageError(
                f"The command has curly quotes or a long dash, so the shell split it at {stray}.",
                "A web page or a word processor put them there. Type straight quotes and plain hyphens.",
            )
        raise hdev.UsageError(
            f"Unexpected argument: {stray}",
            "Each input needs its own --input, a glob needs quotes, and arguments for the job go after --.",
        )
