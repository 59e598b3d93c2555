"""hdev is a real Hadoop cluster in Docker, for MapReduce jobs in Python. docs/api.md is the reference."""

import importlib
from typing import TYPE_CHECKING, Any

from hdev.errors import ClusterError, HdevError, JobFailed, Record, UsageError
from hdev.model.version import VERSION

if TYPE_CHECKING:
    from hdev.api.cluster import Cluster, clusters, destroy_cluster, stop_cluster
    from hdev.api.scaffold import init
    from hdev.api.workspace import Workspace
    from hdev.hadoop.entries import Entry
    from hdev.lifecycle.disk import DiskUse
    from hdev.lifecycle.doctor import Check
    from hdev.lifecycle.status import Status
    from hdev.loading.locating import job_names
    from hdev.runs.check.verdict import Finding, Verdict
    from hdev.runs.export.exporting import Export
    from hdev.runs.results.reports import Report
    from hdev.runs.results.result import Result
    from hdev.spec.options import CheckOptions, JobOptions, RunOptions
    from hdev.sql.rows import Rows
    from hdev.sql.session import SqlSession
    from hdev.steps.common.task_logs import TaskLog
    from hdev.storage.mirror import PutSummary
    from hdev.storage.records import Run

__version__ = VERSION
__all__ = [
    "Check", "CheckOptions", "Cluster", "ClusterError", "DiskUse", "Entry", "Export", "Finding", "HdevError",
    "JobFailed", "JobOptions", "PutSummary", "Record", "Report", "Result", "Rows", "Run", "RunOptions", "SqlSession",
    "Status", "TaskLog", "UsageError", "Verdict", "Workspace",
    "clusters", "destroy_cluster", "init", "job_names", "stop_cluster",
]  # fmt: skip

# Each name is imported at its first use, so that `hdev --help` and pytest runs do not wait for Docker's client.
_MODULES = {
    "api.cluster": ("Cluster", "clusters", "destroy_cluster", "stop_cluster"),
    "api.scaffold": ("init",),
    "api.workspace": ("Workspace",),
    "hadoop.entries": ("Entry",),
    "lifecycle.disk": ("DiskUse",),
    "lifecycle.doctor": ("Check",),
    "lifecycle.status": ("Status",),
    "loading.locating": ("job_names",),
    "runs.check.verdict": ("Finding", "Verdict"),
    "runs.export.exporting": ("Export",),
    "runs.results.reports": ("Report",),
    "runs.results.result": ("Result",),
    "spec.options": ("CheckOptions", "JobOptions", "RunOptions"),
    "sql.rows": ("Rows",),
    "sql.session": ("SqlSession",),
    "steps.common.task_logs": ("TaskLog",),
    "storage.mirror": ("PutSummary",),
    "storage.records": ("Run",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"hdev.{module}"), name)
    raise AttributeError(f"module 'hdev' has no attribute {name!r}")
