"""Opens a run's session before hdev has loaded and planned the job, since Docker is slow to start a command."""

from contextlib import AbstractContextManager, ExitStack, suppress

from hdev.errors import HdevError
from hdev.lifecycle.manager import Lifecycle
from hdev.model.node import Node, NodeSession
from hdev.steps.common import run_folder
from hdev.storage import records


class HeadStart(AbstractContextManager["HeadStart"]):
    """A new run's id, and its session if the cluster runs already. Nothing is started or written for it."""

    def __init__(self, lifecycle: Lifecycle) -> None:
        self.run_id, self._held = records.new_id(), ExitStack()
        self._session: NodeSession | None = None
        with suppress(HdevError):  # The run itself explains what is wrong with the cluster.
            if cluster := lifecycle.if_running():
                self._session = self._held.enter_context(self._open(cluster.client))

    def __exit__(self, *error: object) -> None:
        self._held.close()

    def session_on(self, client: Node, owner: ExitStack) -> NodeSession:
        """Returns the run's session, which `owner` will close. The early session has ended if the cluster restarted."""
        if self._session and not self._session.has_ended:
            owner.enter_context(self._held.pop_all())
            return self._session
        return owner.enter_context(self._open(client))

    def _open(self, client: Node) -> AbstractContextManager[NodeSession]:
        return client.open_session(records.tag(self.run_id), run_folder.shipped(self.run_id))
