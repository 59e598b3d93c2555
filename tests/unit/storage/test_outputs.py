import pytest

from support import counted, tree, write
from unit.helpers import LOCAL_RUN


@pytest.mark.parametrize(
    "files",
    [
        ["part-1.txt", "part-2.txt"],
        ["part-1.docx", "_SUCCESS"],
        ["part-00000", "part-00001"],
        ["part-00000.docx", "_SUCCESS"],
        ["part-00000", "_SUCCESS", "notes.txt~"],
        ["part-00000", "_SUCCESS", ".git"],
        ["part-00000", "_SUCCESS", ".thesis.crc"],
        ["part-00000/mine", "_SUCCESS"],
        ["year=2024/mine", "_SUCCESS"],
        ["year=2024/part-00000"],
        ["other/part-00000", "_SUCCESS"],
    ],
)
def test_force_leaves_what_no_job_wrote(cli, files):
    book = write(cli.folder / "book", dict.fromkeys(files, "mine"))
    assert "--force leaves it" in cli.error(*LOCAL_RUN, "--input", "a.txt", "--output", "book", "--force")
    assert tree(book) == dict.fromkeys(files, b"mine")


def test_force_replaces_a_jobs_output_that_a_file_manager_has_seen(cli):
    write(cli.folder / "out", dict.fromkeys(["part-r-00007.gz", ".part-r-00007.gz.crc", "_SUCCESS", ".DS_Store"], ""))
    cli(*LOCAL_RUN, "--input", "a.txt", "--output", "out", "--force")
    assert tree(cli.folder / "out") == {"_SUCCESS": b"", "part-00000": counted("b a b").encode()}


def test_force_replaces_the_output_of_a_dataframe(cli):
    start = "part-00000-0b0f1c1e-6a0f-4c7e-9d53-2f6f0a1b2c3d"
    write(cli.folder / "out", dict.fromkeys([f"{start}-c000.csv", f"a=1/b=2/{start}.c000.zstd.orc", "_SUCCESS"], ""))
    cli(*LOCAL_RUN, "--input", "a.txt", "--output", "out", "--force")
    assert sorted(tree(cli.folder / "out")) == ["_SUCCESS", "part-00000"]


@pytest.mark.parametrize("source", ["out", "out/part-*", "./out/../out/part-00000", "link", "linked"])
def test_force_never_replaces_the_runs_own_input(cli, source):
    cli(*LOCAL_RUN, "--input", "a.txt", "--output", "out")
    (cli.folder / "link").symlink_to("out")
    (write(cli.folder / "linked", {"more": "x"}) / "latest").symlink_to("../out/part-00000")
    before = tree(cli.folder / "out")
    assert "lies in the output" in cli.error(*LOCAL_RUN, "--input", source, "--output", "out", "--force")
    assert tree(cli.folder / "out") == before
