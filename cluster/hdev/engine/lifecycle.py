"""Starts, repairs, stops and removes one cluster."""

import os
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from docker.errors import NotFound

from hdev import bundled, settings
from hdev.engine import daemons, images, inventory, ports, pythons, readiness, sizing, volumes
from hdev.engine.docker_api import Engine, failure
from hdev.engine.inventory import ClusterLayout, Inventory
from hdev.errors import ClusterError, UsageError
from hdev.events import Activity, Command, Note
from hdev.jobs.python import Python
from hdev.project import Project
from hdev.settings import HeldFlags, Settings

OVERRIDE_FILE = "hdev.override.yaml"
# Nothing else holds state about these, so they can be started beside running daemons.
_INDEPENDENT = {"gateway", "historyserver"}


@dataclass(frozen=True)
class ReadyCluster:
    """A cluster that is ready for work."""

    found: Inventory
    layout: ClusterLayout


@dataclass(frozen=True)
class Preview:
    """What the next job would run under."""

    settings: Settings
    task_mb: int
    largest_task_mb: int


@dataclass(frozen=True)
class _Wanted:
    settings: Settings
    flags: HeldFlags
    datanodes: int
    image_tag: str
    fingerprint: str


class Lifecycle:
    def __init__(self, engine: Engine, project: Project, name: str) -> None:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,47}", name):
            raise UsageError(f"A cluster cannot be named {name!r}.", "Use small letters, digits, - and _.")
        self.engine, self.project, self.name = engine, project, name
        self._project_id: str | None = None

    def look(self) -> Inventory:
        """What exists of this cluster. Its id is empty while the project has never had one."""
        self._project_id = self._project_id or self.project.remembered_id() or self._recover_id()
        if not self._project_id:
            return Inventory("")
        suffix = "" if self.name == "default" else f"-{self.name}"
        return inventory.look(self.engine, self._project_id + suffix)

    def up(self, given: Mapping[str, Any], *, reset: bool = False, force: bool = False) -> ReadyCluster:
        return self._converge(given, readiness.EVERYTHING, repair=True)

    def ensure(self, given: Mapping[str, Any], roles: Collection[str]) -> ReadyCluster:
        """Starts a stopped cluster, and applies changed settings. A daemon that died is reported, not hidden."""
        return self._converge(given, roles, repair=False)

    @contextmanager
    def for_job(self, given: Mapping[str, Any]) -> Iterator[ReadyCluster]:
        """Applies edits, and keeps the daemons from being restarted until the block ends."""
        yield self._converge(given, readiness.FOR_JOBS, repair=False)

    def preview(self, given: Mapping[str, Any]) -> Preview:
        """Starts and writes nothing, and needs no engine."""
        try:
            found = self.look()
        except ClusterError:
            found = Inventory("")
        chosen, _ = settings.resolve(self.project.root, found.flags, given)
        if found.layout:
            return Preview(chosen, found.layout.task_mb, found.layout.largest_task_mb)
        return Preview(chosen, 1024, 6144)

    def down(self) -> None:
        if self.look().containers:
            with self.project.lock(self.name):
                stop(self.engine, self.look())

    def destroy(self) -> None:
        if self.look().id:
            with self.project.lock(self.name):
                remove(self.engine, self.look())

    def compose_words(self, given: Mapping[str, Any]) -> list[str]:
        """The start of a `docker compose` command line, with the generated files brought up to date."""
        with self.project.lock(self.name):
            found = self._identified()
            self._generate(found, self._wanted(found, given))
        return self._compose_words()

    def _recover_id(self) -> str | None:
        """After `.hdev/` was deleted, the labels still say which cluster is this folder's."""
        for found in inventory.survey(self.engine):
            if (found.label(inventory.PATH), found.label(inventory.INODE)) == (
                str(self.project.root),
                self.project.inode,
            ):
                self.project.remember_id(found.label(inventory.PROJECT))
                return found.label(inventory.PROJECT)
        return None

    def _identified(self) -> Inventory:
        if (found := self.look()).id:
            return found
        with self.project.lock(".project"):
            if not self.look().id:
                self.project.remember_id(self.project.new_id())
        return self.look()

    def _converge(self, given: Mapping[str, Any], roles: Collection[str], repair: bool) -> ReadyCluster:
        # Bad settings and a missing engine are found before anything is written to the project.
        settings.resolve(self.project.root, {}, given)
        _ = self.engine.api
        with self.project.lock(self.name):
            found = self._identified()
            wanted = self._wanted(found, given)
            layout = found.layout
            if layout and layout.fingerprint == wanted.fingerprint and found.uniform and found.state != "stopped":
                dead = found.not_running(roles)
                if not dead and (not repair or found.flags == wanted.flags):
                    # Docker mounts the generated files again for each copy into a container.
                    if repair or not (self._folder() / "compose.yaml").exists():
                        self._generate(found, wanted)
                    if roles:
                        readiness.wait(self.engine, found.id, layout, roles)
                    return ReadyCluster(found, layout)
                if not repair:
                    raise daemons.death(self.engine, dead[0])
            return self._start(found, wanted)

    def _wanted(self, found: Inventory, given: Mapping[str, Any]) -> _Wanted:
        chosen, flags = settings.resolve(self.project.root, found.flags, given)
        datanodes = chosen.datanodes or found.stored_datanodes or 1
        volumes.check(found, datanodes)
        jobs = self._jobs_folder(chosen)
        override = self.project.root / OVERRIDE_FILE
        image_tag = images.tag(self.engine)
        inputs = {
            **bundled.contents("compose"),
            "settings": msgspec.json.encode(msgspec.structs.replace(chosen, datanodes=datanodes), order="sorted"),
            # A folder that was deleted and made again must be mounted again.
            "mounts": os.fsencode(f"{self.project.root} {jobs} {jobs.stat().st_ino}"),
            "images": image_tag.encode(),
            "override": override.read_bytes() if override.is_file() else b"",
        }
        return _Wanted(chosen, flags, datanodes, image_tag, bundled.digest(inputs))

    def _jobs_folder(self, chosen: Settings) -> Path:
        jobs = (self.project.root / chosen.jobs).resolve()
        try:
            jobs.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(
                f"The jobs folder {jobs} cannot be made: {error.strerror}.", "Name another with `jobs` in hdev.toml."
            ) from error
        return jobs

    def _start(self, found: Inventory, wanted: _Wanted) -> ReadyCluster:
        changed = found.layout is not None and found.layout.fingerprint != wanted.fingerprint
        if found.state == "absent":  # Before minutes of building. Later, only when Compose fails.
            self.engine.require_plugin("compose")
        verb = {"running": "Updating", "degraded": "Repairing"}.get(found.state, "Starting")
        label = "the cluster" if self.name == "default" else f"the cluster {self.name}"
        self.engine.listener(Note(f"{verb} {label} of {self.project.root}"))
        layout = self._generate(found, wanted, make_volumes=True)
        if changed or not found.uniform or any(dead.role not in _INDEPENDENT for dead in found.not_running()):
            # Daemons remember each other's addresses and leases; all starting together is the state we know.
            stop(self.engine, found)

        for attempt in range(3):
            self.engine.listener(Activity("Starting the containers"))
            done = self.engine.command([*self._compose_words(), "up", "--detach", "--remove-orphans"])
            if done.returncode == 0:
                break
            self.engine.require_plugin("compose")
            # Another project took a port meanwhile, or the Compose of a killed hdev is still at work.
            if attempt == 2 or not re.search(r"already (allocated|in use|exists|in progress)|No such", done.stdout):
                raise failure("Docker Compose could not start the cluster", done.stdout)
            time.sleep(1)
            layout = self._generate(self.look(), wanted)
        readiness.wait(self.engine, found.id, layout, readiness.EVERYTHING)
        return ReadyCluster(self.look(), layout)

    def _generate(self, found: Inventory, wanted: _Wanted, make_volumes: bool = False) -> ClusterLayout:
        from hdev.engine import render  # Jinja is slow to import, and a running cluster does not need it.

        chosen = wanted.settings
        sizes = None
        if chosen.profile == "fast" or chosen.memory:
            sizes = sizing.divide(chosen.memory, self.engine.info["MemTotal"] >> 20, chosen.workers, wanted.datanodes)
        jobs = self._jobs_folder(chosen)
        layout = ClusterLayout(
            fingerprint=wanted.fingerprint,
            profile=chosen.profile,
            workers=chosen.workers,
            datanodes=wanted.datanodes,
            ports=self._ports(found),
            image_tag=wanted.image_tag,
            # A rootless engine shows the user's files as root's.
            exec_user="0:0" if self.engine.rootless else f"{jobs.stat().st_uid}:{jobs.stat().st_gid}",
            task_mb=sizes.task_mb if sizes else 1024,
            largest_task_mb=sizes.largest_task_mb if sizes else 6144,  # 8192 less the master's 2048.
            properties=chosen.properties,
        )
        labels = {
            inventory.CLUSTER: found.id,
            inventory.PROJECT: self._project_id or "",
            inventory.NAME: self.name,
            inventory.PATH: str(self.project.root),
            inventory.INODE: self.project.inode,
        }
        user = found.label(inventory.USER) or _daemon_user()  # Stored data must keep its owner.
        stamps = {inventory.FORMAT: str(volumes.FORMAT_VERSION), inventory.HADOOP: images.HADOOP_VERSION}
        python = Python(chosen.python or settings.IMAGE_PYTHON)
        blueprint = render.Blueprint(
            layout=layout,
            sizes=sizes,
            flags=wanted.flags,
            labels=labels,
            volume_labels=labels | stamps | {inventory.USER: user},
            volumes=volumes.names(wanted.datanodes),
            folder=self._folder(),
            jobs=jobs,
            user=user,
            python_bin=python.bin_folder,
        )
        render.write(blueprint)
        if make_volumes:
            images.build(self.engine)
            volumes.create(self.engine, found, blueprint.volumes, blueprint.volume_labels)
            pythons.provide(self.engine, self.project, found.id, layout.image_tag, python)
        return layout

    def _ports(self, found: Inventory) -> dict[str, int]:
        kept = found.layout.ports if found.layout else {}
        gateway = found.services.get("gateway")
        if kept and gateway and gateway.state in ("running", "paused"):
            return kept
        others = (other.layout for other in inventory.survey(self.engine) if other.id != found.id)
        chosen = ports.choose(kept, {port for layout in others if layout for port in layout.ports.values()})
        for name, port in kept.items():
            if chosen[name] != port:
                self.engine.listener(Note(f"Port {port} is now taken, so {name} moves to {chosen[name]}."))
        return chosen

    def _folder(self) -> Path:
        return self.project.generated("clusters", self.name)

    def _compose_words(self) -> list[str]:
        files = [self._folder() / "compose.yaml", self.project.root / OVERRIDE_FILE]
        return [
            "compose",
            # Else COMPOSE_PROJECT_NAME, in the environment or the project's .env, would rename the cluster.
            f"--project-name={self.look().id}",
            f"--project-directory={self.project.root}",
            # The project's .env is none of Compose's business, unless an override may refer to it.
            *([] if files[1].is_file() else [f"--env-file={os.devnull}"]),
            *(f"--file={path}" for path in files if path.is_file()),
        ]


