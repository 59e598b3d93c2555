"""mrjob jobs: what mrjob's own runner gives, and the cure where that fails."""

import os
import re
import shlex
import shutil

import pytest

import hdev
from mrjob_cases import CASES, INPUT, PRINTS, RAW, script
from support import MRJOB, ROOT, failure, write


@pytest.mark.parametrize("python", ["3.13", *(pytest.param(v, marks=pytest.mark.full) for v in ("2.7", "3.9", "3.12"))])
def test_mrjob_works_on_other_pythons_and_shows_tracebacks(hadoop, job, task_mode, python):
    script = job({"count.py": MRJOB}) / "count.py"
    assert hadoop.run(script, text="a b a", python=python, properties=task_mode).records == [("a", 2), ("b", 1)]
    job({"count.py": MRJOB.replace("sum(counts)", "sum(counts) // 0")})
    message = str(failure(hadoop, script, text="a", python=python, properties=task_mode))
    assert f'File "{script}", line 9' in message
    assert "ZeroDivisionError" in message


def test_an_mrjob_step_without_a_reducer_may_ask_for_the_sort(hadoop, job):
    script = """
        from mrjob.job import MRJob

        class Count(MRJob):
            JOBCONF = {"mapreduce.job.reduces": 1}

            def mapper(self, _, line):
                for word in line.split():
                    yield word, 1

            def combiner(self, word, counts):
                yield word, sum(counts)

        Count.run()
    """
    assert hadoop.run(job({"count.py": script}), text="b a b").records == [("a", 1), ("b", 2)]


@pytest.fixture
def mounted(monkeypatch):
    """A folder that the cluster sees too, as the current one."""
    folder = ROOT / "jobs" / f"_test-{os.urandom(4).hex()}"
    folder.mkdir()
    monkeypatch.chdir(folder)
    yield folder
    shutil.rmtree(folder)


@pytest.mark.full
@pytest.mark.parametrize("name", CASES)
def test_a_job_gives_what_mrjobs_own_hadoop_runner_gives(hadoop, mounted, tmp_path, name):
    files, arguments = CASES[name]
    write(mounted, files)
    # mrjob's own runner takes neither sub-folders nor spaces.
    hadoop.put(write(tmp_path / "data", {name[-8:].replace(" ", ""): text for name, text in INPUT.items()}))
    conf = ["-c", "mrjob.conf"] * ("mrjob.conf" in files)
    own = ["python", "job.py", "-r", "hadoop", *conf, *arguments, f"hdfs://{hadoop.home}/data"]
    theirs = hadoop.exec("bash", "-c", f"cd {mounted.name} && {shlex.join(own)}")
    assert theirs.returncode == 0, theirs.stderr
    ours = hadoop.run(".", input="hdfs:data", args=arguments)
    assert ours.lines
    assert ours.lines == theirs.stdout.splitlines()


@pytest.mark.full
@pytest.mark.parametrize("python", ["2.7", "3.14"])
@pytest.mark.parametrize("name", ["settings", "mapper_raw", "prints", "pickles"])
def test_a_job_gives_the_same_on_another_python(hadoop, mounted, tmp_path, name, python):
    files, arguments = CASES[name]
    options = {"input": write(tmp_path / "data", INPUT), "args": arguments}
    assert hadoop.run(write(mounted, files), python=python, **options).lines == hadoop.run(mounted, **options).lines


@pytest.mark.full
@pytest.mark.parametrize("name", ["settings", "steps", "mapper_raw", "jar step"])
def test_an_export_gives_the_same(hadoop, mounted, tmp_path, name):
    files, arguments = CASES[name]
    os.chdir(write(mounted / "job", files))
    hadoop.put(write(tmp_path / "data", INPUT))
    hadoop.export(".", mounted / "out", args=arguments)
    done = hadoop.exec(f"{mounted.name}/out/run.sh", "data", "result")
    assert done.returncode == 0, done.stderr
    assert b"".join(hadoop.cat("result")) == b"".join(hadoop.run(".", input="hdfs:data", args=arguments).chunks())


@pytest.mark.full
def test_a_pre_filter_in_an_export_runs_on_the_python_that_it_is_told(hadoop, mounted, job, tmp_path):
    body = "\ndef mapper_pre_filter(self):\n    return 'cat'\ndef mapper(self, _, line):\n    yield sys.executable, 1"
    hadoop.put(write(tmp_path, {"a": "a"}) / "a")
    hadoop.export(job({"job.py": script(body)}), mounted / "out", packages=False)
    hadoop.exec("env", "PYTHON=/usr/bin/python3.11", f"{mounted.name}/out/run.sh", "a", "result").check_returncode()
    assert b"".join(hadoop.cat("result")) == b'"/usr/bin/python3.11"\t1\n'


def test_mapper_raw_gets_each_file_whole_whatever_its_name_and_bytes(hadoop, job, tmp_path):
    folder = job({"job.py": script(RAW.replace("open(path).read()", "len(open(path, 'rb').read())"))})
    data = write(tmp_path / "data", {"[a], é.png": b"\x89PNG\r\n\x1a\0\r", "empty": b"", **INPUT})
    assert dict(hadoop.run(folder, input=data).records) == {"[a], é.png": 9, "empty": 0, "a b.txt": 23, "c.txt.gz": 14}


