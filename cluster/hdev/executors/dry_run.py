"""The commands that a run would give Hadoop. Nothing is staged and nothing submitted."""

from collections.abc import Callable, Mapping

from hdev.executors import runner
from hdev.jobs.model import HDFS, JOB_INPUT
from hdev.planning import inputs
from hdev.planning.inputs import Input
from hdev.planning.request import Request
from hdev.storage.home import Home
from hdev.storage.webhdfs import absolute

RUN_ID = "RUN"


def commands(
    request: Request, space: Callable[[], Home], home: str, state: str, cluster: Mapping[str, str], task_mb: int
) -> list[list[str]]:
    """`space` starts the cluster, so it is called only for input that lies there."""
    job, runs = request.job, f"{state}/runs"
    if not request.sources:
        runner.choose_input(request, space(), refresh=False)

    def resolved(source: str) -> Input:
        if source == JOB_INPUT:
            return sum(map(resolved, request.sources), Input())
        if source.startswith("@"):
            # Its size is not known yet, so take it for the size of the job's input.
            return Input([runner.output_folder(runs, RUN_ID, job, source[1:])], resolved(JOB_INPUT).sizes)
        return request.local[source].input if source in request.local else inputs.in_hdfs(space(), source, None, False)

    found = []
    for number, step in enumerate(job.steps):
        output = runner.output_folder(runs, RUN_ID, job, step.name)
        if step is job.steps[-1] and request.output and request.output.startswith(HDFS):
            output = absolute(request.output, home)
        given = sum(map(resolved, job.inputs_of(number)), Input())
        arguments = runner.streaming_arguments(request, step, RUN_ID, given, output, home, cluster, task_mb)
        found.append(["mapred", "streaming", *arguments])
    return found