def stop(engine: Engine, found: Inventory) -> None:
    """HDFS has every finished write on disk, so a daemon that lingers is killed."""
    running = [item["Id"] for item in found.containers if item["State"] in ("running", "paused", "restarting")]
    if running:
        engine.listener(Activity("Stopping the containers"))
        engine.listener(Command(("docker", "stop", "-t", "1", *(name[:12] for name in running))))
        with engine.calling() as api:
            _each(running, lambda name: api.stop(name, timeout=1))


def remove(engine: Engine, found: Inventory) -> None:
    """Everything with this cluster's labels, whether or not its folder still exists."""
    engine.listener(Command(("docker", "compose", f"--project-name={found.id}", "down", "--volumes")))
    own = {"label": f"{inventory.COMPOSE_PROJECT}={found.id}"}
    with engine.calling() as api:
        installers = api.containers(all=True, filters={"label": f"{pythons.INSTALLER}={found.id}"})
        containers = [item["Id"] for item in api.containers(all=True, filters=dict(own)) + installers]
        _each(containers, lambda name: api.remove_container(name, force=True, v=True))
        _each([network["Id"] for network in api.networks(filters=dict(own))], api.remove_network)
        names = [volume["Name"] for volume in api.volumes(filters=dict(own))["Volumes"] or []]
        for name in sorted(names, key=lambda name: name.endswith("_namenode")):
            api.remove_volume(name)


def find(engine: Engine, cluster_id: str) -> Inventory:
    clusters = {found.id: found for found in inventory.survey(engine)}
    if cluster_id not in clusters:
        raise UsageError(f"hdev has no cluster with the id {cluster_id}.", "`hdev list` shows the ids.")
    return clusters[cluster_id]


def _each(names: Iterable[str], action: Callable[[str], object]) -> None:
    def act(name: str) -> None:
        with suppress(NotFound):
            action(name)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(act, names))


def _daemon_user() -> str:
    if hasattr(os, "getuid") and os.getuid():
        return f"{os.getuid()}:{os.getgid()}"
    return "1000:1000"
