import re
import shutil
import subprocess

import pytest

from generated_jobs import meaning, run_export
from support import ROOT, tree
from unit.helpers import PIPELINE


@pytest.mark.parametrize("name", ["mapreduce.job.reduces", "mapred.reduce.tasks"])
def test_a_step_keeps_the_reducers_that_it_declares(cli, name):
    cli.write({"job/job.toml": PIPELINE})
    cli("export", "job", "out")
    assert [meaning(words)["reducers"] for words in run_export(cli.folder / "out", "-D", f"{name}=20")] == [20, 0, 1]


def test_any_old_name_given_to_run_sh_beats_the_exported_new_one(cli):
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
def test_run_sh_refuses_a_property_that_would_have_changed_the_plan(cli, flags, late):
    cli("export", "job", "out", *flags)
    assert "Export the job again" in run_export(cli.folder / "out", "-D", late, code=2)


def test_a_word_count_has_only_what_it_needs(cli):
    cli.write({"job/test_job.py": "", "job/tests/conftest.py": "", "job/job.toml": "reducers = 2"})
    cli("export", "job", "out")
    files = tree(cli.folder / "out")
    assert sorted(files) == ["README.md", "job/mapper.py", "job/reducer.py", "run.sh", "ship/hdev_task.py"]
    shutil.make_archive(cli.folder / "sent", "zip", cli.folder / "out")  # Zip refuses a time before 1980.
    assert len(files["run.sh"]) < 11_000 > len(files["ship/hdev_task.py"])
    assert not any(word in files["run.sh"].lower() for word in (b"javac", b"spark", b"hive", b"wheel", b"demand"))


def test_a_module_that_is_named_like_a_test_goes_along_if_a_script_imports_it(cli):
    cli.write({"job/mapper.py": "import test_rules", "job/test_rules.py": ""})
    assert "job/test_rules.py" in cli("export", "job", "out").stdout


@pytest.mark.parametrize("example", ["pipeline", "java", "pagerank", "sales", "towns"])
def test_each_kind_of_run_sh_is_sound_shell_and_has_every_function_that_it_calls(cli, example):
    cli("export", example, "out")
    script = cli.folder / "out/run.sh"
    subprocess.run(["shellcheck", "--severity=warning", script], check=True)
    libraries = "".join(path.read_text() for path in ROOT.glob("cluster/hdev/**/functions.sh"))
    code = re.sub(r"(?m)^\s*#.*", "", script.read_text())
    called = {name for name in re.findall(r"(?m)^(\w+)\(\) \{", libraries) if re.search(rf"(^|[\s(]){name}[\s)]", code)}
    assert called <= set(re.findall(r"(?m)^(\w+)\(\) \{", code))


def test_without_packages_the_workers_need_them_and_no_password_goes_along(cli):
    cli.write({"job/requirements.txt": "--index-url https://ada:hunter2@index.example/simple\nnumpy>=2"})
    assert "\n  numpy>=2\n" in cli("export", "job", "out", "--no-packages").stdout
    files = tree(cli.folder / "out")
    assert b"- numpy>=2\n" in files["README.md"]
    assert b"hunter2" not in b"".join(files.values())


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["job", "out", "--target-python", "3"], "cannot be '3'"),
        (["job", "out", "--target-python", "2.7"], "--with-python"),
        (["job", "out", "--target-python", "3.7"], "Line 1 of mapper.py does not run on Python 3.7"),
        (["job", "out", "--target-platform", "windows/amd64"], "linux/arm64"),
        (["java", "out", "--with-python"], "runs no Python"),
    ],
)
def test_workers_that_cannot_run_the_job_are_refused(cli, words, reason):
    cli.write({"job/mapper.py": "print(x := 1)"})
    assert reason in cli.error("export", *words)
    assert not (cli.folder / "out").exists()


@pytest.mark.parametrize("words", [["-files", "x"], [""], ["-D"], ["-D", "name"], ["--overwite"]])
def test_run_sh_refuses_what_it_does_not_know(cli, words):
    cli("export", "job", "out")
    assert "Usage: " in run_export(cli.folder / "out", *words, code=2)
