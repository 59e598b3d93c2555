import shlex
import subprocess

from support import MRJOB, counted, tree


def test_a_local_run_needs_no_docker(cli):
    assert cli("run", "job", "--local", "--input", "a.txt", "--input", "-", stdin="c").stdout == counted("b a b c")
    cli("run", "job", "--local", "--input", "a.txt", "--output", "out", "--combiner", "reducer.py")
    assert tree(cli.folder / "out") == {"_SUCCESS": b"", "part-00000": counted("b a b").encode()}


def test_a_local_run_takes_a_pipeline_with_a_side_file_and_counters(cli):
    steps = "[[steps]]\nmapper = 'wc -w'\n[[steps]]\ninput = ['@input']\nmapper = 'add.sh'\nfiles = {n = '@step-1'}"
    cli.write({"two/job.toml": steps, "two/add.sh": "echo reporter:counter:g,c,2 >&2; cat n -"})
    assert cli("run", "two", "--local", "--input", "a.txt").stdout.lstrip() == "3\t\nb a b\t\n"
    assert cli.json("run", "two", "--local", "--input", "a.txt")["counters"] == {"g": {"c": 2}}


def test_a_local_run_reports_a_traceback_a_timeout_and_an_mrjob_job(cli):
    cli.write({"job/reducer.py": "1 / 0", "count.py": MRJOB})
    assert 'File "job/reducer.py", line 1' in cli.error("run", "job", "--local", "--input", "a.txt", code=1)
    assert "timed out" in cli.error(
        "run", "job", "--local", "--input", "a.txt", "--mapper", "sleep 99", "--timeout", 1, code=1
    )
    assert "-r local" in cli.error("run", "count.py", "--local", "--input", "a.txt")


def test_a_dry_run_prints_one_command_for_each_step(cli):
    lines = cli("run", "pipeline", "--input", "a.txt", "--dry-run", "-D", "a=b c").stdout.splitlines()
    commands = [shlex.split(line) for line in lines]
    assert [words[:2] for words in commands] == [["mapred", "streaming"]] * 2
    assert all("a=b c" in words for words in commands)
    assert "share.py" in lines[1]


def test_export_lists_what_it_packed_and_writes_a_sound_script(cli):
    cli.write({"job/requirements.txt": "numpy  # fast\n", "job/.env": "x", "job/input/a": ""})
    listing = cli("export", "job", "out", "-D", "a=$(boom) 'x'", "--files", "a.txt#b", "--no-packages").stdout
    assert all(word in listing for word in ("job/mapper.py", "ship/side-1-a.txt", "Python 3.11", "numpy\n"))
    assert ".env" not in listing
    assert "job/input" not in listing
    subprocess.run(["shellcheck", "--severity=warning", cli.folder / "out/run.sh"], check=True)
    assert "already exists" in cli.error("export", "job", "out")
