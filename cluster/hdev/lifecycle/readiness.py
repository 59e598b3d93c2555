"""Waits until a cluster can do work, and stops waiting as soon as the cluster cannot get ready."""

import time
from collections.abc import Callable, Collection, Sequence
from datetime import datetime

from hdev.docker.engine import Engine
from hdev.docker.node import ContainerNode
from hdev.errors import ClusterError
from hdev.events import Activity
from hdev.hadoop.web_apis import WebApis
from hdev.lifecycle import deaths, inventory, reaching, tokens
from hdev.lifecycle.inventory import ClusterLayout, ClusterState
from hdev.model import wording
from hdev.services.definitions import ComposeService, Waiter
from hdev.services.table import GATEWAY, NAMED_PORTS, ROLES, roles_of

_PATIENCE_SECONDS = 600  # An emulated cluster needs minutes.
# Docker may take this long to forward a port on which the gateway listens already.
_FORWARDING_SECONDS = 15


class _ClusterWaiter(Waiter):
    """Waits for the containers of those roles that run at the start. The death of such a container ends the wait."""

    def __init__(self, engine: Engine, state: ClusterState, layout: ClusterLayout, roles: Collection[str]) -> None:
        self._engine, self._state, self._layout, self._roles = engine, state, layout, roles
        self.web_apis = WebApis(reaching.addresses(engine, state, layout).url, tokens.of_user(engine, state))
        self.profile = layout.profile
        self._started = time.monotonic()
        self._has_gateway = False
        self._gateway_listens_since: float | None = None

    def containers(self, role: str) -> list[ComposeService]:
        return self._state.of_role(role)

    def started_at(self, container: ComposeService) -> float:
        with self._engine.calling() as api:
            details = api.inspect_container(self._state.services[container.name].container or "")
        return datetime.fromisoformat(details["State"]["StartedAt"]).timestamp()

    def until(self, what: str, log_of: str, is_ready: Callable[[], bool]) -> None:
        if not self._has_gateway:
            if is_ready():  # A cluster that is ready costs only this request.
                return
            self._has_gateway = True
            self.until("the gateway", GATEWAY.name, self._gateway_answers)
        rounds = 0
        while not is_ready():
            if rounds == 0:
                self._engine.listener(Activity(f"Waiting for {what}"))
            if rounds % 10 == 9:
                self._require_alive()
            if time.monotonic() - self._started > _PATIENCE_SECONDS:
                raise ClusterError(
                    f"Gave up waiting for {what} after {_PATIENCE_SECONDS} s. {self.web_apis.last_failure}".rstrip(),
                    f"See `hdev logs {log_of}`.",
                )
            rounds += 1
            time.sleep(0.04)

    def _require_alive(self) -> None:
        down_before = {service.name for service in self._state.not_running(self._roles)}
        now = inventory.look(self._engine, self._state.id)
        tokens.require_kdc(self._engine, now)  # No daemon can start without the KDC.
        for service in now.not_running(self._roles):
            if service.name not in down_before:
                raise deaths.explain(self._engine, service)

    def _gateway_answers(self) -> bool:
        if self.web_apis.gateway_answers():
            return True
        if self._gateway_listens_since is None:
            if time.monotonic() - self._started > 1 and self._gateway_listens():  # Most starts need no such question.
                self._gateway_listens_since = time.monotonic()
        elif time.monotonic() - self._gateway_listens_since > _FORWARDING_SECONDS:
            raise ClusterError(
                f"The gateway runs, but its port {self._layout.ports['hdfs']} cannot be reached on 127.0.0.1.",
                "Check that no firewall and no hdev.override.yaml closes that port. "
                "If the engine runs on another machine, give its address as DOCKER_HOST=tcp://HOST:PORT.",
            )
        return False

    def _gateway_listens(self) -> bool:
        self._require_alive()
        return self.listens(GATEWAY.name, NAMED_PORTS["hdfs"].inside)

    def listens(self, name: str, port: int) -> bool:
        node = ContainerNode(self._engine, self._state.services[name].container or "")
        try:
            return node.run(["bash", "-c", f": </dev/tcp/127.0.0.1/{port}"]).code == 0
        except ClusterError:
            self._require_alive()
            raise


def wait(engine: Engine, state: ClusterState, layout: ClusterLayout, roles: Collection[str]) -> None:
    """Waits for those of the roles that the cluster has. A container may be down if another of its role runs."""
    if lacking := state.lacking(roles):
        raise deaths.explain(engine, lacking[0])
    waiter = _ClusterWaiter(engine, state, layout, roles)
    for role in roles_of(state.started_services).values():
        if role.name in roles and role.wait_until_ready:
            role.wait_until_ready(waiter)


def wait_for_return(
    engine: Engine, state: ClusterState, layout: ClusterLayout, services: Sequence[ComposeService], since: float
) -> None:
    """Waits for restarted daemons, whose masters may not have noticed that the daemons were away.

    `services` describes those daemons as they were before the restart.
    """
    lacking = {service.role for service in state.lacking(ROLES)}
    roles = {role.name: role for role in ROLES.values() if lacking.isdisjoint((role.name, role.starts_after))}
    wait(engine, state, layout, roles)
    waiter = _ClusterWaiter(engine, state, layout, roles)
    for role in roles.values():
        if role.wait_for_return and (returned := [service for service in services if service.role == role.name]):
            role.wait_for_return(waiter, returned, since)


def wait_for_user_services(engine: Engine, cluster_id: str, names: Collection[str]) -> None:
    """Waits until each of those services passes its health check, or runs if it has no health check."""
    give_up, announced = time.monotonic() + _PATIENCE_SECONDS, False
    while names:
        services = [inventory.look(engine, cluster_id).services[name] for name in names]
        for service in services:
            require_healthy(engine, service)
        names = [service.name for service in services if service.health in ("starting", "unhealthy")]
        if names and time.monotonic() > give_up:
            raise ClusterError(
                f"Gave up waiting for the health check of {names[0]} after {_PATIENCE_SECONDS} s.",
                f"See `hdev logs {names[0]}`.",
            )
        if names and not announced:
            announced = True
            engine.listener(Activity(f"Waiting for the health check of {wording.some(names)}"))
        time.sleep(0.2 if names else 0)


def require_healthy(engine: Engine, service: ComposeService) -> None:
    if service.is_down:
        raise deaths.explain(engine, service)
    if service.health != "unhealthy":
        return
    with engine.calling() as api:
        health = api.inspect_container(service.container or "")["State"]["Health"]
    if health["FailingStreak"]:  # After a pause, Docker calls a container unhealthy until the next check.
        check_output = "".join(f"\n  {line}" for line in health["Log"][-1]["Output"].strip().splitlines()[-5:])
        raise ClusterError(
            f"The service {service.name} fails its health check.{check_output}",
            f"`hdev logs {service.name}` shows its log, and `hdev up` restarts it.",
        )
