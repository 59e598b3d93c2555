"""Streaming's features, packages, mrjob, and the likeness of all the ways to run."""

import gzip
import io
import json
import random
import re
import struct
import tarfile
import zipfile

import pytest

import hdev
from support import WORDCOUNT, compiled, counted, docker, write

LIB = "org.apache.hadoop.mapred.lib"


def test_a_map_only_job_keeps_the_order_and_sees_real_file_names(hadoop, job, tmp_path):
    names = "import os, sys\nfor l in sys.stdin:\n    print(os.environ['map_input_file'].split('/')[-1], l, end='')"
    data = write(tmp_path, {"_a b.txt": "z\ny\n"})
    result = hadoop.run(job({"mapper.py": names}), input=data / "_a b.txt", properties={"mapred.map.tasks": 1})
    assert result.lines == ["_a b.txt z\t", "_a b.txt y\t"]
    assert "Launched reduce tasks" not in result.counters["Job Counters"]


def test_a_comparator_and_old_property_names(hadoop, job):
    properties = {
        "mapred.output.key.comparator.class": f"{LIB}.KeyFieldBasedComparator",
        "mapred.text.key.comparator.options": "-k1,1nr",
    }
    result = hadoop.run(job({"x": ""}), mapper="/bin/cat", reducers=1, text="9\n100\n20\n", properties=properties)
    assert result.lines == ["100\t", "20\t", "9\t"]


@pytest.mark.full
def test_a_reducer_count_given_as_a_property(hadoop):
    result = hadoop.run("wordcount", text="a b c d", properties={"mapred.reduce.tasks": 3})
    assert len(hadoop.ls(f"{result.output}/part-*")) == 3
    assert sorted(result.lines) == counted("a b c d").splitlines()


@pytest.mark.parametrize("combiner", [None, "cat"])
def test_sorted_values(hadoop, job, combiner):
    chance = random.Random(2)
    lines = [f"{chance.choice('abcde')}\t{chance.random()}" for _ in range(500)]
    joined = "import sys\nfrom itertools import groupby\nfor k, g in groupby(sys.stdin, lambda l: l[0]):\n"
    folder = job({"reducer.py": joined + "    print(k, *(l[2:-1] for l in g), sep='\\t')"})
    result = hadoop.run(folder, mapper="cat", combiner=combiner, text=lines, sort_values=True, reducers=2)
    expected = ["\t".join([key, *sorted(line[2:] for line in lines if line[0] == key)]) for key in "abcde"]
    assert sorted(result.lines) == expected


@pytest.mark.parametrize(
    "codec", ["Gzip", "Snappy", *(pytest.param(c, marks=pytest.mark.full) for c in ("BZip2", "Default", "Lz4"))]
)
def test_compressed_output_is_read_decompressed(hadoop, codec):
    properties = {
        "mapreduce.output.fileoutputformat.compress": True,
        "mapreduce.output.fileoutputformat.compress.codec": f"org.apache.hadoop.io.compress.{codec}Codec",
    }
    result = hadoop.run("wordcount", text="a b a", properties=properties)
    assert result.lines == ["a\t2", "b\t1"]
    assert hadoop.ls(f"{result.output}/part-00000.*")


def test_sequence_files_out_and_in(hadoop, job):
    first = hadoop.run("wordcount", text="a b a", outputformat="org.apache.hadoop.mapred.SequenceFileOutputFormat")
    assert first.lines == ["a\t2", "b\t1"]
    options = {"mapper": f"{LIB}.IdentityMapper", "reducer": "cat", "input": f"hdfs:{first.output}"}
    with pytest.raises(hdev.UsageError, match="SequenceFileAsTextInputFormat"):
        hadoop.run(job({"x": ""}), **options)
    assert hadoop.run(job({}), inputformat="SequenceFileAsTextInputFormat", **options).lines == first.lines


def test_raw_bytes(hadoop, job):
    swap = """
        import struct, sys
        while head := sys.stdin.buffer.read(4):
            key = sys.stdin.buffer.read(struct.unpack(">i", head)[0])
            value = sys.stdin.buffer.read(struct.unpack(">i", sys.stdin.buffer.read(4))[0])
            for field in (value, key):
                sys.stdout.buffer.write(struct.pack(">i", len(field)) + field)
    """
    result = hadoop.run(
        job({"mapper.py": swap}), io="rawbytes", text="a", properties={"stream.map.input.ignoreKey": False}
    )
    assert result.pairs == [("01 61", struct.pack(">q", 0).hex(" "))]


