"""Jobs made from a seed, to strain what lies between mapper and reducer, and a model of what each must give."""

import gzip
import random
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby

# The mapper, the combiner and the reducer. Hadoop leaves open the order of one key's values, and which of the keys that
# compare as equal stands for them all. This reducer shows neither, so outputs can be compared byte for byte.
SCRIPT = r"""
import io, os, subprocess, sys, time
from itertools import groupby

role, fields, compared, traits = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:]
attempt = os.environ["mapreduce_task_attempt_id"]
data, out = sys.stdin.buffer.read(), sys.stdout.buffer

def from_text():
    for line in data.split(b"\n")[:-1]:
        words = line.split(b"\t")
        yield b"\t".join(words[:fields]), b"".join(words[fields:])

def from_typed():
    stream = io.BytesIO(data)
    strings = (stream.read(int.from_bytes(stream.read(4), "big")) for _ in iter(lambda: stream.read(1), b""))
    return zip(strings, strings)

def reduced(records):
    for shown, group in groupby(records, lambda record: record[0].split(b"\t")[:compared]):
        keys, values = zip(*group)
        if "combiner" in traits:
            values = [b"%d" % sum(int(value or 0) for value in values)]
        for value in sorted(values):
            yield keys[0] if role == "combine" else b"\t".join(shown + [b"*"] * (fields - compared)), value

records = list(from_typed() if role == "reduce" and "typed bytes" in traits else from_text())
if role == "map" and "typed bytes" in traits:
    output = [b"".join(b"\7" + len(text).to_bytes(4, "big") + text for text in record) for record in records]
elif role == "map":
    output = data.splitlines(True)
else:
    output = [key + b"\t" + value + b"\n" for key, value in reduced(records)]
if role != "combine" and output:
    print(f"reporter:counter:Own,{role},{len(output)}", file=sys.stderr, flush=True)

# What a harmed attempt has counted and written so far must be dropped.
out.write(b"".join(output[: len(output) // 2]))
out.flush()
if attempt.endswith("_000000_1"):
    print("again", file=sys.stderr)  # Only an attempt that says something has a log.
if attempt.endswith("_000000_0"):
    if f"failed {role}" in traits:
        sys.exit(1)
    if f"killed {role}" in traits:
        subprocess.run(["mapred", "job", "-kill-task", attempt], stdout=sys.stderr, check=True)
        time.sleep(3600)
out.write(b"".join(output[len(output) // 2 :]))
"""

REDUCERS = {"no reducer": 0, "one reducer": 1, "several reducers": 3}
# The records of the first file, and its different words. Keys are grouped from 20,000 records, up to 100,000 keys.
VOLUMES = {"few records": (300, 40), "repeating keys": (70_000, 150), "distinct keys": (130_000, 10**9)}
# Hadoop's option, and the same order for a key's word and number. With "ties", unequal keys compare as equal.
COMPARATORS = {
    "numeric": ("-k2,2n -k1,1", lambda word, number: (int(number), word)),
    "reverse": ("-k2,2nr -k1,1", lambda word, number: (-int(number), word)),
    "ties": ("-k1,1", lambda word, number: word),
}
HARMS = ("killed map", "killed reduce", "failed map", "failed reduce")
ODD_WORDS = {
    "empty keys": [""],
    "non-ASCII keys": ["é", "词", "\uffee", "😀", "w1é"],
    "huge keys": ["h" * size + end for size in (127, 200, 70_000) for end in "ab"] + ["h" * 1_100_000],
}
PROPERTIES = {
    "compressed map output": {"mapreduce.map.output.compress": True},
    "compressed output": {
        "mapreduce.output.fileoutputformat.compress": True,
        "mapreduce.output.fileoutputformat.compress.codec": "org.apache.hadoop.io.compress.GzipCodec",
    },
    "tiny sort buffer": {"mapreduce.task.io.sort.mb": 1},
    "shuffle to disk": {"mapreduce.reduce.shuffle.memory.limit.percent": 0},
    "more maps than the merge factor": {"mapreduce.task.io.sort.factor": 2},
    "typed bytes": {"stream.map.output": "typedbytes", "stream.reduce.input": "typedbytes"},
    "partitioner": {"mapreduce.partition.keypartitioner.options": "-k1,1"},
    "two key fields": {"stream.num.map.output.key.fields": 2, "stream.num.reduce.output.key.fields": 2},
    # A job that asks for attempts runs in containers.
    "failed map": {"mapreduce.map.maxattempts": 2},
    "failed reduce": {"mapreduce.reduce.maxattempts": 2},
}
_ANYWHERE = (*ODD_WORDS, "empty values", "empty file", "compressed input", "compressed output", "two key fields")
_OF_THE_SHUFFLE = (
    *("combiner", "partitioner", "compressed map output"),
    *("tiny sort buffer", "shuffle to disk", "more maps than the merge factor"),
)
TRAITS = {*REDUCERS, *VOLUMES, *COMPARATORS, *HARMS, *_ANYWHERE, *_OF_THE_SHUFFLE, "typed bytes"}


