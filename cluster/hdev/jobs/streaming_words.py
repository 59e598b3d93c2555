"""Reads the options of a Streaming command, by the rules of Hadoop's StreamJob and GenericOptionsParser."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

# Each with hdev's key for it.
_SINGLE = {
    **{name: name for name in ("mapper", "reducer", "combiner", "partitioner", "io", "output")},
    **{name: name for name in ("inputformat", "outputformat", "inputreader")},
    "numReduceTasks": "reducers",
}
_SIDE_FILES = {
    "file": "files",
    "files": "files",
    "cacheFile": "files",
    "archives": "archives",
    "cacheArchive": "archives",
    "libjars": "libjars",
}
_PAIRS = {"D": "properties", "jobconf": "properties", "cmdenv": "cmdenv"}
_SWITCHES = ("verbose", "info", "debug", "background", "lazyOutput")
# They choose a cluster, or help to debug on it.
_WITHOUT_EFFECT = ("fs", "jt", "dfs", "cluster", "mapdebug", "reducedebug", "tokenCacheFile", *_SWITCHES)
_UNREADABLE = ("conf", "additionalconfspec")
_TAKE_SEVERAL = ("input", "file", "cacheFile", "cacheArchive")
NAMES = frozenset(("input", *_SINGLE, *_SIDE_FILES, *_PAIRS, *_WITHOUT_EFFECT, *_UNREADABLE))


@dataclass
class Options:
    """By hdev's keys. Side files are `PATH[#NAME]`, with `hdfs:` where Hadoop would look there."""

    inputs: list[str] = field(default_factory=list)
    single: dict[str, str] = field(default_factory=dict)
    sides: dict[str, list[str]] = field(default_factory=dict)
    pairs: dict[str, dict[str, str]] = field(default_factory=dict)
    without_effect: list[str] = field(default_factory=list)
    # All that is no option, or that hdev cannot honour.
    unread: list[str] = field(default_factory=list)


def name_of(word: str) -> str | None:
    """Hadoop also takes two hyphens."""
    name = "D" if word.startswith("-D") else word.lstrip("-")
    return name if word.startswith("-") and name in NAMES else None


def end_of_option(words: Sequence[str], start: int) -> int:
    """Where the next word stands, after the option at `start` and its values."""
    name, end = name_of(words[start]), start + 1
    if name is None or name in _SWITCHES or (name == "D" and words[start] != "-D"):
        return end
    while end < len(words) and not words[end].startswith("-") and (end == start + 1 or name in _TAKE_SEVERAL):
        end += 1
    return end


def parse(words: Sequence[str]) -> Options:
    options = Options()
    late: dict[str, str] = {}
    for word, *values in _groups(words):
        name = name_of(word)
        if name == "D" and word != "-D":
            values = [word[2:]]
        if name in _WITHOUT_EFFECT:
            options.without_effect.append(word)
        elif not name or not any(values) or name in _UNREADABLE or (name in _PAIRS and "=" not in values[0][1:]):
            options.unread.append(" ".join([word, *values]))
        elif name in _SINGLE:
            options.single.setdefault(_SINGLE[name], values[0])  # Hadoop takes the first.
        elif name in _PAIRS:
            key, _, value = values[0].partition("=")
            (late if name == "jobconf" else options.pairs.setdefault(_PAIRS[name], {}))[key.strip()] = value
        elif name == "input":
            options.inputs += [path for value in values for path in _split_at_commas(value)]
        else:
            paths = values if name == "file" else [path for value in values for path in _split_at_commas(value)]
            in_hdfs = name.startswith("cache")
            options.sides.setdefault(_SIDE_FILES[name], []).extend(place(path, in_hdfs) for path in paths)
    options.pairs.setdefault("properties", {}).update(late)
    return options


def place(path: str, bare_is_in_hdfs: bool) -> str:
    """As hdev writes it: `hdfs:PATH`, or a local path. Any other scheme stays."""
    if local := re.match(r"file:(//)?", path):
        return path[local.end() :]
    return f"hdfs:{path}" if bare_is_in_hdfs and not re.match(r"hdfs:|\w+://", path) else path


def _groups(words: Sequence[str]) -> Iterator[Sequence[str]]:
    start = 0
    while start < len(words):
        yield words[start : (start := end_of_option(words, start))]


def _split_at_commas(paths: str) -> list[str]:
    """But not inside a glob's braces."""
    return [path.strip() for path in re.findall(r"(?:\{[^}]*\}|[^,])+", paths)]
