"""Clears old runs away, with all that Hadoop kept of them."""

import posixpath
import re
from collections.abc import Collection, Mapping

from hdev.hadoop.web_apis import UNFINISHED_STATES
from hdev.hadoop.webhdfs import WebHdfs, in_parallel
from hdev.lifecycle.running import RunningCluster
from hdev.services.yarn import YARN, is_waiting
from hdev.steps.common import run_folder, task_logs
from hdev.storage import records
from hdev.storage.home import STATE, Home

_JOB_NUMBER = re.compile(r"(?:job|application)_(\d+_\d+)")


def prune(cluster: RunningCluster, home: Home, keep: int) -> list[str]:
    """Removes staged input, and all but the newest runs. Whatever a running job needs stays."""
    web_apis = cluster.web_apis
    with records.pruning(home) as being_read:
        run_ids = records.ids(home)
        unread = (run_id for run_id in run_ids[: max(0, len(run_ids) - keep)] if run_id not in being_read)
        old = [run_id for run_id in unread if not records.is_alive(home.project, run_id)]
        applications = _applications(home, cluster, old)
        if YARN.name in cluster.state.started_services:
            for application in web_apis.applications(states=UNFINISHED_STATES):
                if is_waiting(application):
                    applications.discard(application["id"])
                elif application["id"] in applications:  # Its hdev was killed a moment ago.
                    web_apis.kill(application["id"])
            web_apis.wait_for_logs(applications)  # Otherwise the logs would arrive afterwards, and stay.
        _remove(cluster, home, old, applications)
    _remove_unrecorded(cluster, home)
    home.clear_staging()
    return old


def remove_all(cluster: RunningCluster, home: Home) -> None:
    """Removes the runs and the files of a workspace that has come to its end."""
    if run_ids := records.ids(home):
        _remove(cluster, home, run_ids, _applications(home, cluster, run_ids))
    home.hdfs.delete(home.hdfs.home)
    home.hdfs.delete(home.state)


def _remove(cluster: RunningCluster, home: Home, runs: list[str], applications: Collection[str]) -> None:
    """Removes the runs. Their records go last, so that a prune which is cut short can be repeated."""
    if applications:
        _remove_hadoops_files(home.hdfs, cluster.layout.properties, applications)
    _remove_task_logs(cluster, runs)
    in_parallel(home.hdfs.delete, [f"{home.runs}/{run_id}" for run_id in runs])
    for run_id in runs:
        records.forget_mark(home.project, run_id)


def _applications(home: Home, cluster: RunningCluster, runs: list[str]) -> set[str]:
    loaded, _ = records.load_readable(home, runs)
    ids = {application for run in loaded for application in run.application_ids}
    if YARN.name not in cluster.state.started_services:
        return ids
    # An interrupted run's hdev may have died before it learned the id.
    for run_id in set(runs) - {run.id for run in loaded if run.state != "interrupted"}:
        ids |= {application["id"] for application in cluster.web_apis.applications(applicationTags=records.tag(run_id))}
    return ids


def _remove_hadoops_files(hdfs: WebHdfs, cluster: Mapping[str, str], applications: Collection[str]) -> None:
    numbers = {application.removeprefix("application_") for application in applications}
    stage = cluster.get("yarn.app.mapreduce.am.staging-dir", "/tmp/hadoop-yarn/staging")
    users = {"hadoop", posixpath.basename(hdfs.home)}  # A driver's jobs belong to the home folder's user.
    # A job's history passes through the folders in this order.
    for folder in (
        *(f"{stage}/{user}/.staging" for user in users),
        cluster.get("mapreduce.jobhistory.intermediate-done-dir", f"{stage}/history/done_intermediate"),
        cluster.get("mapreduce.jobhistory.done-dir", f"{stage}/history/done"),
    ):
        pending = [hdfs.absolute(folder)]
        for path in pending:
            named = {entry: _JOB_NUMBER.match(entry.name) for entry in hdfs.children(path)}
            pending += [entry.path for entry, job in named.items() if entry.is_folder and not job]
            in_parallel(hdfs.delete, [entry.path for entry, job in named.items() if job and job[1] in numbers])
    for user in users:
        logs = (
            hdfs.absolute(cluster.get("yarn.nodemanager.remote-app-log-dir", "/tmp/logs"))
            + f"/{user}/bucket-logs-tfile"
        )
        in_parallel(hdfs.delete, [f"{logs}/{application[-4:]}/{application}" for application in applications])


def _remove_unrecorded(cluster: RunningCluster, home: Home) -> None:
    """Removes the files that a killed hdev had shipped before it saved the run's record."""
    shipped = cluster.client.run(["ls", task_logs.FOLDER]).text.split()
    idle = {name for name in shipped if records.ID.fullmatch(name) and not records.is_alive(home.project, name)}
    if unknown := idle - set(records.ids(home)):
        states = [STATE, *(entry.path for entry in home.hdfs.children(STATE))]
        recorded = {entry.name for state in states for entry in home.hdfs.children(f"{state}/runs")}
        _remove_task_logs(cluster, sorted(unknown - recorded))


def _remove_task_logs(cluster: RunningCluster, runs: list[str]) -> None:
    if runs:
        cluster.client.run(["rm", "-rf", *map(run_folder.root, runs)])
