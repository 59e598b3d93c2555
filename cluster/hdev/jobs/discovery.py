"""Finds a job's scripts by their usual names. Where there are two readings, it asks."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

import msgspec

from hdev import wording
from hdev.errors import UsageError
from hdev.jobs import commands

_ROLE_WORDS = {
    "mapper": re.compile(r"map|maper|\w*mappers?|mapper\w*"),
    "reducer": re.compile(r"red|reduce|\w*reducers?|reducer\w*|\w{2,}reduce"),
    "combiner": re.compile(r"combine|\w*combiner\w*"),
}
_MRJOB = re.compile(rb"(?m)^class\s+\w+\s*\(.*\bMR\w*\b|^\s*(from|import)\s+mrjob\b[^\0]*\.run\(\)")
_READS_STDIN = re.compile(rb"stdin|fileinput|\binput\(|raw_input\(|/dev/fd/0|open\(0")
_LARGEST_SCRIPT = 1 << 20


class Scripts(msgspec.Struct, frozen=True):
    """Candidates, relative to the job."""

    by_role: dict[str, list[str]]
    mrjobs: list[str]
    # They read stdin but have no telling name, so one of them could be the reducer.
    unnamed: list[str]
    # Named like a reducer, each with why it cannot be used.
    lost_reducers: dict[str, str]


def role_of(name: str) -> str | None:
    words = _words(name)
    if "test" in words or any(word.startswith("mapred") for word in words):
        return None
    roles = [role for role, pattern in _ROLE_WORDS.items() if any(map(pattern.fullmatch, words))]
    return roles[0] if len(roles) == 1 else None


def _words(name: str) -> list[str]:
    stem = PurePosixPath(name).stem
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_A-Za-z]+", stem)]


def _belongs(combiner: str, mapper: str, reducer: str) -> bool:
    """The three are in one folder, and their names differ only in the role."""

    def rest(name: str, role: str) -> tuple[PurePosixPath, str]:
        return PurePosixPath(name).parent, re.sub(role, "", "".join(_words(name)), count=1)

    # Beside mapper.py, a combine.py may as well merge the results.
    word = "combiner" if "mapper" in mapper.lower().rpartition("/")[2] else "combiner?"
    return rest(combiner, word) == rest(mapper, "map(p?er)?") == rest(reducer, "reducer?|red")


def is_mrjob(path: Path) -> bool:
    source = path.read_bytes() if path.suffix == ".py" and path.stat().st_size < _LARGEST_SCRIPT else b""
    return _MRJOB.search(source) is not None and b"mrjob" in source


def survey(folder: Path, names: Collection[str], left_out: Mapping[str, str]) -> Scripts:
    """`left_out` says why each other file of the folder is not shipped."""
    sources = {name: _source(folder / name) for name in sorted(names) if _is_script(folder / name)}
    sources = {
        name: text for name, text in sources.items() if not re.match(r"test_|conftest", PurePosixPath(name).name)
    }
    imports = b"\n".join(line for text in sources.values() for line in re.findall(rb"(?m)^\s*(?:from|import) .*", text))
    imported = {word.decode(errors="replace") for word in re.findall(rb"[^\s.,()]+", imports)}
    mrjobs = [name for name in sources if is_mrjob(folder / name)]
    by_role: dict[str, list[str]] = {role: [] for role in _ROLE_WORDS}
    unnamed = []
    for name, text in sources.items():
        reads = _READS_STDIN.search(text) is not None or name.endswith(".awk")
        is_module = PurePosixPath(name).stem in imported
        is_driver = not name.endswith(".py") and re.search(rb"(?m)^[^#\n]*(hadoop|mapred) +(jar|streaming)", text)
        if name in mrjobs or (is_module and not reads) or is_driver:
            continue
        role = role_of(name)
        if not reads and (role == "combiner" or _is_named_by_chance(name, text, sources)):
            continue
        if role:
            by_role[role].append(name)
        elif reads and not is_module:
            unnamed.append(name)
    # A file that never calls run() is a base class, if another does.
    runnable = [name for name in mrjobs if b".run(" in sources[name]] or mrjobs
    unusable = {name: "has a second ending" for name in names if PurePosixPath(name).stem.endswith(".py")}
    unusable |= {name: reason for name, reason in left_out.items() if name.endswith(tuple(commands.SCRIPT_ENDINGS))}
    lost = {name: why for name, why in unusable.items() if role_of(name) == "reducer" and "/." not in f"/{name}"}
    return Scripts(by_role, runnable, unnamed, lost)


def _is_named_by_chance(name: str, text: bytes, scripts: Collection[str]) -> bool:
    """As color_map.py is: a short word among others, in Python that imports nothing which could read for it."""
    words = [word for word in _words(name) if not word.isdigit()]
    if not name.endswith(".py") or len(words) < 2 or {"map", "red", "reduce"}.isdisjoint(words):
        return False
    own = {part.encode() for script in scripts for part in PurePosixPath(script).with_suffix("").parts}
    imports = re.findall(rb"(?m)^\s*(?:from|import) .*", text)
    return own.isdisjoint(word for line in imports for word in re.findall(rb"[^\s.,()]+", line))


def choose(folder: Path, scripts: Scripts, wanted: Collection[str], taken: Mapping[str, str]) -> dict[str, str]:
    """A script for each wanted role that has one; or, under the key `mrjob`, the job's one file."""
    open_roles = {role: scripts.by_role[role] for role in wanted if role != "combiner"}
    if scripts.mrjobs and "mapper" in wanted:
        rivals = [*scripts.mrjobs, *open_roles["mapper"]]
        if len(rivals) == 1:
            return {"mrjob": rivals[0]}
        raise UsageError(
            f"{folder} holds several jobs: {wording.some(rivals, 20)}.",
            f"Name one file, as in `hdev run {folder / scripts.mrjobs[0]}`, or give --mapper and --reducer.",
        )
    if any(len(names) > 1 for names in open_roles.values()):
        listing = "\n".join(f"  {role}s: {wording.some(names, 20)}" for role, names in open_roles.items() if names)
        flags = " and ".join(f"--{role}" for role, names in open_roles.items() if len(names) > 1)
        raise UsageError(
            f"{folder} can be read in more than one way.\n{listing}", f"Choose with {flags}.{_draft(scripts)}"
        )
    unnamed = [name for name in scripts.unnamed if name not in taken.values()]
    if open_roles.get("mapper") == []:
        seen = f" These scripts read stdin: {wording.some(unnamed)}." if unnamed else ""
        raise UsageError(
            f"{folder} has no script named like a mapper, and no mrjob job.{seen}",
            "Name the scripts with --mapper and --reducer (`--mapper cat` passes lines through), or in job.toml.",
        )
    if open_roles.get("reducer") == [] and unnamed:
        raise UsageError(
            f"{folder} has no script named like a reducer, but {wording.some(unnamed)} could be one.",
            "Name it with --reducer, or give `--reducers 0` for a map-only job.",
        )
    if open_roles.get("reducer") == [] and scripts.lost_reducers:
        name, reason = next(iter(scripts.lost_reducers.items()))
        raise UsageError(
            f"{folder} has no reducer that can be shipped: {name} {reason}.",
            "Mend that, or give `--reducers 0` for a map-only job.",
        )
    chosen = {role: names[0] for role, names in open_roles.items() if names}
    pair = {**taken, **chosen}
    if chosen and _are_apart(pair.get("mapper"), pair.get("reducer"), unnamed):
        raise UsageError(
            f"{pair['mapper']} and {pair['reducer']} in {folder} may belong to different jobs or steps.",
            "If they do go together, name both, with --mapper and --reducer.",
        )
    match scripts.by_role["combiner"]:
        case [only] if "combiner" in wanted and len(chosen) == 2 and _belongs(only, **chosen):
            chosen["combiner"] = only
    return chosen


