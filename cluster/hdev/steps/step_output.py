"""The output of a PySpark or Hive script, which may be a table with partitions and so no plain lines of text."""

from collections.abc import Sequence

from hdev.errors import HdevError, Unprintable, UsageError
from hdev.files.local_files import is_hidden, is_partition
from hdev.spec.plan import PlannedStep
from hdev.steps.kind import RunContext


def is_hidden_from_sql(name: str) -> bool:
    return is_hidden(name) and not is_partition(name)


def unprintable(output: str, reason: str) -> HdevError:
    return Unprintable(
        f"The script has succeeded, but its result cannot be printed. {reason}",
        f"`hdev get {output}` fetches the files, and --output keeps them without printing.",
    )


def require_whole_lines(step: PlannedStep, text_files: Sequence[str], context: RunContext) -> None:
    """Lets nobody read text in partitions as lines, since only the folders' names have the partitions' columns."""
    output = context.placement.output(step.name)
    folders = (name for path in text_files for name in path.removeprefix(f"{output}/").split("/")[:-1])
    if partition := next(filter(is_partition, folders), None):
        reason = f"Its lines lack the column {partition.partition('=')[0]}, which is only in names such as {partition}."
        refuse_reading(step, reason, context)


def refuse_reading(step: PlannedStep, reason: str, context: RunContext) -> None:
    """Raises if a later step or the user reads the step's output as lines, and else has `Result` raise."""
    plan = context.placement.plan
    if reader := plan.reader_of_text(step):
        raise UsageError(
            f"The step {reader.name} cannot read the output of {step.label}. {reason}",
            "Have the script write text, without partitions.",
        )
    if step is plan.steps[-1]:
        context.text_of_result = unprintable(context.placement.output(step.name), reason)
        if context.needs_text:
            raise context.text_of_result
