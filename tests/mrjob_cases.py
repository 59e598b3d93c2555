"""Varied mrjob jobs, each as its files and its arguments. They run on Python 2.7 and 3."""

import gzip
import io
import json
import textwrap
import zipfile

from support import MRJOB

INPUT = {"a b.txt": "gull tern gull\nno skua\n", "sub/c.txt.gz": gzip.compress(b"tern gull\nauk\n")}


def script(body, head=""):
    imports = "import os, sys\nfrom mrjob.job import MRJob\nfrom mrjob.protocol import *\nfrom mrjob.step import *\n"
    members = textwrap.indent(textwrap.dedent(body), "    ")
    return f"{imports}{head}\nclass Job(MRJob):{members}\nif __name__ == '__main__':\n    Job.run()\n"


def zipped(name, text):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(name, text)
    return packed.getvalue()


SETTINGS = """
    FILES, DIRS, JOBCONF = ["lists/stop*.txt"], ["lists"], {"own.b": "class", "own.c": True}

    def configure_args(self):
        super(Job, self).configure_args()
        self.add_file_arg("--skip")
        self.add_passthru_arg("--least", type=int, default=1)

    def mapper(self, _, line):
        for word in line.split():
            if word not in open("stop1.txt").read() + open(self.options.skip).read():
                yield word, 1

    def reducer(self, word, counts):
        import eggs
        seen = [os.environ.get(name) for name in ("A", "B", "C", "SET_UP", "own_a", "own_b", "own_c", "own_d")]
        yield word, [sum(counts) >= self.options.least, seen, eggs.X, sorted(os.listdir("lists")), open("u/v").read()]
"""
CONF = """
    include: base.yml
    runners:
      emr: {instance_type: m5.xlarge, cmdenv: {C: cloud}}
      hadoop:
        cmdenv: {A: 1}
        jobconf: {own.a: conf, own.b: conf}
        py_files: [eggs.zip]
        setup: ["export SET_UP=\\"$(echo 'a  b')\\""]
"""
STEPS = """
    INTERNAL_PROTOCOL, OUTPUT_PROTOCOL, SORT_VALUES = ReprProtocol, ReprProtocol, True

    def steps(self):
        return [
            MRStep(mapper_pre_filter="grep -v no", mapper=self.split, combiner=self.add, reducer=self.add),
            MRStep(mapper=self.by_length, reducer=self.gather, jobconf={"mapred.reduce.tasks": 2}),
            MRStep(reducer_cmd="cut -c 1-30"),
        ]

    def split(self, _, line):
        return ((str(word), 1) for word in line.split())

    def add(self, word, counts):
        self.increment_counter("calls", "add")
        yield word, sum(counts)

    def by_length(self, word, count):
        yield len(word), (word, count)

    def gather(self, length, pairs):
        yield length, list(pairs)
"""
RAW = """
    def mapper_raw(self, path, uri):
        yield os.path.basename(uri), open(path).read()

    def reducer(self, name, texts):
        yield name, next(texts)
"""
JAR = """
    INTERNAL_PROTOCOL = TextProtocol
    JOBCONF = {"mapreduce.output.textoutputformat.separator": "\\t0"}

    def steps(self):
        jar = os.environ["HADOOP_HOME"] + "/share/hadoop/mapreduce/hadoop-mapreduce-examples-3.4.2.jar"
        count = JarStep(jar, args=["wordcount", GENERIC_ARGS, INPUT, OUTPUT])
        return [count, MRStep(mapper=self.note, reducer=self.first)]

    def note(self, _, line):
        yield line, ""

    def first(self, key, _):
        yield key, 1
"""
PRINTS = """
    def mapper(self, _, line):
        print('"printed"\\t1')
        yield "yielded", 1

    def reducer(self, word, counts):
        print("%s %d" % (word, sum(counts)))
"""
PICKLES = """
    INTERNAL_PROTOCOL = PickleProtocol

    def mapper(self, _, line):
        yield 1, Box(len(line))

    def reducer(self, _, boxes):
        yield "longest", max(box.size for box in boxes)
"""

CASES = {
    "settings": (
        {
            "job.py": script(SETTINGS),
            "mrjob.conf": CONF,
            "base.yml": json.dumps({"runners": {"hadoop": {"cmdenv": {"A": 0, "B": "b"}}}}),
            "lists/stop1.txt": "no",
            "skip.txt": "auk",
            "eggs.zip": zipped("eggs.py", "X = 7"),
            "u.zip": zipped("v", "w"),
        },
        ["--skip", "skip.txt", "--least", "2", "-D", "own.d=flag", "--setup", "test -f u.zip#u/v", "-r", "hadoop"],
    ),
    "steps": ({"job.py": script(STEPS)}, []),
    "mapper_raw": ({"job.py": script(RAW)}, []),
    "jar step": ({"job.py": script(JAR)}, []),
    "prints": ({"job.py": script(PRINTS)}, []),
    "pickles": ({"job.py": script(PICKLES, "class Box(object):\n    def __init__(self, size): self.size = size")}, []),
    "base class": (
        {
            "job.py": "from common import Count\nclass Job(Count): FILES = ['common.py']\nJob.run()",
            "common.py": MRJOB.partition("if __name__")[0],
        },
        ["--hadoop-args=-D mapreduce.job.reduces=3"],
    ),
}
