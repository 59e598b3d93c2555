"""Commands about the cluster itself."""

import os
import shlex
import sys
from typing import Annotated, Any

import typer

import hdev
from hdev.cli.common import PASS_THROUGH, Invocation, Json, Yes, command, confirmed, pairs
from hdev.model import wording
from hdev.services.table import NAMED_PORTS

Words = Annotated[list[str] | None, typer.Argument(show_default=False)]


def _show_urls(status: "hdev.Status") -> None:
    for port in NAMED_PORTS.values():
        if url := getattr(status.urls, port.name):
            print(f"{port.title:<8} {url}")


@command(options=["properties"])
def up(
    call: Invocation,
    services: Annotated[
        list[str] | None, typer.Option(metavar="NAME,...", help="hdfs for HDFS alone. The default is hdfs,yarn.")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Number of nodemanagers.")] = None,
    datanodes: Annotated[int | None, typer.Option(help="Number of datanodes. It can only be raised.")] = None,
    profile: Annotated[str | None, typer.Option(help="fast, or stock for untuned Hadoop.")] = None,
    memory: Annotated[str | None, typer.Option(help="For the whole cluster, such as 4g.")] = None,
    security: Annotated[str | None, typer.Option(help="simple, or kerberos for a secure HDFS.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Drop the flags of earlier calls.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Apply a change even if that ends running jobs.")] = False,
    adopt: Annotated[str | None, typer.Option(metavar="ID", help="Take over a cluster whose folder is gone.")] = None,
    **options: Any,
) -> None:
    """Start or repair the cluster, and wait until its services work."""
    properties = pairs(options["properties"], "-D")
    cluster = call.cluster(
        services=services or None,
        workers=workers,
        datanodes=datanodes,
        profile=profile,
        memory=memory,
        security=security,
        properties=properties,
    )
    status = cluster.up(reset=reset, force=force, adopt=adopt)
    call.display.say("The cluster is up.", "green")
    _show_urls(status)


@command()
def down(
    call: Invocation,
    everything: Annotated[bool, typer.Option("--all", help="Every hdev cluster on this engine.")] = False,
) -> None:
    """Stop the cluster, and keep its data."""
    if everything and call.name:
        raise hdev.UsageError("--all stops every cluster, and --name picks one.", "Give only one of them.")
    if everything:
        for status in hdev.clusters(own=True):
            hdev.stop_cluster(status.id or "", call.display)
        call.display.say("Every cluster is stopped. Their data is kept.")
        return
    cluster = call.cluster()
    cluster.down()
    absent = cluster.status().state == "absent"
    call.display.say(f"{cluster.project} has no cluster." if absent else "The cluster is stopped. Its data is kept.")


@command()
def destroy(
    call: Invocation,
    cluster_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="From `hdev list`, for another project's.")
    ] = None,
    yes: Yes = False,
) -> None:
    """Remove the cluster with all its data."""
    known = {status.id: status for status in hdev.clusters()}
    cluster_id = cluster_id or (call.name if call.name in known else None)
    if cluster_id and cluster_id not in known:
        raise hdev.UsageError(f"hdev has no cluster with the id {cluster_id}.", "`hdev list` shows the ids.")
    status = known[cluster_id] if cluster_id else call.cluster().status()
    if status.state == "absent":
        call.display.say(f"{status.project} has no cluster named {status.name}. `hdev list` shows all.")
        return
    what = f"the cluster {status.name} of {status.project}, with everything in its HDFS"
    if not confirmed(call, what, yes):
        return
    if cluster_id:
        hdev.destroy_cluster(cluster_id, call.display)
    else:
        call.cluster().destroy()
    call.display.say(f"Removed {what}.")


