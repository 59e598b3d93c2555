"""The types of the table of services: a service, its roles and their ports."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

import msgspec

if TYPE_CHECKING:  # `hdev --help` needs the table, and no HTTP client.
    from hdev.hadoop.web_apis import WebApis

# The role of a container that hdev.override.yaml adds.
USER_SERVICE = "own"
# The variables for a role whose container writes settings of its own.
SIZES = {
    "HDEV_WORKERS": "{workers}",
    "HDEV_LARGEST_TASK_MB": "{largest_task_mb}",
    "HDEV_MEMORY_MB": "{memory_mb}",
    "HDEV_IMAGE_TAG": "{image_tag}",
}


class ComposeService(msgspec.Struct, frozen=True):
    """One container of a cluster, such as datanode-2.

    `state` is Docker's state, or `missing`, or `finished`. Only the user's own containers have a `health`.
    """

    name: str
    role: str
    state: str
    container: str | None
    health: str | None = None

    @property
    def is_down(self) -> bool:
        return self.state not in ("running", "finished")


class Waiter(Protocol):
    """The means with which a role waits for its daemons. hdev/lifecycle/readiness.py implements this protocol."""

    web_apis: "WebApis"
    profile: str

    def containers(self, role: str) -> list[ComposeService]: ...

    def started_at(self, container: ComposeService) -> float:
        """Returns when Docker last started the container, in seconds since 1970."""

    def listens(self, name: str, port: int) -> bool:
        """Returns whether that port is open, as seen inside the container of that name."""

    def until(self, what: str, log_of: str, is_ready: Callable[[], bool]) -> None:
        """Calls `is_ready` until it returns True. A timeout's error points to the log of the service `log_of`."""


class Port(NamedTuple):
    """A port that is published on the host, as `usual` if that number is free.

    If a role has several containers, `{name}` stands for the container's name, and its number is added to `usual`.
    """

    name: str
    usual: int
    inside: int
    # The name of a web page or an address in the output of `up` and `status`.
    title: str = ""


class Role(msgspec.Struct, frozen=True):
    """One kind of daemon. The name is also the name of the role's stage in images/Dockerfile."""

    name: str
    # The memory that one container needs in a cluster of 2 GiB.
    smallest_mb: int
    # Compose's health check connects here. A web page that starts at its first visit would not do.
    health_port: int
    # The setting that says how many containers there are. They are then named NAME-1, NAME-2 and so on.
    counted_by: Literal["datanodes", "workers"] | None = None
    # False if the service can do its work without this role.
    is_essential: bool = True
    # True if the container's memory comes on top of the cluster's, so that other jobs lose none to it.
    is_on_top: bool = False
    # False for a program that needs no JVM, and that can be restarted beside running jobs.
    is_java: bool = True
    # The role that starts first, because this daemon looks its name up or because that role takes longer.
    starts_after: str | None = None
    # The gateway publishes the web page, and the container itself the other ports.
    page: Port | None = None
    ports: tuple[Port, ...] = ()
    # Each volume's mount point by the volume's name, in which `{name}` stands for the container's name.
    volumes: Mapping[str, str] = msgspec.field(default_factory=dict)
    # Whether users' code runs here. The container then also has the jobs folder, the Pythons and the task logs.
    runs_jobs: bool = False
    # The folders that fill up as a job runs.
    written_folders: tuple[str, ...] = ()
    # Further variables, and further keys of its Compose service. In a variable, `{memory_mb}` stands for the
    # container's limit, and a name such as `{workers}` for that field of the cluster's layout.
    environment: Mapping[str, str] = msgspec.field(default_factory=dict)
    compose_keys: Mapping[str, str] = msgspec.field(default_factory=dict)
    wait_until_ready: Callable[[Waiter], None] | None = None
    # Waits for restarted containers. The arguments are the containers as they were before, and the monotonic time
    # of their start.
    wait_for_return: Callable[[Waiter, Sequence[ComposeService], float], None] | None = None


class Service(msgspec.Struct, frozen=True):
    """Something that a user asks a cluster for, such as HDFS."""

    name: str
    roles: tuple[Role, ...]
    needs: tuple["Service", ...] = ()