def _are_apart(mapper: str | None, reducer: str | None, unnamed: Collection[str]) -> bool:
    """They have different numbers; or they lie in different folders, and one has another possible partner beside it."""
    if not (mapper and reducer):
        return False
    numbers = [[int(word) for word in _words(name) if word.isdecimal()] for name in (mapper, reducer)]
    folders = {PurePosixPath(mapper).parent, PurePosixPath(reducer).parent}
    has_rival = len(folders) > 1 and any(PurePosixPath(name).parent in folders for name in unnamed)
    return has_rival or (all(numbers) and numbers[0] != numbers[1])


def _draft(scripts: Scripts) -> str:
    """A job.toml for a numbered series. Such steps often do not chain in order, so it is never run unasked."""
    steps: dict[int, dict[str, str]] = {}
    for role in ("mapper", "reducer"):
        for name in scripts.by_role[role]:
            number = re.search(r"(\d+)\D*$", name)
            steps.setdefault(int(number[1]) if number else -1, {}).setdefault(role, name)
    for step in steps.values():
        own = [name for name in scripts.by_role["combiner"] if len(step) == 2 and _belongs(name, **step)]
        if len(own) == 1:
            step["combiner"] = own[0]
    if len(steps) < 2 or max(steps) < 0:
        return ""
    tables = (
        "[[steps]]\n" + "".join(f"{role} = {_toml_text(name)}\n" for role, name in steps[number].items())
        for number in sorted(steps)
    )
    return "\nIf they are steps of one pipeline, check this draft and save it as job.toml:\n\n" + "\n".join(tables)


def _toml_text(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _is_script(path: Path) -> bool:
    if path.suffix in commands.SCRIPT_ENDINGS:
        return True
    if path.suffix:
        return False
    # With no ending, a name such as `reducer_output` is not enough.
    return bool(commands.shebang(path) or (role_of(path.name) and re.search(rb"\A\x7fELF|sys\.stdin", _source(path))))


def _source(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_LARGEST_SCRIPT)
