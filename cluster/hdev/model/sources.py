"""The places where data can lie, and the one parser of the text by which users name them."""

import hashlib
import os
import re
from pathlib import Path
from urllib.parse import unquote

import msgspec

from hdev.errors import UsageError

# A colon is common in local names, such as 10:30.log. So only these names count as a scheme where no slash follows.
_USUAL_SCHEMES = r"hdfs|file|s3[an]?|gs|wasbs?|abfss?|adl|oss|dbfs|maprfs|viewfs|s?webhdfs|har|ofs|o3fs"
_URI = re.compile(rf"(?is)(?P<scheme>{_USUAL_SCHEMES}|[a-z][a-z0-9+._-]*(?=:/)):(?://(?P<host>[^/]*))?(?P<path>.*)")
_THIS_MACHINE = r"localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]"
_OWN_NAMENODE = re.compile(rf"(?i)|namenode(:\d+)?|(?:{_THIS_MACHINE})(?::(?P<port>\d{{1,5}}))?")
# Tutorials write these for the one HDFS on their reader's machine.
_TUTORIAL_PORTS = (9000, 54310)


class Value(msgspec.Struct, frozen=True, tag_field="kind"):
    """An immutable value, which is saved with the name of its kind."""


class Local(Value, frozen=True, tag="local"):
    """A local path or glob. `path` starts from `base`, which is never a glob."""

    path: str
    base: str = ""

    def __str__(self) -> str:
        return os.path.join(self.base, os.path.expanduser(self.path))

    @property
    def absolute(self) -> Path:
        return Path(os.path.abspath(str(self)))


class Hdfs(Value, frozen=True, tag="hdfs", omit_defaults=True):
    """A path or glob in HDFS, which may be relative to the home folder. `port` is that of hdfs://localhost:PORT."""

    path: str
    port: int | None = None

    def __str__(self) -> str:
        return f"hdfs:{self.path}"

    def require_port(self, published: int | None) -> None:
        """Refuses the address of another HDFS on this machine. `published` is the port of the cluster in use."""
        if self.port not in (None, published, *_TUTORIAL_PORTS):
            raise UsageError(
                f"hdfs://localhost:{self.port} is not the address of this project's HDFS.",
                f"For that path in this project's HDFS, write {self}. `hdev status` shows the address.",
            )


class StepOutput(Value, frozen=True, tag="step"):
    step: str

    def __str__(self) -> str:
        return f"@{self.step}"


class JobInput(Value, frozen=True, tag="job input", omit_defaults=True):
    """The job's input. In an export, a `number` other than 0 stands for just one INPUT of run.sh."""

    number: int = 0

    def __str__(self) -> str:
        return "@input"


Source = Local | Hdfs | StepOutput | JobInput


def place(text: str, base: str = "") -> Local | Hdfs:
    """Returns the place that a path or a URI names. Refuses every file system but this machine's and hdev's HDFS."""
    if not (uri := _URI.fullmatch(text)):
        return Local(text, base)
    scheme, host, path = uri["scheme"].lower(), uri["host"] or "", uri["path"]
    if scheme == "hdfs":
        return _in_hdfs(text, host, path)
    if not text.startswith("/", len(scheme) + 1) and os.path.exists(os.path.join(base, text)):
        return Local(text, base)
    if scheme != "file":
        raise UsageError(
            f"hdev cannot reach {text}: it has no file system for {uri['scheme']}:, only local files and its own HDFS.",
            f"Name a local path or hdfs:PATH, and copy the data yourself. For a local path of that name: ./{text}",
        )
    if not path or not re.fullmatch(rf"(?i)|{_THIS_MACHINE}", host):
        raise UsageError(f"{text} is no path on this machine.", "Write the plain path, or file:///ABSOLUTE/PATH.")
    return Local(path if os.path.exists(os.path.join(base, path)) else unquote(path), base)


def local_path(text: str) -> str:
    """Returns the path of an argument that can only be local."""
    if isinstance(placed := place(text), Hdfs):
        raise UsageError(f"{text} is in HDFS, and a local path is needed here.", "Name a path on this machine.")
    return placed.path


def in_hdfs(text: str) -> Hdfs:
    """Returns the place of an argument that is in HDFS even without `hdfs:`."""
    placed = place(text) if _URI.fullmatch(text) else Hdfs(text)
    if isinstance(placed, Local):
        raise UsageError(f"{text} is local, and a path in HDFS is needed here.", "`hdev ls` shows what is in HDFS.")
    return placed


def _in_hdfs(text: str, host: str, path: str) -> Hdfs:
    our_namenode = _OWN_NAMENODE.fullmatch(host)
    if host and not path:
        cure = f"Write {text}/PATH." if our_namenode else f"Write hdfs:{host} or hdfs:/{host}."
        raise UsageError(f"{text} names a host, and no path.", cure)
    if not our_namenode:
        or_folder = "" if ":" in host else f" If {host} is a folder, write hdfs:/{host}{path}"
        raise UsageError(
            f"{text} is on the host {host}, and hdev reaches no HDFS but its own.",
            f"For that path in hdev's HDFS, write hdfs:{path} instead.{or_folder}",
        )
    return Hdfs(path, int(our_namenode["port"]) if our_namenode["port"] else None)


def parse(text: str, base: str = "") -> Source:
    if text == str(JobInput()):
        return JobInput()
    return StepOutput(text[1:]) if text.startswith("@") else place(text, base)


def short_hash(*words: object) -> str:
    return hashlib.sha256(repr(words).encode()).hexdigest()[:12]
