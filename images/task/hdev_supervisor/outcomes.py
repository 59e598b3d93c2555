"""How a task ends."""


class Outcome(Exception):
    """A task's ending, with its exit code and a sentence for people. Raising an outcome ends the task at once."""

    def __init__(self, name: str, code: int, detail: str) -> None:
        self.name, self.code, self.detail = name, code, detail