@command()
def status(call: Invocation, json: Json = False) -> None:
    """Show the cluster's state, services and addresses."""
    cluster = call.cluster().status()
    if json:
        call.display.json(cluster)
        return
    print(f"Cluster {cluster.name} of {cluster.project}: {cluster.state}", flush=True)
    if cluster.flags:
        texts = {key: ",".join(value) if key == "services" else str(value) for key, value in cluster.flags.items()}
        flags = [(f"--{key}", text) for key, text in texts.items() if key != "properties"]
        flags += [("-D", f"{key}={value}") for key, value in cluster.flags.get("properties", {}).items()]
        print(f"Flags of `up`, until `hdev up --reset`: {' '.join(map(shlex.join, flags))}", flush=True)
    if cluster.services:
        rows = (
            (service.name, service.health or service.state, service.container or "") for service in cluster.services
        )
        call.display.table(("Service", "State", "Container"), rows)
    if cluster.blocks and cluster.blocks.under_replicated:
        unreadable = f" {cluster.blocks.missing:,} of them cannot be read." if cluster.blocks.missing else ""
        print(f"Under-replicated: {wording.counted(cluster.blocks.under_replicated, 'block')}.{unreadable}")
    if cluster.state in ("running", "degraded"):
        _show_urls(cluster)
    if cluster.state != "running":
        sys.stdout.flush()
        repair = "`hdev doctor` says why, and `hdev up` repairs it."
        call.display.say(repair if cluster.state == "degraded" else "`hdev up` starts it.")


@command()
def env(
    call: Invocation,
    user: Annotated[str | None, typer.Option(metavar="NAME", help="Under Kerberos: act as this user.")] = None,
    json: Json = False,
) -> None:
    """Print the variables for HDFS clients and Hadoop's commands on this host: eval "$(hdev env)"."""
    cluster = call.cluster()
    variables = (cluster if user is None else cluster.user(user)).env
    if json:
        call.display.json(variables)
    else:
        call.display.lines(f"export {variable}={shlex.quote(value)}" for variable, value in variables.items())


@command("list", takes=["verbose"])
def list_clusters(call: Invocation, json: Json = False) -> None:
    """Show every hdev cluster on this engine."""
    clusters = hdev.clusters()
    if json:
        call.display.json(clusters)
    elif clusters:
        rows = []
        for item in clusters:
            where = f" (on {item.host})" if item.host else "" if os.path.isdir(item.project) else " (gone)"
            rows.append((item.id or "", item.name, item.state, item.project + where))
        call.display.table(("Id", "Name", "State", "Project"), rows)
    else:
        call.display.say("There are no clusters.")


@command()
def doctor(call: Invocation) -> None:
    """Check Docker, memory, disk and each service."""
    healthy = True
    for check in call.cluster().doctor():
        call.display.finish()
        print(f"{'ok  ' if check.ok else 'FAIL'}  {check.name:<16} {check.detail}", flush=True)
        if not check.ok:
            healthy = False
            print(f"{'':<22} {check.cure}", flush=True)
    raise typer.Exit(0 if healthy else hdev.ClusterError.exit_code)


@command("open")
def open_page(
    call: Invocation, page: Annotated[str | None, typer.Argument(help="hdfs, yarn, history or spark.")] = None
) -> None:
    """Open a web UI in the browser."""
    import webbrowser

    url = call.cluster().page(page)
    call.display.finish()
    print(url, flush=True)
    if not webbrowser.open(url):
        call.display.say("No browser was found. Open that address yourself.")


@command("exec", context_settings={"allow_interspersed_args": False})
def execute(
    call: Invocation,
    command: Words = None,
    service: Annotated[str | None, typer.Option(help="Another container than the namenode's, or Spark's.")] = None,
) -> None:
    """Run a command, or a shell, in the cluster at /app."""
    raise typer.Exit(call.cluster().attach(command or (), service=service))


# Hadoop's own flags, such as -h and -v, must not be taken for hdev's.
_FOREIGN = {**PASS_THROUGH, "help_option_names": ["--help"]}


@command(context_settings=_FOREIGN, takes=["name"])
def fs(call: Invocation, arguments: Words = None) -> None:
    """Run `hadoop fs`. Its local paths mean /app."""
    raise typer.Exit(call.cluster().fs(arguments or ()))


@command(context_settings=_FOREIGN, takes=["name"])
def compose(call: Invocation, arguments: Words = None) -> None:
    """Run `docker compose` on the generated project."""
    raise typer.Exit(call.cluster().compose(arguments or ()))
