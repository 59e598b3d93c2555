"""Finds a job's scripts by their usual names. Where there are two readings, it asks."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

import msgspec

from hdev import wording
from hdev.errors import UsageError
from hdev.jobs import commands, dialect, drafts

_ROLE_WORDS = {
    "mapper": re.compile(r"map|maper|\w*mappers?|mapper\w*"),
    "reducer": re.compile(r"red|reduce|\w*reducers?|reducer\w*|\w{2,}reduce"),
    "combiner": re.compile(r"combine|\w*combiner\w*"),
}
_LAUNCHES = re.compile(rb"(?m)^[^#\n]*((hadoop|yarn|mapred|\$\S+) +(jar|streaming)\b|\s-mapper\s)")
# As file managers and browsers name a second one.
_COPY = re.compile(r"(?i)\(\d+\)|\bcopy\b|[ _-](old|bak|backup|orig)\b")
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


def is_mrjob(folder: Path, name: str) -> bool:
    """It has a class that derives from mrjob's, perhaps through other files or through a package; or it runs one."""
    source = _source(folder / name) if name.endswith(".py") else b""
    classes = re.findall(rb"(?m)^[ \t]*class\s+(\w+)\s*\(([^)]*)", source)
    runs = re.findall(rb"(?m)^[^#\n]*?\b([A-Z]\w*)(?:\(\))?\.run\(\)", source)
    if not (classes or runs):
        return False
    code = b"\n".join(_source(folder / module) for module in dialect.modules(folder, [name]))
    parents: dict[bytes, set[bytes]] = {}
    for child, bases in re.findall(rb"(?m)^[ \t]*class\s+(\w+)\s*(?:\(([^)]*))?", code):
        parents.setdefault(child, set()).update(re.findall(rb"(\w+)\s*(?:,|$)", bases))
    for original, alias in re.findall(rb"(?m)(?:import|,)\s+(\w+)\s+as\s+(\w+)", code):
        parents.setdefault(alias, set()).add(original)
    family = [*(child for child, _ in classes), *runs]
    for member in family:
        family += parents.get(member, set()).difference(family)
    if b"MRJob" in family:
        return True
    # Its base class may lie outside the folder. A Streaming script would read stdin, and be named for its role.
    has_steps = re.search(rb"def (mapper|reducer|steps)\w*\(self", source) or not role_of(name)
    is_foreign = any(member not in parents and member not in (b"object", b"Thread") for member in family)
    runs_own = any(child in runs for child, _ in classes)
    return bool(runs_own and is_foreign and has_steps and not _READS_STDIN.search(code))


def is_launch_script(path: Path) -> bool:
    return path.suffix != ".py" and _LAUNCHES.search(_source(path)) is not None


def survey(folder: Path, names: Collection[str], left_out: Mapping[str, str]) -> Scripts:
    """`left_out` says why each other file of the folder is not shipped."""
    sources = {name: _source(folder / name) for name in sorted(names) if _is_script(folder / name)}
    sources = {
        name: text for name, text in sources.items() if not re.match(r"test_|conftest", PurePosixPath(name).name)
    }
    imports = b"\n".join(line for text in sources.values() for line in re.findall(rb"(?m)^\s*(?:from|import) .*", text))
    imported = {word.decode(errors="replace") for word in re.findall(rb"[^\s.,()]+", imports)}
    mrjobs = [name for name in sources if is_mrjob(folder, name)]
    by_role: dict[str, list[str]] = {role: [] for role in _ROLE_WORDS}
    unnamed = []
    for name, text in sources.items():
        reads = _READS_STDIN.search(text) is not None or name.endswith(".awk")
        is_module = PurePosixPath(name).stem in imported
        if name in mrjobs or (is_module and not reads) or is_launch_script(folder / name):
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
    found: dict[int, dict[str, list[str]]] = {}
    for role in ("mapper", "reducer"):
        for name in scripts.by_role[role]:
            if not _COPY.search(stem := PurePosixPath(name).stem):
                number = re.search(r"(\d+)\D*$", stem) or re.search(r"(\d+)\D*$", name)
                found.setdefault(int(number[1]) if number else -1, {}).setdefault(role, []).append(name)
    if len(found) < 2:
        return ""
    tables = [[drafts.comment("A guess from the numbers in the names alone: that these are steps, and in this order.")]]
    for position, (_, names) in enumerate(sorted(found.items())):
        step = {role: candidates[0] for role, candidates in names.items()}
        own = [name for name in scripts.by_role["combiner"] if len(step) == 2 and _belongs(name, **step)]
        step |= {"combiner": own[0]} if len(own) == 1 else {}
        guesses = [
            f"the {role}, which may as well be {wording.some(rest)}" for role, (_, *rest) in names.items() if rest
        ]
        guesses += [f"that it has no {role}" for role in ("mapper", "reducer") if role not in step]
        guesses += ['that it reads the step before; input = "@input" would read the job\'s own'] if position else []
        remarks = [drafts.comment(f"Guessed: {guess}.") for guess in guesses]
        tables.append(["[[steps]]", *remarks, *(f"{role} = {drafts.text(name)}" for role, name in step.items())])
    return drafts.offer("\nIf they are steps of one pipeline, check this draft and", tables)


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
