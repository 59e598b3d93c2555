"""Builds the images. The host's Maven, micromamba and pip download for them, since those know the host's mirrors."""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

HERE = Path(__file__).parent
CACHE = Path.home() / ".cache/hdev-tests/foreign-cluster"
_PROXIES = ("http_proxy", "https_proxy", "no_proxy")


def images(roles: Iterable[str]) -> dict[str, str]:
    """Builds the missing images of those roles, and returns the names of all."""
    tag = _digest(Path(__file__), *sorted(HERE.glob("poms/*")), *sorted(HERE.glob("image/**/*")))
    names = {role: f"foreign-hadoop-{role}:{tag}" for role in roles}
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "lock"):
        if subprocess.run(["docker", "image", "inspect", *names.values()], capture_output=True).returncode:
            _fill_context()
            build = ["docker", "buildx", "build", "--load", "--progress=plain", "--network=host"]
            build += [f"--build-arg={name}" for name in _PROXIES]
            for role, name in names.items():
                _run(*build, f"--file={CACHE}/image/Dockerfile", f"--target={role}", f"--tag={name}", str(CACHE))
    return names


def _fill_context() -> None:
    conda = ["micromamba", "create", "--yes", "--quiet", "--override-channels", "--channel=conda-forge"]
    _download("java", *conda, "openjdk=8", "--relocate-prefix=/opt/java", "--prefix")
    _download("python", *conda, "python=3.9", "--relocate-prefix=/opt/python3.9", "--prefix")
    _download("spark", sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "pyspark==3.5.10", "-t")
    for name in ("hadoop", "hive"):
        pom = HERE / f"poms/{name}.xml"
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
        _download(name, "mvn", "--batch-mode", "--quiet", f"--file={pom}", goal, "-DincludeScope=runtime", pom=pom)
    shutil.rmtree(CACHE / "image", ignore_errors=True)
    shutil.copytree(HERE / "image", CACHE / "image")


def _download(name: str, *command: str, pom: Path | None = None) -> None:
    """Has a command fill a folder of the cache, unless the same command has done so before."""
    folder, record = CACHE / name, CACHE / f"{name}.done"
    recipe = _digest(pom) if pom else " ".join(command[1:])
    if not record.exists() or record.read_text() != recipe:
        record.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        _run(*command, f"-DoutputDirectory={folder}" if pom else str(folder))
        record.write_text(recipe)


def _digest(*paths: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths if path.is_file())).hexdigest()[:12]


def _run(*words: str) -> None:
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    assert done.returncode == 0, f"{' '.join(words)} failed.\n{done.stdout[-6000:]}"