def traits_of(seed):
    """Only those that have an effect together."""
    chance = random.Random(seed)
    traits = {chance.choices(list(REDUCERS), (1, 2, 4))[0], chance.choices(list(VOLUMES), (1, 3, 1))[0]}
    traits |= {trait for trait in (*_ANYWHERE, *_OF_THE_SHUFFLE) if chance.random() < 0.5}
    traits |= {chance.choices([*HARMS, None], (2, 2, 1, 1, 8))[0], chance.choice([*COMPARATORS, "typed bytes", None])}
    if "no reducer" in traits:
        traits -= {*_OF_THE_SHUFFLE, *COMPARATORS, "typed bytes", "killed reduce", "failed reduce"}
    if "typed bytes" in traits:
        traits -= {"combiner", "partitioner"}
    if "one reducer" in traits:
        traits -= {"partitioner"}
    if "combiner" not in traits:
        traits |= {"no combiner"}
    if traits & {*COMPARATORS, "partitioner"}:
        traits |= {"two key fields"}
    return frozenset(traits - {None})


@cache
def _java_hash(data, start):
    for byte in memoryview(data).cast("b"):
        start = (31 * start + byte) & 0x7FFFFFFF
    return start


def _typed(text):
    return b"\7" + len(text).to_bytes(4, "big") + text


@dataclass
class Job:
    seed: int

    @cached_property
    def traits(self):
        return traits_of(self.seed)

    def _chosen(self, table):
        return next((value for trait, value in table.items() if trait in self.traits), None)

    @property
    def reducers(self):
        return self._chosen(REDUCERS)

    @property
    def harm(self):
        return next((harm for harm in HARMS if harm in self.traits), "")

    @property
    def in_master(self):
        return not self.harm.startswith("failed")

    @cached_property
    def records(self):
        """The keys and values of each input file."""
        chance, traits = random.Random(self.seed), self.traits
        count, words = self._chosen(VOLUMES)
        # Those of "ties" are equally long, so the byte counters do not depend on which of them is passed on.
        numbers = (10, 11, 99) if "ties" in traits else (-20, -3, 0, 2, 10, 100)

        def record(word):
            key = f"{word}\t{chance.choice(numbers)}" if "two key fields" in traits else word
            is_empty = "empty values" in traits and chance.random() < 0.2
            return key.encode(), b"" if is_empty else b"%d" % chance.randrange(10**12)

        files = []
        for size in (count, 60, 9, 1) if "more maps than the merge factor" in traits else (count, 60):
            chosen = [f"w{chance.randrange(words)}" for _ in range(size)]
            if size >= 60:
                odd = [word for trait in ODD_WORDS if trait in traits for word in ODD_WORDS[trait]]
                chosen += [word for word in odd for _ in range(3 if len(word) < 1000 else size == count)]
            chance.shuffle(chosen)
            files.append([record(word) for word in chosen])
        return [*files, []] if "empty file" in traits else files

    @cached_property
    def files(self):
        texts = [
            b"".join(key + (value and b"\t" + value) + b"\n" for key, value in records) for records in self.records
        ]
        files = {f"{number}.txt": text for number, text in enumerate(texts)}
        if "compressed input" in self.traits:
            files["0.txt.gz"] = gzip.compress(files.pop("0.txt"), 1, mtime=0)
        return dict(sorted(files.items()))

    @property
    def options(self):
        fields = 2 if "two key fields" in self.traits else 1
        known = self.traits & {"combiner", "typed bytes", self.harm}
        arguments = f"{fields} {1 if 'ties' in self.traits else fields} " + " ".join(map(repr, sorted(known)))
        # The profiles' committers differ, and with them the number of operations on HDFS.
        properties = {"mapreduce.fileoutputcommitter.algorithm.version": 1}
        for trait in sorted(self.traits):
            properties |= PROPERTIES.get(trait, {})
        if comparator := self._chosen(COMPARATORS):
            properties["mapreduce.job.output.key.comparator.class"] = (
                "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator"
            )
            properties["mapreduce.partition.keycomparator.options"] = comparator[0]
        options = {"mapper": f"script.py map {arguments}", "reducers": self.reducers, "properties": properties}
        if self.reducers:
            options["reducer"] = f"script.py reduce {arguments}"
        if "combiner" in self.traits:
            options["combiner"] = f"script.py combine {arguments}"
        if "partitioner" in self.traits:
            options["partitioner"] = "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"
        return options

    def _partition(self, key):
        if "partitioner" in self.traits:
            return _java_hash(key.partition(b"\t")[0], 0) % self.reducers
        return _java_hash(_typed(key) if "typed bytes" in self.traits else key, 1) % self.reducers

    def _order(self, record):
        if comparator := self._chosen(COMPARATORS):
            return comparator[1](*record[0].split(b"\t"))
        return _typed(record[0]) if "typed bytes" in self.traits else record[0]

    def _reduced(self, records):
        for _, group in groupby(sorted(records, key=self._order), self._order):
            keys, values = zip(*group, strict=True)
            key = keys[0].partition(b"\t")[0] + b"\t*" if "ties" in self.traits else keys[0]
            if "combiner" in self.traits:
                values = [b"%d" % sum(int(value or 0) for value in values)]
            yield from ((key, value) for value in sorted(values))

    def model(self):
        """The lines of each part, made without Hadoop."""
        if self.reducers:
            partitions = [[] for _ in range(self.reducers)]
            for records in self.records:
                for record in records:
                    partitions[self._partition(record[0])].append(record)
            parts = map(self._reduced, partitions)
        else:  # The largest file goes to the first map.
            files = zip(self.files.values(), self.records, strict=True)
            parts = [records for _, records in sorted(files, key=lambda file: -len(file[0]))]
        ending = ".gz" if "compressed output" in self.traits else ""
        return {
            f"part-{number:05}{ending}": [b"%s\t%s\n" % record for record in part] for number, part in enumerate(parts)
        }
