"""The few calls to the ResourceManager's REST API that an application's keeper needs."""

from __future__ import annotations

import json
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any

# Every application whose ApplicationMaster lives in the spark container has this tag.
TAG = "hdev-spark"
_KILLING = json.dumps({"state": "KILLED", "diagnostics": "The driver's JVM has ended"})
_UNFINISHED = "NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING"


def _ask(path: str, method: str = "GET", body: str | None = None) -> Any:
    """Returns the answer, which is empty if the ResourceManager is away."""
    headers = {"Accept": "application/json", "Content-Type": "application/json"}
    try:
        with closing(HTTPConnection("resourcemanager", 8088, timeout=10)) as connection:
            connection.request(method, f"/ws/v1/cluster/{path}", body, headers)
            return json.load(connection.getresponse())
    except (OSError, HTTPException, ValueError):
        return {}


class Crowding:
    """Tells whether other jobs wait for YARN's memory. Any container waits for a moment, so one look proves nothing."""

    def __init__(self) -> None:
        self._looks = 0

    def look(self, may_yield: bool = True) -> bool:
        metrics = _ask("metrics").get("clusterMetrics", {}) if may_yield else {}
        self._looks = self._looks + 1 if metrics.get("containersPending") or metrics.get("containersReserved") else 0
        return self._looks > 1


def kill(tag: str) -> None:
    """Kills the applications with that tag. YARN does not notice the death of a driver that it did not start."""
    listed = _ask(f"apps?applicationTags={tag}&states={_UNFINISHED}").get("apps") or {}
    for application in listed.get("app", []):
        if application["finalStatus"] == "UNDEFINED":
            _ask(f"apps/{application['id']}/state?user.name={application['user']}", "PUT", _KILLING)
