"""Commands about jobs."""

import itertools
import shlex
import shutil
import sys
import time
from typing import Annotated, Any

import typer

import hdev
from hdev.cli import insight_display
from hdev.cli import job_flags as flags
from hdev.cli.common import Invocation, Json, command, failure_summary
from hdev.cli.display import Display
from hdev.cli.subjects import FOR_EXPORTS, JobCommand
from hdev.errors import Unprintable
from hdev.model import wording
from hdev.spec.options import RUNNING, CheckOptions, JobOptions, RunOptions

_SHOWN_RECORDS = 20
Run = Annotated[
    str | None, typer.Argument(metavar="[RUN]", help="Its id or its job. Default: the latest run that has ended.")
]


def _running(name: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(name, help=help, metavar=metavar, rich_help_panel=RUNNING)


def _for_workers(name: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(name, help=help, metavar=metavar, rich_help_panel=FOR_EXPORTS)


@command()
def demo(call: Invocation) -> None:
    """Start a cluster and count the words of a sample text."""
    _show(call.display, call.cluster().demo(), as_json=False)
    call.display.say(
        "\nThat was a real Streaming job on YARN. Next:\n"
        "  hdev init                        a job of your own, with a test\n"
        "  hdev put data/                   your files, into HDFS\n"
        "  hdev run wordcount               count their words\n"
        "  hdev open                        Hadoop's web UI\n"
        "  hdev down                        stop the cluster"
    )


@command(takes=["verbose"])
def init(
    call: Invocation,
    folder: Annotated[str, typer.Argument(metavar="[DIR]")] = ".",
    example: Annotated[str, typer.Option(metavar="NAME", help="The example to start from.")] = "wordcount",
) -> None:
    """Write a working project: a job, sample data and a test."""
    for path in hdev.init(folder, example):
        print(path, flush=True)
    enter = "" if folder == "." else f"cd {shlex.quote(folder)} && "
    call.display.say(f"Run it with `{enter}hdev run {example}`, and test it with `pytest`.")


@command(cls=JobCommand, options=RunOptions.__annotations__)
def run(
    call: Invocation,
    job: flags.JobArgument = None,
    args: flags.Arguments = None,
    watch: Annotated[bool, _running("--watch", "Run again when the job or its local input changes.")] = False,
    dry_run: Annotated[bool, _running("--dry-run", "Only print the commands for Hadoop.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print a summary in place of the records.")] = False,
    **typed: Any,
) -> None:
    """Run a job on YARN, and print its result."""
    (job,), options = flags.request(call, {"JOB": job}, args, typed)
    cluster = call.cluster()
    if dry_run and watch:
        raise hdev.UsageError("--dry-run runs nothing to watch.", "Give only one of them.")
    if options.get("show") and json:
        raise hdev.UsageError("--json prints a summary in place of the records of --show.", "Give only one of them.")
    if dry_run:
        commands = cluster.plan(job, **options)
        call.display.finish()
        if json:
            call.display.json({"commands": commands})
        else:
            print("\n".join(map(shlex.join, commands)))
    elif watch:
        _watch(call.display, cluster, job, options, json)
    else:
        _run(call.display, cluster, job, options, json)


def _run(display: Display, cluster: "hdev.Cluster", job: str, options: RunOptions, as_json: bool) -> None:
    started = time.monotonic()
    try:
        result = cluster.run(job, **options)
    except hdev.HdevError as error:
        # An error before the run began has no id and no counters.
        failed = error if isinstance(error, hdev.JobFailed) else hdev.JobFailed(error.problem)
        if as_json:
            summary = failure_summary(str(error), error.exit_code)
            summary |= {"id": failed.run_id or None, "state": failed.state, "application_ids": failed.application_ids}
            seconds = round(time.monotonic() - started, 2)
            display.json({**summary, "output": None, "counters": failed.counters, "seconds": seconds})
        display.finish()
        for line in insight_display.user_counters(failed.counters):
            display.say(line)
        raise
    _show(display, result, as_json, by_task=bool(options.get("show")), is_kept=bool(options.get("output")))


def _watch(display: Display, cluster: "hdev.Cluster", job: str, options: RunOptions, as_json: bool) -> None:
    for _ in cluster.changes(job, **options):
        try:
            _run(display, cluster, job, options, as_json)
            if options.get("output") or "-output" in (options.get("streaming") or ()):
                options["force"] = True  # This command wrote the output that is there now.
        except hdev.HdevError as error:
            display.error(error)
        display.say("Watching for changes. Ctrl-C ends it.", "dim")


def _show(display: Display, result: "hdev.Result", as_json: bool, by_task: bool = False, is_kept: bool = False) -> None:
    display.finish()
    try:
        _show_records(display, result, as_json, by_task)
    except Unprintable:
        if not is_kept:
            raise
        display.say("The result is a table, or has partitions, and so is not printed.")
    _show_summary(display, result, by_task)


def _show_records(display: Display, result: "hdev.Result", as_json: bool, by_task: bool) -> None:
    if as_json:
        fields = ("id", "application_ids", "output", "counters", "seconds")
        display.json({"state": "succeeded", **{field: getattr(result, field) for field in fields}})
    elif not sys.stdout.isatty():
        display.data(result.chunks())
    elif by_task:
        display.lines(insight_display.by_task(result))
    else:
        first = list(itertools.islice(result, _SHOWN_RECORDS + 1))
        display.lines(first[:_SHOWN_RECORDS])
        if len(first) > _SHOWN_RECORDS:
            rest = f"`hdev cat {shlex.quote(result.output)}`, " if result.application_ids else ""
            display.say(f"These are the first {_SHOWN_RECORDS} records. For all: {rest}a pipe, or --output DIR.", "dim")


def _show_summary(display: Display, result: "hdev.Result", by_task: bool) -> None:
    if by_task and not any(result.chunks()):
        display.say("No record matches, or reached that stage.")
    profile = insight_display.profile(result.profile) if result.profile else []
    for line in (*insight_display.user_counters(result.counters), *profile):
        display.say(line)
    stored = f", output in hdfs:{result.output}" if result.output else ""
    ids = result.application_ids
    named = ", ".join(ids) if len(ids) <= 3 else f"{len(ids)} jobs, from {ids[0]} to {ids[-1]}"
    where = f": {named or 'no job'}{stored}" if ids else "."
    display.say(f"Done in {result.seconds:.1f} s{where}", "green")


@command()
def logs(
    call: Invocation,
    which: Annotated[
        str | None, typer.Argument(metavar="[RUN|APPLICATION|SERVICE]", help="Default: the latest run.")
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing while it runs.")] = False,
    tail: Annotated[int | None, typer.Option(metavar="N", min=0, help="Only the last N lines of each log.")] = None,
) -> None:
    """Show what a run's scripts wrote to stderr, or a service's log."""
    silent = True
    for text in call.cluster().logs(which, tail=tail, follow=follow):
        silent = False
        call.display.data([text.encode(errors="replace")])
    if silent:
        call.display.say("Nothing was written to stderr.")


@command()
def debug(
    call: Invocation,
    run: Run = None,
    task: Annotated[str | None, typer.Option(metavar="ID", help="Which one, if several tasks failed.")] = None,
    save: Annotated[str | None, typer.Option(metavar="FILE", help="Only write the task's stdin there.")] = None,
) -> None:
    """Run a failed task again, and stop in pdb."""
    if not call.cluster().debug(run, task=task, save=save):
        call.display.say("The task has not passed.")
        raise typer.Exit(1)
    if save is None:
        call.display.say("The task passes now. `hdev run` runs the whole job.", "green")


@command()
def report(call: Invocation, run: Run = None, json: Json = False) -> None:
    """Show where a run's time and records went."""
    run_report = call.cluster().report(run)
    if json:
        call.display.json(run_report)
    else:
        call.display.lines(insight_display.report(run_report, shutil.get_terminal_size().columns))


@command()
def runs(call: Invocation, json: Json = False) -> None:
    """List past runs, newest first."""
    past_runs = call.cluster().runs()
    if json:
        call.display.json(past_runs)
    elif past_runs:
        rows = []
        for item in past_runs:
            started = time.strftime("%Y-%m-%d %H:%M", time.localtime(item.started))
            took = "" if item.seconds is None else f"{item.seconds:.1f} s"
            rows.append((item.id, item.job, item.state, started, took, item.output or ""))
        call.display.table(("Run", "Job", "State", "Started", "Time", "Output"), rows)
    else:
        call.display.say("No job has run on this cluster.")


@command()
def prune(
    call: Invocation, keep: Annotated[int, typer.Option(metavar="N", help="How many of the newest runs stay.")] = 10
) -> None:
    """Remove old runs and staged input, and nothing else."""
    removed = call.cluster().prune(keep)
    call.display.say(f"Removed {wording.counted(len(removed), 'run')}.")


@command(cls=JobCommand, options=CheckOptions.__annotations__)
def check(
    call: Invocation,
    job: flags.JobArgument = None,
    args: flags.Arguments = None,
    seed: Annotated[int, _running("--seed", "Chooses the sample, the cuts and the orders.", "N")] = 0,
    json: Json = False,
    **typed: Any,
) -> None:
    """Find the bugs that only a big cluster would show."""
    (job,), options = flags.request(call, {"JOB": job}, args, typed)
    verdict = call.cluster().check(job, seed=seed, **options)
    if json:
        call.display.json(verdict)
    else:
        call.display.lines([str(verdict)])
    if verdict.findings:
        raise typer.Exit(1)


@command(cls=JobCommand, options=JobOptions.__annotations__)
def export(
    call: Invocation,
    job: flags.JobArgument = None,
    dir: Annotated[str | None, typer.Argument(metavar="DIR", help="A new folder.", show_default=False)] = None,
    args: flags.Arguments = None,
    check: Annotated[bool, _running("--check", "First run `hdev check`, and stop at a finding.")] = False,
    no_check: Annotated[bool, _running("--no-check", "Run no task. This is the default.")] = False,
    no_packages: Annotated[bool, _for_workers("--no-packages", "Leave the job's packages out.")] = False,
    with_python: Annotated[bool, _for_workers("--with-python", "Carry Python too, so the workers need none.")] = False,
    target_python: Annotated[
        str | None, _for_workers("--target-python", "The workers' Python. Default: the job's.", "VERSION")
    ] = None,
    target_platform: Annotated[
        str | None, _for_workers("--target-platform", "linux/amd64, which is the default, or linux/arm64.", "PLATFORM")
    ] = None,
    **typed: Any,
) -> None:
    """Write a folder that runs the job on any Hadoop cluster."""
    (job, folder), options = flags.request(call, {"JOB": job, "DIR": dir}, args, typed)
    if check and no_check:
        raise hdev.UsageError("--check and --no-check contradict each other.", "Give only one of them.")
    done = call.cluster().export(
        job,
        folder,
        check=check,
        packages=not no_packages,
        with_python=with_python,
        target_python=target_python,
        target_platform=target_platform,
        **options,
    )
    sections = {
        f"Packed in {done.folder}:": done.packed,
        "Variables written into run.sh:": done.variables,
        "Properties written into run.sh:": done.properties,
        "Not written, so run.sh demands these from its environment:": done.demanded,
        "The workers must have:": done.needs,
    }
    for title, items in sections.items():
        if items:
            call.display.lines([title, *(f"  {wording.visible(item, 1000)}" for item in items)])
    call.display.say(f"On the cluster, type: {shlex.quote(str(done.folder / 'run.sh'))} {done.usage}")
