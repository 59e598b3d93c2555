"""What each Streaming command of a folder asks for, with its files found again in that folder."""

import glob
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from hdev.errors import UsageError
from hdev.jobs import commands, properties, relocation, streaming_words
from hdev.jobs.launch import shell, texts
from hdev.jobs.launch.expansion import shown
from hdev.jobs.manifest import Manifest
from hdev.jobs.model import ROLES
from hdev.jobs.relocation import UNKNOWN, Relocator

# A key of job.toml; and in one of its tables, the entry's name.
Key = tuple[str, str]
UNREAD = "unread"
_COPIES = ("-get", "-getmerge", "-copyToLocal", "-put", "-copyFromLocal", "-mv", "-cp")


@dataclass(frozen=True)
class Launch:
    """Any of its texts may hold unknown values."""

    file: str
    line: int
    is_prose: bool
    # Its file gives its commands in the order in which they run.
    is_in_order: bool
    in_loop: bool
    # The job's other scripts that its file starts to get there.
    through: tuple[Path, ...]
    # All that can change the result. Paths are relative to the job.
    settings: Mapping[Key, str]
    # The job's own script, by role.
    scripts: Mapping[str, str]
    # Why a setting cannot be used as it is.
    doubts: Mapping[Key, str]
    left_out: tuple[str, ...]
    # Each with the job's file of that name, if there is one.
    inputs: Mapping[str, str | None]
    # With the places to which the script then copies it.
    outputs: list[str]
    # Where the command's side files came from, to tell an earlier step's output.
    side_paths: Mapping[str, str]

    @property
    def source(self) -> str:
        return f"{self.file}, line {self.line}"

    def feeds(self, other: "Launch") -> bool:
        return any(map(self.writes, [*other.inputs, *other.side_paths.values()]))

    def writes(self, path: str) -> bool:
        """Whether that is its output, or lies in it."""
        return any(f"{_plain(path)}/".startswith(f"{output}/") for output in self.outputs)


def launches(folder: Path, shipped: Manifest, text: texts.Text) -> list[Launch]:
    def finder(within: Path) -> Relocator:
        return Relocator(folder, shipped, [within, (folder / text.name).parent, folder])

    try:
        given = shell.commands(text.scripts, folder / text.name, lambda path, within: finder(within).find(path))
    except (shell.TooInvolved, RecursionError):
        raise _cannot_follow(folder, text) from None
    found: list[Launch] = []
    copies: dict[str, str] = {}
    for command in given:
        if words := _streaming_options(command.words):
            options = streaming_words.parse(words)
            options.sides = {key: [_before(item, copies) for item in items] for key, items in options.sides.items()}
            found.append(_launch(options, command, text, folder, finder(command.folder)))
        for source, target in _copies(command):
            writers = [launch for launch in found if launch.writes(source)]
            for launch in writers:
                launch.outputs.append(_plain(target))
            for place in (_plain(target), _plain(f"{target}/{posixpath.basename(source)}")):
                copies[place] = "" if writers else source
    code = re.sub(r"(?m)(^|\s)#.*", "", text.written)
    names_own = any(posixpath.basename(name) in code for name in shipped.sizes if name.endswith(".py"))
    if not found and not text.is_prose and names_own and texts.STREAMING_COMMAND.search(code):
        raise _cannot_follow(folder, text)
    return found


def _cannot_follow(folder: Path, text: texts.Text) -> UsageError:
    return UsageError(
        f"{folder / text.name} has a Streaming command, but hdev cannot follow how it is put together.",
        "Paste its options after `hdev run`, with --no-launch; or put them in a job.toml.",
    )


def _before(item: str, copies: Mapping[str, str]) -> str:
    """A side file where it was before the script copied it."""
    path, _, name = item.partition("#")
    source = copies.get(_plain(path))
    return f"{source}#{name or posixpath.basename(path)}" if source and not glob.has_magic(source) else item


def _plain(path: str) -> str:
    return posixpath.normpath(re.sub(r"^hdfs:(//[^/]*)?", "", path))


def _streaming_options(words: list[str]) -> list[str]:
    names = list(map(streaming_words.name_of, words))
    if not {"mapper", "reducer"} & set(names) or any(word.startswith("--step-num") for word in words):
        return []
    first = next(position for position, name in enumerate(names) if name in ("mapper", "reducer"))
    for position, word in enumerate(words[:first]):
        if word in ("jar", "streaming"):
            start = position + 1 + (word == "jar" and not words[position + 1].startswith("-"))
            return [word for word in words[start:] if not word.endswith(("HadoopStreaming", "StreamJob"))]
    # As in `$STREAMING -input ...`. Another program may have options of the same names.
    after = words.index("--") + 1 if "--" in words[:first] else 0
    start = next(position for position, name in enumerate(names) if name and position >= after)
    is_hadoop = any(UNKNOWN.search(word) or "streaming" in word.lower() for word in words[:start])
    return words[start:] if is_hadoop and "-input" in words else []


