"""Reads the options of a Streaming command, by the rules of Hadoop's StreamJob and GenericOptionsParser."""

import itertools
import re
from collections.abc import Iterator, Sequence

import msgspec

# The options that take one value, each with hdev's key for it.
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
# These options choose a cluster, or help to debug on it.
_WITHOUT_EFFECT = ("fs", "jt", "dfs", "cluster", "mapdebug", "reducedebug", "tokenCacheFile", *_SWITCHES)
_UNREADABLE = ("conf", "additionalconfspec")
_TAKE_SEVERAL = ("input", "file", "cacheFile", "cacheArchive")
NAMES = frozenset(("input", *_SINGLE, *_SIDE_FILES, *_PAIRS, *_WITHOUT_EFFECT, *_UNREADABLE))


class StreamingOptions(msgspec.Struct):
    """A command's options by hdev's keys. Side files are `PATH[#NAME]`, with `hdfs:` where Hadoop looks there."""

    inputs: list[str] = msgspec.field(default_factory=list)
    single: dict[str, str] = msgspec.field(default_factory=dict)
    sides: dict[str, list[str]] = msgspec.field(default_factory=dict)
    pairs: dict[str, dict[str, str]] = msgspec.field(default_factory=dict)
    without_effect: list[str] = msgspec.field(default_factory=list)
    # The words that are no option, and the options that hdev cannot honour.
    unread: list[str] = msgspec.field(default_factory=list)


def name_of(word: str) -> str | None:
    """Returns the name of the Streaming option that the word is, if any. Hadoop also takes two hyphens."""
    name = "D" if word.startswith("-D") else word.lstrip("-")
    return name if word.startswith("-") and name in NAMES else None


def end_of_option(words: Sequence[str], start: int) -> int:
    """Returns the position of the first word after the option at `start` and its values."""
    name, end = name_of(words[start]), start + 1
    if name is None or name in _SWITCHES or (name == "D" and words[start] != "-D"):
        return end
    while end < len(words) and not words[end].startswith("-") and (end == start + 1 or name in _TAKE_SEVERAL):
        end += 1
    return end


def parse(words: Sequence[str]) -> StreamingOptions:
    options = StreamingOptions()
    # Hadoop applies -jobconf after -D. Of two names for one property, the one that is set last counts.
    properties: dict[str, list[tuple[str, str]]] = {"D": [], "jobconf": []}
    for word, *typed in _groups(words):
        name = name_of(word)
        values = [word[2:]] if name == "D" and word != "-D" else list(map(_without_outer_quotes, typed))
        pairs = [pair for value in values for pair in (filter(None, value.split(" ")) if name == "cmdenv" else [value])]
        lacks_equals = name in _PAIRS and not all("=" in pair[1:] for pair in pairs)
        if name in _WITHOUT_EFFECT:
            options.without_effect.append(word)
        elif not name or not any(pairs) or name in _UNREADABLE or lacks_equals:
            options.unread.append(" ".join([word, *typed]))
        elif name in _SINGLE:
            options.single.setdefault(_SINGLE[name], values[0])  # Hadoop takes the first.
        elif name == "cmdenv":
            options.pairs.setdefault("cmdenv", {}).update(pair.partition("=")[::2] for pair in pairs)
        elif name in properties:
            properties[name].append(values[0].partition("=")[::2])
        elif name == "input":
            options.inputs += [path for value in values for path in _split_at_commas(value)]
        else:
            paths = values if name == "file" else [path for value in values for path in _split_at_commas(value)]
            in_hdfs = name.startswith("cache")
            options.sides.setdefault(_SIDE_FILES[name], []).extend(place(path.strip(), in_hdfs) for path in paths)
    settled = options.pairs["properties"] = {}
    for key, value in (*properties["D"], *properties["jobconf"]):
        settled.pop(key.strip(), None)
        settled[key.strip()] = value
    return options


def why_unread(text: str) -> str:
    """Returns the reason for an entry of `StreamingOptions.unread`."""
    if name_of(text.partition(" ")[0]) == "cmdenv" and "=" in text:
        return "Streaming cuts a variable's value at its first space"
    return "hdev cannot read that option"


def split_command(text: str) -> list[str]:
    """Splits a -mapper into words, as PipeMapRed.splitArgs does. Only a space or a quote ends a word."""
    return list(filter(None, map("".join, re.findall(r"""'([^']*)'?|"([^"]*)"?|([^ '"]+)""", text))))


def place(path: str, bare_is_in_hdfs: bool) -> str:
    """Returns a path as hdev writes it: `hdfs:PATH`, or a local path. Any other scheme stays."""
    if local := re.match(r"file:(//)?", path):
        return path[local.end() :]
    return f"hdfs:{path}" if bare_is_in_hdfs and not re.match(r"hdfs:|[A-Za-z][\w+.-]*:/", path) else path


def _groups(words: Sequence[str]) -> Iterator[Sequence[str]]:
    start = 0
    while start < len(words):
        yield words[start : (start := end_of_option(words, start))]


def _without_outer_quotes(value: str) -> str:
    """Removes double quotes around a value that has no others, as Hadoop's option parser does."""
    return value[1:-1] if re.fullmatch(r'"[^"]*"', value) else value


def _split_at_commas(paths: str) -> list[str]:
    """Splits a list of paths at the commas outside a glob's braces."""
    cuts, depth = [-1], 0
    for match in re.finditer("[{},]", paths):
        depth += (match[0] == "{") - (match[0] == "}")
        cuts += [match.start()] if match[0] == "," and depth <= 0 else []
    return [path for start, end in itertools.pairwise([*cuts, len(paths)]) if (path := paths[start + 1 : end])]
