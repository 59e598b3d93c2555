"""The library prints nothing. It hands these to a listener, possibly from several threads."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """A fact that the user should see."""

    text: str


@dataclass(frozen=True)
class Activity:
    """What hdev is waiting for now. Empty text ends it."""

    text: str


@dataclass(frozen=True)
class Progress:
    label: str
    done: int
    total: int


@dataclass(frozen=True)
class Command:
    """A Docker or Hadoop command, as it could be typed on the host."""

    words: tuple[str, ...]


Event = Note | Activity | Progress | Command
Listener = Callable[[Event], None]


def ignore(event: Event) -> None:
    """The listener of callers who want no progress."""
