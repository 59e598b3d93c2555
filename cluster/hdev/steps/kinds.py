"""The table of the kinds of step."""

from typing import Any

from hdev.spec.job import StepSpec
from hdev.spec.options import StepTable
from hdev.spec.plan import Plan, PlannedStep
from hdev.steps.common.capacity import Capacity
from hdev.steps.driver.kind import DriverKind
from hdev.steps.hive.kind import HiveKind
from hdev.steps.java.kind import JavaKind
from hdev.steps.kind import StepKind
from hdev.steps.mrjob.kind import MrjobKind
from hdev.steps.spark.kind import SparkKind
from hdev.steps.streaming.kind import StreamingKind

AnyKind = StepKind[Any, Any]
# The kind of a step that no other kind claims.
DEFAULT: AnyKind = StreamingKind()
# The kinds are asked in this order whether a job is theirs. A PySpark script may run Hadoop's commands, as drivers do.
KINDS: tuple[AnyKind, ...] = (SparkKind(), DriverKind(), MrjobKind(), JavaKind(), HiveKind(), DEFAULT)
# The class of a planned step, by its tag in a saved plan.
STEP_TYPES = {kind.step_type.__struct_config__.tag: kind.step_type for kind in KINDS}
# mrjob's planned steps are Streaming steps, so the later entry must win.
_BY_TYPE = {step_type: kind for kind in KINDS for step_type in (kind.spec_type, kind.step_type)}


def of(step: StepSpec | PlannedStep) -> AnyKind:
    return _BY_TYPE[type(step)]


def named_in(table: StepTable) -> AnyKind:
    """Returns the kind that the table's keys choose."""
    return next((kind for kind in KINDS if any(getattr(table, key, None) for key in kind.keys)), DEFAULT)


def require_room(plan: Plan, capacity: Capacity) -> None:
    for step in plan.steps:
        of(step).require_room(step, capacity)
