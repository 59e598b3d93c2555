"""Spark's own commands, Spark Connect, the Spark UI and the docs' page."""

import json
import re
import shutil
import subprocess
import sys

import pytest
import requests
from playwright.sync_api import sync_playwright

import doc_pages
from spark_scripts import script
from support import ROOT, code_blocks, eventually, write

pytestmark = pytest.mark.full
_CLIENT = """
import sys
from pyspark.sql import SparkSession, functions
spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
print(spark.range(3).select(functions.udf(lambda n: n * 2, "long")("id")).groupBy().sum().first()[0])
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """A Python on the host that has Spark Connect's client, and no Java."""
    folder = tmp_path_factory.mktemp("client")
    install = ["pip", "install", "--python", folder, "pyspark-client==4.3.0"]
    for words in (["venv", "--python", sys.executable, folder], install):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *words], check=True)
    return folder / "bin/python"


def test_spark_submit_and_the_shell_default_to_yarn(command, spark_cluster):
    write(spark_cluster.project / "jobs", script("print(sc.master, sc.parallelize(range(5)).sum())"))
    assert command("exec", "spark-submit", "main.py").stdout == "yarn 10\n"
    assert "FAILED" not in command.sh("cd /app && spark-submit --deploy-mode cluster main.py").stderr
    assert "yarn 45" in command("exec", "pyspark", stdin="print(sc.master, spark.range(10).rdd.keys().sum())\n").stdout
    assert "hdev exec spark-submit" in command.error("exec", "--service=namenode", "spark-submit", code=127)


def test_spark_connect_demands_its_token(spark_cluster, command, client, tmp_path):
    program = write(tmp_path, {"client.py": _CLIENT}) / "client.py"
    spark_cluster.exec("true", service="spark")
    url = spark_cluster.env["SPARK_CONNECT_URL"]
    assert url in command("env").stdout

    def ask(address):
        return subprocess.run([client, program, address], capture_output=True, text=True, timeout=300)

    assert (done := ask(url)).stdout == "6\n", done.stderr[-3000:]
    address, token = url.split("/;token=")
    for wrong in (address, f"{address}/;token=x{token}"):
        assert "UNAUTHENTICATED" in ask(wrong).stderr
    launch_scripts = "cat /tmp/hadoop-hadoop/nm-local-dir/usercache/*/appcache/*/*/launch_container.sh"
    shown = spark_cluster.exec("sh", "-c", launch_scripts, service="nodemanager").stdout
    assert ("AUTHENTICATE_TOKEN" in shown, token in shown) == (True, False)
    assert token not in json.dumps(command.json("status"))
    applications = requests.get(f"{spark_cluster.urls.yarn}/ws/v1/cluster/apps?states=RUNNING").json()["apps"]["app"]
    (connect,) = (application for application in applications if application["name"] == "Spark Connect")
    assert token not in requests.get(f"{spark_cluster.urls.yarn}/proxy/{connect['id']}/environment/").text


def test_a_query_of_spark_connect_holds_off_a_restart(spark_cluster, command, client, tmp_path):
    sleeps = _CLIENT.replace("n * 2", "open('/task-logs/asleep', 'w') and __import__('time').sleep(99)")
    program = write(tmp_path, {"client.py": sleeps}) / "client.py"
    spark_cluster.exec("true", service="spark")
    with subprocess.Popen([client, program, spark_cluster.env["SPARK_CONNECT_URL"]]) as query:
        eventually(lambda: spark_cluster.exec("rm /task-logs/asleep").returncode == 0)
        refusal = command.error("up", "--workers", "2")
        query.kill()
    spark_cluster.down()  # The query would go on without its client.
    spark_cluster.up()
    assert "a query of Spark Connect" in refusal


def test_the_docs_test_of_spark_connect_passes(spark_cluster, client, tmp_path):
    spark_cluster.exec("true", service="spark")
    (example,) = (block for block in code_blocks("docs/spark.md", "python") if "SPARK_CONNECT_URL" in block)
    with spark_cluster.workspace() as hadoop:
        hadoop.put(ROOT / "jobs/sales/input")
        fixture = f"types.SimpleNamespace(env={hadoop.env!r}, home={hadoop.home!r}, put=lambda path: None)"
        write(tmp_path, {"example.py": f"import types\n{example}\ntest_sales({fixture})"})
        subprocess.run([client, tmp_path / "example.py"], check=True, timeout=300)


def test_the_spark_ui_opens_in_a_browser_directly_and_from_yarn(spark_cluster, hadoop, job):
    folder = job(script("print(spark.range(9).groupBy('id').count().count())", spark_executor_memory="700m"))
    (application_id,) = [hadoop.run(folder).application_ids for _ in range(3)][-1]
    url = spark_cluster.page("spark")
    assert url == f"{spark_cluster.urls.yarn}/proxy/{application_id}/"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        refused = []
        page.on(
            "response",
            lambda answer: answer.status >= 400 and "favicon" not in answer.url and refused.append(answer.url),
        )
        page.on("requestfailed", lambda request: "ERR_ABORTED" in request.failure or refused.append(request.url))
        page.goto(f"{spark_cluster.urls.yarn}/cluster/app/{application_id}")
        page.get_by_role("link", name=re.compile("ApplicationMaster|Unassigned", re.IGNORECASE)).first.click()
        page.get_by_text("Completed Jobs").first.wait_for()
        assert page.url.replace("/redirect", "") == url
        for tab, text in {
            "Stages": "Completed Stages",
            "Executors": "nodemanager-1",
            "SQL": "Total Queries",
        }.items():
            page.get_by_role("link", name=re.compile(f"^{tab}")).click()
            page.get_by_text(text).first.wait_for()
        assert refused == []


def test_each_command_of_the_docs_prints_what_the_page_shows(cli):
    doc_pages.follow(ROOT / "docs/spark.md", cli.folder)
