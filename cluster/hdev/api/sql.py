"""Hive outside a run: its sessions, and its address for other clients."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from hdev.events import Activity
from hdev.lifecycle.running import RunningCluster
from hdev.model.python import IMAGE_PYTHON, Python
from hdev.runs.connection import Connection
from hdev.services import hive
from hdev.services.hive import HIVE, SERVER
from hdev.services.table import essential_roles
from hdev.sql import conversation, scripts
from hdev.sql.local_paths import LocalPaths
from hdev.sql.session import SqlSession
from hdev.storage.home import HOME


def start(connection: Connection, cluster: RunningCluster) -> RunningCluster:
    """Returns the cluster with Hive. A client waits by itself for a server that is still starting."""
    hive.require_room(cluster.layout.largest_task_mb, cluster.layout.workers)
    return cluster if cluster.state.running(SERVER.name) else connection.ready([SERVER.name])


@contextmanager
def session(connection: Connection, variables: Mapping[str, object]) -> Iterator[SqlSession]:
    settings = scripts.as_settings(variables)
    with connection.lifecycle.for_job() as with_yarn:
        cluster = start(connection, with_yarn)
        node, applied = cluster.node(cluster.state.named(SERVER.name)), cluster.state.record.applied
        python = Python((applied and applied.settings.python) or IMAGE_PYTHON)
        opening = conversation.opening(connection.home_folder, settings, python)
        with node.open_session("", "") as opened:
            try:
                paths = LocalPaths(Path.cwd(), node, connection.listener)
                yield SqlSession(opened, paths, opening, partial(_require_alive, cluster))
            finally:
                connection.listener(Activity(""))


def _require_alive(cluster: RunningCluster) -> None:
    if dead := [service for service in cluster.look().lacking(essential_roles(HIVE)) if service.state != "paused"]:
        raise cluster.explain_death(dead[0])


def url(connection: Connection) -> str:
    """Returns HiveServer2's address, with its password and the workspace's database."""
    cluster = connection.ready([SERVER.name])
    password = cluster.node(cluster.state.named(SERVER.name)).run(["cat", hive.PASSWORD_FILE]).text
    user = posixpath.basename(connection.home_folder)
    database = "default" if connection.home_folder == HOME else user.replace("-", "_")
    address = cluster.addresses.for_users(hive.QUERIES.name, "hive").removeprefix("hive://")
    return f"hive://{user}:{password}@{address}/{database}?auth=CUSTOM"
