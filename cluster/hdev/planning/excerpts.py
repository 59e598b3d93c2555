"""`--only`, which runs one step of a job on the given input."""

from msgspec.structs import replace

from hdev.errors import NoInput, UsageError, nearest
from hdev.model.sources import JobInput, StepOutput
from hdev.spec.job import Job
from hdev.spec.options import RunOptions


def chosen(job: Job, options: RunOptions) -> Job:
    """Returns the job with only the step that --only names. The given input takes the place of earlier steps."""
    if not (name := options.get("only")):
        return job
    names = [step.name for step in job.steps]
    if name not in names:
        raise UsageError(f"{job.name} has no step {name}.", f"{nearest(name, names)}--only takes {', '.join(names)}.")
    number = names.index(name)
    step, inputs = job.steps[number], job.inputs_of(number)
    earlier = [source.step for source in inputs if isinstance(source, StepOutput)]
    if earlier and not options.get("input") and options.get("text") is None:
        raise NoInput(
            f"The step {name} reads the output of {' and '.join(earlier)}, and --only runs no other step.",
            "Give such records with --input PATH. To reuse the last run's output instead, give --from.",
        )
    for side in step.files:
        if isinstance(side.source, StepOutput):
            raise UsageError(
                f"The step {name} has the output of {side.source.step} as a side file, and --only runs no other step.",
                f"Give a file in its place: --files 'PATH#{side.name}'",
            )
    own_inputs = dict.fromkeys(JobInput() if isinstance(source, StepOutput) else source for source in inputs)
    return replace(
        job,
        steps=(replace(step, input=tuple(own_inputs)),),
        is_excerpt=job.has_several_steps,
        output_protocol=job.output_protocol if name == names[-1] else None,
    )
