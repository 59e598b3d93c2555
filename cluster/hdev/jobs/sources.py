"""Where data can lie. Users write these as prefixed text, which is read once, here."""

import os
import re
from pathlib import Path

import msgspec

from hdev.errors import UsageError


class Value(msgspec.Struct, frozen=True, tag_field="kind"):
    """Immutable, and saved with the name of its kind."""


class Local(Value, frozen=True, tag="local"):
    """`path` may be a glob. It starts from `base`, which is never one."""

    path: str
    base: str = ""

    def __str__(self) -> str:
        return os.path.join(self.base, os.path.expanduser(self.path))

    @property
    def absolute(self) -> Path:
        return Path(os.path.abspath(str(self)))


class Hdfs(Value, frozen=True, tag="hdfs"):
    """`path` may be a glob, and relative to the home folder."""

    path: str

    def __str__(self) -> str:
        return f"hdfs:{self.path}"


class StepOutput(Value, frozen=True, tag="step"):
    step: str

    def __str__(self) -> str:
        return f"@{self.step}"


class JobInput(Value, frozen=True, tag="job input"):
    def __str__(self) -> str:
        return "@input"


Source = Local | Hdfs | StepOutput | JobInput


def place(text: str, base: str = "") -> Local | Hdfs:
    scheme = re.match(r"hdfs:(//[^/]*)?", text)
    if scheme and scheme[1] and scheme[1] != "//" and text == scheme[0]:
        raise UsageError(f"{text} names a host, and no path.", f"Write hdfs:{scheme[1][2:]} or hdfs:{scheme[1][1:]}.")
    return Hdfs(text[scheme.end() :]) if scheme else Local(text, base)


def parse(text: str, base: str = "") -> Source:
    if text == str(JobInput()):
        return JobInput()
    return StepOutput(text[1:]) if text.startswith("@") else place(text, base)
