"""The few Hadoop properties that hdev itself must read, under any of their names."""

from collections.abc import Mapping

from hdev.errors import UsageError

REDUCES = "mapreduce.job.reduces"
JOB_NAME = "mapreduce.job.name"
_CURRENT_NAMES = {
    "mapred.reduce.tasks": REDUCES,
    "mapred.job.name": JOB_NAME,
    "mapred.job.map.memory.mb": "mapreduce.map.memory.mb",
    "mapred.job.reduce.memory.mb": "mapreduce.reduce.memory.mb",
    "mapred.map.max.attempts": "mapreduce.map.maxattempts",
    "mapred.reduce.max.attempts": "mapreduce.reduce.maxattempts",
    "mapred.text.key.partitioner.options": "mapreduce.partition.keypartitioner.options",
    "map.output.key.field.separator": "mapreduce.map.output.key.field.separator",
    "mapred.input.dir.recursive": "mapreduce.input.fileinputformat.input.dir.recursive",
    "io.sort.mb": "mapreduce.task.io.sort.mb",
}


def current(properties: Mapping[str, str]) -> dict[str, str]:
    return {_CURRENT_NAMES.get(name, name): value for name, value in properties.items()}


def number(properties: Mapping[str, str], name: str) -> int | None:
    try:
        return int(properties[name]) if name in properties else None
    except ValueError:
        raise UsageError(f"{name} cannot be {properties[name]!r}.", "Give a whole number, with no unit.") from None
