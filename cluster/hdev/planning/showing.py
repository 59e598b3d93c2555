"""`--show`: the same plan up to one stage, at which a copy of the records is taken."""

from msgspec.structs import replace

from hdev.errors import UsageError
from hdev.events import Listener, Note
from hdev.jobs.commands import Program
from hdev.planning.plan import Plan, PlannedStep, Shown, StreamingStep

# A task may start its combiner several times. The program's words are arguments, never part of this text.
_COPY = '"$@" | tee "${HDEV_SHOWN:-.}/$mapreduce_task_attempt_id.$(date +%s%N)"'
_AGGREGATE = Program("org.apache.hadoop.mapred.lib.aggregate.ValueAggregatorCombiner")
_NO_OUTPUT = "org.apache.hadoop.mapred.lib.NullOutputFormat"


def until(plan: Plan, stage: str, step_name: str | None, key: str | None, listener: Listener) -> Plan:
    """Without a name, the step is the first that runs and has that stage."""
    candidates = [plan.step_named(step_name, "--step")] if step_name else plan.steps_to_run()
    if step_name in plan.reused:
        raise UsageError(f"--from leaves {step_name} out, so it has no records to show.", "Start from that step.")
    step = next((step for step in candidates if not _obstacle(step, stage)), None)
    if not isinstance(step, StreamingStep):
        raise UsageError(f"--show {stage} cannot show {candidates[0].label}: {_obstacle(candidates[0], stage)}.")
    if len(candidates) > 1:
        listener(Note(f"Showing the step {step.name}. --step chooses another."))
    changed = replace(_with_copy(step, stage), outputformat=_NO_OUTPUT)
    return replace(plan, steps=(*plan.steps[: plan.steps.index(step)], changed), shown=Shown(stage, key))


def _obstacle(step: PlannedStep, stage: str) -> str:
    if not isinstance(step, StreamingStep):
        return "it is a Java program"
    if not step.passes_lines():
        return "its records are not lines of text"
    if stage != "map" and not step.reducers:
        return "it is map-only, and `--show map` has its records"
    program = {"map": step.mapper, "combine": step.combiner}.get(stage, Program("cat", ("cat",)))
    if not program:
        return "it has no combiner script"
    return "" if program.words else f"{program.text} is a Java class, and `--show shuffle` has what comes of it"


def _with_copy(step: StreamingStep, stage: str) -> StreamingStep:
    """The scripts after the stage are left out, so that a broken one cannot hide its own input."""
    if stage == "map":
        return replace(step, mapper=_copied(step.mapper), combiner=None, reducer=None)
    if stage == "combine" and step.combiner:
        return replace(step, combiner=_copied(step.combiner), reducer=None)
    aggregates = step.reducer and step.reducer.text.lower() == "aggregate"  # That sets the combiner too.
    return replace(
        step, combiner=_AGGREGATE if aggregates else step.combiner, reducer=_copied(Program("cat", ("cat",)))
    )


def _copied(program: Program) -> Program:
    return Program(program.text, ("bash", "-o", "pipefail", "-c", _COPY, "bash", *program.words), program.script)
