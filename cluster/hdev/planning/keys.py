"""What a step takes for a record's key."""

import re

from hdev.planning.plan import PlannedStep, StreamingStep
from hdev.planning.steps import KEY_FIELDS, KEY_SEPARATOR, PARTITION_OPTIONS, PARTITION_SEPARATOR


def partition_fields(step: PlannedStep) -> tuple[int, int] | None:
    """The first and the last field that pick a reducer, where those are only a part of the sorted key."""
    if not (isinstance(step, StreamingStep) and (step.partitioner or "").endswith("KeyFieldBasedPartitioner")):
        return None
    asked = step.all_properties()
    if (count := asked.get("num.key.fields.for.partition", "")).isdecimal() and int(count):
        return 1, int(count)
    named = re.fullmatch(r"-k ?([1-9]\d*),([1-9]\d*)", asked.get(PARTITION_OPTIONS, "").strip())
    return (int(named[1]), int(named[2])) if named else None


def split(step: StreamingStep, record: str, after_shuffle: bool) -> tuple[str, str]:
    """Into key and value. With a secondary sort, the key is the part that the reducer groups by."""
    asked = step.all_properties()
    separator, count = asked.get(KEY_SEPARATOR) or "\t", asked.get(KEY_FIELDS, "1")
    fields = partition_fields(step)
    if fields and fields[0] == 1:
        separator, count = asked.get(PARTITION_SEPARATOR) or "\t", str(fields[1])
    parts = record.split(separator, int(count) if count.isdecimal() else 1)
    key = separator.join(parts[: int(count) if count.isdecimal() else 1])
    if after_shuffle and not step.sort_values:  # Streaming puts a separator of its own after the key.
        between = asked.get("stream.reduce.input.field.separator") or "\t"
        if between != separator and between in key:
            key, separator = key.partition(between)[0], between
    return key, record[len(key) + len(separator) :]
