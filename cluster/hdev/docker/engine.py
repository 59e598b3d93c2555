"""Connects to the Docker engine, runs `docker` commands, and explains their failures."""

import os
import re
import selectors
import shutil
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import docker
import requests
from docker.constants import MINIMUM_DOCKER_API_VERSION
from docker.context import Context, ContextAPI
from docker.errors import APIError, DockerException
from docker.utils import version_lt

from hdev.docker.host_network import proxy_variables, without_passwords
from hdev.errors import ClusterError, DiskFull, tells_of_full_disk
from hdev.events import Command, Listener

_UNSHARED_CURE = (
    "Share the folder with Docker's virtual machine (Docker Desktop: Settings, Resources, File sharing; Colima: "
    "`colima start --mount FOLDER:w`), or move the project under your home folder, which is shared by default."
)
_KILL_MARKED = 'grep -lsF "$0" /proc/[0-9]*/environ | cut -d / -f 3 | xargs kill -KILL'
_SIGNS_OF_A_CONTAINER = ("/.dockerenv", "/run/.containerenv")
# Later API versions drop fields that hdev reads. An engine still sends them to a client that asks for this version.
NEWEST_KNOWN_API = "1.51"
# Docker, Docker Desktop and Podman each report a folder that they cannot mount in their own words.
_UNSEEN = re.compile(
    r"(?i)bind source path does not exist: (.*)|mounts denied:(?:\s+the path (.*?) is not)?|statfs (.*): no such"
)
# OpenSSL, apt, Java and Go each report an untrusted certificate in their own words.
_UNTRUSTED = re.compile(r"certificate.verif|pkix path|x509: |self.signed certificate|local issuer|unknownissuer")


