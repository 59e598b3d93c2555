"""The two promises: what the released hdev stored opens whole, and the programs in its docs still run."""

import io
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import unicodedata

import pytest

from support import ROOT, Cli, code_blocks, counted, tree

RELEASED = "1b52ca6"
DECOMPOSED = unicodedata.normalize("NFD", "café.txt")
PIPELINE = """
    input = ["../../data"]
    [properties]
    "mapred.job.name" = "kept"
    [[steps]]
    name = "words"
    mapper = "sh -c 'echo a note >&2; cat'"
    [[steps]]
    mapper = "cat"
    reducer = "wc -l"
"""

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def released(shared):
    """Its source, with an environment that has it installed."""
    source = shared.folder.parent / "released"
    packed = subprocess.check_output(["git", "archive", RELEASED], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(source, filter="data")
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, source / ".venv"], check=True)
    subprocess.run([*uv, "pip", "install", "--python", source / ".venv", source], check=True)
    return source


def test_what_the_release_stored_opens_whole(cli, released):
    old = Cli(cli.folder, released / ".venv/bin/hdev")
    files = {"a.txt": b"b a b\n", "sub/.hidden": b"x", DECOMPOSED: b"accent\n", "wide.txt": "c\n".encode("utf-16")}
    cli.write({f"data/{name}": data for name, data in files.items()})
    cli.write({"hdev.toml": '[properties]\n"dfs.blocksize" = "16m"', "jobs/two/job.toml": PIPELINE})
    cli.write({"jobs/bad/mapper.py": "1 / 0", "other/gbk.txt": "词".encode("gbk")})
    old("up", "--datanodes", "2", "-D", "my.own=kept")
    old("put", "data")
    old("put", "other", "--encoding", "gbk", "--to", "elsewhere")
    old("run", "wordcount", "--input", "data", "--output", "hdfs:counts")
    old("run", "two", "--output", "lines")
    old("run", "bad", "--input", "data/a.txt", code=1)
    runs, urls, listing = old.json("runs"), old.json("status")["urls"], old.json("ls", "data")
    logs = {run["id"]: old("logs", run["id"]).stdout for run in runs}
    assert [run["state"] for run in runs] == ["failed", "succeeded", "succeeded"]
    assert all(sign in "".join(logs.values()) for sign in ("ZeroDivisionError", "a note", "counted 4"))

    def assert_whole():
        assert [{field: run[field] for field in runs[0]} for run in cli.json("runs")[-3:]] == runs
        assert {run_id: cli("logs", run_id).stdout for run_id in logs} == logs
        assert cli.json("ls", "data") == listing
        assert cli("cat", "data", "elsewhere", "counts").stdout == "b a b\naccent\nc\n词" + counted("b a b accent c")
        assert cli("cat", runs[1]["output"]).stdout == "3\t\n"

    assert_whole()  # On the release's own containers.
    cli("up")
    assert_whole()
    assert cli.json("status")["urls"].items() >= urls.items()
    assert cli.sh("hdfs getconf -confKey my.own; hdfs getconf -confKey dfs.blocksize").stdout == "kept\n16m\n"
    cli("get", "data", "back")
    assert tree(cli.folder / "back") == files | {"wide.txt": b"c\n"}
    assert cli("run", "wordcount", "--output", "hdfs:counts", "--force").stdout == counted("b a b accent c")
    assert cli("run", "two", "--output", "lines", "--force").stdout == "3\t\n"
    assert "1 file sent (7 B), 3 unchanged, 1 removed" in cli("put", "data").stderr  # The accent is now composed.
    cli("prune", "--keep", "0")
    assert (cli.json("runs"), cli.sh("ls /task-logs").stdout) == ([], "")


def test_the_programs_in_the_releases_docs_and_examples_run(cli, released):
    pages = [released / "README.md", *sorted((released / "docs").glob("*.md"))]
    blocks = [block for page in pages for block in code_blocks(page, "python")]
    tests, scripts = [block for block in blocks if "def test_" in block], [b for b in blocks if "def test_" not in b]
    assert (len(tests), len(scripts)) == (2, 3)
    (settings,), (job_file,) = (code_blocks(released / f"docs/{page}.md", "toml") for page in ("clusters", "job-toml"))
    cli.write({f"jobs/{name}": data for name, data in tree(released / "jobs").items() if "/" in name})
    cli.write({f"test_page_{number}.py": block.encode() for number, block in enumerate(tests)})
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=cli.folder, env=cli.env, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()

    cli.write({"hdev.toml": settings.encode()})
    shutil.rmtree(cli.folder / "jobs/wordcount")  # Its input/ would be a second candidate.
    cli("up")
    for script in scripts:
        subprocess.run([sys.executable, "-c", script], cwd=cli.folder, env=cli.env, check=True)
    # The docs' command is for a job with a file argument too.
    top = (released / "jobs/mrjob_top/top_words.py").read_bytes()
    top = top.replace(b"super().configure_args()", b"super().configure_args(); self.add_file_arg('--stopwords')")
    cli.write({"path/to/folder/mapper.sh": "cat", "jobs/top_words.py": top, "words.txt": "b"})
    typed = [line for page in pages for block in code_blocks(page, "console") for line in block.splitlines()]
    commands = [shlex.split(line, comments=True)[2:] for line in typed if line.startswith("$ hdev ")]
    assert len(commands) == 8
    printed = [cli(*words).stdout for words in commands]
    assert counted("a b a") in printed
    assert printed.count('"a"\t2\n"b"\t1\n') == 2

    cli.write({"tf/job.toml": re.sub(r'python = ".*"', "", job_file).encode(), "tf/corpus/a": "a\n"})
    passes = "import sys\nsys.stdout.write(sys.stdin.read())"
    cli.write({f"tf/{name}.py": passes for name in ("count_map", "count_reduce", "weigh", "sum")})
    assert cli("run", "tf").stdout == "a\t\n"
