"""Hadoop's properties, under any of their names."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from hdev.errors import UsageError

REDUCES = "mapreduce.job.reduces"
MAPS = "mapreduce.job.maps"
JOB_NAME = "mapreduce.job.name"
KEY_FIELD_PARTITIONER = "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"
# Each line is an old name and its new one. A test compares it with Hadoop's own list.
OLD_NAMES = Path(__file__).with_name("old_names.txt")

_HADOOPS_OWN = re.compile(r"(mapred|mapreduce|stream|textinputformat|yarn|dfs|fs|io|ipc|net|map|num|hadoop|hdev)\.")
_SHAPES_RECORDS = re.compile(
    r"(stream|textinputformat|num)\.|mapreduce\.(input|output|partition|fieldsel|map\.output\.key)\."
    r"|mapreduce\.job\.(maps$|reduces$|name$|output\.)"
)


@cache
def new_names() -> dict[str, str]:
    return dict(line.partition(" ")[::2] for line in OLD_NAMES.read_text(encoding="utf-8").splitlines())


def current(*layers: Mapping[str, str]) -> dict[str, str]:
    """Under their new names. A later layer wins, whichever name it uses."""
    return {new_names().get(name, name): value for layer in layers for name, value in layer.items()}


def is_hadoops_own(name: str) -> bool:
    return _HADOOPS_OWN.match(name) is not None


def of_jobs(cluster: Mapping[str, str]) -> dict[str, str]:
    """Those of a cluster's properties that can change a job's result, and so must go wherever the job goes."""
    named = current(cluster).items()
    return {name: value for name, value in named if _SHAPES_RECORDS.match(name) or not is_hadoops_own(name)}


def number(properties: Mapping[str, str], name: str) -> int | None:
    try:
        return int(properties[name]) if name in properties else None
    except ValueError:
        raise UsageError(f"{name} cannot be {properties[name]!r}.", "Give a whole number, with no unit.") from None
