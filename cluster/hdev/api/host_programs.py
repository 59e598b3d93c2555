"""Runs a command of the host, such as `hadoop jar`, in a container of its own.

The container has each local file that the command names, at the same path as on the host. Files that the command writes
in its folder, or at a path that it names, are copied back.
"""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

from hdev.errors import UsageError
from hdev.events import Listener
from hdev.lifecycle import inventory
from hdev.lifecycle.manager import Lifecycle
from hdev.lifecycle.running import RunningCluster
from hdev.model.node import Node
from hdev.runs.connection import Connection
from hdev.services import programs
from hdev.storage import node_files
from hdev.storage.home import STATE, allow_own_jobs

# After these options a path is local. Any other word may well be a path in HDFS.
_LOCAL_OPTIONS = ("-file", "-files", "-archives", "-libjars", "-conf")
_PASSED_ON = (
    "HADOOP_CLASSPATH",
    "HADOOP_USER_CLASSPATH_FIRST",
    "HADOOP_OPTS",
    "HADOOP_CLIENT_OPTS",
    "HADOOP_ROOT_LOGGER",
)
_SMALL_BYTES, _MOST_SMALL_FILES = 1 << 20, 200
_FOLDER_BYTES, _MOST_IN_A_FOLDER = 64 << 20, 2000
_STAMP = "/tmp/hdev-started"
_NOT_OF_THE_COMMAND = re.compile(r"/(proc|sys|dev|task-logs|opt/hadoop|tmp/(hsperfdata_|hadoop-unjar|streamjob))")


def run(lifecycle: Lifecycle, cluster: RunningCluster, user: str, command: list[str]) -> int:
    """Returns the command's exit code."""
    folder, named = Path.cwd(), dict(sorted(_named_paths(command)))
    if programs.submits_to_yarn(command):
        allow_own_jobs(Connection(lifecycle, f"/user/{user}", STATE).home(cluster).hdfs)
    published = rf"hdfs://(localhost|127\.0\.0\.1):{cluster.layout.ports['rpc']}\b"
    words = [re.sub(published, "hdfs://namenode:8020", word) for word in command]
    if words[1:2] == ["getconf"]:
        words[2:2] = ["-D", f"fs.defaultFS={cluster.addresses.for_users('rpc', 'hdfs')}"]
    with cluster.temporary_node() as node:
        of_node = _present(node, named)
        wanted = _wanted(folder, {path: named[path] for path in named.keys() - of_node}, _is_program(command))
        copied = _copy_in(node, wanted, cluster.state.label(inventory.USER))
        variables = [f"--env={name}" for name in _PASSED_ON if name in os.environ]
        options = ["--interactive", f"--workdir={folder}", *cluster.acting_as(user), *variables]
        code = cluster.engine.attach(["exec", *options, node.container, *words])
        _copy_back(node, [folder, *(path for path in named if path not in of_node)], copied, cluster.engine.listener)
    return code


def _named_paths(command: Sequence[str]) -> Iterator[tuple[Path, bool]]:
    """Yields each local path that a word may name, and whether the word surely means a local path."""
    option = ""
    for word in [*command[2:], "-libjars", os.environ.get("HADOOP_CLASSPATH", "").replace(":", ",")]:
        is_local = option in _LOCAL_OPTIONS
        if word.startswith("-") or option != "-file":  # Only -file takes several words.
            option = word
        if re.search(r"(^|,)file:", word) and not is_local:
            raise UsageError(
                f"{word} is on this host, where the cluster's tasks cannot reach it.",
                "Copy it with `hadoop fs -put` or `hadoop fs -get`, and name its path in HDFS.",
            )
        if word.startswith(("/dev/fd/", "/proc/self/fd/")):
            raise UsageError(
                f"The pipe {word} cannot reach the cluster.", "Save its data in a file, or send it to stdin."
            )
        pieces = [word, *word.split(), *word.split(","), *map(unquote, word.split(",")), word.partition("=")[2]]
        for piece in filter(None, (re.sub(r"^file:(//)?|#.*|\*$", "", piece) for piece in pieces)):
            yield Path(os.path.abspath(piece)), is_local


def _small_files(folder: Path) -> list[Path]:
    """Returns the files of the folder that a program may well open without being told."""
    visible = (path for path in sorted(folder.glob("[!.]*")) if path.is_file() and os.access(path, os.R_OK))
    return [path for path in visible if path.stat().st_size <= _SMALL_BYTES][:_MOST_SMALL_FILES]


def _is_program(command: Sequence[str]) -> bool:
    return command[1:2] == ["jar"] and "-mapper" not in command


def _wanted(folder: Path, named: Mapping[Path, bool], is_program: bool) -> set[Path]:
    """Returns the local files and folders that the container gets."""
    paths, too_large = {folder, *(_small_files(folder) if is_program else ())}, []
    for path, is_needed in named.items():
        content = _content(path, is_needed) if os.path.isdir(path) and (is_needed or is_program) else []
        if content is None:  # The folder stays absent, since a program would take an empty copy for the real folder.
            too_large.append(path)
        else:
            paths |= {
                *content,
                *(place for place in (path, path.parent) if os.path.isdir(place) or os.path.isfile(place)),
            }
    if partial := next((large for large in too_large if any(path.is_relative_to(large) for path in paths)), None):
        raise UsageError(
            f"The program may read the folder {partial}, which is too large to be copied to the cluster.",
            f"If the word means a folder in HDFS, start it with hdfs://. Otherwise type `hdev put {partial}`.",
        )
    return paths


def _content(folder: Path, is_needed: bool) -> list[Path] | None:
    """Returns all that lies in the folder, or None if that is much and may not be needed."""
    inside = (path for path in folder.rglob("*") if path.is_dir() or path.is_file())
    paths = list(inside if is_needed else itertools.islice(inside, _MOST_IN_A_FOLDER + 1))
    is_much = len(paths) > _MOST_IN_A_FOLDER or sum(path.stat().st_size for path in paths) > _FOLDER_BYTES
    return None if is_much and not is_needed else paths


def _present(node: Node, paths: Iterable[Path]) -> set[Path]:
    return {path for names in node_files.batches(list(map(str, paths))) for path in _find(node, *names, "-prune")}


def _copy_in(node: Node, paths: set[Path], owner: str) -> dict[Path, int]:
    """Copies the paths that the node lacks, and returns the time of each one's last change."""
    copied = {path: path.stat().st_ctime_ns for path in paths - _present(node, paths)}
    with node_files.packed({str(path)[1:]: path for path in copied}, owner, follows_links=True) as archive:
        node.unpack("/", archive)
    node.run(["touch", _STAMP])
    return copied


def _find(node: Node, *words: str) -> list[Path]:
    return [Path(name) for name in os.fsdecode(node.run(["find", *words, "-print0"]).stdout).split("\0")[:-1]]


def _copy_back(node: Node, roots: Sequence[Path], copied: Mapping[Path, int], listener: Listener) -> None:
    """Fetches what the command wrote under the roots. Only the version of a file that it saw is replaced."""
    targets = {}
    for path in set(_find(node, *map(str, roots), "-xdev", "-type", "f", "-cnewer", _STAMP)):
        is_named = ".." not in path.parts and any(map(path.is_relative_to, roots))
        if is_named and not _NOT_OF_THE_COMMAND.match(str(path)):
            may_replace = not os.path.lexists(path) or (path.exists() and copied.get(path) == path.stat().st_ctime_ns)
            targets[str(path)] = path.resolve() if may_replace else node_files.beside(path, listener)
    node_files.fetch(node, targets)