def test_side_files_and_archives_take_their_aliases(hadoop, job, tmp_path, way):
    write(tmp_path, {"a, b.txt": "1", "side/inner.txt": "2", "kept.txt": "5"})
    hadoop.put(tmp_path / "kept.txt")
    with zipfile.ZipFile(tmp_path / "z.zip", "w") as archive:
        archive.writestr("in.txt", "3")
    with tarfile.open(tmp_path / "t.tar.gz", "w:gz") as archive:
        entry = tarfile.TarInfo("in.txt")
        entry.size = 1
        archive.addfile(entry, io.BytesIO(b"4"))
    names = ["a, b.txt", "mine.txt", "side/inner.txt", "zip/in.txt", "t.tar.gz/in.txt", "词.txt"]
    reads = f"import sys\nsys.stdin.read()\nprint(*(open(name).read() for name in {names}))"
    result = hadoop.run(
        job({"mapper.py": reads, "mine.txt": "the job's own"}),
        text="a",
        files=[tmp_path / "a, b.txt", f"{tmp_path}/a, b.txt#mine.txt", f"{tmp_path}/side,hdfs:kept.txt#词.txt"],
        archives=[f"{tmp_path}/z.zip#zip", tmp_path / "t.tar.gz"],
        properties=way,
    )
    assert set(result.lines) == {"1 1 2 3 4 5\t"}


@pytest.mark.full
def test_libjars_bring_classes_and_may_come_first(hadoop, job, tmp_path):
    # Both swap key and value. The second has the name of a class of Hadoop's that does not.
    swap = f"package {{}}; public class {{}} extends {LIB}.InverseMapper {{{{}}}}".format
    sources = {"Swap.java": swap("own", "Swap"), "IdentityMapper.java": swap(LIB, "IdentityMapper")}
    options = {"text": "k\tv", "inputformat": "KeyValueTextInputFormat", "libjars": compiled(hadoop, tmp_path, sources)}
    folder, first = job({"x": ""}), {"mapreduce.job.user.classpath.first": True}
    assert hadoop.run(folder, mapper="own.Swap", **options).lines == ["v\tk"]
    assert hadoop.run(folder, mapper=f"{LIB}.IdentityMapper", **options).lines == ["k\tv"]
    assert hadoop.run(folder, mapper=f"{LIB}.IdentityMapper", properties=first, **options).lines == ["v\tk"]


def test_counters_and_status(hadoop, job):
    reports = (
        "import sys\nfor l in sys.stdin:\n    sys.stderr.write('reporter:counter:词,a=b,2\\nreporter:status:s\\n')"
    )
    assert hadoop.run(job({"mapper.py": reports}), text="a\nb\n").counters["词"] == {"a=b": 4}
    assert hadoop.task_logs() == []


@pytest.mark.full
def test_j3_numpy_and_jieba_are_installed_once(cli):
    cut = """
        import sys, jieba, numpy
        for line in sys.stdin:
            for word in jieba.lcut(line.strip()):
                print(word, numpy.ones(2).sum(dtype=int), sep="\\t")
    """
    # The comment makes the content new, and so the first run installs.
    requirements = f"\ufeff# {cli.folder.name}\r\nnumpy\r\njieba\r\n".encode()
    cli.write({"job/mapper.py": cut, "job/requirements.txt": requirements, "a.txt": "我来到北京\n"})
    env = {"XDG_CACHE_HOME": str(cli.folder / "cache")}
    first, second = (cli("run", "job", "--input", "a.txt", "-Dmapred.map.tasks=1", env=env) for _ in range(2))
    assert first.stdout == second.stdout == "我\t2\n来到\t2\n北京\t2\n"
    assert "Installing" in first.stderr
    assert "Installing" not in second.stderr


def test_a_requirement_that_cannot_be_had_is_bad_input(hadoop, job):
    with pytest.raises(hdev.UsageError, match=r"No matching distribution found for numpy==0\.0\.0"):
        hadoop.run(job({**WORDCOUNT, "requirements.txt": "numpy==0.0.0"}), text="a")


@pytest.mark.full
def test_a_python_that_does_not_exist_is_bad_input(hadoop):
    with pytest.raises(hdev.UsageError, match=r"no Python 3\.99"):
        hadoop.run("wordcount", text="a", python="3.99")


@pytest.mark.full
@pytest.mark.parametrize("python", ["2.7", "3.9", "3.10", "3.12", "3.13", "3.14"])
def test_each_python_takes_numpy(hadoop, job, python):
    script = "import sys, numpy\nsys.stdin.read()\nprint('%d.%d' % sys.version_info[:2])"
    folder = job({"mapper.py": script, "requirements.txt": "numpy"})
    assert set(hadoop.run(folder, text="a", python=python).lines) == {f"{python}\t"}


