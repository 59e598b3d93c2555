"""Names and finds hdev's images. A tag holds a hash of the build's inputs, so only a changed input needs new images."""

import os
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from docker import APIClient
from docker.errors import NotFound

from hdev.docker.engine import Engine
from hdev.errors import UsageError
from hdev.model import bundled
from hdev.services.table import ROLES

ARCHITECTURES = ("amd64", "arm64")
HADOOP_VERSION = "3.4.2"
DEFAULT_BASE = "debian:bookworm-slim"
# Each run sends the task scripts itself, and only `make check` reads the Java projects' POMs and tests.
_NOT_BUILT_IN = ("task/", "__init__.py", "java/pom.xml", "java/src/test/", "hive/java/pom.xml")
# The task wrapper is built in too, so that no run has to compile it.
_TASK_WRAPPER = ("task/hdev_launcher/", "task/hdev_supervisor/")
# Podman puts a registry before every name. Labels would not do: a user's image inherits those of its base.
_NAME = re.compile(rf"(?:localhost/|docker\.io/library/)?hdev-(?:{'|'.join(ROLES)}):([0-9a-f]{{12}}-(?:amd64|arm64))")


@cache
def context() -> dict[str, bytes]:
    files = bundled.contents("images").items()
    return {name: data for name, data in files if name.startswith(_TASK_WRAPPER) or not name.startswith(_NOT_BUILT_IN)}


def base() -> str:
    return os.environ.get("HDEV_BASE_IMAGE") or DEFAULT_BASE


def architecture(engine: Engine, platform: str | None = None) -> str:
    platform = platform or os.environ.get("DOCKER_DEFAULT_PLATFORM")
    if not platform:
        return engine.architecture
    if not (match := re.fullmatch(r"linux/(amd64|arm64)(/v\d)?", platform)):
        raise UsageError(f"The platform cannot be {platform!r}.", "Choose linux/amd64 or linux/arm64.")
    return match[1]


def tag(engine: Engine, platform: str | None = None) -> str:
    return f"{bundled.digest({**context(), 'base': base().encode()})}-{architecture(engine, platform)}"


def name(role: str, image_tag: str) -> str:
    return f"hdev-{role}:{image_tag}"


def tag_in(image_name: str) -> str | None:
    """Returns the tag in the name of an image of any release of hdev, or None for any other name."""
    match = _NAME.fullmatch(image_name)
    return match[1] if match else None


def missing_roles(engine: Engine, image_tag: str, roles: Iterable[str]) -> list[str]:
    with engine.calling() as api:
        return [role for role in roles if _config(api, name(role, image_tag)) is None]


def present(engine: Engine) -> dict[str, dict[str, Any]]:
    """Returns hdev's images of every release, by their names."""
    with engine.calling() as api:
        named = {repo_tag: image for image in api.images() for repo_tag in image["RepoTags"] or () if tag_in(repo_tag)}
        configs = {repo_tag: _config(api, image["Id"]) or {} for repo_tag, image in named.items()}
    # Someone else's image may have been given one of hdev's names.
    return {
        repo_tag: image for repo_tag, image in named.items() if "hdev-start" in (configs[repo_tag].get("Cmd") or ())
    }


def _config(api: APIClient, image: str) -> dict[str, Any] | None:
    """Returns an image's configuration, or None if the engine has no such image."""
    try:
        return api.inspect_image(image).get("Config") or {}  # type: ignore[no-untyped-call]
    except NotFound:
        return None
