"""The options of `run`, `check` and `export`. Each is declared once, as a keyword, with its flag and its key."""

import os
import shlex
from collections.abc import Mapping, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, Union, cast, get_args, get_origin

import msgspec

from hdev.errors import UsageError, nearest
from hdev.model import tomlfile

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]
Text = str | bytes | Sequence[str]
_LONGEST_TIMEOUT = 2_000_000  # As much as the system's own waits take.
# The sections of `--help`.
DATA, SCRIPTS, FOR_TASKS = "Input and output", "Scripts", "What tasks get"
CLASSES, INSIDE, RUNNING = "Hadoop's classes", "Seeing inside", "How to run"


class Flag(NamedTuple):
    """An option's flag. Its name comes from the keyword, unless `name` gives another. `--no-X` makes X false."""

    section: str
    metavar: str | None
    help: str
    name: str = ""


class Key(NamedTuple):
    """An option's key in job.toml. `type` is needed where the key takes other values than the keyword.

    The scope `streaming` is that of one Streaming step, and `one step` that of one step of any kind. A key for `steps`
    may also stand at the top of a pipeline, and a key of the `job` only there.
    """

    scope: Literal["streaming", "one step", "steps", "job"]
    type: Any = None


_PROGRAM = Flag(SCRIPTS, "CMD", "A script with arguments, a command, or a Java class.")
_CLASS = Flag(CLASSES, "CLASS", "As in Streaming.")
_SIDE_FILES = Flag(FOR_TASKS, "PATH[#NAME]", "As in Streaming. Repeatable.")
_STREAMING, _NAMED_PATHS = Key("streaming"), Key("steps", str | list[str] | dict[str, str])


class JobOptions(TypedDict, total=False):
    """The options that describe a job. `export` takes these."""

    input: Annotated[
        Paths | None,
        Flag(DATA, "X", "A local path or glob, hdfs:PATH, or -. Repeatable."),
        Key("steps", str | list[str]),
    ]
    mapper: Annotated[str | None, _PROGRAM, _STREAMING]
    reducer: Annotated[str | None, _PROGRAM, _STREAMING]
    combiner: Annotated[str | None, Flag(SCRIPTS, "CMD", "The same; `none` turns it off."), _STREAMING]
    reducers: Annotated[
        int | None,
        Flag(SCRIPTS, "N", "Default 1; 0 makes a map-only job."),
        Key("one step", Annotated[int, msgspec.Meta(ge=0)] | None),
    ]
    partitioner: Annotated[str | None, _CLASS, _STREAMING]
    inputformat: Annotated[str | None, _CLASS, _STREAMING]
    inputreader: Annotated[str | None, Flag(CLASSES, "SPEC", "As in Streaming."), _STREAMING]
    outputformat: Annotated[str | None, _CLASS, _STREAMING]
    io: Annotated[str | None, Flag(CLASSES, "TYPE", "text, rawbytes, typedbytes or keyonlytext."), _STREAMING]
    sort_values: Annotated[bool, Flag(SCRIPTS, None, "Values reach the reducer sorted, as in a pipe."), _STREAMING]
    whole_files: Annotated[bool, Flag(DATA, None, "Never cut a file: one mapper reads all of it."), Key("steps")]
    files: Annotated[Paths | Mapping[str, PathLike] | None, _SIDE_FILES, _NAMED_PATHS]
    archives: Annotated[Paths | Mapping[str, PathLike] | None, _SIDE_FILES, _NAMED_PATHS]
    libjars: Annotated[Paths | None, _SIDE_FILES, Key("steps", str | list[str])]
    cmdenv: Annotated[
        Mapping[str, str] | None,
        Flag(FOR_TASKS, "K=V", "A variable for the scripts. Repeatable."),
        Key("steps", dict[str, str]),
    ]
    properties: Annotated[
        Mapping[str, str | int | float | bool] | None,
        Flag(FOR_TASKS, "K=V", "A Hadoop property. Repeatable.", "-D"),
        Key("steps", dict[str, str]),
    ]
    python: Annotated[str | None, Flag(SCRIPTS, "X.Y", "The tasks' Python: 2.7, or 3.9 and later."), Key("job")]
    main: Annotated[str | None, Flag(SCRIPTS, "CLASS", "A Java job's main class."), Key("one step")]
    driver: Annotated[
        str | None,
        Flag(SCRIPTS, "CMD", "A command that launches the jobs itself, such as `bash run.sh 5`."),
        Key("one step"),
    ]
    spark: Annotated[str | None, Flag(SCRIPTS, "FILE", "A PySpark script in the job's folder."), Key("one step")]
    deploy_mode: Annotated[
        str | None, Flag(RUNNING, "MODE", "Where a PySpark driver runs: client, or cluster for YARN."), Key("one step")
    ]
    hive: Annotated[str | None, Flag(SCRIPTS, "FILE", "A Hive script in the job's folder."), Key("one step")]
    hivevar: Annotated[
        Mapping[str, str] | None,
        Flag(FOR_TASKS, "K=V", "A variable of a Hive script. Repeatable."),
        Key("steps", dict[str, str]),
    ]
    launch: Annotated[bool, Flag(SCRIPTS, None, "Leave the job's run.sh, Makefile and README unread.", "--no-launch")]
    requirements: Annotated[bool, Flag(SCRIPTS, None, "Do not install requirements.txt.", "--no-requirements")]
    args: Annotated[str | Sequence[str], Key("steps", list[str])]
    streaming: str | Sequence[str] | None


