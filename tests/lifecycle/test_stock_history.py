"""Hadoop's own logs of a finished job, on the stock profile."""

import pytest
import requests

import hdev
from support import eventually


@pytest.mark.full
def test_m10_task_logs_reach_the_history_server_on_the_stock_profile(cli):
    with hdev.Cluster(project=cli.folder, profile="stock") as cluster:
        (application,) = cluster.run("wordcount", text="a b c").application_ids
        report = f"{cluster.urls.yarn}/ws/v1/cluster/apps/{application}"
        eventually(lambda: requests.get(report).json()["app"]["logAggregationStatus"] == "SUCCEEDED")
        history, number = f"{cluster.urls.history}/ws/v1/history", application.removeprefix("application_")
        attempts = requests.get(f"{history}/mapreduce/jobs/job_{number}/tasks/task_{number}_r_000000/attempts").json()
        container = attempts["taskAttempts"]["taskAttempt"][0]["assignedContainerId"]
        assert "counted 3 different words" in requests.get(f"{history}/containerlogs/{container}/stderr").text
