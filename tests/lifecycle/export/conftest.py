import os

import pytest

import foreign_cluster
from support import cluster_of_new_project, write


@pytest.fixture(scope="package")
def home():
    """hdev's own cluster."""
    with cluster_of_new_project() as cluster:
        yield cluster


@pytest.fixture(scope="package")
def foreign():
    with foreign_cluster.started() as cluster:
        yield cluster


class Trial:
    """One test's folders on the foreign cluster: `name` is the local one and the one in HDFS."""

    def __init__(self, home, foreign, folder):
        self.home, self.foreign, self.folder, self.name = home, foreign, folder, f"t{os.urandom(4).hex()}"

    def export(self, job, files, **options):
        """Puts the export on the client as `out`, and the files into HDFS."""
        write(self.folder / "sent/data", files).mkdir(parents=True, exist_ok=True)
        export = self.home.export(job, self.folder / "sent/out", **options)
        self.foreign.copy_in(self.folder / "sent", self.name)
        self.sh("hadoop fs -put data $T")
        return export

    def script(self, text):
        return f"T={self.name}; cd $T; {text}"

    def sh(self, text, code=0):
        return self.foreign.sh(self.script(text), code)

    def names(self, folder=""):
        return [path.rpartition("/")[2] for path in self.sh(f"hadoop fs -ls -C $T/{folder}").stdout.splitlines()]

    def lines(self, folder="result"):
        return self.sh(f'hadoop fs -cat "$T/{folder}/[^_]*"').stdout.splitlines()

    def compare(self, job, files, start="", workers=(), **options):
        """Returns the result's lines, which are the same in both places. Each top name of `files` is an input."""
        tops = list(dict.fromkeys(name.partition("/")[0] for name in files))
        self.export(job, files, **dict(workers), **options)
        self.sh(f"{start} out/run.sh {' '.join(f'$T/{top}' for top in tops)} $T/result")
        assert self.names() == sorted([*tops, "result"])
        lines = self.lines()
        assert lines
        assert lines == self.home.run(job, input=[self.folder / "sent/data" / top for top in tops], **options).lines
        return lines


@pytest.fixture
def trial(home, foreign, tmp_path):
    return Trial(home, foreign, tmp_path)
