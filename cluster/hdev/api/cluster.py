"""`Cluster`, the class behind the command and the fixtures."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from hdev import events
from hdev.api import principals
from hdev.api.workspace import Workspace
from hdev.docker.engine import Engine
from hdev.errors import HdevError, UsageError, nearest
from hdev.events import Activity, Listener
from hdev.lifecycle import doctor, faults, inventory, reaching, stopping, tokens
from hdev.lifecycle.doctor import Check
from hdev.lifecycle.manager import Lifecycle
from hdev.lifecycle.running import RunningCluster
from hdev.lifecycle.status import Status, Urls, count_blocks, status_of
from hdev.model import bundled
from hdev.project.folder import Project
from hdev.runs.connection import Connection
from hdev.runs.results import pruning
from hdev.runs.results.result import Result
from hdev.services import table
from hdev.services.kerberos import SUPERUSER
from hdev.services.spark import DRIVERS
from hdev.spec.options import PathLike, listed, words
from hdev.storage.home import HOME, STATE

if TYPE_CHECKING:
    from hdev.lifecycle.disk import DiskUse

# The user of each temporary workspace has a name with this prefix.
SCRATCH_USER = "scratch-"
# A user's own service may have no bash.
_SHELL = ("sh", "-c", 'exec "$(command -v bash || echo sh)"')


class Cluster(Workspace):
    """A project's cluster. Making the object changes nothing. `with` starts the cluster, and then restores its state.

    The project is found from `project`, or from the current folder. Settings given here override hdev.toml, as the
    flags of `hdev up` do. `listener` receives progress as `hdev.events`.
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        project: PathLike | None = None,
        services: str | Sequence[str] | None = None,
        workers: int | None = None,
        datanodes: int | None = None,
        profile: str | None = None,
        memory: str | None = None,
        security: str | None = None,
        properties: Mapping[str, str | int | float | bool] | None = None,
        listener: Listener = events.ignore,
    ) -> None:
        self.name = name or os.environ.get("HDEV_NAME") or "default"
        flags = {
            "services": None if services is None else [name for text in listed(services) for name in text.split(",")],
            "workers": workers,
            "datanodes": datanodes,
            "profile": profile,
            "memory": memory,
            "security": security,
            "properties": properties,
        }
        self._project = Project.find(Path(project or "."))
        super().__init__(Connection(Lifecycle(Engine(listener), self._project, self.name, flags), HOME, STATE))
        # For each open `with` block, this has the cluster's condition before the block, and the cluster's id.
        self._entered: list[tuple[str, str | None]] = []
        self._faults: set[str] = set()

    def __enter__(self) -> Self:
        if self._project.is_locked(self.name):
            with self._project.lock(self.name):
                pass  # Another hdev may be making the cluster, which looks absent while its images are built.
        condition = self._lifecycle.look().condition
        try:
            self._entered.append((condition, self.up().id))
        except BaseException:
            with suppress(HdevError):
                self._restore(condition)
            raise
        return self

    def __exit__(self, *error: object) -> None:
        condition, cluster_id = self._entered.pop()
        # The block may have adopted another cluster, with its data.
        if condition in ("absent", "stopped") and self._lifecycle.look().id == cluster_id:
            self._restore(condition)

    def _restore(self, condition: str) -> None:
        if condition == "absent":
            self.destroy()
        elif condition == "stopped":
            self.down()

    @property
    def project(self) -> Path:
        return self._project.root

    @property
    def urls(self) -> Urls:
        return status_of(self._engine, self._connection.ready().state).urls

    def page(self, name: str | None = None) -> str:
        """Returns the address of a web UI, and starts its service. The default is YARN's if YARN runs, else HDFS's."""
        roles = {role.page.name: role.name for role in table.ROLES.values() if role.page} | {"spark": DRIVERS.name}
        if name is not None and name not in roles:
            raise UsageError(f"There is no page {name}.", f"{nearest(name, roles)}They are {', '.join(roles)}.")
        cluster = self._connection.ready(services=table.services_of([roles[name]] if name else []))
        if name == "spark":
            from hdev.api import spark

            return spark.page(cluster)
        urls = status_of(self._engine, cluster.state).urls
        return str(getattr(urls, name) if name else urls.yarn or urls.hdfs)

    def up(self, *, reset: bool = False, force: bool = False, adopt: str | None = None) -> Status:
        """Pulls or builds the images if needed, starts or repairs the cluster, and waits until its services work.

        `reset` drops the flags of earlier calls. `force` applies a change even though that ends running jobs.
        `adopt` is the id of a cluster whose folder is gone, which becomes this project's.
        """
        running = self._lifecycle.up(reset=reset, force=force, adopt=adopt)
        reaching.addresses(self._engine, running.state, running.layout)  # The user's services may have ports too.
        self._engine.listener(Activity(""))
        return status_of(self._engine, running.state)

    def down(self) -> None:
        """Stops the containers. Data and settings stay."""
        self._lifecycle.down()

    def destroy(self) -> None:
        """Removes the containers, the network and all data."""
        self._lifecycle.destroy()

    def status(self) -> Status:
        state = self._lifecycle.look()
        if state.condition == "absent":
            return Status(self.name, None, str(self.project), "absent")
        if state.live_layout:
            reaching.addresses(self._engine, state, state.live_layout)
        # The labels may still have the folder's path from before a rename.
        status = status_of(self._engine, state)
        return replace(status, project=str(self.project), host=None, blocks=count_blocks(self._engine, state))

    def stopped(self, service: str) -> AbstractContextManager[None]:
        """Kills that service for the length of a `with` block, as a crash would, and then starts the service again."""
        return self._fault(service, pause=False)

    def paused(self, service: str) -> AbstractContextManager[None]:
        """Pauses that service for the length of a `with` block. The service takes connections, but answers none."""
        return self._fault(service, pause=True)

    @contextmanager
    def _fault(self, service: str, pause: bool) -> Iterator[None]:
        cluster = self._with_container(service)
        name = cluster.state.named(service).name
        if name in self._faults:
            raise UsageError(f"{name} is stopped or paused already.", "Leave that `with` block first.")
        with faults.of_service(self._lifecycle, cluster, name, pause):
            self._faults.add(name)
            try:
                yield
            finally:
                self._faults.remove(name)

    def doctor(self) -> Iterator[Check]:
        return doctor.examine(self._lifecycle)

    def build(self, platform: str | None = None, *, push: str | None = None) -> list[str]:
        """Builds the chosen services' images, and returns their names. `platform` may list several, with commas."""
        from hdev.lifecycle import building, images, registry

        platforms = [part.strip() for part in platform.split(",")] if platform else [None]
        for each_platform in platforms:  # A bad name is refused before the first build takes minutes.
            images.architecture(self._engine, each_platform)
        if push is not None:
            return registry.push(self._engine, push, platforms)
        roles = table.roles_of(self._lifecycle.chosen_services())
        return [name for each_platform in platforms for name in building.build(self._engine, roles, each_platform)]

    def df(self) -> "DiskUse":
        """Returns the space that hdev takes on this engine's disk and in its cache, for every project."""
        from hdev.lifecycle import disk

        return disk.measure(self._engine)

    def clean(self, *, all: bool = False) -> "DiskUse":
        """Removes unused images and caches, and with `all` every cluster first. Returns what was removed."""
        from hdev.lifecycle import disk

        return disk.clean(self._engine, with_clusters=all)

    def demo(self) -> Result:
        """Counts the words of a sample text, which no later run takes for its input."""
        example = bundled.folder("examples") / "wordcount"
        return self.run(example, text={path.name: path.read_bytes() for path in (example / "input").iterdir()})

    def attach(self, command: Sequence[str] = (), *, service: str | None = None) -> int:
        """Runs a command, or a shell, on this process's own stdin and stdout. Returns the exit code."""
        with self._entered_container(service, words(command)) as start:
            self._engine.listener(Activity(""))
            return self._engine.attach_exec(start, words(command) or _SHELL)

    def fs(self, arguments: Sequence[str]) -> int:
        """Runs `hadoop fs` as `attach` would, and returns the exit code. Local paths are paths in the container."""
        cluster = self._connection.ready()
        _refuse_host_paths(words(arguments), cluster.jobs_folder)
        tokens.require_kdc(self._engine, cluster.state)
        return self.attach(["hadoop", "fs", *words(arguments)])

    def compose(self, arguments: Sequence[str]) -> int:
        """Runs `docker compose` on the generated project, with this process's streams. Returns the exit code."""
        return self._engine.attach([*self._lifecycle.compose_words(), *words(arguments)])

    def compose_command(self) -> list[str]:
        """Returns the words that start a `docker compose` command for this cluster."""
        return self._engine.command_line(self._lifecycle.compose_words())

    @contextmanager
    def workspace(self) -> Iterator[Workspace]:
        """Yields a workspace with its own home folder, data sets and runs, which are removed when the block ends."""
        connection, cluster = self._connection_as(f"{SCRATCH_USER}{os.urandom(4).hex()}"), self._connection.ready()
        if cluster.layout.is_secure:
            principals.add(connection, cluster)
        else:
            connection.home(cluster).hdfs.make_folder(connection.home_folder)
        try:
            yield Workspace(connection)
        finally:
            if running := self._lifecycle.if_running():
                self._remove_workspace(running, connection.user)

    def user(self, name: str) -> Workspace:
        """Returns the workspace of a user of a secure cluster. Makes the principal and the home folder if need be."""
        principals.check_name(name)
        cluster = self._connection.ready()
        if not cluster.layout.is_secure:
            raise UsageError(
                "This cluster runs without Kerberos, so it has no principals: HDFS believes HADOOP_USER_NAME.",
                'Once hdev.toml has security = "kerberos" and services = ["hdfs"], `hdev up` turns Kerberos on.',
            )
        state_folder = STATE if name == SUPERUSER else f"{STATE}/user-{name}"
        connection = replace(self._connection, home_folder=f"/user/{name}", state_folder=state_folder)
        principals.add(connection, cluster)
        return Workspace(connection)

    def _remove_workspace(self, cluster: RunningCluster, user: str) -> None:
        pruning.remove_all(cluster, self._connection_as(user).home(cluster, user=SUPERUSER))
        if cluster.layout.is_secure:
            principals.remove(cluster, user)

    def _connection_as(self, user: str) -> Connection:
        return replace(self._connection, home_folder=f"/user/{user}", state_folder=f"{STATE}/{user}")


