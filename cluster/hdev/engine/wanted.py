"""What a cluster should be started with: the project's files as they are now, or as they were last applied."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from hdev import bundled, settings
from hdev.engine import images, sizing, volumes
from hdev.engine.docker_api import Engine
from hdev.engine.inventory import Applied, ClusterLayout, Inventory
from hdev.errors import UsageError
from hdev.jobs.python import Python
from hdev.project import Project
from hdev.settings import HeldFlags

OVERRIDE_FILE = "hdev.override.yaml"


class Wanted(msgspec.Struct, frozen=True):
    applied: Applied
    flags: HeldFlags
    datanodes: int
    jobs: Path
    image_tag: str
    fingerprint: str

    @property
    def python(self) -> Python:
        return Python(self.applied.settings.python or settings.IMAGE_PYTHON)

    def sizes(self, engine: Engine) -> sizing.Sizes | None:
        return sizing.for_settings(self.applied.settings, engine.memory_mb, self.datanodes)

    def layout(self, engine: Engine, ports: dict[str, int], record_volume: str, own: dict[str, bool]) -> ClusterLayout:
        chosen, jobs = self.applied.settings, self.jobs.stat()
        task_mb, largest_task_mb = sizing.task_limits(self.sizes(engine))
        return ClusterLayout(
            fingerprint=self.fingerprint,
            profile=chosen.profile,
            workers=chosen.workers,
            datanodes=self.datanodes,
            ports=ports,
            image_tag=self.image_tag,
            task_mb=task_mb,
            largest_task_mb=largest_task_mb,
            properties=chosen.properties,
            jobs_inode=jobs.st_ino,
            record_volume=record_volume,
            own=own,
        )


def from_files(engine: Engine, project: Project, found: Inventory, held: HeldFlags, given: Mapping[str, Any]) -> Wanted:
    chosen, flags = settings.resolve(project.root, held, given)
    override = project.root / OVERRIDE_FILE
    applied = Applied(chosen, override.read_bytes() if override.is_file() else b"")
    return _wanted(engine, project, found, applied, flags, chosen.datanodes or found.stored_datanodes or 1)


def as_before(engine: Engine, project: Project, found: Inventory) -> Wanted:
    """From the files only for a cluster that has no record of a start."""
    applied = found.record.applied
    if not applied:
        return from_files(engine, project, found, found.flags, {})
    datanodes = max(applied.settings.datanodes or 1, found.stored_datanodes)
    return _wanted(engine, project, found, applied, found.flags, datanodes)


def _wanted(
    engine: Engine, project: Project, found: Inventory, applied: Applied, flags: HeldFlags, datanodes: int
) -> Wanted:
    volumes.check(found, datanodes)
    jobs = _make_jobs_folder((project.root / applied.settings.jobs).resolve())
    image_tag = images.tag(engine)
    in_effect = msgspec.structs.replace(applied.settings, datanodes=datanodes, images=None)
    inputs = {
        **bundled.contents("compose"),
        "settings": msgspec.json.encode(in_effect, order="sorted"),
        # A folder that was deleted and made again must be mounted again.
        "mounts": os.fsencode(f"{project.root} {jobs} {jobs.stat().st_ino}"),
        "images": image_tag.encode(),
        "override": applied.override,
    }
    return Wanted(applied, flags, datanodes, jobs, image_tag, bundled.digest(inputs))


def _make_jobs_folder(jobs: Path) -> Path:
    try:
        jobs.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"The jobs folder {jobs} cannot be made: {error.strerror}.", "Name another with `jobs` in hdev.toml."
        ) from error
    return jobs
