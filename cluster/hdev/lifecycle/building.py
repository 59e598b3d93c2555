"""Builds the images with buildx."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

from hdev.docker import host_network, relay
from hdev.docker.engine import Engine, failure
from hdev.events import Activity, Note
from hdev.lifecycle import images
from hdev.model import bundled

_PIP_VARIABLE, _MAVEN_VARIABLE = "HDEV_PIP_CONF", "HDEV_MAVEN_SETTINGS"
_STAGES = {
    "tools": "Installing Java and Maven",
    "jars": "Fetching Hadoop's jars",
    "java": "Making the Java runtime",
    "runtime": "Adding Python and the class archive",
    "base": "Adding hdev's scripts",
    "hive_jars": "Fetching Hive's jars",
    "hive_classes": "Making an archive of Hive's classes",
    "kerberos": "Installing MIT Kerberos",
    "web": "Adding the gateway's web server",
}


def build(engine: Engine, roles: Collection[str], platform: str | None = None) -> list[str]:
    """Builds the missing images of those roles, and returns the names of all their images."""
    image_tag, architecture = images.tag(engine, platform), images.architecture(engine, platform)
    if missing := images.missing_roles(engine, image_tag, roles):
        engine.require_plugin("buildx")
        what = f"image {missing[0]}" if len(missing) == 1 else f"images of Hadoop {images.HADOOP_VERSION}"
        engine.listener(Note(f"Building the {what}. This takes a few minutes, once."))
        native = images.base() if architecture == engine.architecture else images.DEFAULT_BASE
        words = _command(architecture, native)
        with relay.of_ports(engine, native, host_network.loopback_ports()):
            for role in missing:
                _run(engine, [*words, f"--target={role}", f"--tag={images.name(role, image_tag)}"])
    return [images.name(role, image_tag) for role in roles]


def _command(architecture: str, native_image: str) -> list[str]:
    # The context comes on stdin: a confined `docker`, as from a snap, cannot see hdev's temporary folders.
    words = ["buildx", "build", "-", "--load", "--progress=plain", f"--platform=linux/{architecture}", "--network=host"]
    words += [f"--build-arg=BASE_IMAGE={images.base()}", f"--build-arg=NATIVE_IMAGE={native_image}"]
    words += [f"--build-arg={variable}" for variable in host_network.proxy_variables()]
    # The settings go through variables: they may hold passwords, and a killed hdev would leave a file behind.
    words.append(f"--secret=id=pip,env={_PIP_VARIABLE}")
    if host_network.maven_settings():
        words.append(f"--secret=id=maven,env={_MAVEN_VARIABLE}")
    if certificates := host_network.certificates():
        quoted = str(certificates).replace('"', '""')  # The option is a line of CSV.
        words.append(f'--secret=id=ca,"src={quoted}"')
    return words


def _run(engine: Engine, words: list[str]) -> None:
    variables = {
        _PIP_VARIABLE: host_network.pip_settings(),
        _MAVEN_VARIABLE: host_network.maven_settings(),
        # This is the engine's own builder. A builder that the user selected may not see the engine's images or network.
        "BUILDX_BUILDER": engine.context_name,
    }
    pending: dict[str, str] = {}
    shown: set[str] = set()  # Docker repeats a step's title whenever the output returns to that step.
    lines = []
    with engine.started(words, variables) as build:
        with suppress(BrokenPipeError), build.stdin:  # If the build has ended, its output says why.
            build.stdin.write(bundled.packed(images.context()))
        for raw in build.stdout:
            lines.append(line := raw.decode(errors="replace").rstrip())
            if step := re.match(r"(#\d+) \[(?:\S+ )?(\w+) +(\d+/\d+)\] RUN", line):
                pending[step[1]] = f"{_STAGES.get(step[2], step[2])} (step {step[3]})"
            elif (output := re.match(r"(#\d+) \d", line)) and output[1] in pending.keys() - shown:
                shown.add(output[1])
                engine.listener(Activity(pending[output[1]]))
    if build.returncode:
        cure = "Check the network and any proxy, then type `hdev build` again."
        raise failure("The images could not be built", "\n".join(of_failed_step(lines)), cure)


def of_failed_step(lines: Sequence[str]) -> Sequence[str]:
    """Returns the output of the build step that failed. The end of buildx's output only quotes the Dockerfile."""
    error = next((line for line in lines if re.match(r"#\d+ ERROR", line)), None)
    if not error:
        return lines
    printed = re.compile(rf"{error.split()[0]} \d+\.\d+ (.*)")
    return [match[1] for match in map(printed.match, lines) if match] or [error.partition(" ")[2]]