def clusters(listener: Listener = events.ignore, *, own: bool = False) -> list[Status]:
    """Returns every hdev cluster on the engine, of any project. With `own`, a container gets only its own clusters."""
    engine = Engine(listener)
    return [status_of(engine, state) for state in (inventory.own_clusters if own else inventory.survey)(engine)]


def stop_cluster(cluster_id: str, listener: Listener = events.ignore) -> None:
    """Stops the cluster with that `id`, as `clusters` lists it."""
    engine = Engine(listener)
    stopping.stop(engine, inventory.find(engine, cluster_id))


def destroy_cluster(cluster_id: str, listener: Listener = events.ignore) -> None:
    """Removes the cluster with that `id`, as `clusters` lists it. The cluster's folder need not exist."""
    engine = Engine(listener)
    stopping.remove(engine, inventory.find(engine, cluster_id))


def _refuse_host_paths(arguments: Sequence[str], jobs: Path) -> None:
    verb, *rest = arguments or [""]
    paths = [word for word in rest if not word.startswith("-")]
    if verb in ("-put", "-copyFromLocal", "-moveFromLocal", "-appendToFile"):
        local_paths, instead = paths[:-1] or paths, "put"
    elif verb in ("-get", "-copyToLocal", "-getmerge"):
        local_paths, instead = [os.path.dirname(path) for path in paths[1:][-1:] if os.path.dirname(path)], "get"
    else:
        return
    for path in local_paths:
        in_container = path.startswith("/app") or (not os.path.isabs(path) and os.path.exists(jobs / path))
        if os.path.exists(path) and not in_container:
            raise UsageError(
                f"{path} is on this host, and `hadoop fs` runs in a container where local paths mean /app ({jobs}).",
                f"Use `hdev {instead}` for the host's files.",
            )
