"""What a Java program's tasks see, what the program may change, and which folder is its result."""

import os
import random
import re
import shutil
import signal
from contextlib import contextmanager

import pytest

import hdev
from java_programs import EXAMPLE, WAIT, WRITE, changed, program
from support import ROOT, application, compiled, docker, eventually, write


@pytest.mark.full
def test_a_program_cannot_delete_its_input_and_can_place_its_arguments(hadoop, job, tmp_path):
    clear = "org.apache.hadoop.fs.FileSystem.get(job.getConfiguration()).delete(new Path(paths[1]), true);"
    folder = job(changed(WAIT, clear + WAIT))
    hadoop.put(write(tmp_path / "data", {"a": "ab"}))
    with pytest.raises(hdev.JobFailed, match=r"delete its own input(.|\n)*@input and @output"):
        hadoop.run(folder, input="hdfs:data", args=["5"])
    assert b"".join(hadoop.cat("data")) == b"ab"
    several = write(tmp_path / "x", {"[1],{a}\\.txt": "abc", "_b": "a"})
    inputs = ["hdfs:data", several / "[1],{a}\\.txt", several / "_b"]
    assert hadoop.run(folder, input=inputs, args="@input @output 5").lines == ["1\t1", "2\t1", "3\t1"]


@pytest.mark.full
def test_a_source_may_be_saved_by_windows_and_have_the_name_of_hadoops_own_example(hadoop, job):
    source = "package org.apache.hadoop.examples;\n" + EXAMPLE.replace("WordLengths", "WordCount")
    source = source.replace("Measure", "TokenizerMapper").replace("job.setJarByClass(WordCount.class);", "")
    folder = job({"my job/WordCount.java": ("\ufeff" + source.replace("\n", "\r\n")).encode()})
    assert hadoop.run(folder / "my job/WordCount.java", text="ab cd").lines == ["2\t2"]


@pytest.mark.full
def test_a_jar_that_does_not_wait_for_its_job_takes_options_and_has_counters(hadoop, hadoop_cluster, tmp_path):
    side = 'new java.io.File("list").length() + System.getenv("A").length() + shortest'
    sources = changed(WAIT, 'job.submit(); System.out.println("sent");', "word.length()), new", f"(int) ({side})), new")
    jar = compiled(hadoop, tmp_path, sources, "cfe own.jar WordLengths")
    options = {"files": {"list": write(tmp_path, {"l": "1234"}) / "l"}, "cmdenv": {"A": "a, b"}, "reducers": 2}
    result = hadoop.run(jar, text="abc de", properties={"shortest": 3}, **options)
    assert result.lines == ["11\t1"]
    assert result.counters["Job Counters"]["Launched reduce tasks"] == 2
    assert application(hadoop_cluster, *result.application_ids)["finalStatus"] == "SUCCEEDED"
    assert [(log.role, log.text) for log in hadoop.task_logs()] == [("program", "sent\n")]


@pytest.mark.full
@pytest.mark.parametrize(
    "deed",
    [
        "org.apache.hadoop.fs.FileContext.getFileContext().delete(in.getParent(), true)",
        "hdfs.append(in)",
        "hdfs.truncate(in, 0)",
        "hdfs.create(in)",
        'hdfs.rename(in, in.suffix("2"))',
    ],
)
def test_no_call_of_hdfs_changes_the_input(hadoop, job, tmp_path, deed):
    start = "Path in = new Path(paths[0]); var hdfs = in.getFileSystem(job.getConfiguration());"
    hadoop.put(write(tmp_path / "data", {"a": "ab"}))
    with pytest.raises(hdev.JobFailed, match="its own input"):
        hadoop.run(job(changed(WAIT, f"{start} {deed};")), input="hdfs:data/a")
    assert b"".join(hadoop.cat("data/a")) == b"ab"