def test_the_configuration_is_found_where_mrjob_looks_and_the_rest_is_named(cli):
    body = "\ndef mapper(self, _, line):\n    yield os.environ.get('A'), 1"
    conf = "runners:\n  emr: {region: x}\n  hadoop: {python_bin: python3, cmdenv: {A: %s}}"
    cli.write({"job/job.py": script(body), "a.txt": "a", "own.yml": f"\ufeff{conf % 'own'}".replace("\n", "\r\n")})
    run = ("run", "job", "--input", "a.txt")
    done = cli(*run, "--", "--instance-type", "m5", env={"MRJOB_CONF": "own.yml"})
    assert done.stdout == '"own"\t1\n'
    assert "runners: --instance-type, python_bin, runners.emr" in done.stderr
    cli.write({"job/mrjob.conf": "runners: ["})
    assert "job/mrjob.conf is no valid" in cli.error(*run)
    assert "queuename" not in cli(*run, "--dry-run", "--", "--no-conf").stdout
    assert "-cmdenv A=own" in cli(*run, "--dry-run", "--", "-c", "own.yml").stdout


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("yield word, 1", "print('saw', word); yield word, 1", 6),
        pytest.param("Count.run()", "Count.run(); print('saw', 'a', end='')", 12, marks=pytest.mark.full),
        pytest.param("import MRJob", "import MRJob; print('saw', 'a')", 1, marks=pytest.mark.full),
    ],
)
def test_a_stray_print_is_named_and_its_cure_works(hadoop, job, old, new, line):
    with pytest.raises(hdev.JobFailed, match=rf"count.py, line {line}, printed .*'saw a'(.|\n)*file=sys.stderr"):
        hadoop.run(job({"count.py": MRJOB.replace(old, new)}), text="a")
    cured = re.sub(r"(print\(.*?)\)", r"\1, file=__import__('sys').stderr)", new)
    assert hadoop.run(job({"count.py": MRJOB.replace(old, cured)}), text="a").records == [("a", 1)]


@pytest.mark.full
def test_printing_into_the_result_is_pointed_out(cli):
    cli.write({"job/job.py": script(PRINTS), "a.txt": "a"})
    assert "those lines are in the output" in cli("run", "job", "--input", "a.txt").stderr


def test_the_lines_that_replace_removed_names_give_the_result(cli):
    old = """
        def configure_options(self):
            super(Job, self).configure_options()
            self.add_passthrough_option("--least", type="int", default=1)
        def steps(self):
            return [self.mr(self.split,
                            self.add)]
        def split(self, _, line):
            return ((word, 1) for word in line.split())
        def add(self, word, counts):
            yield word, sum(counts) >= self.options.least
    """
    lines = script(old).splitlines()
    cli.write({"job.py": script(old), "a.txt": "a b a"})
    run = ("run", "job.py", "--input", "a.txt", "--", "--least", "2")
    for change in cli.error(*run).partition("MRStep`:\n")[2].splitlines():
        _, number, text = change.split(":", 2)
        line = lines[int(number) - 1]
        lines[int(number) - 1] = line.removesuffix(line.lstrip()) + text.strip()
    cli.write({"job.py": "\n".join(lines)})
    assert cli(*run).stdout == '"a"\ttrue\n"b"\tfalse\n'


@pytest.mark.full
def test_a_base_class_outside_the_jobs_folder_is_found_and_its_cure_works(cli):
    own = "import sys; sys.path.append('..')\nfrom common import Count\nclass Job(Count): pass\nJob.run()"
    cli.write({"jobs/a/job.py": own, "jobs/common.py": MRJOB, "a.txt": "a"})
    run = ("run", "jobs/a", "--input", "a.txt")
    cure = cli.error(*run, code=1).partition("send it along: ")[2]
    assert cli(*run, *cure.split()).stdout == '"a"\t1\n'


@pytest.mark.full
@pytest.mark.parametrize("options", [{"cmdenv": {"N": "3"}}, {"args": "--cmdenv N=3"}])
def test_a_jobs_steps_are_those_that_its_tasks_see(hadoop, job, options):
    body = """
        def steps(self):
            return [MRStep(mapper=self.longer)] * int(os.environ.get("N", 1))
        def longer(self, _, text):
            yield 1, text + "!"
    """
    assert hadoop.run(job({"job.py": script(body)}), text="a", **options).records == [(1, "a!!!")]


def test_faults_before_the_first_step_are_named(hadoop, job):
    path = job({"count.py": MRJOB}) / "count.py"
    for arguments, message in (
        (["--nope"], "unrecognized arguments"),
        (["a"], "--input a"),
        (["-o", "b"], "--output b"),
    ):
        with pytest.raises(hdev.UsageError, match=message):
            hadoop.run(path, text="a", args=arguments)
    job({"count.py": MRJOB.replace("Count.run()", "Count(['a']).make_runner().run()")})
    with pytest.raises(hdev.UsageError, match=r"count.py, line 12, starts a runner(.|\n)*only `Count.run\(\)`"):
        hadoop.run(path, text="a")
    job({"count.py": MRJOB.replace("def reducer(", "def steps(self): return [gone]\n        def reducer(")})
    with pytest.raises(hdev.JobFailed, match=r'count.py", line 8(.|\n)*NameError'):
        hadoop.run(path, text="a")


def test_a_traceback_has_no_frame_of_hdevs_and_raw_input_is_read_as_mrjob_reads_it(hadoop, job):
    assert hadoop.run(job({"count.py": MRJOB}), text=b"caf\xe9", raw=True).records == [("café", 1)]
    with pytest.raises(hdev.JobFailed, match="ZeroDivisionError") as caught:
        hadoop.run(job({"count.py": MRJOB.replace("word, 1", "word, 1 / 0")}), text="a")
    assert "hdev_mrjob" not in str(caught.value)
    assert "runpy" not in str(caught.value)
