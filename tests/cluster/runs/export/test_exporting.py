"""An export's run.sh on the real cluster, compared with `run` and with Hadoop's own listing of an input."""

import json
import os
import shutil

import pytest

import hdev
from support import ROOT, tree, write

NAMES_ITS_FILE = """
    from mrjob.job import MRJob

    class Names(MRJob):
        def mapper_raw(self, path, uri):
            yield open(path).read().strip(), 1

    if __name__ == "__main__":
        Names.run()
"""
SHOWS_ITS_SETTINGS = """
    import os
    from mrjob.job import MRJob

    class Shows(MRJob):
        def configure_args(self):
            super().configure_args()
            self.add_passthru_arg("-p", "--password")

        def mapper(self, _, line):
            yield "seen", [os.environ.get(name) for name in ("REGION", "ZONE", "LEVEL", "API_TOKEN", "my_password")]

    if __name__ == "__main__":
        Shows.run()
"""


@pytest.mark.full
def test_an_exported_run_sh_gives_the_result_and_leaves_nothing_else(cli):
    name = f".{cli.folder.name}"
    try:
        cli("export", "pipeline", ROOT / "jobs" / name)
        cli("put", ROOT / "jobs/pipeline/input")
        cli.sh(f"{name}/run.sh input shares -D mapred.reduce.tasks=1 -D mapreduce.job.ubertask.enable=true")
    finally:
        shutil.rmtree(ROOT / "jobs" / name, ignore_errors=True)
    assert cli("cat", "shares").stdout == "fog\t50.0%\nrain\t25.0%\nsun\t12.5%\nwind\t12.5%\n"
    assert [entry["name"] for entry in cli.json("ls")] == ["input", "shares"]


@pytest.fixture
def out():
    """A new folder that the cluster sees too."""
    folder = ROOT / "jobs" / f"_test-{os.urandom(4).hex()}"
    yield folder
    shutil.rmtree(folder)


def run_sh(hadoop, out, given, code=0, **variables):
    """The lines of the result, or what run.sh complained of."""
    result = f"result-{os.urandom(4).hex()}"
    done = hadoop.exec(
        "env", *(f"{name}={value}" for name, value in variables.items()), f"{out.name}/run.sh", given, result
    )
    assert done.returncode == code, done.stderr
    return done.stderr if code else sorted(b"".join(hadoop.cat(result)).decode().splitlines())


@pytest.mark.full
def test_mapper_raw_gets_the_files_that_hadoop_reads(hadoop, job, out):
    names = [
        "a/1",
        "a/_2",
        "a/.3",
        "a/_temporary/0/part-00000",
        "a/b c/4",
        "a/b c/.d/5",
        "_e/f/6",
        "g/7",
        "_h/8",
        "i_/9",
    ]
    for name in names:
        hadoop.hdfs.write(f"in/{name}", f"{name}\n".encode())
    hadoop.export(job({"names.py": NAMES_ITS_FILE}), out)
    for given in ("in/", "in/*,in/_e/f", "in/{a/b c,g},in/a/1"):
        streaming = ["mapred", "streaming", "-Dmapreduce.input.fileinputformat.input.dir.recursive=true"]
        streaming += ["-input", given, "-output", "plain", "-mapper", "cat", "-numReduceTasks", "0"]
        hadoop.exec(*streaming).check_returncode()
        read_by_hadoop = b"".join(hadoop.cat("plain")).decode().split("\t\n")[:-1]
        hadoop.rm("plain", recursive=True)
        assert read_by_hadoop
        assert run_sh(hadoop, out, given) == sorted(f"{json.dumps(name)}\t1" for name in read_by_hadoop)
    assert "in/absent does not exist" in run_sh(hadoop, out, "in/g,in/absent", code=2)


