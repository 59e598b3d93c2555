"""What a kind of step needs in order to write its part of an export's run.sh."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol
from urllib.parse import quote

import msgspec

from hdev.hadoop.webhdfs import literal
from hdev.model.maven import MavenRequest
from hdev.model.node import Finished
from hdev.model.sources import Hdfs, JobInput, Local, StepOutput
from hdev.spec.plan import JOB_ARCHIVE, Attachment, LocalInput, Plan, PlannedStep, StepInput
from hdev.steps.common import programs
from hdev.steps.common.placement import Target
from hdev.steps.common.run_folder import RunFolder

# The programs of the archive that has the job's Python, as a task finds them.
PYTHON_PROGRAMS = "hdev-python.tar/bin"
# This mark replaces a withheld value in a plan. Its spaces make Streaming's commands carry it percent-encoded.
MARK_TEXT = "hdev-withheld {} value"
MARK = re.compile(r"hdev-withheld( |%20)(\d+)(?: |%20)value")


class Builder(Protocol):
    """hdev's own cluster, on which a step is built."""

    @property
    def run_folder(self) -> RunFolder: ...

    def build_with_maven(self, request: MavenRequest) -> Finished: ...


class ExportedStep(msgspec.Struct, frozen=True, kw_only=True):
    commands: list[str]
    # Commands that go before those of all steps. A command that several steps ask for is written once.
    setup: Sequence[str] = ()
    # A file with the kind's own shell functions.
    functions: Path | None = None
    # Files for the export, by their paths in it. They replace the job's own, and None leaves a file out.
    files: Mapping[str, bytes | None] = msgspec.field(default_factory=dict)
    # What the workers must have installed, and what the machine on which run.sh is typed must have.
    needs: Sequence[str] = ()
    client_needs: Sequence[str] = ()
    # The variables that run.sh reads for this step, each with its meaning.
    switches: Mapping[str, str] = msgspec.field(default_factory=dict)
    # The properties, or single values as NAME=VALUE, that decided the commands. run.sh refuses them as options.
    settled: frozenset[str] = frozenset()
    runs_python: bool = True
    # True if the step's tasks run commands that run.sh cannot know, which so need hdev-python's program `start`.
    starts_commands: bool = False
    # False for a step that also runs if run.sh is given no input.
    needs_input: bool = True


class ExportScript(NamedTuple):
    """The places of a plan's parts while run.sh runs. Pass every returned text through `shell_word`."""

    plan: Plan
    builder: Builder
    # True if the export has packages or an interpreter.
    carries_python: bool

    def is_last(self, step_name: str) -> bool:
        return step_name == self.plan.steps[-1].name

    def output(self, step_name: str) -> str:
        # A program names further folders after its output, so nothing else may lie beside a program's.
        if any(step.is_program and step.name == step_name for step in self.plan.steps):
            return f"{variable('steps')}/{step_name}/output"
        return variable("result") if self.is_last(step_name) else f"{variable('steps')}/{step_name}"

    def target(self, step: PlannedStep, helpers: Sequence[str], shipped_in: str = "") -> Target:
        """Returns the step's target. A command that starts in another folder finds side files in `shipped_in`."""

        def uri(side: Attachment) -> str:
            if not isinstance(side.source, Hdfs):
                return shipped_in + side.shipped_as
            home = "" if side.source.path.startswith("/") else variable("home")
            return f"hdfs://{home}{quote(side.source.path)}"

        return Target(
            python=f"./{PYTHON_PROGRAMS}/python" if self.carries_python else variable("PYTHON"),
            shipped=[*helpers, JOB_ARCHIVE],
            uri=uri,
            globs=self._globs,
            list_of_files=f"{variable('steps')}/files-of-{step.name}",
            takes_more_properties=True,
            archives=[variable("python_archives")] if self.carries_python else [],
        )

    def path_finder(self, function: str, commands: list[str]) -> Callable[[Sequence[str]], str]:
        """Returns what adds a command that gives paths to a function of run.sh, and returns the answer's variable."""

        def find(paths: Sequence[str]) -> str:
            commands.append(f"path{len(commands)}=$({function} {' '.join(map(shell_word, paths))})")
            return variable(f"path{len(commands) - 1}")

        return find

    def paths(self, inputs: Sequence[StepInput]) -> list[str]:
        return [path for source in inputs for path in self._globs(source)]

    def with_urls(
        self, step: PlannedStep, words: Sequence[str], commands: list[str], function: str = "as_url"
    ) -> list[str]:
        """Returns a program's arguments, quoted, with a URL for each @input and @output. Adds to the commands."""
        as_url = self.path_finder(function, commands)

        def with_url(word: str) -> str:
            if not (match := programs.PATH_WORD.fullmatch(word)):
                return word
            paths = self.paths(programs.inputs_named(step, match["mark"])) or [self.output(step.name)]
            return f"{match['before'] or ''}{as_url(paths)}{match['after'] or ''}"

        return [shell_word(with_url(word)) for word in words]

    def side_files_into(self, folder: str, step: PlannedStep) -> list[str]:
        """Returns the commands that give a local folder the step's side files, apart from those in HDFS."""
        sources = {side.name: side.shipped_as for side in step.files if not isinstance(side.source, Hdfs)}
        sources |= {side.name: side.shipped_as.removesuffix(".tar") for side in step.archives if is_local_folder(side)}
        targets = {shell_word(f"{folder}/{name}"): source for name, source in sources.items()}
        return [f"rm -rf {target} && cp -R {source} {target}" for target, source in targets.items()]

    def taking_result(self, step: PlannedStep, may_write_table: bool) -> list[str]:
        """Returns the commands that follow a program which may have printed its result to the file `printed`."""
        output = shell_word(self.output(step.name))
        checks = [f"require_lines {output} {shell_word(step.name)}"] if self.plan.reader_of_text(step) else []
        return [f"take_result {output} printed", *(checks if may_write_table else [])]

    def _globs(self, source: StepInput) -> list[str]:
        if isinstance(source, JobInput):
            return [variable(f"given_inputs[{source.number - 1}]" if source.number else "input")]
        if isinstance(source, StepOutput):
            return [self.output(source.step)]
        if isinstance(source, Hdfs):
            return [source.path]
        assert isinstance(source, LocalInput)
        copy = f"{variable('steps')}/_data/{self.plan.inputs().index(source)}"
        return [f"{copy}/{literal(root)}" for root in source.roots]


def is_local_folder(side: Attachment) -> bool:
    return isinstance(side.source, Local) and side.source.absolute.is_dir()


def continued(lines: Sequence[str]) -> str:
    """Returns one command that goes on over several lines."""
    return " \\\n    ".join(lines)


def with_variables(variables: Mapping[str, str]) -> str:
    """Returns the start of a command that has those variables."""
    return " ".join(map(shell_word, ["env", *(f"{name}={value}" for name, value in variables.items())]))


def option_lines(words: list[str]) -> list[str]:
    return [f"{option} {shell_word(value)}" for option, value in zip(words[::2], words[1::2], strict=True)]


def variable(name: str) -> str:
    """Returns a text that `shell_word` turns into the named variable of run.sh."""
    return f"\0{name}\0"


def shell_word(word: str) -> str:
    """Quotes a word for run.sh, apart from its variables and its marks for withheld values."""
    word = MARK.sub(lambda mark: variable(f"{'given' if mark[1] == ' ' else 'encoded'}[{mark[2]}]"), word)
    parts = enumerate(word.split("\0"))
    return "".join(f'"${{{part}}}"' if number % 2 else shlex.quote(part) for number, part in parts if part) or "''"
