"""Builds the images. A tag holds a hash of the build's inputs, so only a changed input rebuilds."""

import os
import re
import tempfile
from functools import cache
from pathlib import Path

from hdev import bundled
from hdev.engine import host_network
from hdev.engine.docker_api import Engine, failure
from hdev.errors import UsageError
from hdev.events import Activity, Note

ROLES = ("namenode", "datanode", "resourcemanager", "nodemanager", "historyserver", "gateway")
HADOOP_VERSION = "3.4.2"
_DEFAULT_BASE = "debian:bookworm-slim"
_PIP_VARIABLE = "HDEV_PIP_CONF"
_STAGES = {
    "jars": "Fetching Hadoop's jars",
    "java": "Making the Java runtime",
    "base": "Adding Python and the class archive",
    "gateway": "Adding the gateway's web server",
}


@cache
def _context() -> dict[str, bytes]:
    return {name: data for name, data in bundled.contents("images").items() if not name.endswith(".py")}


def architecture(engine: Engine, platform: str | None = None) -> str:
    platform = platform or os.environ.get("DOCKER_DEFAULT_PLATFORM")
    if not platform:
        return engine.architecture
    if not (match := re.fullmatch(r"linux/(amd64|arm64)(/v\d)?", platform)):
        raise UsageError(f"The platform cannot be {platform!r}.", "Choose linux/amd64 or linux/arm64.")
    return match[1]


def tag(engine: Engine, platform: str | None = None) -> str:
    return f"{bundled.digest({**_context(), 'base': _base().encode()})}-{architecture(engine, platform)}"


def name(role: str, image_tag: str) -> str:
    return f"hdev-{role}:{image_tag}"


def build(engine: Engine, platform: str | None = None) -> list[str]:
    """Builds the images that are missing, and names them all."""
    image_tag = tag(engine, platform)
    with engine.calling() as api:
        present = {known for image in api.images(f"hdev-*:{image_tag}") for known in image["RepoTags"] or ()}
    if missing := [role for role in ROLES if name(role, image_tag) not in present]:
        engine.require_plugin("buildx")
        engine.listener(Note(f"Building the images of Hadoop {HADOOP_VERSION}. This takes a few minutes, once."))
        with tempfile.TemporaryDirectory(prefix="hdev-build-") as scratch:
            words = _build_command(Path(scratch), architecture(engine, platform), engine.architecture)
            for role in missing:
                _run_build(engine, [*words, f"--target={role}", f"--tag={name(role, image_tag)}"])
    return [name(role, image_tag) for role in ROLES]


def _base() -> str:
    return os.environ.get("HDEV_BASE_IMAGE") or _DEFAULT_BASE


def _build_command(context: Path, target: str, native: str) -> list[str]:
    for relative, data in _context().items():
        path = context / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    for path in context.rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)
    words = ["buildx", "build", str(context), "--load", "--progress=plain", f"--platform=linux/{target}"]
    # The host's network reaches a proxy or a mirror that listens on 127.0.0.1.
    words += ["--network=host", f"--build-arg=BASE_IMAGE={_base()}"]
    words += [f"--build-arg=NATIVE_IMAGE={_base() if target == native else _DEFAULT_BASE}"]
    words += [f"--build-arg={variable}" for variable in host_network.proxy_variables()]
    # No copy of these is made: they may hold passwords, and a killed hdev would leave it behind.
    words.append(f"--secret=id=pip,env={_PIP_VARIABLE}")
    for secret, source in {"ca": host_network.certificates(), "maven": host_network.maven_settings()}.items():
        if source:
            quoted = str(source).replace('"', '""')  # The option is a line of CSV.
            words.append(f'--secret=id={secret},"src={quoted}"')
    return words


def _run_build(engine: Engine, words: list[str]) -> None:
    pending: dict[str, str] = {}
    shown: set[str] = set()  # Docker repeats a step's title each time that it turns back to it.
    lines = []
    with engine.started(words, {_PIP_VARIABLE: host_network.pip_settings()}) as build:
        for raw in build.stdout:
            lines.append(line := raw.decode(errors="replace"))
            if step := re.match(r"(#\d+) \[(?:\S+ )?(\w+) +(\d+/\d+)\] RUN", line):
                pending[step[1]] = f"{_STAGES.get(step[2], step[2])} (step {step[3]})"
            elif (output := re.match(r"(#\d+) \d", line)) and output[1] in pending.keys() - shown:
                shown.add(output[1])
                engine.listener(Activity(pending[output[1]]))
    if build.returncode:
        cure = "Check the network, then type `hdev build` again."
        raise failure("The images could not be built", "".join(lines), cure)
