"""Follows a page of the docs as its reader would: saves its files, and types its commands into one shell."""

import os
import re
import shlex
import sys

from support import HDEV, Cli

_NEXT = "-- next command --"
# What stands for anything in a line that a page shows: an omission, a time, a bar, or the padding of a table.
_VARIES = re.compile(r"\.\.\.|\d+\.\d+ ?s| *█+| {2,}")


def steps(page):
    """Each command with the lines that it is shown to print. A file that the page says to save is a command too."""
    for before, language, block in re.findall(r"(?s)(.*?)```(\w+)\n(.*?)```", page.read_text(encoding="utf-8")):
        if "in an empty folder" in before:
            yield "mkdir ~/empty && cd ~/empty", []
        if name := re.search(r"(?:Save\s+this\s+as\s+|\n)`(\S+)`:\s*$", before):
            yield f"mkdir -p $(dirname {name[1]}) && printf %s {shlex.quote(block)} >{name[1]}", []
        elif language == "console":
            for command, *shown in map(str.splitlines, re.split(r"(?m)^\$ ", block)[1:]):
                answers = "".join(line[len("(Pdb) ") :] + "\n" for line in shown if line.startswith("(Pdb) "))
                command += f" <<<{shlex.quote(answers)}" if answers else ""
                yield command, [line for line in shown if line != "..." and not line.startswith("(Pdb) ")]


def follow(page, folder, then=(), **env):
    """Each command must print what the page shows of it, and may fail only where that is an error or a finding.

    `folder` is the current one, and its parent the home folder unless `env` names another.
    """
    commands = [*steps(page), *((command, []) for command in then)]
    script = "".join(f"{command}\necho {_NEXT} $?\n" for command, _ in commands)
    programs = [os.path.dirname(os.path.realpath(sys.executable)), os.path.dirname(HDEV), os.environ["PATH"]]
    # In the new home, Docker's plugins are still found.
    env |= {"DOCKER_CONFIG": os.environ.get("DOCKER_CONFIG", os.path.expanduser("~/.docker"))}
    env.setdefault("HOME", str(folder.parent))
    output = Cli(folder, "bash", PATH=":".join(programs), **env)("-c", f"exec 2>&1\n{script}")
    answers = re.findall(rf"(?s)(.*?){_NEXT} (\d+)\n", output.stdout)
    for (command, shown), (printed, code) in zip(commands, answers, strict=True):
        fails = "<<<" in command or any(re.search(r"Error|\d finding", line) for line in shown)
        assert int(code) == fails, f"{command}\n{printed}"
        require_shown(command, shown, printed)


def require_shown(command, shown, printed):
    lines = iter(line.strip() for line in printed.replace("(Pdb) ", "").splitlines())
    for line in shown:
        pattern = re.compile(".*".join(map(re.escape, _VARIES.split(line.strip()))))
        assert any(map(pattern.fullmatch, lines)), f"{command}\nlacks {line!r}\n{printed}"