@pytest.mark.full
@pytest.mark.parametrize(("first", "second"), [("", "_final"), ("/a", "/b")])
def test_the_last_jobs_folder_is_the_result_and_all_else_that_it_wrote_is_named(cli, first, second):
    both = f"""
        java.nio.file.Files.writeString(java.nio.file.Path.of("report.txt"), "kept");
        run(paths[0], paths[1] + "{first}", 1);
        run(paths[0], paths[1] + "{second}", 2);
      }}
      static void run(String in, String out, int shortest) throws Exception {{
        String[] paths = {{in, out}};
        Job job
    """
    source = changed(
        "    Job job", both, WAIT, 'job.getConfiguration().setInt("shortest", shortest); job.waitForCompletion(true);'
    )
    cli.write({"job/WordLengths.java": source["WordLengths.java"], "a.txt": "a bc"})
    done = cli("run", "job", "--input", "a.txt")
    assert done.stdout == "2\t1\n"
    earlier, written = re.search(r"Earlier jobs wrote hdfs:(\S+)\.\n.*report.txt.*get (\S+)`", done.stderr).groups()
    assert cli("cat", earlier, written).stdout == "1\t1\n2\t1\nkept"


PIPELINE = """
    [[steps]]
    name = "upper"
    mapper = "tr -d x"
    [[steps]]
    main = "WordLengths"
    input = ["@input", "@upper"]
    properties = {shortest = 2}
    [[steps]]
    mapper = "sed s/^/n/"
"""


@pytest.mark.full
def test_a_java_program_is_a_step_of_a_pipeline_also_in_an_export(hadoop, job, tmp_path):
    folder, out = job({"job.toml": PIPELINE, **changed()}), ROOT / "jobs" / f"_test-{os.urandom(4).hex()}"
    hadoop.put(write(tmp_path / "data", {"a": "box ox"}))
    result = hadoop.run(folder, input="hdfs:data")
    assert (result.lines, len(result.application_ids)) == (["n2\t2", "n3\t1"], 3)
    try:
        hadoop.export(folder, out)
        done = hadoop.exec(f"{out.name}/run.sh", "data", "result")
    finally:
        shutil.rmtree(out)
    assert done.returncode == 0, done.stderr
    assert b"".join(hadoop.cat("result")) == b"n2\t2\nn3\t1\n"


@pytest.mark.full
def test_a_program_and_its_job_end_with_their_hdev(cli, hadoop_cluster):
    stubborn = changed(WRITE, "Thread.sleep(600_000);", WAIT, "job.waitForCompletion(true); Thread.sleep(600_000);")
    cli.write({"job/WordLengths.java": stubborn["WordLengths.java"], "a.txt": "a"})
    earlier = len(hadoop_cluster.runs())
    with cli.running("run", "job", "--input", "a.txt") as process:
        (started,) = eventually(lambda: hadoop_cluster.runs()[earlier:] and hadoop_cluster.runs()[0].application_ids)
        process.send_signal(signal.SIGKILL)
    eventually(lambda: application(hadoop_cluster, started)["state"] == "KILLED")
    eventually(lambda: "JobDriver" not in docker("exec", cli.container("namenode"), "ps", "-eww", "-o", "args"))


@contextmanager
def exported(hadoop, folder, **options):
    """Gives the export's run.sh, as `hadoop.exec` finds it."""
    out = ROOT / "jobs" / f"_test-{os.urandom(4).hex()}"
    try:
        hadoop.export(folder, out, **options)
        yield f"{out.name}/run.sh"
    finally:
        shutil.rmtree(out, ignore_errors=True)


def text_of(hadoop, path):
    return b"".join(hadoop.cat(path)).decode()


def awkward_variables():
    pieces = [*"$\"'`\\,{}=<>&;!#%* \n\r\t\x01é☃", "abc", "${user.name}", "$HOME", "{{HOME}}", "<CPS>", "<LOG_DIR>"]
    chance = random.Random(12)
    values = ["US$abc", '{"a":1}', "", "  both ", "end\n", '"quoted"', "back\\", "a,V0=b", "$(id)"]
    values += ["".join(chance.choices(pieces, k=8)) for _ in range(15)]
    return {f"V{number}": value for number, value in enumerate(values)} | {"role": "admin", "options": "own"}


PRINT_VARIABLE = """
    String value = System.getenv(line.toString());
    out.write(value == null ? "unset" : "is" + HexFormat.of().formatHex(value.getBytes()), null);
"""


