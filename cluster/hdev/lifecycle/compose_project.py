"""A cluster's generated Compose project, under `.hdev/`."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import msgspec

from hdev.docker.addresses import Addresses
from hdev.docker.engine import Engine, failure
from hdev.errors import UsageError
from hdev.lifecycle import inventory, volumes
from hdev.lifecycle.desired import OVERRIDE_FILE, DesiredState
from hdev.lifecycle.inventory import ClusterLayout, ClusterState
from hdev.project.folder import Project, replace_file
from hdev.services import table
from hdev.services.kerberos import KDC


class ComposeProject(msgspec.Struct, frozen=True):
    engine: Engine
    project: Project
    owner_labels: dict[str, str]

    @property
    def folder(self) -> Path:
        return self.project.generated("clusters", self.owner_labels[inventory.NAME])

    @property
    def is_written(self) -> bool:
        return (self.folder / "compose.yaml").is_file()

    def write(self, state: ClusterState, desired: DesiredState, layout: ClusterLayout) -> None:
        from hdev.lifecycle import render  # Jinja is slow to import, and a running cluster needs no templates.

        # Compose reads a copy of the override, so that `hdev compose` does not apply later edits.
        override = self.folder / OVERRIDE_FILE
        if desired.applied.override:
            override.write_bytes(desired.applied.override)
        else:
            override.unlink(missing_ok=True)
        stamps, sizes = volumes.stamps(self.engine, state), desired.sizes(self.engine)
        services, python_bin = desired.services | state.started_services, desired.python.bin_folder
        blueprint = render.Blueprint(layout, sizes, self.owner_labels, stamps, desired.jobs, python_bin, services)
        replace_file(self.folder / "compose.yaml", render.compose_file(blueprint).encode())

    def write_for_the_host(self, layout: ClusterLayout) -> Path:
        """Writes the settings for an HDFS client on the host, and returns the folder for HADOOP_CONF_DIR."""
        from hdev.lifecycle import render

        folder = self.project.generated("clusters", self.owner_labels[inventory.NAME], "client")
        for name, text in render.for_the_host(layout, Addresses(layout.ports)).items():
            replace_file(folder / name, text.encode())
        return folder

    def user_services(self, state: ClusterState, desired: DesiredState) -> dict[str, bool]:
        """Returns the user's services, as `ClusterLayout.own` has them. Raises if Compose refuses the override."""
        if not desired.applied.override:
            return {}
        daemons = table.containers(
            desired.datanodes, desired.applied.settings.workers, table.described(desired.services)
        )
        outline = {
            "services": {name: {"image": "hdev"} for name in daemons},
            "volumes": {name: {} for name in volumes.names(desired.datanodes, desired.services)},
        }
        files = {"outline.json": json.dumps(outline).encode(), OVERRIDE_FILE: desired.applied.override}
        with tempfile.TemporaryDirectory(dir=self.folder) as drafts:
            for name, data in files.items():
                Path(drafts, name).write_bytes(data)
            words = [*self._first_words(state), *(f"--file={Path(drafts, name)}" for name in files)]
            done = self.engine.command([*words, "config", "--format=json"], stderr=subprocess.PIPE)
        if done.returncode:
            self.engine.require_plugin("compose")
            complaint = done.stderr.replace(drafts + os.sep, "")
            raise UsageError(
                *failure(f"Compose refuses {OVERRIDE_FILE}", complaint, "Correct it. Nothing was changed.").args
            )
        described = json.loads(done.stdout)["services"]
        for name in (name for name, role in daemons.items() if role.is_on_top or role is KDC):
            if described[name].get("image") != "hdev" or "build" in described[name]:
                raise UsageError(
                    f"{OVERRIDE_FILE} has a service named {name}, which is the name of one of hdev's containers.",
                    "Give your service another name. Nothing was changed.",
                )
        for name, service in described.items():
            roles = [daemons[other].name for other in service.get("depends_on", ()) if other in daemons]
            if name not in daemons and (absent := table.services_of(roles) - desired.services):
                raise UsageError(
                    f"{name} in {OVERRIDE_FILE} depends on the service {min(absent)}, which hdev would not start.",
                    f'Add "{min(absent)}" to `services` in hdev.toml.',
                )
        return {
            name: bool(service.get("healthcheck") or service.get("ports"))
            for name, service in described.items()
            if name not in daemons and 0 not in (service.get("scale"), service.get("deploy", {}).get("replicas"))
        }

    def words(self, state: ClusterState) -> list[str]:
        """Returns the start of a `docker compose` command line."""
        override = self.folder / OVERRIDE_FILE
        return [
            *self._first_words(state),
            f"--file={self.folder / 'compose.yaml'}",
            # Compose reads the project's .env only if there is an override, which may use its variables.
            f"--file={override}" if override.is_file() else f"--env-file={os.devnull}",
        ]

    def up(self, state: ClusterState, *words: str) -> "subprocess.CompletedProcess[str]":
        return self.engine.command([*self.words(state), "up", "--detach", *words])

    def _first_words(self, state: ClusterState) -> list[str]:
        # Without --project-name, a COMPOSE_PROJECT_NAME in the environment or in .env would rename the cluster.
        return ["compose", f"--project-name={state.id}", f"--project-directory={self.project.root}"]
