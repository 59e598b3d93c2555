"""The docs' Python examples run."""

import re
import subprocess
import sys

import pytest

from support import code_blocks


@pytest.mark.parametrize(
    "source",
    code_blocks("docs/api.md", "python") + code_blocks("docs/files.md", "python"),
    ids=lambda source: str(len(source)),
)
def test_a_script(cli, source):
    subprocess.run([sys.executable, "-c", source], cwd=cli.folder, env=cli.env, check=True)


@pytest.mark.parametrize("page", ["README.md", "docs/testing.md"])
def test_the_tests(hadoop, page):
    names = {}
    # test_clients.py has Spark's, and tests/lifecycle the one that needs three datanodes.
    exec("\n".join(block for block in code_blocks(page, "python") if not re.search(r"pyspark|stopped", block)), names)
    tests = [test for name, test in names.items() if name.startswith("test_")]
    assert tests
    for test in tests:
        test(hadoop)