def test_tasks_see_variables_as_typed(hadoop, job):
    variables = awkward_variables()
    result = hadoop.run(job(program(mapper=PRINT_VARIABLE)), text="\n".join(variables), cmdenv=variables)
    assert result.lines == [f"is{value.encode().hex()}" for value in variables.values()]
    assert result.counters["Map-Reduce Framework"]["Map input records"] == len(variables)


@pytest.mark.full
def test_tasks_of_an_export_see_variables_as_typed_whatever_the_locale(hadoop, job, tmp_path):
    variables = awkward_variables()
    hadoop.put(write(tmp_path / "data", {"names": "\n".join(variables)}))
    with exported(hadoop, job(program(mapper=PRINT_VARIABLE)), cmdenv=variables) as script:
        done = hadoop.exec("env", "LC_ALL=C", script, "data", "result")
    assert done.returncode == 0, done.stderr
    assert text_of(hadoop, "result").split() == [f"is{value.encode().hex()}" for value in variables.values()]
    assert sorted(entry.name for entry in hadoop.ls()) == ["data", "result"]


CHANGES = [
    "files.createFile(file).overwrite(true).build()",
    "files.appendFile(file).build()",
    "files.createNonRecursive(file, true, 512, (short) 1, 1 << 20, null)",
    "files.create(file, null, true, 512, (short) 1, 1 << 20, null, null)",
    "files.truncate(file, 0)",
    "files.setTimes(file, 1, 1)",
    'files.concat(file, new Path[] {new Path(folder, "b")})',
    "files.concat(own, new Path[] {file})",
    "files.rename(own, file, Options.Rename.OVERWRITE)",
    "files.rename(file, own, Options.Rename.OVERWRITE)",
    "files.rename(own, folder)",
    'files.rename(folder.getParent(), new Path("/tmp/moved"))',
    "files.delete(folder.getParent(), true)",
    'files.delete(new Path("/.reserved/raw" + file.toUri().getPath()), true)',
    'files.create(new Path(folder, "more"))',
    'files.mkdirs(new Path(folder, "more"))',
    "files.getClient().delete(file.toUri().getPath(), true)",
    "FileSystem.newInstance(new Configuration()).delete(file, true)",
    "FileContext.getFileContext().create(file).overwrite(true).build()",
    "FileContext.getFileContext().rename(own, file, Options.Rename.OVERWRITE)",
    "FileContext.getFileContext().delete(folder, true)",
]


TRY_CHANGES = """
  static String tryChanges(String input) throws IOException {
    Path folder = new Path(input), file = new Path(folder, "a"), own = new Path("own");
    var files = (org.apache.hadoop.hdfs.DistributedFileSystem) folder.getFileSystem(new Configuration());
    files.create(own).close();
    files.create(new Path(folder, "_partitions" + System.nanoTime())).close();
    String outcomes = "";
    ATTEMPTS
    return outcomes;
  }
""".replace(
    "ATTEMPTS",
    "\n".join(
        f'try {{ {change}; outcomes += "done "; }} catch (IOException error) {{'
        ' outcomes += error.getMessage().contains("its own input") ? "refused " : error + " "; }'
        for change in CHANGES
    ),
)


@pytest.mark.full
def test_no_call_changes_the_input_in_the_program_or_in_a_task(hadoop, job, tmp_path):
    main = "job(paths[0], paths[1], tryChanges(paths[0])).waitForCompletion(true);"
    mapper = """
        String input = FileInputFormat.getInputPaths(out)[0].toString();
        out.write(out.getConfiguration().get("suffix") + tryChanges(input), null);
    """
    hadoop.put(write(tmp_path / "data", {"a": "ab", "b": ""}))
    result = hadoop.run(job(program(main, mapper, TRY_CHANGES)), input="hdfs:data")
    assert result.lines == ["refused " * 2 * len(CHANGES)]
    assert text_of(hadoop, "data") == "ab"


