"""The state in which a cluster should start: from the project's files as they are now, or as they were last applied."""

import os
from collections.abc import Collection
from pathlib import Path

import msgspec

from hdev.docker.engine import Engine
from hdev.errors import UsageError
from hdev.lifecycle import images, sizing, volumes
from hdev.lifecycle.inventory import Applied, ClusterLayout, ClusterState
from hdev.model import bundled
from hdev.model.python import IMAGE_PYTHON, Python
from hdev.model.version import VERSION
from hdev.project.folder import Project
from hdev.project.settings import StoredFlags
from hdev.services.kerberos import KERBEROS, require_hdfs_alone

OVERRIDE_FILE = "hdev.override.yaml"


class DesiredState(msgspec.Struct, frozen=True):
    applied: Applied
    flags: StoredFlags
    datanodes: int
    jobs: Path
    image_tag: str
    fingerprint: str
    # The services of the settings, and those that the present command needs.
    services: frozenset[str]

    def needing(self, services: Collection[str]) -> "DesiredState":
        if KERBEROS.name in self.services:
            cure = "To run jobs, turn `security` off and type `hdev up`, which keeps the data. Or use another project."
            require_hdfs_alone(services, "This command needs", cure)
        return msgspec.structs.replace(self, services=self.services | (set(services) - {KERBEROS.name}))

    @property
    def python(self) -> Python:
        return Python(self.applied.settings.python or IMAGE_PYTHON)

    def sizes(self, engine: Engine) -> sizing.Sizes | None:
        return sizing.for_settings(self.applied.settings, engine.memory_mb, self.datanodes, self.services)

    def layout(
        self, engine: Engine, ports: dict[str, int], record_volume: str, own: dict[str, bool], copies_jobs: bool
    ) -> ClusterLayout:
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
            release=VERSION,
            copies_jobs=copies_jobs,
            first_services=tuple(sorted(self.services)),
        )


def desired_state(
    engine: Engine, project: Project, state: ClusterState, applied: Applied, flags: StoredFlags, datanodes: int
) -> DesiredState:
    """Returns the desired state for those settings. Makes the jobs folder, and refuses volumes that do not fit."""
    volumes.check(state, datanodes)
    jobs = (project.root / applied.settings.jobs).resolve()
    try:
        jobs.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"The jobs folder {jobs} cannot be made: {error.strerror}.", "Name another with `jobs` in hdev.toml."
        ) from error

    image_tag = images.tag(engine)
    in_effect = msgspec.structs.replace(applied.settings, datanodes=datanodes, images=None, services=())
    inputs = {
        **bundled.contents("compose"),
        "settings": msgspec.json.encode(in_effect, order="sorted"),
        # A folder that was deleted and made again must be mounted again.
        "mounts": os.fsencode(f"{project.root} {jobs} {jobs.stat().st_ino}"),
        "images": image_tag.encode(),
        "override": applied.override,
    }
    services = applied.settings.all_services
    return DesiredState(applied, flags, datanodes, jobs, image_tag, bundled.digest(inputs), services)