@pytest.mark.full
def test_variables_from_outside_and_secrets_come_from_run_shs_environment(hadoop, job, out, tmp_path, monkeypatch):
    outside = "runners:\n  hadoop:\n    cmdenv: {REGION: far-1}\n    hadoop_extra_args: [-cmdenv, ZONE=far-2]\n"
    inside = f"include: {tmp_path}/home.conf\nrunners:\n  hadoop:\n    cmdenv: {{LEVEL: '3', API_TOKEN: far-3}}\n"
    monkeypatch.chdir(write(tmp_path, {"home.conf": outside + "    jobconf: {my.password: far-4}\n"}))
    folder = job({"shows.py": SHOWS_ITS_SETTINGS, "lab.conf": inside})
    arguments = ["-c", "lab.conf", "-p", "far-5"]
    seen = ["far-1", "far-2", "3", "far-3", "far-4"]
    assert hadoop.run(folder, text="a", args=arguments).records == [("seen", seen)]

    export = hadoop.export(folder, out, args=arguments)
    assert export.variables == ["LANG=C.UTF-8", "LEVEL=3", "TZ=UTC"]
    assert sorted(export.demanded) == ["API_TOKEN", "MY_PASSWORD", "PASSWORD", "REGION", "ZONE"]
    assert b"far-" not in b"".join(tree(out).values())
    hadoop.hdfs.write("in", b"a\n")
    given = {"REGION": "a b", "ZONE": "é", "API_TOKEN": "'\"$x,%41", "MY_PASSWORD": "p w", "PASSWORD": "x"}
    assert run_sh(hadoop, out, "in", **given) == [f'"seen"\t{json.dumps(["a b", "é", "3", given["API_TOKEN"], "p w"])}']

    write(tmp_path, {"home.conf": "runners:\n  hadoop:\n    setup: [export REGION=far-1]\n"})
    with pytest.raises(hdev.UsageError, match="comes from outside"):
        hadoop.export(folder, tmp_path / "refused", args=arguments)


@pytest.mark.full
def test_a_side_folder_has_just_the_users_files(hadoop, job, out, tmp_path):
    lists = write(tmp_path / "lists", {"a": "", "deep/b": "", ".own.crc": ""})
    hadoop.export(job({"mapper.sh": "cat >/dev/null; find lists/ -type f"}), out, files=lists)
    hadoop.hdfs.write("in", b"a")
    assert set(run_sh(hadoop, out, "in")) == {"lists/.own.crc\t", "lists/a\t", "lists/deep/b\t"}


@pytest.mark.full
def test_an_export_forgives_an_exit_code_and_not_a_signal(cli):
    cli.write(
        {
            "job/mapper.sh": "read word; echo $word; [ $word = exits ] && exit 3; kill $$",
            "exits": "exits",
            "dies": "dies",
        }
    )
    cli("put", "exits", "dies")
    name = f".{cli.folder.name}"
    flags = "-D stream.non.zero.exit.is.failure=false -D mapreduce.job.ubertask.enable=true"
    try:
        cli("export", "job", ROOT / "jobs" / name)
        cli.sh(f"{name}/run.sh exits forgiven {flags}; ! {name}/run.sh dies failed {flags}")
    finally:
        shutil.rmtree(ROOT / "jobs" / name, ignore_errors=True)
    assert cli("cat", "forgiven").stdout == "exits\t\n"


def test_a_failed_export_shows_its_traceback_and_can_be_run_again(hadoop, job, out):
    hadoop.export(job({"mapper.py": "print(6 // int(input()))"}), out)
    hadoop.hdfs.write("zero", b"0")
    hadoop.hdfs.write("two", b"2")
    done = hadoop.exec(f"{out.name}/run.sh", "zero", "table/day=1")
    assert (done.returncode, "\nZeroDivisionError" in done.stderr) == (1, True), done.stderr
    assert [entry.name for entry in hadoop.ls()] == ["two", "zero"]
    assert run_sh(hadoop, out, "two") == ["3\t"]