def test_one_jvm_shows_a_script_what_a_container_does(hadoop, job):
    dump = "import json, os, sys\nprint(*sys.stdin, json.dumps([os.environ['mapreduce_task_ismap'], dict(os.environ)]))"
    folder, seen = job({"dump.py": dump}), []
    for properties in ({}, {"mapreduce.job.ubertask.enable": "false"}):
        result = hadoop.run(
            folder, mapper="dump.py", reducer="dump.py", text={"1": "a", "2": "b"}, properties=properties
        )
        assert ("NUM_UBER_SUBMAPS" in result.counters["Job Counters"]) == (not properties)
        assert result.counters["Job Counters"]["Launched map tasks"] == 2
        seen.append(dict(json.loads(line[line.index("[") :]) for line in result.lines if '["' in line))
    for kind in ("true", "false"):
        shortcut, usual = seen[0][kind], seen[1][kind]
        # What a task's own JVM is told about its log files and its internals.
        internal = "LOGFILE_ENV|HADOOP_CLIENT_OPTS|local_output_class|metrics_publisher"
        assert [name for name in usual.keys() - shortcut.keys() if not re.search(internal, name)] == []
        for name in ("mapreduce_task_id", "mapreduce_task_attempt_id", "mapreduce_job_id"):
            assert re.sub(r"\d+", "N", shortcut[name]) == re.sub(r"\d+", "N", usual[name])
        for name in (
            "mapreduce_framework_name",
            "mapreduce_map_memory_mb",
            "mapreduce_job_maps",
            "LANG",
            "PATH",
            "USER",
        ):
            assert shortcut[name] == usual[name]


def test_a_job_that_asks_for_retries_or_its_own_environment_gets_them(hadoop, job):
    flaky = """
        import os, sys
        sys.stdin.read()
        assert not os.environ["mapreduce_task_attempt_id"].endswith("_0")
        print(os.environ["MINE"])
    """
    properties = {"mapred.map.max.attempts": 2, "mapreduce.map.env": "MINE=yes", "mapreduce.job.maps": 1}
    assert hadoop.run(job({"mapper.py": flaky}), text="a", properties=properties).lines == ["yes\t"]


def test_the_class_archive_is_in_use_in_every_kind_of_jvm(hadoop, hadoop_cluster, job):
    # Java unmaps an archive that it finds stale.
    mapped = "for pid in $(pgrep -x java); do grep -q hadoop.jsa /proc/$pid/maps && echo yes || echo no; done"
    folder = job({"mapper.sh": f"cat >/dev/null\n{mapped}\nps -C java -o args= | grep -oE 'YarnChild|MRAppMaster'"})
    result = hadoop.run(folder, text="a", properties={"mapreduce.job.ubertask.enable": "false"})
    assert {line.strip() for line in result.lines} == {"yes", "YarnChild", "MRAppMaster"}
    for service in ("namenode", "datanode", "resourcemanager", "historyserver"):
        container = next(item.container for item in hadoop_cluster.status().services if item.role == service)
        assert set(docker("exec", container, "sh", "-c", mapped).split()) == {"yes"}
    loads = hadoop.exec("env", "HADOOP_OPTS=-Xlog:class+load", "hadoop", "fs", "-ls", "/").stdout
    assert "org.apache.hadoop.fs.FsShell source: shared objects file" in loads


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(2, 8))])
def test_local_gives_what_the_cluster_gives(hadoop, job, tmp_path, seed):
    chance = random.Random(seed)
    pieces = ["a", "b", "B", "é", "词", "🌊", " ", "\t", "\t", "\x01", "\n", "\n", "\r\n", "\r", "\ufeff"]
    files = {f"{number}.txt": "".join(chance.choices(pieces, k=300)).encode() for number in range(3)}
    data = write(tmp_path / "data", files | {"z.gz": gzip.compress(files["0.txt"]), "empty": b""})
    # Hadoop leaves the order of one key's values open, so the reducer sorts them unless they come sorted.
    gather = """
        import sys
        from itertools import groupby
        for key, group in groupby(sys.stdin.buffer, lambda line: line.rstrip(b"\\n").split(b"\\t")[0]):
            print(repr(key), (list if sys.argv[1:] else sorted)(group))
    """
    options = {"mapper": "cat", "reducer": "gather.py" + " as-they-come" * (seed % 2), "sort_values": bool(seed % 2)}
    folder = job({"gather.py": gather})
    on_cluster = hadoop.run(folder, input=data, **options).lines
    assert len(on_cluster) > 20
    assert hadoop.run(folder, input=data, local=True, **options).lines == on_cluster
