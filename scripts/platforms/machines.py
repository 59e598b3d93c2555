"""Throwaway Debian 13 machines on this one, each in namespaces of its own and with one engine."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

HERE = Path(__file__).resolve().parent
# slirp4netns puts this machine's 127.0.0.1 at .2 and a name server at .3. Rootless engines use 10.0.2.0.
NETWORK = "10.77.0"
_PACKAGES = """
    aardvark-dns ca-certificates catatonit docker-buildx docker-cli docker-compose docker.io fuse-overlayfs iproute2
    iptables libgssapi-krb5-2 netavark passt podman procps python3-venv rootlesskit slirp4netns tinyproxy-bin uidmap
""".split()  # noqa: SIM905
_KEPT = Path("/var/tmp/hdev-platforms")
_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
_PASSED_ON = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "LANG")


def prepare_root() -> Path:
    """With the working tree's wheel in a virtual environment. Only Debian's part is kept for the next time."""
    root = _KEPT / f"root-{hashlib.sha256(' '.join(_PACKAGES).encode()).hexdigest()[:8]}"
    if not root.is_dir():
        print("Making a Debian 13 root", file=sys.stderr, flush=True)
        shutil.rmtree(_KEPT, ignore_errors=True)
        _KEPT.mkdir()
        _run("mmdebstrap", "--quiet", "--variant=apt", f"--include={','.join(_PACKAGES)}", "trixie", _KEPT / "draft")
        (_KEPT / "draft").rename(root)
    shutil.copy(os.environ.get("SSL_CERT_FILE", _CERTIFICATES), root / _CERTIFICATES.lstrip("/"))
    given = root / "opt/given"
    shutil.rmtree(given, ignore_errors=True)
    given.mkdir()
    shutil.copy(HERE / "checks.py", given)
    _run("docker", "save", "--output", given / "base.tar", "debian:bookworm-slim")
    (given / "base.tar").chmod(0o644)
    with tempfile.TemporaryDirectory() as source:  # A build leaves files beside its source.
        for name in ("cluster", "compose", "images", "jobs"):
            shutil.copytree(HERE.parents[1] / name, Path(source, name), ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("pyproject.toml", "README.md"):
            shutil.copy(HERE.parents[1] / name, source)
        _run(sys.executable, "-m", "uv", "--quiet", "build", "--wheel", source, "--out-dir", given)
    (wheel,) = given.glob("*.whl")
    for words in (
        ["/usr/bin/python3", "-m", "venv", "/opt/given/venv"],
        ["pip", "--quiet", "install", f"/opt/given/{wheel.name}[pytest]", "hdfs-native"],
    ):
        subprocess.run(["chroot", root, *words], env=_variables(), check=True)
    return root


@contextmanager
def started(root: Path, engine: str, uid: int, registry: str, command: Sequence[str]) -> Iterator[Iterator[str]]:
    """Gives the lines that the command prints. Everything in the machine ends with it."""
    with tempfile.TemporaryDirectory(dir=_KEPT) as work:
        words = ["unshare", "--mount", "--pid", "--net", "--uts", "--ipc", "--fork", "--kill-child"]
        words += [str(HERE / "machine.sh"), str(root), work, engine, str(uid), registry, *command]
        try:
            with subprocess.Popen(words, env=_variables(), stdout=subprocess.PIPE, text=True) as machine:
                try:
                    with _way_out(machine.pid):
                        yield iter(machine.stdout or ())
                        machine.wait()
                finally:
                    machine.kill()
        finally:
            _remove_cgroups()


@contextmanager
def _way_out(pid: int) -> Iterator[None]:
    """In user space, so that this machine's own network and engine stay as they are."""
    while os.path.samefile(f"/proc/{pid}/ns/net", "/proc/self/ns/net"):
        time.sleep(0.01)
    words = ["slirp4netns", "--configure", "--mtu=65520", f"--cidr={NETWORK}.0/24", str(pid), "tap0"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as network:
        try:
            yield
        finally:
            network.terminate()


def _variables() -> dict[str, str]:
    own = {"PATH": "/opt/given/venv/bin:/usr/sbin:/usr/bin:/sbin:/bin", "SSL_CERT_FILE": _CERTIFICATES}
    return {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | own


def _remove_cgroups() -> None:
    for top in (*Path("/sys/fs/cgroup").glob("*/hdev-platforms"), Path("/sys/fs/cgroup/hdev-platforms")):
        for folder, _, _ in os.walk(top, topdown=False):
            with suppress(OSError):
                os.rmdir(folder)


def _run(*words: str | Path) -> None:
    subprocess.run(words, check=True)