class CheckOptions(JobOptions, total=False):
    """The options that describe a job and its input. `check` takes these."""

    text: Text | Mapping[str, Text] | None
    encoding: Annotated[str | None, Flag(DATA, None, "Convert text from this encoding to UTF-8.")]
    raw: Annotated[bool, Flag(DATA, None, "Keep every byte as it is.")]
    timeout: Annotated[float | None, Flag(RUNNING, "S", "Give up and kill after this many seconds.")]


class RunOptions(CheckOptions, total=False):
    """The options that describe a job and how to run it. `run` takes these."""

    output: Annotated[PathLike | None, Flag(DATA, "X", "A new local folder, or hdfs:PATH.")]
    force: Annotated[bool, Flag(DATA, None, "Replace an earlier job's output, after success.")]
    local: Annotated[bool, Flag(RUNNING, None, "A quick check without Docker: cat | mapper | sort | reducer.")]
    show: Annotated[str | None, Flag(INSIDE, "STAGE", "Print the records after map, combine or shuffle.")]
    step: Annotated[str | None, Flag(INSIDE, "NAME", "The step that --show shows.")]
    key: Annotated[str | None, Flag(INSIDE, "K", "The only key that --show shows.")]
    cprofile: Annotated[bool, Flag(INSIDE, None, "Find the scripts' slowest functions.")]
    from_step: Annotated[
        str | None, Flag(INSIDE, "STEP", "Reuse the last run's output of the steps before it.", "--from")
    ]
    only: Annotated[str | None, Flag(INSIDE, "STEP", "Run that step alone, on the given input.")]
    expect: Annotated[PathLike | None, Flag(INSIDE, "PATH", "Compare the result with a file or a folder of parts.")]
    tolerance: Annotated[float | None, Flag(INSIDE, "R", "Let --expect accept numbers that differ by this share.")]


class _OnlyInJobFile(TypedDict):
    name: Annotated[str | None, Key("steps")]
    jar: Annotated[str | None, Key("one step")]
    mrjob: Annotated[str | None, Key("job")]
    steps: Annotated[list[dict[str, object]], Key("job")]


class Option(NamedTuple):
    type: Any
    flag: Flag | None
    key: Key | None


def _option(annotation: Any) -> Option:
    kind, *marks = get_args(annotation) if get_origin(annotation) is Annotated else [annotation]
    by_class = {type(mark): mark for mark in marks}
    return Option(kind, by_class.get(Flag), by_class.get(Key))


def classes_in(kind: Any) -> set[Any]:
    """Returns the classes that a type allows, such as str and list for `str | list[str]`."""
    members = get_args(kind) if get_origin(kind) in (Union, UnionType) else [kind]
    return {get_origin(member) or member for member in members}


_ANNOTATIONS = RunOptions.__annotations__ | _OnlyInJobFile.__annotations__
OPTIONS = {name: _option(annotation) for name, annotation in _ANNOTATIONS.items()}


def _keys(*scopes: str) -> dict[str, Any]:
    """Returns the type of each key of those scopes."""
    return {name: key.type or kind for name, (kind, _, key) in OPTIONS.items() if key and key.scope in scopes}


def _schema(types: Mapping[str, Any], base: type = msgspec.Struct) -> Any:
    """Returns a Struct with those fields, each of which is empty by default."""
    empty: dict[type, object] = {NoneType: None, list: [], dict: {}, bool: False}
    fields = [(name, kind, next(empty[c] for c in empty if c in classes_in(kind))) for name, kind in types.items()]
    return msgspec.defstruct("Schema", fields, bases=(base,))


STREAMING_KEYS = tuple(_keys("streaming"))
# These describe one step, so a pipeline cannot take them as a whole.
ONE_STEP_KEYS = tuple(_keys("streaming", "one step"))
SIDE_KEYS = ("files", "archives", "libjars")


