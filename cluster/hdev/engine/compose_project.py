"""A cluster's generated Compose project, under `.hdev/`."""

import os
import subprocess
from pathlib import Path

import msgspec

from hdev.engine import inventory, volumes
from hdev.engine.docker_api import Engine
from hdev.engine.inventory import ClusterLayout, Inventory
from hdev.engine.wanted import OVERRIDE_FILE, Wanted
from hdev.project import Project


class ComposeProject(msgspec.Struct, frozen=True):
    engine: Engine
    project: Project
    owner: dict[str, str]

    @property
    def folder(self) -> Path:
        return self.project.generated("clusters", self.owner[inventory.NAME])

    @property
    def is_written(self) -> bool:
        return (self.folder / "compose.yaml").is_file()

    def write(self, found: Inventory, wanted: Wanted, layout: ClusterLayout) -> None:
        from hdev.engine import render  # Jinja is slow to import, and a running cluster does not need it.

        # A copy, so that `hdev compose` applies no edit either.
        override = self.folder / OVERRIDE_FILE
        if wanted.applied.override:
            override.write_bytes(wanted.applied.override)
        else:
            override.unlink(missing_ok=True)
        stamps = volumes.stamps(found)
        blueprint = render.Blueprint(
            layout=layout,
            sizes=wanted.sizes(self.engine),
            labels=self.owner,
            volume_labels=self.owner | stamps,
            volumes=volumes.names(layout.datanodes),
            folder=self.folder,
            jobs=wanted.jobs,
            user=stamps[inventory.USER],
            python_bin=wanted.python.bin_folder,
        )
        render.write(blueprint)

    def words(self, found: Inventory) -> list[str]:
        """The start of a `docker compose` command line."""
        override = self.folder / OVERRIDE_FILE
        if not override.is_file() and not found.record.applied:  # An earlier hdev made no copy.
            override = self.project.root / OVERRIDE_FILE
        return [
            "compose",
            # Else COMPOSE_PROJECT_NAME, in the environment or the project's .env, would rename the cluster.
            f"--project-name={found.id}",
            f"--project-directory={self.project.root}",
            f"--file={self.folder / 'compose.yaml'}",
            # The project's .env is none of Compose's business, unless an override may refer to it.
            f"--file={override}" if override.is_file() else f"--env-file={os.devnull}",
        ]

    def up(self, found: Inventory, *words: str) -> "subprocess.CompletedProcess[str]":
        return self.engine.command([*self.words(found), "up", "--detach", *words])
