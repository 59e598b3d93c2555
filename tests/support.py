"""What the tests share."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import requests

import hdev
import hdev.cli

ROOT = Path(__file__).resolve().parent.parent
HDEV = str(Path(sys.executable).parent / "hdev")

STREAMING_JAR = "$HADOOP_HOME/share/hadoop/tools/lib/hadoop-streaming-*.jar"
LIB = "org.apache.hadoop.mapred.lib"
ROLES = ["mapper", pytest.param("combiner", marks=pytest.mark.full), "reducer"]

MAPPER = """
    import sys
    for line in sys.stdin:
        for word in line.split():
            print(word + "\\t1")
"""
REDUCER = """
    import sys
    from itertools import groupby
    for word, group in groupby((line.rstrip("\\n").split("\\t") for line in sys.stdin), lambda pair: pair[0]):
        print("%s\\t%d" % (word, sum(int(pair[1]) for pair in group)))
"""
WORDCOUNT = {"mapper.py": MAPPER, "reducer.py": REDUCER}
PIPELINE = {
    "job.toml": '[[steps]]\nname = "one"\nmapper = "one.py"\n[[steps]]\nname = "two"\nmapper = "two.py"\n',
    "one.py": MAPPER,
    "two.py": "import sys\nsys.stdout.write(sys.stdin.read())",
}
SLEEPS = "import sys, time\nprint('asleep', file=sys.stderr)\ntime.sleep(3600)"
# Prints the pid and the main class of the JVM that runs it.
WHICH_JVM = """
    cat >/dev/null; pid=$JVM_PID
    echo $pid $(ps -ww -o args= $pid | grep -oE 'ResidentMaster|JobMaster|YarnChild')
"""
MRJOB = """
    from mrjob.job import MRJob

    class Count(MRJob):
        def mapper(self, _, line):
            for word in line.split():
                yield word, 1

        def reducer(self, word, counts):
            yield word, sum(counts)

    if __name__ == "__main__":
        Count.run()
"""


def write(folder, files):
    """Text is dedented; bytes are written as they are."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
    return Path(folder)


def tree(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def stored(workspace, path):
    """Returns the files under a folder of HDFS, as `tree` does for a local folder."""
    found = {}
    for entry in workspace.ls(path):
        inner = stored(workspace, entry.path) if entry.is_folder else {"": b"".join(workspace.cat(entry.path))}
        found |= {f"{entry.name}/{name}".rstrip("/"): data for name, data in inner.items()}
    return found


def counted(text):
    """A word count's output, made without Hadoop."""
    counts = Counter(text.split())
    return "".join(f"{word}\t{counts[word]}\n" for word in sorted(counts, key=str.encode))


def with_script_as(role, name):
    """Returns the options of a job in which that script has that role, and `cat` has the others."""
    return {"mapper": "cat", "reducer": "cat", role: name}


def failure(hadoop, *arguments, **options):
    """Returns the error of a run that must fail, and must not show Hadoop's stack frames."""
    with pytest.raises(hdev.JobFailed) as caught:
        hadoop.run(*arguments, **options)
    assert "\tat " not in str(caught.value)
    assert "subprocess failed" not in str(caught.value)
    return caught.value


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def eventually(probe, seconds=90):
    give_up = time.monotonic() + seconds
    while not (answer := probe()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.1)
    return answer


def docker(*words):
    return subprocess.run(["docker", *words], check=True, capture_output=True, text=True).stdout.strip()


def application(cluster, application_id):
    return requests.get(f"{cluster.urls.yarn}/ws/v1/cluster/apps/{application_id}").json()["app"]


def compiled(hadoop, folder, sources, *jar_options):
    """A jar, made in the cluster with a tutorial's commands."""
    hadoop.put(write(folder / "sources", sources), to="compiled", force=True)
    script = f"""
        cd $(mktemp -d); hadoop fs -get 'compiled/sources/*' .; mkdir classes
        javac -cp /usr/lib/hadoop/hadoop-common-2.7.3.jar -d classes *.java
        jar {" ".join(jar_options) or "cf own.jar"} -C classes .
        hadoop fs -put -f own.jar; hadoop fs -rm -r compiled
    """
    done = hadoop.exec("bash", "-ec", script)
    assert done.returncode == 0, done.stderr
    return hadoop.get("own.jar", folder, force=True)[0]


def leftovers(cluster_id):
    kinds = (("ps", "-a"), ("network", "ls"), ("volume", "ls"))
    return [name for kind in kinds for name in docker(*kind, "-q", "--filter", f"name={cluster_id}").split()]


class Cli:
    """The installed command, in one folder."""

    def __init__(self, folder, program=HDEV, process_options=None, **env):
        self.folder, self.program, self.process_options = Path(folder), program, process_options or {}
        self.env = {name: value for name, value in os.environ.items() if name != "HDEV_NAME"} | env

    def start(self, *words, env=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [self.program, *map(str, words)],
            cwd=self.folder,
            env=self.env | (env or {}),
            encoding="utf-8",
            errors="surrogateescape",
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background shell ignores it.
            **pipes,
            **self.process_options,
        )

    @contextmanager
    def running(self, *words):
        with self.start(*words) as process:
            try:
                yield process
            finally:
                process.terminate()

    def _run(self, words, stdin, env):
        with self.start(*words, env=env) as process:
            try:
                out, err = process.communicate(stdin, timeout=900)
            finally:
                process.kill()
        return subprocess.CompletedProcess(words, process.returncode, out, err)

    def __call__(self, *words, code=0, stdin="", env=None):
        done = self._run(words, stdin, env)
        assert done.returncode == code, (
            f"hdev {words} gave {done.returncode}\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}"
        )
        assert "fault in hdev" not in done.stderr
        return done

    def error(self, *words, code=2, **options):
        return self(*words, code=code, **options).stderr

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options).stdout)

    def sh(self, script, code=0):
        return self("exec", "--", "bash", "-ec", textwrap.dedent(script), code=code)

    def write(self, files):
        return write(self.folder, files)

    def container(self, service):
        return next(item["container"] for item in self.json("status")["services"] if item["name"] == service)


class InProcessCli(Cli):
    """Runs a command inside this process, which saves starting Python.

    A command still gets a process if it has variables of its own, or hands its stdin and stdout to a container.
    """

    def _run(self, words, stdin, env):
        if env or words[0] in ("compose", "debug", "exec", "fs", "shell"):
            return super()._run(words, stdin, env)
        with ExitStack() as stack:
            streams = [
                stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", errors="surrogateescape"))
                for _ in range(3)
            ]
            streams[0].write(stdin)
            streams[0].seek(0)
            with pytest.MonkeyPatch.context() as patch:
                patch.chdir(self.folder)
                patch.setenv("HDEV_NAME", self.env.get("HDEV_NAME", ""))
                for name, stream in zip(("stdin", "stdout", "stderr"), streams, strict=True):
                    patch.setattr(sys, name, stream)
                code = hdev.cli.execute(list(map(str, words)))
            for stream in streams:
                stream.seek(0)
            return subprocess.CompletedProcess(words, code, streams[1].read(), streams[2].read())


@contextmanager
def cluster_of_new_project():
    with tempfile.TemporaryDirectory(prefix="hdev-test-") as folder:
        os.chmod(folder, 0o755)
        with hdev.Cluster("default", project=folder) as cluster:
            yield cluster
