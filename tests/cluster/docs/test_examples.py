"""The examples in the docs run, and print what the docs show."""

import os
import re
import subprocess
import sys

import pytest

import doc_pages
import host_clients
from support import ROOT, code_blocks


@pytest.mark.full
def test_the_production_page_shows_what_check_prints(cli):
    """Its job has the finding that the page shows, which also stops `export --check`."""
    page = (ROOT / "docs/production.md").read_text()
    cli.write(dict(re.findall(r"(?s)`(\S+\.(?:py|csv|txt))`:\n\n```\w+\n(.*?)```", page)))
    command, shown = code_blocks("docs/production.md", "console")[0].split("\n", 1)
    assert cli(*command.split()[2:], code=1).stdout == shown
    said = cli.error("export", *command.split()[3:4], "out", *command.split()[4:], "--check", code=1)
    assert (shown in said, (cli.folder / "out").exists()) == (True, False)
    cli("export", *command.split()[3:4], "out", *command.split()[4:])
    assert (cli.folder / "out/run.sh").exists()


@pytest.mark.full
def test_the_spark_example_reaches_hdfs_through_the_published_ports(hadoop, hadoop_cluster, tmp_path):
    for words in (["venv", "--python", sys.executable, tmp_path], ["pip", "install", "--python", tmp_path, "pyspark"]):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *words], check=True)
    (example,) = (block for block in code_blocks("docs/testing.md", "python") if "pyspark" in block)
    (packages,) = tmp_path.glob("lib/*/site-packages")
    # The example's own process, so that the JVM that it starts can be watched. Its workspace is this test's.
    main = f"""
import hdev, pytest
from dataclasses import replace
cluster = hdev.Cluster({hadoop_cluster.name!r}, project={str(hadoop_cluster.project)!r})
test_spark(hdev.Workspace(replace(cluster._connection, home_folder={hadoop.home!r})), pytest.MonkeyPatch())
"""
    env = {"PYTHONPATH": str(packages), "SPARK_LOCAL_IP": "127.0.0.1"}
    made = host_clients.connections(env, [sys.executable, "-c", example + main], tmp_path)
    assert {address for address, _ in made} == {"127.0.0.1"}  # Spark has ports of its own there.
    ports = hadoop_cluster._connection.ready().layout.ports
    assert {ports["rpc"], ports["datanode-1"]} <= {port for _, port in made}
    assert "_SUCCESS" in hadoop.hdfs.list("totals")


@pytest.mark.parametrize(
    "source",
    code_blocks("docs/api.md", "python") + code_blocks("docs/files.md", "python"),
    ids=lambda source: str(len(source)),
)
def test_a_script_of_the_docs_runs(cli, source):
    subprocess.run([sys.executable, "-c", source], cwd=cli.folder, env=cli.env, check=True)


@pytest.mark.parametrize("page", ["README.md", "docs/testing.md"])
def test_the_tests_of_a_page_pass(hadoop, page):
    names = {}
    # Spark's example has its own test, and tests/lifecycle has those that need three datanodes or Kerberos.
    elsewhere = re.compile(r"pyspark|stopped|Permission denied")
    exec("\n".join(block for block in code_blocks(page, "python") if not elsewhere.search(block)), names)
    tests = [test for name, test in names.items() if name.startswith("test_")]
    assert tests
    for test in tests:
        test(hadoop)


@pytest.mark.full
def test_the_debugging_page_can_be_followed(cli):
    # The search for the project ends at the home folder, so a new home would mean a new cluster.
    doc_pages.follow(ROOT / "docs/debugging.md", cli.folder, HDEV_NAME=cli.env["HDEV_NAME"], HOME=os.environ["HOME"])
