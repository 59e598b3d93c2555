"""A plain Apache Hadoop 2.10 on Java 8, with nothing of hdev in it, on which exports are proved."""

import os
import secrets
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from foreign_cluster import building

ROLES = ("master", "worker", "client")
_TEXT = {"encoding": "utf-8", "errors": "replace"}
_START_SECONDS = 120


class Cluster:
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.containers = {role: f"{prefix}-{role}" for role in ROLES}

    def copy_in(self, folder: Path | str, name: str) -> str:
        """Copies a folder to ada's home on the client, in place of any of that name, and returns its path there."""
        target, client = f"/home/ada/{name}", self.containers["client"]
        assert Path(name).parts, "The home itself cannot be replaced."
        _run(["docker", "exec", "--user=root", client, "rm", "-rf", target])
        _run(["docker", "exec", client, "mkdir", "-p", os.path.dirname(target)])
        _run(["docker", "cp", str(Path(folder).resolve()), f"{client}:{target}"])
        _run(["docker", "exec", "--user=root", client, "chown", "-hR", "ada:ada", target])
        return target

    def sh(self, script: str, code: int | None = 0) -> subprocess.CompletedProcess[str]:
        """Runs a script as ada on the client, and asserts its exit code unless that is None."""
        return _run(self._bash("client", "ada", script), code)

    def start(self, script: str) -> subprocess.Popen[str]:
        """Starts a script as `sh` does. Docker passes no signal on, so send one with `sh("kill ...")`."""
        pipe = subprocess.PIPE
        return subprocess.Popen(self._bash("client", "ada", script), stdin=pipe, stdout=pipe, stderr=pipe, **_TEXT)

    def on_worker(self, script: str, code: int | None = 0) -> subprocess.CompletedProcess[str]:
        return _run(self._bash("worker", "root", script), code)

    @contextmanager
    def without_python(self) -> Iterator[None]:
        """Takes the worker's Pythons away for the block."""
        self.on_worker("tar -cPf /root/pythons.tar --remove-files /usr/bin/python3* /opt/python3.9/bin/python*")
        try:
            yield
        finally:
            self.on_worker("tar -xPf /root/pythons.tar; rm /root/pythons.tar")

    def _bash(self, role: str, user: str, script: str) -> list[str]:
        return ["docker", "exec", "--interactive", f"--user={user}", self.containers[role], "bash", "-ec", script]


@contextmanager
def started() -> Iterator[Cluster]:
    """Yields a cluster that can run a job: a new one, or the running one whose prefix is in FOREIGN_CLUSTER."""
    if prefix := os.environ.get("FOREIGN_CLUSTER"):
        _wait_for(cluster := Cluster(prefix))
        yield cluster
        return
    images = building.images(ROLES)
    cluster = Cluster(f"foreign-{secrets.token_hex(3)}")
    try:
        _run(["docker", "network", "create", "--internal", cluster.prefix])
        for role, name in cluster.containers.items():
            network = [f"--network={cluster.prefix}", f"--network-alias={role}", f"--hostname={role}"]
            _run(["docker", "run", "--detach", "--init", f"--name={name}", *network, images[role]])
        _wait_for(cluster)
        yield cluster
    finally:
        _run(["docker", "rm", "--force", *cluster.containers.values()], None)
        _run(["docker", "network", "rm", cluster.prefix], None)


def _wait_for(cluster: Cluster) -> None:
    deadline, names = time.monotonic() + _START_SECONDS, cluster.containers.values()
    while True:
        running = _run(["docker", "inspect", "--format={{.State.Running}}", *names]).stdout
        if "false" in running or time.monotonic() > deadline:
            logs = [_run(["docker", "logs", "--tail=40", name]) for name in names]
            raise AssertionError("The foreign cluster did not start.\n" + "\n".join(x.stdout + x.stderr for x in logs))
        if _run(["docker", "exec", cluster.containers["master"], "test", "-e", "/tmp/ready"], None).returncode == 0:
            return
        time.sleep(0.5)


def _run(words: list[str], code: int | None = 0) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, **_TEXT)
    # pytest does not explain the assertions of this module.
    assert code in (None, done.returncode), f"{words} gave {done.returncode}, not {code}.\n{done.stdout}\n{done.stderr}"
    return done
