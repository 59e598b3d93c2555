"""Connects a workspace to its cluster, and to its home folder in HDFS."""

import posixpath
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from hdev.events import Listener
from hdev.hadoop.datanodes import Datanodes
from hdev.hadoop.webhdfs import WebHdfs
from hdev.lifecycle import tokens
from hdev.lifecycle.manager import Lifecycle
from hdev.lifecycle.running import RunningCluster
from hdev.model.sources import Hdfs
from hdev.services.hdfs import DATANODE
from hdev.services.table import FOR_FILES
from hdev.storage.home import Home


@dataclass(frozen=True)
class Connection:
    lifecycle: Lifecycle
    # Two folders in HDFS: the home folder, and the folder of hdev's records about the home folder.
    home_folder: str
    state_folder: str

    @property
    def listener(self) -> Listener:
        return self.lifecycle.engine.listener

    @property
    def user(self) -> str:
        return posixpath.basename(self.home_folder)

    def ready(self, roles: Collection[str] = FOR_FILES, services: Collection[str] = ()) -> RunningCluster:
        """Returns the running cluster. Starts the cluster, the roles' services and those `services` if necessary."""
        return self.lifecycle.ensure(roles, services)

    def home(self, cluster: RunningCluster | None = None, needed_for: Iterable[Hdfs] = (), user: str = "") -> Home:
        """Returns the home folder. Refuses a place in `needed_for` that has the address of another HDFS.

        Under Kerberos, HDFS is called as `user`, who by default is the home folder's user.
        """
        cluster = cluster or self.ready()
        for place in needed_for:
            place.require_port(cluster.layout.ports["rpc"])
        datanodes = Datanodes(cluster.layout.datanodes, self._datanodes_down)
        url, token = cluster.addresses.url("hdfs"), tokens.of_user(cluster.engine, cluster.state, user or self.user)
        hdfs = WebHdfs(url, self.home_folder, self.lifecycle.explain_silent_hdfs, datanodes, token)
        return Home(hdfs, self.lifecycle.project, self.listener, cluster.state.id, self.state_folder)

    def _datanodes_down(self) -> list[str]:
        return [service.name for service in self.lifecycle.look().not_running({DATANODE.name})]
