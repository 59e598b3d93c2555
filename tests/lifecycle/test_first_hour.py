"""The commands of the README and of the first tutorial, typed into one shell, and the lowest allowed libraries."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from support import ROOT, Cli, counted

pytestmark = pytest.mark.full
NEXT = "-- next command --"


@pytest.fixture
def clone(cli):
    for name in ("cluster", "compose", "images", "jobs"):
        shutil.copytree(ROOT / name, cli.folder / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, cli.folder)
    return cli.folder


def typed(page):
    """Each command with the lines that it is shown to print. A file that the page says to save is a command too."""
    text = (ROOT / page).read_text(encoding="utf-8")
    for before, language, block in re.findall(r"(?s)(.*?)```(\w+)\n(.*?)```", text):
        if "in an empty folder" in before:
            yield "mkdir ~/empty && cd ~/empty", []
        if name := re.search(r"Save\s+this\s+as\s+`(.*)`:\s*$", before):
            yield f"printf %s {shlex.quote(block)} >{name[1]}", []
        elif language == "console":
            for command, *shown in map(str.splitlines, re.split(r"(?m)^\$ ", block)[1:]):
                yield command, [line for line in shown if line != "..."]


@pytest.mark.parametrize("page", ["README.md", "docs/first-job.md"])
def test_each_command_prints_what_the_page_shows(clone, page):
    steps = [*typed(page), ("pytest", [])]
    script = "".join(f"{command}\necho {NEXT} $?\n" for command, _ in steps)
    # A new home, in which `python3`, Docker's plugins and the package indexes are still found.
    home = {
        "HOME": str(clone.parent),
        "DOCKER_CONFIG": os.environ.get("DOCKER_CONFIG", os.path.expanduser("~/.docker")),
    }
    path = {"PATH": f"{os.path.dirname(os.path.realpath(sys.executable))}:{os.environ['PATH']}"}
    output = Cli(clone, "bash", **home, **path)("-c", f"exec 2>&1\n{script}").stdout
    answers = re.findall(rf"(?s)(.*?){NEXT} (\d+)\n", output)
    for (command, shown), (printed, code) in zip(steps, answers, strict=True):
        assert int(code) == any("Error" in line for line in shown), f"{command}\n{printed}"
        lines = iter(re.sub(r"in [\d.]+s.*", "", printed).splitlines())
        assert all(re.sub(r"in [\d.]+s", "", line) in lines for line in shown), f"{command}\n{printed}"


def test_e13_the_lowest_allowed_libraries_work(clone):
    uv, environment = [sys.executable, "-m", "uv", "--quiet"], clone.parent / "lowest"
    subprocess.run([*uv, "venv", "--python", sys.executable, environment], check=True)
    install = ["pip", "install", "--python", environment, "--resolution=lowest-direct", "--requirement=pyproject.toml"]
    subprocess.run([*uv, *install, "--extra=pytest", "."], cwd=clone, check=True)
    assert next(environment.glob("lib/*/site-packages/msgspec-*")).name == "msgspec-0.19.0.dist-info"
    (clone.parent / "work").mkdir()
    cli = Cli(clone.parent / "work", environment / "bin/hdev")
    cli("init")
    launch = "mapred streaming -input a -output b -mapper mapper.sh -reducer aggregate"
    job = {"mapper.sh": "tr ' ' '\\n' | sed 's/.*/LongValueSum:&\\t1/'", "run.sh": launch, ".hdevignore": "*.log"}
    cli.write({"data/a.txt": "a b a\n", **{f"launched/{name}": text for name, text in job.items()}})
    cli.write({"launched/requirements.txt": "six\n"})
    cli("put", "data")
    assert cli("run", "launched", "--input", "data").stdout == counted("a b a")
    for words in (["runs"], ["report"], ["df"], ["env"], ["doctor"], ["down"]):
        cli(*words)
    assert "3 passed" in Cli(cli.folder, environment / "bin/pytest")("--quiet").stdout
