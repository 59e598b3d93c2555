"""The REST and JMX APIs of Hadoop's daemons."""

import json
import re
import time
from collections.abc import Callable, Collection
from http import HTTPStatus
from typing import Any

import requests

from hdev.errors import ASK_DOCTOR, ClusterError
from hdev.hadoop.loopback import TOKEN_IN_URL, DelegationToken, local_session

# The timeouts of a poll, and of a request whose answer is needed. A dead daemon ends either request at once.
_POLL_SECONDS, _ANSWER_SECONDS = 10, 300
_LOGS_SECONDS = 20
UNFINISHED_STATES = "NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING"
_HISTORY = "/ws/v1/history/mapreduce/jobs"
# These failures may pass. The gateway gives a 5xx for a daemon that is away; a starting daemon gives a 404 or a 500.
_PASSING_ERRORS = (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError)
_PASSING_STATUSES = (404, 500, 502, 503, 504)
_PASSING_REFUSALS = ("RetriableException", "SafeModeException", "StandbyException")


class WebApis:
    """A client of the daemons' APIs. A method returns None for no answer yet, and `last_failure` then says why.

    `url_of` returns the address of the pages `hdfs`, `yarn` or `history`.
    """

    def __init__(self, url_of: Callable[[str], str], token: DelegationToken | None = None) -> None:
        self._url_of = url_of
        self._session = local_session(token)
        self.last_failure = ""

    def _json(self, name: str, path: str, method: str = "GET", *, is_poll: bool = False, **options: Any) -> Any:
        """Returns a daemon's answer. Unless polling, waits for a slow daemon, whose silence would read as a no."""
        url, seconds = self._url_of(name) + path, _POLL_SECONDS if is_poll else _ANSWER_SECONDS
        try:
            answer = self._session.request(method, url, timeout=seconds, **options)
            if answer.ok:
                self.last_failure = ""
                return answer.json()
        except _PASSING_ERRORS as error:
            self.last_failure = TOKEN_IN_URL.sub("", f"{url} gave no answer: {error}")
            if isinstance(error, requests.Timeout) and not is_poll:
                raise ClusterError(f"{url} gave no answer in {_ANSWER_SECONDS} s.", ASK_DOCTOR) from error
            return None
        except requests.RequestException as error:
            raise ClusterError(f"The answer of {url} cannot be read: {error}", ASK_DOCTOR) from error
        reason = " ".join(re.sub(r"<[^>]*>", " ", answer.text).split())[:300]
        self.last_failure = f"{url} answered {answer.status_code}: {reason}"
        if answer.status_code in _PASSING_STATUSES or any(refusal in reason for refusal in _PASSING_REFUSALS):
            return None
        raise ClusterError(self.last_failure, ASK_DOCTOR)

    def bean(self, name: str, query: str) -> dict[str, Any] | None:
        beans = (self._json(name, "/jmx", is_poll=True, params={"qry": query}) or {}).get("beans")
        return beans[0] if beans else None

    def gateway_answers(self) -> bool:
        return self._probe("hdfs") is not None

    def history_answers(self) -> bool:
        return self._probe("history") == HTTPStatus.NOT_FOUND

    def _probe(self, name: str) -> int | None:
        """Returns the HTTP status of the gateway's answer at that page's port, or None without an answer."""
        try:
            return self._session.get(self._url_of(name) + "/hdev-probe", timeout=_POLL_SECONDS).status_code
        except requests.ReadTimeout:
            return HTTPStatus.GATEWAY_TIMEOUT
        except requests.ConnectionError as error:
            self.last_failure = str(error)
            return None

    def make_home(self) -> bool:
        """Creates the home folder, and returns whether HDFS has taken that write."""
        return self._json("hdfs", "/webhdfs/v1/user/hadoop", "PUT", is_poll=True, params={"op": "MKDIRS"}) is not None

    def file_system(self) -> dict[str, Any] | None:
        return self.bean("hdfs", "Hadoop:service=NameNode,name=FSNamesystemState")

    def blocks(self) -> dict[str, Any] | None:
        return self.bean("hdfs", "Hadoop:service=NameNode,name=FSNamesystem")

    def safe_mode(self) -> str:
        return str((self.bean("hdfs", "Hadoop:service=NameNode,name=NameNodeInfo") or {}).get("Safemode", ""))

    def live_datanodes(self) -> dict[str, dict[str, Any]]:
        """Returns the datanodes that the namenode believes to be alive, by their services' names."""
        bean = self.bean("hdfs", "Hadoop:service=NameNode,name=NameNodeInfo")
        return {name.partition(":")[0]: node for name, node in json.loads(bean["LiveNodes"]).items()} if bean else {}

    def blocks_are_reported(self) -> bool:
        """Returns whether each live datanode has sent a block report since the namenode started."""
        runtime, nodes = self.bean("hdfs", "java.lang:type=Runtime"), self.live_datanodes().values()
        # In minutes. For a datanode that has never reported, Hadoop gives the age of the machine.
        return bool(runtime and nodes and all(node["lastBlockReport"] * 60_000 <= runtime["Uptime"] for node in nodes))

    def nodes(self) -> list[dict[str, Any]]:
        bean = self.bean("yarn", "Hadoop:service=ResourceManager,name=RMNMInfo")
        return list(json.loads(bean["LiveNodeManagers"])) if bean else []

    def application(self, application_id: str) -> dict[str, Any]:
        """Returns YARN's report on an application, which is empty for an id that YARN does not know."""
        if not re.fullmatch(r"application_\d+_\d+", application_id):
            return {}
        return dict((self._json("yarn", f"/ws/v1/cluster/apps/{application_id}") or {}).get("app") or {})

    def applications(self, **filters: str) -> list[dict[str, Any]]:
        """Returns the applications that pass YARN's own filters, such as `states` and `applicationTags`."""
        answer = self._json("yarn", "/ws/v1/cluster/apps", params=filters) or {}
        return list((answer.get("apps") or {}).get("app") or [])

    def wait_for_logs(self, application_ids: Collection[str]) -> None:
        """Waits a while for the logs of those applications to be in HDFS."""
        give_up = time.monotonic() + _LOGS_SECONDS
        while time.monotonic() < give_up:
            ended = self.applications(states="FINISHED,FAILED,KILLED")
            if not any(_awaits_logs(app) for app in ended if app["id"] in application_ids):
                return
            time.sleep(0.1)

    def failed_attempt(self, task_id: str) -> str:
        """Returns Hadoop's diagnostics of a task's last failed attempt."""
        answer = self._json("history", f"{_task_address(task_id)}/attempts") or {}
        attempts = (answer.get("taskAttempts") or {}).get("taskAttempt") or []
        failed = sorted((item for item in attempts if item["state"] == "FAILED"), key=lambda item: item["id"])
        return str(failed[-1].get("diagnostics", "")) if failed else ""

    def history_tasks(self, application_id: str) -> list[dict[str, Any]] | None:
        """Returns a job's tasks, or None if the history server does not know the job."""
        answer = self._json("history", f"{_HISTORY}/{application_id.replace('application', 'job')}/tasks")
        return None if answer is None else list((answer.get("tasks") or {}).get("task") or [])

    def task_counters(self, task_id: str) -> dict[str, dict[str, int]]:
        """Returns a task's counters. Hadoop's counters have their names from its source, not their display names."""
        answer = self._json("history", f"{_task_address(task_id)}/counters") or {}
        groups = (answer.get("jobTaskCounters") or {}).get("taskCounterGroup") or []
        return {
            group["counterGroupName"]: {counter["name"]: counter["value"] for counter in group.get("counter") or []}
            for group in groups
        }

    def refusal_of_counters(self, application_id: str) -> str:
        """Returns why the history server does not give a job's counters, or an empty string if it gives them."""
        self._json("history", f"{_HISTORY}/{application_id.replace('application', 'job')}/counters")
        return self.last_failure

    def kill(self, application_id: str) -> None:
        path = f"/ws/v1/cluster/apps/{application_id}/state"
        self._json("yarn", path, "PUT", json={"state": "KILLED"}, params={"user.name": "hadoop"})


def _task_address(task_id: str) -> str:
    return f"{_HISTORY}/job_{'_'.join(task_id.split('_')[1:3])}/tasks/{task_id}"


def _awaits_logs(application: dict[str, Any]) -> bool:
    """Returns whether the application's log aggregation is worth waiting for."""
    # YARN says "not yet" for ten minutes, or for ever, of an application killed before its ApplicationMaster ran.
    is_recent = not application["finishedTime"] or time.time() - application["finishedTime"] / 1000 < _LOGS_SECONDS
    is_pending = application.get("logAggregationStatus") in ("NOT_START", "RUNNING")
    return is_pending and is_recent and "amContainerLogs" in application