def _copies(command: shell.Command) -> Iterator[tuple[str, str]]:
    paths = [word for word in command.words if not word.startswith("-")]
    if command.into and {"-cat", "-text"} & set(command.words):
        yield paths[-1], command.into
    elif len(paths) > 2 and (set(_COPIES) & set(command.words) or paths[0] in ("cp", "mv")):
        yield paths[-2], paths[-1]


def _launch(
    options: streaming_words.Options, command: shell.Command, text: texts.Text, folder: Path, finder: Relocator
) -> Launch:
    settings: dict[Key, str] = {(key, ""): value for key, value in options.single.items() if key != "output"}
    settings |= {("cmdenv", name): value for name, value in options.pairs.get("cmdenv", {}).items()}
    # In a README, the sentence may go on after the command.
    unread = (word for word in options.unread if not (text.is_prose and re.fullmatch(r"[\w.,:()]+|-+", word)))
    settings |= {(UNREAD, word): word for word in unread if not finder.find(word)}
    asked = properties.current(options.pairs["properties"])
    if reducers := asked.pop(properties.REDUCES, None):
        settings.setdefault(("reducers", ""), reducers)
    left_out = [name for name in asked if properties.only_tunes(name, asked)]
    settings |= {("properties", name): value for name, value in asked.items() if name not in left_out}

    sides = {key: finder.side_files(items) for key, items in options.sides.items()}
    files, scripts, doubts = sides.get("files", {}), dict[str, str](), dict[Key, str]()
    for role in (role for role in ROLES if (role, "") in settings):
        words, position, script = finder.program(settings[role, ""], files)
        if position is None:
            continue
        sides.get("archives", {}).pop(posixpath.normpath(words[0]).split("/")[0] if position else "", None)  # A Python.
        if script and script.resolve().is_relative_to(folder):
            scripts[role] = script.resolve().relative_to(folder).as_posix()
            words = relocation.moved(words, position, scripts[role])
        elif not UNKNOWN.search(posixpath.basename(words[position])):
            doubts[role, ""] = f"the job has no {shown(words[position])}"
        settings[role, ""] = shlex.join(relocation.with_plain_python(words, position))

    for key, named in sides.items():
        for name, path in named.items():
            if isinstance(path, Path):
                if path != folder / name or path.suffix not in commands.SCRIPT_ENDINGS:  # Each task has those anyway.
                    settings[key, name] = posixpath.relpath(path, folder)
            elif key == "libjars" or posixpath.splitext(name)[1] in commands.SCRIPT_ENDINGS:
                left_out.append(shown(name))  # Whatever needs it will say so.
            else:
                settings[key, name] = path
                if not path.startswith("hdfs:") and not UNKNOWN.search(path):
                    doubts[key, name] = f"there is no file {path}"
    # A script is run where it lies.
    settings = {key: value for key, value in settings.items() if key[0] != "files" or value not in scripts.values()}
    doubts = {key: why for key, value in settings.items() if (why := _doubt(key, value))} | doubts
    items = (item.partition("#") for item in options.sides.get("files", []))
    return Launch(
        file=text.name,
        line=command.line,
        is_prose=text.is_prose,
        is_in_order=len(text.scripts) == 1,
        in_loop=command.in_loop,
        through=command.through,
        settings=settings,
        scripts=scripts,
        doubts=doubts,
        left_out=tuple(map(shown, left_out)),
        inputs={path: _relative(finder.find(path), folder) for path in options.inputs},
        outputs=[_plain(options.single["output"])] if "output" in options.single else [],
        side_paths={name or posixpath.basename(path): path for path, _, name in items},
    )


def _relative(path: Path | None, folder: Path) -> str | None:
    return path.relative_to(folder).as_posix() if path and path.is_relative_to(folder) else None


def _doubt(key: Key, value: str) -> str:
    if unknown := UNKNOWN.search(key[1] + value):
        return f"hdev cannot know {shown(unknown[0])}"
    if key[0] == UNREAD:
        return "hdev cannot read that option"
    return "that is no number" if key[0] == "reducers" and not value.isdecimal() else ""
