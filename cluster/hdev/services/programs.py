"""Starts a user's command in one of hdev's containers, and explains a program that is not there."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from hdev.errors import UsageError

HOW_TO_ADD = (
    "To add a program, build an image FROM debian:bookworm-slim that installs it, "
    "set HDEV_BASE_IMAGE to that image's name, and type `hdev up`."
)
# Docker's own report of a missing program is the runtime's error, on stdout, and differs from engine to engine.
_START = (
    'if type -P -- "$2" >/dev/null || [[ $2 == */* && -e $2 ]]; then exec -- "${@:2}"; fi; '
    'printf "%s: not found in the container %s.\\n%s\\n" "$2" "$HOSTNAME" "$1" >&2; exit 127'
)
# The words that go before the command. The exit code of a missing program is a shell's, 127.
STARTER = ("bash", "-c", _START, "hdev", HOW_TO_ADD)


def submits_to_yarn(command: Sequence[str]) -> bool:
    """Returns whether the words are one of Hadoop's commands that need YARN."""
    program, action = [*command, "", ""][:2]
    if program == "hadoop":
        return action in ("jar", "distcp", "archive", "job", "queue")
    return program in ("yarn", "mapred") and action not in ("", "version", "classpath", "envvars", "--help")


def starts(program: re.Pattern[str], command: Sequence[str], jobs_folder: Callable[[], Path]) -> bool:
    """Returns whether the words need that program: by themselves, through a shell or in a shell script."""
    texts = list(command if command and command[0] in ("bash", "sh", "env") else command[:1])
    texts += [word for word in command if word.startswith("/opt/")]
    for script in [word for word in texts if re.fullmatch(r"\S+\.sh", word)]:
        with suppress(OSError, UsageError):  # The command itself will say that its script is missing.
            texts.append((jobs_folder() / script.removeprefix("/app/")).read_text(errors="replace"))
    return any(map(program.search, texts))
