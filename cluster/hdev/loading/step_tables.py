"""Makes a step from the tables that describe it."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from hdev.errors import UsageError
from hdev.hadoop import properties
from hdev.model import sources, tomlfile
from hdev.model.sources import JobInput, Source
from hdev.spec import commands, side_files
from hdev.spec.job import SideFile, StepSpec
from hdev.spec.options import SIDE_KEYS, JobOptions, StepTable, flag, listed
from hdev.steps import kinds


class Layer(NamedTuple):
    """A table, the folder from which its paths start, and its name in messages. A later layer wins."""

    table: StepTable
    base: Path
    place: str


def from_flags(options: JobOptions) -> StepTable:
    values: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    for key in SIDE_KEYS:
        if isinstance(value := values.get(key), Mapping):
            values[key] = dict(zip(value, listed(list(value.values())), strict=True))
        elif value is not None:
            values[key] = listed(value)
    keys = set(StepTable.__struct_fields__) - {"input", "args"}
    of_step = {key: value for key, value in values.items() if key in keys}
    return tomlfile.convert(of_step, StepTable, "The run's options")


def inputs(table: StepTable, folder: Path) -> tuple[Source, ...]:
    return tuple(sources.parse(text, os.path.relpath(folder)) for text in listed(table.input))


def make(table: StepTable, layers: Sequence[Layer], folder: Path, where: str) -> StepSpec:
    """Returns the step that `table` describes, with the side files, variables and properties of all layers."""
    if not re.fullmatch(r"[^\W_][\w-]*", table.name or "") or f"@{table.name}" == str(JobInput()):
        prefix = f"{where}: " if where else ""
        raise UsageError(f"{prefix}name cannot be {table.name!r}.", "Use letters, digits, - and _, and not `input`.")
    if commands.is_none(table.combiner):
        table.combiner = None
    cmdenv = {name: value for layer in layers for name, value in layer.table.cmdenv.items()}
    for name in cmdenv:
        if not re.fullmatch(r"[^\s=\0]+", name):
            raise UsageError(f"{name!r} cannot be the name of an environment variable.", "Write NAME=VALUE.")
    shared = {
        "name": table.name,
        "reducers": table.reducers,
        "whole_files": any(layer.table.whole_files for layer in layers),
        "input": inputs(table, folder),
        **{key: _side_files(key, layers) for key in SIDE_KEYS},
        "cmdenv": cmdenv,
        "properties": properties.current(*(layer.table.properties for layer in layers)),
    }
    kind = kinds.named_in(table)
    if table.deploy_mode and not kind.has_deploy_modes:
        raise UsageError(f"--deploy-mode has no effect on a {kind.spec_type.title} job.", "Leave it out.")
    table = msgspec.structs.replace(table, hivevar={k: v for layer in layers for k, v in layer.table.hivevar.items()})
    step: StepSpec = kind.define(table, shared, folder, where)
    return step.with_arguments(table.args)


def _side_files(key: str, layers: Sequence[Layer]) -> tuple[SideFile, ...]:
    parse = side_files.parse_jars if key == "libjars" else side_files.parse
    parsed = (
        parse(getattr(table, key), base, f"{place}: {key}" if place else flag(key)) for table, base, place in layers
    )
    return tuple({side.name: side for of_layer in parsed for side in of_layer}.values())
