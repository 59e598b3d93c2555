"""One plan, several executors: they must agree. tests/cluster/test_agreement.py adds the real run."""

import pytest

import hdev
from generated_jobs import as_flags, generate, hdev_toml, meaning, run_export
from support import write

PIPELINE = """
    [[steps]]
    mapper = "mapper.py"
    reducer = "reducer.py"
    [[steps]]
    mapper = "cat"
    [[steps]]
    reducer = "cat"
    reducers = 1
"""


@pytest.mark.parametrize("seed", range(60))
def test_a_dry_run_and_an_export_have_the_same_steps_reducers_and_properties(tmp_path, seed):
    job = generate(seed)
    # The stock profile has no tuning, so the two must be equal.
    write(tmp_path, {"hdev.toml": hdev_toml({"profile": "stock", "properties": job.of_cluster})})
    folder, cluster = write(tmp_path / "job", job.files), hdev.Cluster(project=tmp_path)
    printed = [meaning(words[2:]) for words in cluster.plan(folder, text="a", **job.run_options)]
    cluster.export(folder, tmp_path / "out", **job.options)
    assert list(map(meaning, run_export(tmp_path / "out", *as_flags(job.late, seed)))) == printed
    assert [step["reducers"] for step in printed] == job.reducers


@pytest.mark.parametrize("name", ["mapreduce.job.reduces", "mapred.reduce.tasks"])
def test_l10_a_step_keeps_the_reducers_that_it_declares(cli, name):
    cli.write({"job/job.toml": PIPELINE})
    cli("export", "job", "out")
    assert [meaning(words)["reducers"] for words in run_export(cli.folder / "out", "-D", f"{name}=20")] == [20, 0, 1]


def test_l10_any_old_name_given_to_run_sh_beats_the_exported_new_one(cli):
    cli("export", "job", "out", "-D", "mapreduce.output.fileoutputformat.compress=true")
    (words,) = run_export(cli.folder / "out", "-Dmapred.output.compress=false", "-D", "mapred.map.tasks=7")
    settings = meaning(words)["properties"]
    assert (settings["mapreduce.output.fileoutputformat.compress"], settings["mapreduce.job.maps"]) == ("false", "7")


@pytest.mark.parametrize(
    ("flags", "late"),
    [
        (["--combiner", "reducer.py"], "mapred.reduce.tasks=0"),
        (["--sort-values"], "stream.num.map.output.key.fields=2"),
        (["--whole-files"], "mapred.min.split.size=1"),
    ],
)
def test_l10_run_sh_refuses_a_property_that_would_have_changed_the_plan(cli, flags, late):
    cli("export", "job", "out", *flags)
    assert "Export the job again" in run_export(cli.folder / "out", "-D", late, code=2)


def test_l10_local_follows_the_same_plan(cli):
    cli.write({"job/job.toml": PIPELINE})
    assert cli("run", "job", "--local", "--input", "a.txt", "-D", "mapred.reduce.tasks=1").stdout == "a\t1\nb\t2\n"
    assert "more than one reducer" in cli.error("run", "job", "--local", "--input", "a.txt", "-Dmapred.reduce.tasks=2")
    assert "-D mapreduce.input.keyvalue" in cli.error(
        "run", "job", "--local", "--input", "a.txt", "-Dkey.value.separator.in.input.line=,"
    )
    cli.write({"hdev.toml": '[properties]\n"stream.num.map.output.key.fields" = 2'})
    assert "cannot honour -D stream.num" in cli.error("run", "job", "--local", "--input", "a.txt")


def test_l12_a_step_without_a_reducer_sorts_if_its_own_properties_ask(cli):
    steps = "[[steps]]\nmapper = 'cat'\n[[steps]]\nmapper = 'mapper.py'\ncombiner = 'reducer.py'\n"
    cli.write({"job/job.toml": steps + "properties = {'mapred.reduce.tasks' = 1}"})
    assert cli("run", "job", "--local", "--input", "a.txt").stdout == "a\t1\nb\t2\n"


@pytest.mark.parametrize(
    "flags",
    [
        ["-D", "mapreduce.framework.name=local"],
        ["-D", "mapred.job.map.memory.mb=999999"],
        ["--output", "job"],
        ["--whole-files", "--inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat"],
        ["--archives", "a.txt"],
    ],
)
def test_m8_a_dry_run_refuses_what_a_run_would(cli, flags):
    assert cli("run", "job", "--input", "a.txt", "--dry-run", *flags, code=2).stdout == ""


def test_m8_a_dry_run_shows_a_syntax_error_and_where_the_output_really_goes(cli):
    done = cli("run", "job", "--input", "a.txt", "--dry-run", "--output", "out")
    assert "-output /hdev/runs/RUN/output " in done.stdout
    assert "delivers /hdev/runs/RUN/output to out" in done.stderr
    assert not (cli.folder / "out").exists()
    cli.write({"job/reducer.py": "print(f'{1}'"})
    assert "SyntaxError" in cli.error("run", "job", "--input", "a.txt", "--dry-run", code=1)
