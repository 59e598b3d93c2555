"""Everything about a run that can be checked before a cluster starts."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hdev import wording
from hdev.errors import UsageError, nearest
from hdev.events import Listener, Note
from hdev.jobs import interpreter, loading, manifest, properties
from hdev.jobs.manifest import Manifest
from hdev.jobs.model import HDFS, Job, Step
from hdev.jobs.options import PathLike, RunOptions, listed
from hdev.jobs.python import Python
from hdev.planning import inputs, streaming
from hdev.planning.inputs import LocalInput
from hdev.results import outputs
from hdev.results.diagnosis import Scene
from hdev.settings import Settings
from hdev.storage import local_files
from hdev.storage.formats import Conversion
from hdev.storage.home import Home


@dataclass
class Request:
    job: Job
    options: RunOptions
    python: Python
    conversion: Conversion
    # The job's input, each with its name in messages. Empty leaves the choice to `inputs.implicit`.
    sources: dict[str, str] = field(default_factory=dict)
    local: dict[str, LocalInput] = field(default_factory=dict)
    contents: Manifest = field(default_factory=Manifest)

    @property
    def scene(self) -> Scene:
        return Scene(self.job.folder, self.contents, self.python.version)

    @property
    def output(self) -> str | None:
        return next(iter(listed(self.options.get("output"))), None)

    def reads_text(self) -> bool:
        binary = (
            step.io in ("rawbytes", "typedbytes") or "Sequence" in (step.inputformat or "") for step in self.job.steps
        )
        custom = (step.inputformat and not step.inputformat.endswith("TextInputFormat") for step in self.job.steps)
        return not (self.conversion.raw or any(binary) or any(custom))

    def examine(self, sources: Mapping[str, str], staged: str, running: Callable[[], Home | None]) -> None:
        for source, label in sources.items():
            if not source.startswith((HDFS, "@")):
                local = inputs.examine(source, label, self.conversion, staged, self.reads_text())
                if not local:
                    raise inputs.missing(label, running())
                self.local[source] = local

    def pack(self, more_data: list[Path]) -> None:
        """Decides what is shipped: the job's folder without its input and output."""
        named = [*self.sources, *(source for step in self.job.steps for source in step.input), self.output or HDFS]
        data = [path for source in named if not source.startswith((HDFS, "@")) for path in local_files.matches(source)]
        scripts = {self.job.folder / name for name in self.job.scripts()}
        data = [path for path in (*data, *more_data) if not any(s.is_relative_to(path.resolve()) for s in scripts)]
        self.contents = manifest.scan(self.job.folder, data)
        manifest.check_size(self.job.folder, self.contents)


def make(typed: PathLike, options: RunOptions, jobs: Path, chosen: Settings, listener: Listener) -> Request:
    for name in options.keys() - RunOptions.__annotations__.keys():
        raise UsageError(f"There is no option {name}.", nearest(name, RunOptions.__annotations__).strip())
    job = loading.load(typed, jobs, options)
    if job.bundled:
        listener(Note(f"{job.name} is hdev's bundled example."))
    if not job.mrjob:
        for step in job.steps:
            check_step(job, step, listener)
    else:
        listener(Note(f"Job: {job.mrjob} (mrjob)"))
    python = interpreter.choose(job, chosen.python, listener)
    request = Request(job, options, python, Conversion(options.get("encoding"), options.get("raw", False)))
    if (timeout := options.get("timeout")) is not None and timeout <= 0:
        raise UsageError(f"--timeout cannot be {timeout:g}.", "Give a number of seconds above zero.")
    if options.get("force") and not request.output:
        raise UsageError("--force replaces the folder that --output names, and there is none.", "Leave it out.")
    if request.output is not None and not request.output.startswith(HDFS):
        outputs.check_local(Path(os.path.expanduser(request.output)), options.get("force", False))
    return request


def check_step(job: Job, step: Step, listener: Listener) -> None:
    streaming.arguments(
        job, step, streaming.Site("python", [], lambda side: side.name), [], ""
    )  # Raises what it cannot plan.
    reducers = streaming.reducer_count(job, step, {})
    roles = [f"{role} {program.text}" for role, program in step.programs().items() if reducers or role == "mapper"]
    roles += ["map-only"] * (reducers == 0) + [wording.counted(reducers, "reducer")] * (reducers > 1)
    listener(Note(f"{'Job' if len(job.steps) == 1 else 'Step ' + step.name}: {', '.join(roles)}"))


def check_memory(step: Step, cluster: Mapping[str, str], largest_mb: int) -> None:
    asked = properties.current({**cluster, **step.properties})
    largest_mb = properties.number(cluster, "yarn.scheduler.maximum-allocation-mb") or largest_mb
    for name in ("mapreduce.map.memory.mb", "mapreduce.reduce.memory.mb", "yarn.app.mapreduce.am.resource.mb"):
        if (megabytes := properties.number(asked, name) or 0) > largest_mb:
            raise UsageError(
                f"{name} asks for {megabytes} MB of memory, and no node can give a task more than {largest_mb} MB.",
                "Ask for less, or give the cluster more with `hdev up --memory`.",
            )
