"""Random jobs with random options, and what a `mapred streaming` command means, whoever wrote it."""

import json
import os
import random
import re
import subprocess
import sys
from dataclasses import dataclass

from hdev.hadoop import properties
from support import write

REDUCES = "mapreduce.job.reduces"
# Each with its old name, and values that a job of `cat` can run with.
SETTINGS = [
    (REDUCES, "mapred.reduce.tasks", ["1", "2", "3"]),
    ("mapreduce.job.maps", "mapred.map.tasks", ["1", "2"]),
    ("mapreduce.job.name", "mapred.job.name", ["a b", "it's $HOME", "@STEPS@"]),
    ("mapreduce.output.textoutputformat.separator", "mapred.textoutputformat.separator", [",", "="]),
    ("mapreduce.input.fileinputformat.split.maxsize", "mapred.max.split.size", ["1000000", "2000000"]),
    ("mapreduce.partition.keycomparator.options", "mapred.text.key.comparator.options", ["-k1,1r", "-k1,1n -k2"]),
    ("my.own", "my.own", ["", "词 *", "a=b"]),
]


def _some_settings(chance):
    chosen = chance.sample(SETTINGS, chance.randint(0, 3))
    return {chance.choice([new, old]): chance.choice(values) for new, old, values in chosen}


def _toml(table):
    def text(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{text(name)} = {text(inner)}" for name, inner in value.items()) + "}"
        return json.dumps(value, ensure_ascii=False)

    return "".join(f"{name} = {text(value)}\n" for name, value in table.items())


@dataclass
class Generated:
    files: dict
    # Keywords of `run` and `export` alike.
    options: dict
    # For `run` they are more options; an export gets them only when its run.sh is typed.
    late: dict
    # For hdev.toml.
    of_cluster: dict
    # Of each step, worked out apart from hdev.
    reducers: list

    @property
    def run_options(self):
        early = {name: value for name, value in self.options["properties"].items() if name not in self.late}
        return self.options | {"properties": early | self.late}


def generate(seed, with_cluster_settings=True):
    chance = random.Random(seed)
    shared, early, late = (_some_settings(chance) for _ in range(3))
    of_cluster = _some_settings(chance) if with_cluster_settings else {}
    count = chance.choice([1, 1, 2, 3])

    def asked(*layers):
        given = (value for layer in layers for name, value in layer.items() if name in SETTINGS[0][:2])
        return next(map(int, reversed(list(given))), None)

    steps, reducers = [], []
    for number in range(count):
        step = {"mapper": chance.choice(["cat", "pass.py", "pass.py 'a b'"]), "properties": _some_settings(chance)}
        if chance.random() < 0.7:
            step["reducer"] = chance.choice(["cat", "pass.py"])
            step |= chance.choice([{}, {}, {"combiner": "cat"}, {"sort_values": True}])
        if chance.random() < 0.4:
            step["reducers"] = chance.choice([1, 2])
        if number and chance.random() < 0.3:
            step["input"] = ["@input", "@step-1"]
        steps.append(step)
        everywhere = asked(shared, step["properties"], early, late)
        if "reducers" in step:
            reducers.append(step["reducers"])
        elif "reducer" in step:
            reducers.append(everywhere or asked(of_cluster) or 1)
        elif count == 1:
            reducers.append(everywhere or 0)
        else:
            reducers.append(asked(step["properties"]) or 0)
    job_toml = _toml({"properties": shared}) + "".join(f"[[steps]]\n{_toml(step)}" for step in steps)
    files = {"job.toml": job_toml.encode(), "pass.py": "import sys\nsys.stdout.write(sys.stdin.read())"}
    options = {"properties": early, "whole_files": chance.random() < 0.3}
    options["cmdenv"] = chance.choice([{}, {"A": "b"}, {"A": "two words"}])
    return Generated(files, options, late, of_cluster, reducers)


def hdev_toml(settings):
    return _toml(settings).encode()


def meaning(words):
    """As Hadoop reads the arguments: a new name beats an old one, and -numReduceTasks beats both."""
    pairs = list(zip(words[::2], words[1::2], strict=True))
    given = [value.partition("=")[::2] for option, value in pairs if option == "-D"]
    old = {properties.new_names()[name]: value for name, value in given if name in properties.new_names()}
    settings = old | {name: value for name, value in given if name not in properties.new_names()}
    options = dict(pairs)
    reducers = int(options.get("-numReduceTasks", settings.pop(REDUCES, 1)))
    roles = ("-mapper", "-combiner", "-reducer") if reducers else ("-mapper",)
    return {
        "reducers": reducers,
        "properties": {n: v for n, v in settings.items() if not re.match(r"hdev\.|.*(job\.tags|consumer\.plugin)", n)},
        "programs": {role: options[role].partition(f" {role[1:]} ")[2] for role in roles if role in options},
        "partitioner": options.get("-partitioner"),
        "inputs": [re.sub(r".*/(step-\d)$|.*", r"\1", value, count=1) for option, value in pairs if option == "-input"],
        "cmdenv": [value for option, value in pairs if option == "-cmdenv" and not re.match("HDEV_|TZ=|LANG=", value)],
    }


def run_export(folder, *words, code=0):
    """Runs run.sh where `mapred` only notes its arguments. Gives those of each step, or what run.sh complained of."""
    tools = {"mapred": '#!/bin/bash\nprintf "%s\\0" "${@:2}" >>"$CALLS"; printf "\\1" >>"$CALLS"'}
    tools["hadoop"] = '#!/bin/bash\n[ "$2" != -test ]'
    bin_folder, calls = write(folder.parent / "bin", tools), folder.parent / f"calls-{os.urandom(4).hex()}"
    for name in tools:
        (bin_folder / name).chmod(0o755)
    env = os.environ | {"PATH": f"{bin_folder}:{os.environ['PATH']}", "CALLS": str(calls), "PYTHON": sys.executable}
    done = subprocess.run([folder / "run.sh", "in", "out", *words], env=env, capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return done.stderr if code else [call.split("\0")[:-1] for call in calls.read_text().split("\1")[:-1]]


def as_flags(settings, seed):
    """In both of Hadoop's spellings."""
    chance = random.Random(seed)
    spellings = ([["-D", f"{name}={value}"], [f"-D{name}={value}"]] for name, value in settings.items())
    return [word for spelling in spellings for word in chance.choice(spelling)]
