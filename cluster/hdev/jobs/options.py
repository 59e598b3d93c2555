"""The options of `run`, as flags and keywords give them and as job.toml records them."""

import os
from collections.abc import Mapping, Sequence
from typing import Annotated, TypedDict

import msgspec

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]
Text = str | bytes | Sequence[str]


class JobOptions(TypedDict, total=False):
    """What a job is. `export` takes these."""

    mapper: str | None
    reducer: str | None
    combiner: str | None
    reducers: int | None
    partitioner: str | None
    inputformat: str | None
    outputformat: str | None
    io: str | None
    sort_values: bool
    files: Paths | Mapping[str, PathLike] | None
    archives: Paths | Mapping[str, PathLike] | None
    libjars: Paths | None
    cmdenv: Mapping[str, str] | None
    properties: Mapping[str, str | int | float | bool] | None
    python: str | None
    args: Sequence[str]
    input: Paths | None


class RunOptions(JobOptions, total=False):
    """What a job is, and how to run it."""

    text: Text | Mapping[str, Text] | None
    encoding: str | None
    raw: bool
    output: PathLike | None
    force: bool
    timeout: float | None
    local: bool


class StepTable(msgspec.Struct):
    name: str | None = None
    mapper: str | None = None
    reducer: str | None = None
    combiner: str | None = None
    reducers: Annotated[int, msgspec.Meta(ge=0)] | None = None
    partitioner: str | None = None
    inputformat: str | None = None
    outputformat: str | None = None
    io: str | None = None
    sort_values: bool = False
    input: str | list[str] = []
    files: str | list[str] | dict[str, str] = []
    archives: str | list[str] | dict[str, str] = []
    libjars: str | list[str] = []
    cmdenv: dict[str, str] = {}
    properties: dict[str, str] = {}


class JobTable(StepTable):
    python: str | None = None
    mrjob: str | None = None
    args: list[str] = []
    steps: list[dict[str, object]] = []


# These describe one step, so a pipeline cannot take them as a whole.
ONE_STEP_KEYS = (
    *("mapper", "reducer", "combiner", "reducers"),
    *("partitioner", "inputformat", "outputformat", "io", "sort_values"),
)


def listed(paths: Paths | None) -> list[str]:
    if paths is None:
        return []
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(path) for path in paths]


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")
