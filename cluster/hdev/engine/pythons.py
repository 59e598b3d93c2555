"""Interpreters and packages for tasks, installed once into a volume that every worker mounts."""

import os
import tarfile
import tempfile
from pathlib import Path

from docker.errors import NotFound

from hdev import bundled
from hdev.engine import host_network, images
from hdev.engine.docker_api import Engine, failure, follow
from hdev.errors import UsageError
from hdev.events import Activity, Note
from hdev.jobs.python import ROOT, Python
from hdev.project import Project

INSTALLER = "hdev.installer"
_BAD_REQUEST = 2  # The installer's exit code when what was asked for cannot be had.


def provide(engine: Engine, project: Project, cluster_id: str, image_tag: str, python: Python) -> None:
    """Installs what is missing. The host keeps a copy, so that a new cluster downloads nothing."""
    if not python.parts() or _is_present(engine, f"{cluster_id}-namenode-1", python):
        return
    cache = _cache_folder() / image_tag.rpartition("-")[2]
    with project.lock(f"{cluster_id}.pythons"):
        for folder, what in python.parts().items():
            saved = cache / f"{folder}.tar"
            _install(engine, cluster_id, image_tag, python, folder, what, saved)


def _cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hdev" / "pythons"


def _is_present(engine: Engine, container: str, python: Python) -> bool:
    with engine.calling() as api:
        try:
            if not api.inspect_container(container)["State"]["Running"]:
                return False
        except NotFound:
            return False
    markers = [f"{ROOT}/{folder}.complete" for folder in python.parts()]
    return engine.execute(container, ["ls", *markers]).capture().returncode == 0


def _install(engine: Engine, cluster_id: str, tag: str, python: Python, folder: str, what: str, saved: Path) -> None:
    container = f"{cluster_id}-installer"
    engine.command(["rm", "--force", container])  # Left by an hdev that was killed.
    # The host's network reaches a proxy or an index that listens on 127.0.0.1.
    words = ["create", f"--name={container}", f"--label={INSTALLER}={cluster_id}", "--user=0", "--network=host"]
    words += [f"--volume={cluster_id}_pythons:{ROOT}", *(f"--env={name}" for name in host_network.proxy_variables())]
    words += ["--init", images.name("nodemanager", tag), "python3", "/tmp/install/install_python.py"]
    created = engine.command([*words, f"{ROOT}/{folder}", python.version, python.executable])
    if created.returncode:
        raise failure(f"The installer for {what} could not start", created.stdout)
    try:
        _send_request(engine, container, python, saved)
        fetched = False

        def report(line: str) -> None:
            nonlocal fetched
            if line == "hdev: fetching":
                fetched = True
                engine.listener(Note(f"Installing {what}. This happens once."))
            elif line.startswith(("Collecting ", "Building wheel for")):
                engine.listener(Activity(line))

        code, output = follow(["start", "--attach", container], engine.listener, report)
        if code == _BAD_REQUEST:
            cure = "Check the names and versions. Tasks have no C compiler, so a compiled package needs a wheel."
            if folder == python.interpreter_folder:
                cure = "Choose another version. If you reach conda-forge through a mirror, it may lack a package."
            raise UsageError(*failure(f"Installing {what} failed", output, cure).args)
        if code:
            raise failure(f"Installing {what} failed", output, "Check the network, and try again.")
        if fetched:
            _save(engine, container, f"{ROOT}/{folder}", saved)
    finally:
        engine.command(["rm", "--force", container])


def _send_request(engine: Engine, container: str, python: Python, saved: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="hdev-install-") as scratch, tempfile.TemporaryFile() as packed:
        files = {f"job/{name}": data for name, data in python.requirements.items()}
        files["install_python.py"] = bundled.script("install_python.py")
        files["pip.conf"] = host_network.pip_settings().encode()
        if certificates := host_network.certificates():
            files["ca.pem"] = certificates.read_bytes()
        for name, data in files.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_bytes(data)
        with tarfile.open(fileobj=packed, mode="w") as archive:
            archive.add(scratch, "install")
            if saved.is_file():
                archive.add(saved, "install/saved.tar")
        packed.seek(0)
        engine.unpack(container, "/tmp", packed)


def _save(engine: Engine, container: str, path: str, saved: Path) -> None:
    draft = saved.with_suffix(f".{os.getpid()}")
    try:
        saved.parent.mkdir(parents=True, exist_ok=True)
        with engine.calling() as api, draft.open("wb") as file:
            file.writelines(api.get_archive(container, path)[0])
        draft.replace(saved)
    except OSError as error:
        engine.listener(Note(f"No copy was kept for other clusters: {saved.parent}: {error.strerror}."))
        if draft.exists():
            draft.unlink()
