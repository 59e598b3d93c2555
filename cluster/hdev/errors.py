"""The errors that hdev raises on purpose."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Record:
    """The record on which a script failed.

    A mapper's record has a `path`, and a `line` where records are lines. A reducer's or combiner's has a `key`.
    """

    path: str | None
    line: int | None
    text: str
    key: str | None = None
    value: str | None = None


class HdevError(Exception):
    """The base of hdev's errors. `problem` says what happened and why, and `cure` says what to do next."""

    exit_code = 1

    def __init__(self, problem: str, cure: str = "") -> None:
        super().__init__(problem, cure)
        self.problem = problem
        self.cure = cure

    def __str__(self) -> str:
        return f"{self.problem}\n{self.cure}".rstrip()


class JobFailed(HdevError):
    """The job ended without a result. The message holds the script's traceback."""

    state = "failed"
    run_id: str = ""
    application_ids: tuple[str, ...] = ()
    counters: Mapping[str, dict[str, int]] = {}
    record: Record | None = None


class ResultDiffers(JobFailed):
    """The job succeeded, but its result differs from the result that `expect` names."""

    state = "differs"


class JobKilled(JobFailed):
    """Someone killed the application, from outside the command that ran it."""

    state = "killed"


class Unsound(HdevError):
    """`export` found that the job's result depends on how Hadoop runs the job."""


class Unprintable(HdevError):
    """A job has succeeded, but its result is no lines of text."""


class UsageError(HdevError):
    """The command was used wrongly, or its input is bad."""

    exit_code = 2


class NoInput(UsageError):
    """A job's input is not named, or does not exist."""


class ClusterError(HdevError):
    """Docker or the cluster is not usable."""

    exit_code = 3


class DiskFull(ClusterError):
    def __init__(
        self,
        problem: str = "Docker's disk is full.",
        cure: str = "Free some space: `hdev prune` removes old runs, `hdev rm` files, "
        "`hdev clean` unused images, and `docker system prune` what Docker left.",
    ) -> None:
        super().__init__(problem, cure)


# This is the cure for an error whose cause hdev does not know.
ASK_DOCTOR = "`hdev doctor` checks the cluster."
# The kernel, a datanode, the namenode, a nodemanager and a task each report a full disk in their own words.
_DISK_FULL_SIGNS = (
    *("no space left", "out of space", "resources are low", "0 node(s) are excluded"),
    *("usable space is below", "valid local directory"),
)


def tells_of_full_disk(text: str) -> bool:
    return any(sign in text.lower() for sign in _DISK_FULL_SIGNS)


def nearest(word: str, known: Iterable[str]) -> str:
    """Returns a sentence that suggests the known word most like `word`, or "" if no word is close."""
    import difflib  # A lazy import keeps `hdev --help` fast.

    matches = difflib.get_close_matches(word, list(known), n=1)
    return f"Did you mean {matches[0]}? " if matches else ""
