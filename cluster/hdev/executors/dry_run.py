"""The commands that a run would give Hadoop. Nothing is staged and nothing submitted."""

import sys

from hdev.events import Note
from hdev.executors import shipment
from hdev.executors.placement import Capacity, Placement
from hdev.executors.session import Session
from hdev.jobs.sources import StepOutput
from hdev.planning.plan import Input, Plan
from hdev.results import diagnosis
from hdev.storage import staging

RUN_ID = "RUN"


def commands(plan: Plan, session: Session) -> list[list[str]]:
    connection = session.connection
    settings, preview, state = session.settings, connection.lifecycle.preview(connection.flags), connection.state_folder
    capacity = Capacity(
        settings.properties, settings.workers, preview.task_mb, preview.largest_task_mb, settings.profile
    )
    capacity.require_room(plan)
    on_this_python = plan.code.python.version == f"{sys.version_info[0]}.{sys.version_info[1]}"
    if on_this_python and (complaint := shipment.syntax_error_on_host(plan.code)):
        raise diagnosis.syntax_failure(plan.code, complaint)
    placement = Placement(plan, capacity, RUN_ID, f"{state}/runs/{RUN_ID}", f"{state}/{staging.FIRST}")

    found = []
    weights: dict[str, dict[str, int]] = {}
    for step in plan.steps:
        sizes = weights[step.name] = {}
        for given in step.inputs:
            if isinstance(given, Input):
                sizes |= given.sizes
            elif isinstance(given, StepOutput):
                sizes |= weights[given.step]
        if step.name not in plan.reused:
            found.append(placement.command(step, sizes))
    reads_a_step = any(isinstance(given, StepOutput) for step in plan.steps for given in step.inputs)
    if reads_a_step and capacity.profile == "fast":
        session.listener(
            Note("Tuning goes by the size of a step's input. An output is taken to be as large as its input.")
        )
    if plan.output:
        session.listener(
            Note(f"After success, hdev delivers {placement.output(plan.steps[-1].name)} to {plan.output}.")
        )
    return found
