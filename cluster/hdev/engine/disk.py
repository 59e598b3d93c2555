"""What hdev takes on disk, and giving it back. Everything is found by a mark that only hdev's own has."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any

from docker.errors import APIError

from hdev import scratch
from hdev.engine import images, inventory, pythons, stopping
from hdev.engine.docker_api import Engine
from hdev.engine.inventory import COMPOSE_PROJECT, Inventory
from hdev.events import Activity, Command
from hdev.project import Project

# The Dockerfile's SHELL, which the build cache quotes for each step.
_BUILD_MARK = "from exec /usr/bin/env HDEV_BUILD=1 "


@dataclass(frozen=True)
class Stored:
    """A cluster by its id, one version's images by their tag, or a cache."""

    name: str
    bytes: int
    in_use: bool
    detail: str


@dataclass(frozen=True)
class DiskUse:
    clusters: list[Stored]
    images: list[Stored]
    caches: list[Stored]


def measure(engine: Engine) -> DiskUse:
    return _measured(engine, _ask(engine), inventory.survey(engine))


def clean(engine: Engine, with_clusters: bool) -> DiskUse:
    """Gives what was removed."""
    clusters, before = inventory.survey(engine), measure(engine)
    for found in clusters if with_clusters else ():
        engine.listener(Activity(f"Removing {found.id}"))
        stopping.remove(engine, found)
        _remove_generated_files(found)
    usage = _ask(engine)
    unused = {item.name for item in _measured(engine, usage, inventory.survey(engine)).images if not item.in_use}
    for image in usage["Images"]:
        for name in image["RepoTags"] or ():
            if images.tag_in(name) in unused:
                _remove_image(engine, name)
    if steps := "|".join(step["ID"] for step in _build_steps(usage)):
        engine.listener(Command(("docker", "builder", "prune", "--all", f"--filter=id={steps}")))
        with engine.calling() as api:
            api.prune_builds(filters={"id": steps}, all=True)  # type: ignore[arg-type]
    shutil.rmtree(pythons.cache_folder(), ignore_errors=True)
    with suppress(OSError):  # It may hold files of the user's.
        pythons.cache_folder().parent.rmdir()
    scratch.sweep()
    after = measure(engine)
    left = {item.name for item in (*after.clusters, *after.images, *after.caches)}
    kinds = (before.clusters, before.images, before.caches)
    return DiskUse(*([item for item in kind if item.name not in left] for kind in kinds))


def _ask(engine: Engine) -> dict[str, list[dict[str, Any]]]:
    engine.listener(Activity("Measuring Docker's disk"))
    with engine.calling() as api:
        sizes = api.df()
        # Podman's answer to `df` has neither the images' names nor the volumes' labels.
        named = {"Images": api.images(), "Volumes": api.volumes()["Volumes"] or []}
        containers = api.containers(all=True, size=True)
    measured = {volume["Name"]: volume["UsageData"]["Size"] for volume in sizes["Volumes"] or ()}
    for volume in named["Volumes"]:
        volume["Size"] = max(0, measured.get(volume["Name"], 0))
    return {**named, "Containers": containers, "BuildCache": sizes.get("BuildCache") or []}


def _measured(engine: Engine, usage: dict[str, list[dict[str, Any]]], clusters: Sequence[Inventory]) -> DiskUse:
    by_tag: dict[str, list[dict[str, Any]]] = {}
    for image in usage["Images"]:
        for tag in set(filter(None, map(images.tag_in, image["RepoTags"] or ()))):
            by_tag.setdefault(tag, []).append(image)
    current, used = images.tag(engine), {container["ImageID"] for container in usage["Containers"]}
    versions = [
        Stored(
            tag,
            # The roles' images share all their layers, but for those that the gateway's adds.
            max(image["Size"] for image in members),
            # Any cluster needs this version's at its next start.
            any(image["Id"] in used for image in members) or (tag == current and bool(clusters)),
            "this version's" if tag == current else "another version's or architecture's",
        )
        for tag, members in by_tag.items()
    ]
    return DiskUse([_cluster(found, usage) for found in clusters], versions, _caches(usage))


def _cluster(found: Inventory, usage: dict[str, list[dict[str, Any]]]) -> Stored:
    with_label = {
        kind: [item for item in usage[kind] if (item["Labels"] or {}).get(COMPOSE_PROJECT) == found.id]
        for kind in ("Containers", "Volumes")
    }
    sizes = [item.get("SizeRw") or 0 for item in with_label["Containers"]]
    sizes += [item["Size"] for item in with_label["Volumes"]]
    return Stored(found.id, sum(sizes), True, f"{found.state}, of {found.label(inventory.PATH)}")


def _caches(usage: dict[str, list[dict[str, Any]]]) -> list[Stored]:
    caches = []
    if steps := _build_steps(usage):
        own_bytes = sum(step["Size"] for step in steps if not step["Shared"])  # The others are the images' layers.
        caches.append(Stored("build", own_bytes, False, "hdev's steps in Docker's build cache"))
    if saved := [path for path in pythons.cache_folder().rglob("*") if path.is_file()]:
        size = sum(path.stat().st_size for path in saved)
        caches.append(Stored("pythons", size, False, f"Pythons and packages in {pythons.cache_folder()}"))
    return caches


def _build_steps(usage: dict[str, list[dict[str, Any]]]) -> list[dict[str, Any]]:
    return [step for step in usage["BuildCache"] if _BUILD_MARK in step["Description"]]


def _remove_image(engine: Engine, name: str) -> None:
    """By name and without force, so that it stays under any name that the user gave it."""
    engine.listener(Command(("docker", "rmi", name)))
    with engine.calling() as api:
        try:
            api.remove_image(name)
        except APIError as error:
            if error.status_code not in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):
                raise


def _remove_generated_files(found: Inventory) -> None:
    project = Project(Path(found.label(inventory.PATH)))
    if (marker := project.marker()) and marker.id == found.label(inventory.PROJECT):
        shutil.rmtree(project.root / ".hdev", ignore_errors=True)