class Engine:
    def __init__(self, listener: Listener) -> None:
        self.listener = listener
        self._standalone: dict[str, bool] = {}

    @cached_property
    def api(self) -> docker.APIClient:
        """Returns a client for the API version of the engine that is nearest to `NEWEST_KNOWN_API`."""
        newest, oldest = self._version["ApiVersion"], self._version.get("MinAPIVersion")
        if oldest and version_lt(NEWEST_KNOWN_API, oldest):
            return _client(oldest)
        return _client(newest if version_lt(newest, NEWEST_KNOWN_API) else NEWEST_KNOWN_API)

    @cached_property
    def _version(self) -> dict[str, Any]:
        if not shutil.which("docker"):
            raise ClusterError(
                "Docker is not installed: there is no `docker` command on the PATH.",
                "Install Docker Desktop or Docker Engine, from https://docs.docker.com/get-docker/.",
            )
        address = _address()
        if address.startswith("ssh:"):
            raise ClusterError(
                f"hdev cannot use the Docker engine at {address}, which is reached by ssh.",
                "Run hdev on that host, or give the engine's TCP address as DOCKER_HOST=tcp://HOST:PORT.",
            )
        try:
            with _client(MINIMUM_DOCKER_API_VERSION) as api:
                return dict(api.version(api_version=False))
        except (DockerException, requests.RequestException) as error:
            if "Permission denied" in str(error):
                raise ClusterError(
                    f"You have no permission to use Docker at {address}.",
                    "Join its group with `sudo usermod -aG docker $USER` and log in again, or use rootless Docker.",
                ) from error
            raise ClusterError(
                f"Docker is not running: nothing answers at {address}.",
                "Start it (open Docker Desktop, `colima start`, or `sudo systemctl start docker`). "
                "If it runs elsewhere, `docker context ls` shows the choices.",
            ) from error

    @contextmanager
    def calling(self) -> Iterator[docker.APIClient]:
        """Yields the API client, and turns the client's exceptions into `ClusterError`."""
        try:
            yield self.api
        except APIError as error:
            raise failure("Docker refused a request", str(error.explanation)) from error
        except requests.RequestException as error:
            raise ClusterError("Docker stopped answering.", "Check that it runs, then type `hdev up`.") from error

    @cached_property
    def info(self) -> dict[str, Any]:
        with self.calling() as api:
            return dict(api.info())

    @property
    def memory_mb(self) -> int:
        return int(self.info["MemTotal"]) >> 20

    @property
    def architecture(self) -> str:
        return str(self._version["Arch"])

    @property
    def rootless(self) -> bool:
        return any("rootless" in option for option in self.info.get("SecurityOptions") or [])

    @property
    def context_name(self) -> str:
        return "default" if os.environ.get("DOCKER_HOST") else str(_context().Name)

    @cached_property
    def may_be_elsewhere(self) -> bool:
        """Returns whether the engine may have another 127.0.0.1 than hdev, and other folders."""
        return sys.platform != "win32" and (_tcp_host() is not None or _is_in_container_without_engine())

    @property
    def shares_network(self) -> bool:
        """Returns whether a port that the engine publishes is open here, as in a container on the host's network."""
        try:
            socket.create_server((_tcp_host() or "127.0.0.1", 0)).close()  # Only an address of this machine works.
        except OSError:
            return False
        return bool(self.info["Name"] == socket.gethostname())

    @property
    def caller(self) -> str:
        """Returns a name for the place where hdev runs, if several places may share the engine."""
        return socket.gethostname() if self.may_be_elsewhere else ""

    def sees(self, file: Path, image: str) -> bool:
        """Returns whether the engine can mount that file of this machine."""
        quoted = str(file).replace('"', '""')  # The option is a line of CSV.
        words = ["run", "--rm", "--network=none", f'--mount=type=bind,"source={quoted}",target=/seen', image]
        return self.command([*words, "test", "-f", "/seen"]).returncode == 0

    def command_line(self, words: Sequence[str]) -> list[str]:
        """Returns the command line for those words. `docker` does not find the plugins that Homebrew installs."""
        name = words[0]
        if name in ("compose", "buildx") and name not in self._standalone:
            self._standalone[name] = (
                shutil.which(f"docker-{name}") is not None
                and _version_of("docker", name) is None
                and not re.match(r"docker-compose version 1\.", _version_of(f"docker-{name}") or "")
            )
        line = [f"docker-{name}", *words[1:]] if self._standalone.get(name) else ["docker", *words]
        return [*_past_proxy(), *line]

    def require_plugin(self, name: str) -> None:
        if self.command([name, "version"]).returncode == 0:
            return
        has_compose_v1 = name == "compose" and shutil.which("docker-compose")
        raise ClusterError(
            f"`docker {name}` does not work"
            + (": this machine has only Compose v1, `docker-compose`." if has_compose_v1 else "."),
            f"Install Docker's {name} plugin (the package docker-{name}-plugin), or update Docker Desktop.",
        )

    def command(self, words: Sequence[str], **options: Any) -> "subprocess.CompletedProcess[str]":
        """Runs `docker`, with its output and errors together in `stdout`."""
        line = self.command_line(words)
        self.listener(Command(tuple(line)))
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options}
        return subprocess.run(line, encoding="utf-8", errors="replace", check=False, **options)

    def attach_exec(self, start: Sequence[str], command: Sequence[str]) -> int:
        """Runs `docker exec` on this process's own stdin and stdout. `start` has the options and the container."""
        if sys.stdin.isatty() and sys.stdout.isatty():
            return self.attach(["exec", "--interactive", "--tty", *start, *command])
        if sys.platform == "win32":  # Windows cannot wait for a pipe.
            return self.attach(["exec", "--interactive", *start, *command])
        mark = f"HDEV_EXEC={os.urandom(8).hex()}"
        line = self.command_line(["exec", "--interactive", f"--env={mark}", *start, *command])
        self.listener(Command(tuple(line)))
        # Docker passes on no signal, only the end of stdin. So `hadoop fs -put -` would store a part as the whole.
        process = subprocess.Popen(line, stdin=subprocess.PIPE, start_new_session=True)
        interrupted = threading.Event()
        threading.Thread(target=_pass_stdin_on, args=[process, interrupted], daemon=True).start()
        try:
            return process.wait()
        except KeyboardInterrupt:
            interrupted.set()
            self.command(["exec", *start, "sh", "-c", _KILL_MARKED, mark])
            process.kill()
            raise

    def attach(self, words: Sequence[str]) -> int:
        """Runs `docker` on this process's own stdin, stdout and stderr."""
        return self.command(words, stdin=None, stdout=None, stderr=None).returncode

    @contextmanager
    def started(self, words: Sequence[str], env: Mapping[str, str] | None = None, **pipes: Any) -> Iterator[Any]:
        """Yields a `docker` process with pipes for stdin and for all its output. `env` adds to hdev's environment."""
        line = self.command_line(words)
        self.listener(Command(tuple(line)))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **pipes}
        process = subprocess.Popen(line, env={**os.environ, **(env or {})}, **pipes)
        with suppress(BrokenPipeError), process:  # Closing stdin flushes it, and the process may have ended.
            try:
                yield process
            except BaseException:
                process.terminate()
                raise


