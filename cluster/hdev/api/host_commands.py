"""`hadoop`, `hdfs`, `mapred` and `yarn` on the host, which `hdev env` puts on the PATH. They need no Java here.

Usage: python -m hdev.api.host_commands PROJECT CLUSTER PROGRAM [ARGUMENT...]
"""

import os
import re
import shlex
import shutil
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from hdev.docker.engine import Engine
from hdev.errors import ASK_DOCTOR, ClusterError, HdevError, UsageError
from hdev.events import Event, Note
from hdev.lifecycle.installer import cache_folder
from hdev.lifecycle.manager import Lifecycle
from hdev.lifecycle.running import RunningCluster
from hdev.model.sources import short_hash
from hdev.project.folder import Project, replace_file
from hdev.services import programs
from hdev.services.table import CLIENT, FOR_JOBS

_PROGRAMS = ("hadoop", "hdfs", "mapred", "yarn")
_FILE_SHELLS = (["hadoop", "fs"], ["hdfs", "dfs"], ["hadoop", "dfs"])
_BRIDGE = (
    ". /opt/hadoop/etc/resident.sh && reach client && exec /usr/bin/python3 -ESs /opt/hadoop/client/hdev_bridge.py"
)
# With these options, the JVM itself would read a local file.
_NEED_LOCAL_JVM = ("-conf", "-libjars", "-files", "-archives", "-tokenCacheFile")


def install(project: Project, cluster_name: str) -> Path:
    """Writes the cluster's commands, and returns their folder."""
    folder = project.generated("clusters", cluster_name, "bin")
    if os.pathsep in str(folder):  # PATH has no way to quote that character.
        (folder := cache_folder() / "commands" / short_hash(folder)).mkdir(parents=True, exist_ok=True)
    for program in _PROGRAMS:
        words = [sys.executable, "-P", "-m", "hdev.api.host_commands", str(project.root), cluster_name, program]
        replace_file(folder / program, os.fsencode(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'), mode=0o755)
    return folder


def run(lifecycle: Lifecycle, command: Sequence[str]) -> int:
    """Runs one of Hadoop's commands on this process's streams and local files, and returns its exit code."""
    program, *arguments = command
    if odd := next((word for word in (os.getcwd(), *arguments) if re.search(r"[\udc80-\udcff]", word)), None):
        raise UsageError(f"{os.fsencode(odd)!r} is not UTF-8, so Hadoop cannot take it.", "Rename that file.")
    if arguments[:1] == ["--config"]:
        if arguments[1:2] != [os.environ.get("HADOOP_CONF_DIR")]:
            raise UsageError(f"This {program} belongs to one cluster of hdev's, so it takes no --config.", "Use -D.")
        del arguments[:2]
    if arguments[:1] == ["classpath"]:
        _run_own_hadoop(program, arguments)
    cluster = lifecycle.ensure(FOR_JOBS if programs.submits_to_yarn([program, *arguments]) else ())
    if dead := cluster.state.lacking([CLIENT.name]):  # No more is asked of HDFS, since the command may mend it.
        raise cluster.explain_death(dead[0])
    user = _user(cluster)
    if [program, *arguments[:1]] in _FILE_SHELLS:
        return _run_file_shell(cluster, user, arguments[1:])
    from hdev.api import host_programs

    return host_programs.run(lifecycle, cluster, user, [program, *arguments])


def _user(cluster: RunningCluster) -> str:
    if not cluster.layout.is_secure:
        return os.environ.get("HADOOP_USER_NAME") or "hadoop"
    from hdev.api import principals

    return principals.of_environment(cluster)


def _run_own_hadoop(program: str, arguments: Sequence[str]) -> None:
    """Becomes the user's own installation of that program. Only its jars are of use to a JVM on this host."""
    for found in filter(None, (shutil.which(program, path=folder) for folder in os.get_exec_path())):
        if b"hdev.api.host_commands" not in Path(found).read_bytes():
            os.execv(found, [found, *arguments])
    raise UsageError(
        "Hadoop's jars are in the cluster, and this host has none for a class path.",
        "Compile in `hdev exec`, or with `hdev run`. For HDFS from Python, hdfs-native and WebHDFS need no jars.",
    )


def _run_file_shell(cluster: RunningCluster, user: str, arguments: Sequence[str]) -> int:
    """Has the resident client run `hadoop fs`, which asks this process for each local file."""
    from hdev.api.host_files import HostFiles, named_paths, with_local_uris

    if option := next((word for word in arguments if word in _NEED_LOCAL_JVM), None):
        raise UsageError(
            f"On this host, `hadoop fs` takes no {option}.", "Give each property with -D, or use `hdev exec`."
        )
    arguments = with_local_uris(arguments)
    converse = import_module("hdev._images.client.hdev_call").converse
    request = ["host", user, os.getcwd(), str(cluster.layout.ports["rpc"]), *arguments]
    bridge = ["exec", "--interactive", cluster.state.services[CLIENT.name].container or "", "bash", "-c", _BRIDGE]
    with cluster.engine.started(bridge, stderr=None) as process:
        try:
            return int(
                converse(
                    request, process.stdin.fileno(), process.stdout.fileno(), HostFiles(named_paths(arguments)).answer
                )
            )
        except ConnectionError as error:
            raise ClusterError("Hadoop's client ended before the command did.", ASK_DOCTOR) from error


def _show_note(event: Event) -> None:
    if isinstance(event, Note):
        print(f"hdev: {event.text}", file=sys.stderr)


def main(root: str, cluster_name: str, *command: str) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return run(Lifecycle(Engine(_show_note), Project(Path(root)), cluster_name, {}), command)
    except HdevError as error:
        print(f"hdev: {error}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