class StepTable(_schema(_keys("streaming", "one step", "steps"))):  # type: ignore[misc]
    """A step as one table of job.toml, or the flags, describe it."""


class JobTable(_schema(_keys("job"), StepTable)):  # type: ignore[misc]
    """The top table of job.toml."""


# The keywords of a simple type that no `StepTable` checks.
_SimpleKeywords = _schema(
    {
        name: OPTIONS[name].type | None
        for name in RunOptions.__annotations__
        if name not in StepTable.__struct_fields__ and classes_in(OPTIONS[name].type) <= {str, bool, float, NoneType}
    }
)


def require_known(keywords: Mapping[str, Any], known: type) -> None:
    names = known.__annotations__
    if unknown := sorted(keywords.keys() - names.keys()):
        raise UsageError(f"There is no option {unknown[0]}.", nearest(unknown[0], names).strip())


def checked(keywords: Mapping[str, Any], known: type) -> RunOptions:
    """Validates a caller's keywords and returns them. `known` is JobOptions, CheckOptions or RunOptions."""
    require_known(keywords, known)
    plain = {name: value for name, value in keywords.items() if name in _SimpleKeywords.__struct_fields__}
    timeout = tomlfile.convert(plain, _SimpleKeywords, "The run's options").timeout
    if timeout is not None and not 0 < timeout <= _LONGEST_TIMEOUT:
        raise UsageError(
            f"--timeout cannot be {timeout:g}.", f"Give from above 0 to {_LONGEST_TIMEOUT:,} seconds, or leave it out."
        )
    outputs = listed(keywords.get("output"))
    if len(outputs) > 1 or "" in outputs:
        raise UsageError("--output takes one path.", "Name a new folder, or hdfs:PATH.")
    if keywords.get("force") and not outputs:
        raise UsageError("--force replaces the folder that --output names, and there is none.", "Leave it out.")
    _check_seeing_inside(keywords)
    normalized = {"args": words(keywords.get("args")), "output": outputs[0] if outputs else None}
    return cast(RunOptions, {**keywords, **normalized})


def _check_seeing_inside(keywords: Mapping[str, Any]) -> None:
    stage = keywords.get("show")
    if stage not in (None, "map", "combine", "shuffle"):
        raise UsageError(f"--show cannot be {stage!r}.", "Give map, combine or shuffle.")
    for name in ("step", "key"):
        if keywords.get(name) is not None and not stage:
            raise UsageError(f"--{name} narrows what --show shows.", "Add --show map, combine or shuffle.")
    for name, keyword in (("--step", "step"), ("--from", "from_step"), ("--only", "only")):
        if keywords.get(keyword) == "":
            raise UsageError(f"{name} takes the name of a step.", "Give one, or leave it out.")
    if keywords.get("only") and keywords.get("from_step"):
        raise UsageError("--only reads the given input, and --from an earlier run's output.", "Give only one of them.")
    expected = listed(keywords.get("expect"))
    if len(expected) > 1 or "" in expected:
        raise UsageError("--expect takes one path.", "Name a file, or a folder of parts.")
    if (tolerance := keywords.get("tolerance")) is not None:
        if not 0 <= tolerance < 1:
            raise UsageError(f"--tolerance cannot be {tolerance:g}.", "Give a share from 0 to below 1, such as 1e-6.")
        if not expected:
            raise UsageError("--tolerance loosens the comparison of --expect, and there is none.", "Add --expect PATH.")
    if stage and keywords.get("output"):
        raise UsageError("--show makes no result for --output.", "Send the records to a file with `> FILE`.")
    if keywords.get("local") and (stage or keywords.get("from_step")):
        raise UsageError(f"{'--show' if stage else '--from'} needs a real run.", "Leave out --local.")


def is_set(table: object, key: str) -> bool:
    return (value := getattr(table, key, None)) is not None and value is not False


def cleared(keys: Sequence[str]) -> dict[str, Any]:
    """Returns the values with which those keys are not set."""
    return {key: False if key == "sort_values" else None for key in keys}


def listed(paths: Paths | None) -> list[str]:
    if paths is None:
        return []
    try:
        return [os.fsdecode(path) for path in ([paths] if isinstance(paths, str | bytes | os.PathLike) else paths)]
    except TypeError:
        raise UsageError(f"{paths!r} is neither text nor a path, nor a list of them.") from None


def words(arguments: Paths | None) -> list[str]:
    """Returns arguments as a list. A single string is split as a shell would split it, with nothing expanded."""
    try:
        return shlex.split(arguments) if isinstance(arguments, str) else listed(arguments)
    except ValueError as error:
        raise UsageError(f"{arguments} cannot be split into words: {error}.", "Check its quotes.") from error


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")