def failure(what: str, output: str, cure: str = "`hdev doctor` checks the usual causes.") -> ClusterError:
    """Returns the error for a Docker command that failed, with a cure for the cause that the output shows."""
    lowered = output.lower()
    if tells_of_full_disk(output):
        return DiskFull()
    if unseen := _UNSEEN.search(output):
        return folder_unseen("".join(unseen.groups("")).strip())
    if "exec format error" in lowered:
        cure = "The engine cannot run that architecture. Install its emulator (qemu-user-static), or build natively."
    elif "address pool" in lowered:
        cure = "Docker has run out of networks. `hdev list` shows clusters that you could destroy."
    elif _UNTRUSTED.search(lowered):
        cure = "Behind a proxy that inspects HTTPS, set SSL_CERT_FILE to a bundle that holds its certificate."
    tail = "\n".join(f"  {line}" for line in without_passwords(output).strip().splitlines()[-15:])
    return ClusterError(f"{what}:\n{tail}", cure)


def folder_unseen(path: object) -> ClusterError:
    return ClusterError(f"The Docker engine cannot see this project's folder {path}".strip() + ".", _UNSHARED_CURE)


def _pass_stdin_on(process: "subprocess.Popen[bytes]", interrupted: threading.Event) -> None:
    assert process.stdin
    with suppress(OSError), selectors.SelectSelector() as selector:
        selector.register(0, selectors.EVENT_READ)
        while process.returncode is None:
            if selector.select(0.05) and process.returncode is None:
                if not (data := os.read(0, 1 << 20)):
                    break
                process.stdin.write(data)
                process.stdin.flush()
    if not interrupted.wait(0.02):  # Ctrl-C also ends the program that feeds stdin.
        with suppress(OSError):
            process.stdin.close()


def _version_of(*program: str) -> str | None:
    done = subprocess.run([*program, "version"], capture_output=True, text=True, check=False)
    return None if done.returncode else done.stdout


def _client(version: str) -> docker.APIClient:
    api = docker.from_env(version=version, timeout=120).api
    api.trust_env = False
    return api


def _address() -> str:
    return os.environ.get("DOCKER_HOST") or str(_context().Host).replace("http+unix:", "unix:")


def _tcp_host() -> str | None:
    url = urlsplit(_address())
    return url.hostname if url.scheme in ("tcp", "http", "https") else None


def _past_proxy() -> list[str]:
    """Returns the words before `docker` that keep its requests for the engine away from the host's proxy."""
    if sys.platform == "win32" or not proxy_variables() or not (host := _tcp_host()):
        return []
    exempt = os.environ.get("NO_PROXY") or os.environ.get("no_proxy")
    return ["env", f"NO_PROXY={exempt},{host}" if exempt else f"NO_PROXY={host}"]


def _is_in_container_without_engine() -> bool:
    if not any(map(os.path.exists, _SIGNS_OF_A_CONTAINER)) and "KUBERNETES_SERVICE_HOST" not in os.environ:
        return False
    try:
        return Path("/proc", Path("/var/run/docker.pid").read_text().strip(), "comm").read_text() != "dockerd\n"
    except OSError:
        return True


def _context() -> Context:
    name = os.environ.get("DOCKER_CONTEXT")
    context = ContextAPI.get_context(name)
    if context is None:
        raise ClusterError(
            f"The chosen Docker context {name or ''} does not exist.".replace("  ", " "),
            "`docker context ls` shows the choices, and `docker context use` picks one.",
        )
    return context