TWO_JOBS = """
    job(paths[0], paths[1], "1").waitForCompletion(false);
    Path last = new Path(paths[1] + "_final");
    last.getFileSystem(new Configuration()).delete(last, true);
    job(paths[1], last.toString(), "2").submit();
"""


TWO_STEPS = '[[steps]]\nname = "a_final"\nmain = "Main"\n[[steps]]\nname = "a"\nmain = "Main"\n'


@pytest.mark.full
def test_an_export_takes_the_folder_that_run_takes_and_leaves_older_data_alone(hadoop, job, tmp_path):
    folder = job({"job.toml": TWO_STEPS, **program(TWO_JOBS)})
    for name in ("data", "result_final"):
        hadoop.put(write(tmp_path / name, {"a": "x\n"}))
    assert hadoop.run(folder, input="hdfs:data").lines == ["x1212"]
    with exported(hadoop, folder) as script:
        done = hadoop.exec(script, "data", "result")
    assert done.returncode == 0, done.stderr
    assert (text_of(hadoop, "result"), text_of(hadoop, "result_final")) == ("x1212\n", "x\n")
    assert text_of(hadoop, "result/_other-folders/earlier-output") == "x121\n"


@pytest.mark.full
def test_an_export_fails_if_a_job_that_the_program_ignored_has_failed(hadoop, job, tmp_path):
    mapper = 'if (out.getConfiguration().get("suffix").equals("2")) throw new IOException(); out.write(line, null);'
    hadoop.put(write(tmp_path / "data", {"a": "x\n"}))
    with exported(hadoop, job(program(TWO_JOBS, mapper))) as script:
        done = hadoop.exec(script, "data", "result")
    assert (done.returncode, "ended as FAILED" in done.stderr) == (1, True)
    assert "result" not in [entry.name for entry in hadoop.ls()]


@pytest.mark.full
def test_jobs_that_write_no_success_file_have_a_last_folder_too(hadoop, job):
    unmarked = {"mapreduce.fileoutputcommitter.marksuccessfuljobs": "false"}
    assert hadoop.run(job(program(TWO_JOBS)), text="x", properties=unmarked).lines == ["x12"]


@pytest.mark.full
def test_an_output_that_main_writes_after_its_job_is_the_result(hadoop, job):
    main = """
        job(paths[0], paths[1] + "_tmp", "1").waitForCompletion(true);
        try (var file = FileSystem.get(new Configuration()).create(new Path(paths[1], "top.txt"))) {
          file.writeBytes("summary\\n");
        }
    """
    assert hadoop.run(job(program(main)), text="x").lines == ["summary"]


_MAP_FILE = """
    Job first = job(paths[1], paths[0], "");
    first.setMapperClass(Mapper.class);
    first.setNumReduceTasks(1);
    first.setOutputFormatClass(org.apache.hadoop.mapreduce.lib.output.MapFileOutputFormat.class);
    first.waitForCompletion(true);
    Job second = job(paths[0], paths[2], "");
    second.setMapperClass(Mapper.class);
    second.setInputFormatClass(org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFormat.class);
    second.waitForCompletion(true);
"""


@pytest.mark.full
def test_the_index_of_a_map_file_is_never_taken_for_records(hadoop, job, tmp_path):
    records = ["0\ta", "2\tb"]
    nested = write(tmp_path / "data", {"deep/a.txt": "a\nb\n"})
    assert hadoop.run(job(program(_MAP_FILE)), input=nested, args=[f"{hadoop.home}/sorted"]).lines == records
    scripts = write(tmp_path / "scripts", {"mapper.sh": "cat"})
    as_text = "org.apache.hadoop.mapred.SequenceFileAsTextInputFormat"
    assert hadoop.run(scripts, input="hdfs:sorted", inputformat=as_text, expect="hdfs:sorted").lines == records


@pytest.mark.full
def test_a_program_that_names_its_own_output_is_told_where_that_is(hadoop, job):
    with pytest.raises(hdev.JobFailed, match=f"hdev cat {hadoop.home}/own"):
        hadoop.run(
            job(program('job(paths[1], paths[0], "").waitForCompletion(true);')), text="a", args=f"{hadoop.home}/own"
        )
