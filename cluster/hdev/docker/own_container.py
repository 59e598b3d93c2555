"""A container for one driver or command. It is a copy of another container of the cluster, without the data."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from docker.errors import APIError, NotFound

from hdev.docker.engine import Engine
from hdev.docker.exec_session import ExecStream
from hdev.events import Command

# Its value is the cluster's id.
DRIVER_LABEL = "hdev.driver"
_COPIED_SETTINGS = ("ExtraHosts", "Sysctls", "Ulimits", "SecurityOpt", "CapDrop", "CapAdd", "Init")


def start(
    engine: Engine, original: str, cluster_id: str, mounted: Collection[str], more_mb: int, words: Sequence[str]
) -> tuple[str, ExecStream]:
    """Starts the command in a container that removes itself, and returns the container's id and the streams.

    The container has the original's volumes at the `mounted` paths, and `more_mb` above the original's memory limit.
    """
    with engine.calling() as api:
        facts = api.inspect_container(original)
        config, settings = facts["Config"], facts["HostConfig"]
        mounts = (mount for mount in facts["Mounts"] if mount["Destination"] in mounted)
        binds = [f"{mount['Name']}:{mount['Destination']}:{'rw' if mount['RW'] else 'ro'}" for mount in mounts]
        limit = settings["Memory"] and settings["Memory"] + (more_mb << 20)
        own_settings = {name: settings.get(name) for name in _COPIED_SETTINGS}
        own_settings["NetworkMode"] = _network(facts, cluster_id)
        own_settings |= {"Binds": binds, "Memory": limit, "MemorySwap": limit, "AutoRemove": True}
        # With StdinOnce, the command's stdin closes when hdev's connection does, however hdev ends.
        streams = dict.fromkeys(("OpenStdin", "StdinOnce", "AttachStdin", "AttachStdout", "AttachStderr"), True)
        own_config = {name: config[name] for name in ("Image", "User", "WorkingDir")} | streams
        own_config["Env"] = [pair for pair in config["Env"] if not pair.startswith("HDEV_ROLE=")] + ["HDEV_ROLE=driver"]
        command = ["hdev-start", "driver", *words]
        own_config |= {"Cmd": command, "Labels": {DRIVER_LABEL: cluster_id}}
        own_config["HostConfig"] = own_settings | {"LogConfig": {"Type": "none"}}
        engine.listener(Command(("docker", "run", "--rm", "--interactive", config["Image"], *command)))
        container = api.create_container_from_config(own_config)["Id"]  # type: ignore[no-untyped-call]
        try:
            stream = ExecStream(api.attach_socket(container, dict.fromkeys(("stdin", "stdout", "stderr", "stream"), 1)))
            api.start(container)
        except BaseException:
            with suppress(APIError):
                api.remove_container(container, force=True)
            raise
    return container, stream


def _network(facts: Mapping[str, Any], cluster_id: str) -> str:
    """Returns the container's network. Its `NetworkMode` would not do, since Podman gives "bridge" for any network."""
    names, usual = list(facts["NetworkSettings"]["Networks"]), f"{cluster_id}_default"
    return usual if usual in names else names[0]  # hdev.override.yaml may add networks, or rename the usual network.


def remove_labelled(engine: Engine, cluster_id: str, *labels: str) -> None:
    """Removes the cluster's containers with those labels. One that was never started does not remove itself."""
    with engine.calling() as api:
        for label in labels:
            for container in api.containers(all=True, filters={"label": f"{label}={cluster_id}"}):
                engine.listener(Command(("docker", "rm", "--force", container["Id"][:12])))
                try:
                    api.remove_container(container["Id"], force=True)
                except APIError:  # The container is removing itself.
                    with suppress(NotFound):
                        api.wait(container["Id"], timeout=60, condition="removed")
