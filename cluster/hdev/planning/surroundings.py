"""What the planner may ask of the world."""

from pathlib import Path
from typing import Any, Protocol

from hdev.events import Listener
from hdev.jobs.mrjob.asking import Question
from hdev.jobs.sources import Hdfs
from hdev.planning.plan import Code
from hdev.project import Project
from hdev.settings import Settings
from hdev.storage.home import Home


class Surroundings(Protocol):
    """Only `home` and `describe_mrjob` start a cluster."""

    project: Project
    settings: Settings
    listener: Listener
    # A local folder that lasts as long as the run.
    scratch: Path
    # False for --local, which knows nothing of what was put.
    has_hdfs: bool

    def home(self, needed_for: Hdfs) -> Home: ...

    def home_if_running(self) -> Home | None: ...

    def describe_mrjob(self, code: Code, question: Question) -> dict[str, Any]: ...
