"""put, get, ls, cat and rm; and input as people save it."""

import bz2
import gzip
import io
import os
import subprocess
import zipfile

import hdfs
import pytest

import hdev
from support import MRJOB, counted, eventually, tree, write

TEXT = "café 词频 tide\ntide café\n"
ODD_NAMES = ["a b.txt", "a,b.txt", "x[1].txt", "50%.txt", "a#b.txt", "词频.txt", "a+b;c&d=e?.txt", "{x,y}*.txt"]
ODD_NAMES += ["%41.txt", 'it\'s "$x" ${y}.txt', "#LATEST", "back\\slash", " edge ", "-dash", "}{"]


def stored(hadoop, path):
    found = {}
    for entry in hadoop.ls(path):
        inner = stored(hadoop, entry.path) if entry.is_folder else {"": b"".join(hadoop.cat(entry.path))}
        found |= {f"{entry.name}/{name}".rstrip("/"): data for name, data in inner.items()}
    return found


def test_i1_put_is_a_mirror(hadoop, tmp_path):
    data = write(tmp_path / "data", {"a": "1", "b": "2", "sub/c": "3", ".DS_Store": "", ".git/HEAD": ""})
    (data / "empty").mkdir()
    assert hadoop.put(data).sent == 3
    assert hadoop.put(f"{data}/").sent == 0
    assert [entry.name for entry in hadoop.ls("data")] == ["a", "b", "empty", "sub"]
    hadoop.hdfs.write("data/sub/theirs", b"x")

    times = (data / "a").stat()
    write(data, {"a": "9"})
    os.utime(data / "a", ns=(times.st_atime_ns, times.st_mtime_ns))
    (data / "sub/c").unlink()
    (data / "sub").rmdir()
    (data / "b").unlink()
    write(data, {"b/now a folder": "4"})
    summary = hadoop.put(data)
    assert (summary.sent, summary.removed) == (2, 1)
    assert stored(hadoop, "data") == {"a": b"9", "b/now a folder": b"4", "sub/theirs": b"x"}


def test_put_replaces_nothing_from_elsewhere_without_force(hadoop, tmp_path):
    write(tmp_path, {"week1/data/a": "1", "week2/data/b": "2"})
    hadoop.put(tmp_path / "week1/data")
    with pytest.raises(hdev.UsageError, match="--to"):
        hadoop.put(tmp_path / "week2/data")
    hadoop.hdfs.write("data/a", b"edited in HDFS", overwrite=True)
    with pytest.raises(hdev.UsageError, match="did not write"):
        hadoop.put(tmp_path / "week1/data")
    assert stored(hadoop, "data") == {"a": b"edited in HDFS"}
    hadoop.put(tmp_path / "week1/data", force=True)
    hadoop.put(tmp_path / "week2/data", force=True)
    hadoop.put(tmp_path / "week1/data", to="old/one")
    assert stored(hadoop, ".") == {"data/b": b"2", "old/one/data/a": b"1"}


def test_i2_i3_folders_are_read_deeply_and_hidden_names_follow_hadoops_rule(cli):
    cli.write({"data/sub/deep/a.txt": "a", "data/_b.txt": "b", "data/.c.txt": "c", "data/_SUCCESS": "", "_d/d": "d"})
    cli("put", "data", "_d")
    for prefix in ("", "hdfs:"):
        done = cli("run", "wordcount", "--input", f"{prefix}data")
        assert done.stdout == "a\t1\n"
        assert all(name in done.stderr for name in ("_b.txt", ".c.txt"))
        assert "_SUCCESS" not in done.stderr
        named = [f"--input={prefix}{name}" for name in ("data/_b.txt", "data/.c.txt", "_d")]
        assert cli("run", "wordcount", *named).stdout == counted("b c d")


def test_i4_odd_names_work_everywhere(hadoop, job, tmp_path):
    data = write(tmp_path / "my data, [v1]", {name: name.encode() for name in ODD_NAMES})
    hadoop.put(data)
    hadoop.get(data.name, tmp_path / "back")
    assert tree(tmp_path / "back") == tree(data)
    same = "import os, sys\nfor line in sys.stdin:\n    print(os.environ['map_input_file'].endswith('/' + line[:-1]))"
    folder = job({"mapper.py": same})
    named = [data / name for name in ODD_NAMES]
    for source in (f"hdfs:{data.name}", named, [f"hdfs:{data.name}/{name}" for name in ODD_NAMES]):
        assert hadoop.run(folder, input=source).lines == ["True\t"] * len(ODD_NAMES)


def test_i5_a_colon_is_changed_and_a_clash_refused(cli):
    cli.write({"logs/12:30.log": "a"})
    assert "stored as 12-30.log" in cli("put", "logs").stderr
    cli.write({"logs/12-30.log": "b", "logs/new": "c"})
    assert "would both be stored" in cli.error("put", "logs")
    assert cli("cat", "logs").stdout == "a"


def test_i6_every_way_of_saving_gives_the_clean_result(cli):
    clean = TEXT.encode()
    files = {
        "bom.txt": b"\xef\xbb\xbf" + clean,
        "crlf.txt": clean.replace(b"\n", b"\r\n"),
        "cr.txt": clean.replace(b"\n", b"\r"),
        "unended.txt": clean.rstrip(),
        "utf16le.txt": b"\xff\xfe" + TEXT.replace("\n", "\r\n").encode("utf-16-le"),
        "utf16be.txt": b"\xfe\xff" + TEXT.encode("utf-16-be"),
        "a.gz": gzip.compress(b"\xef\xbb\xbf" + clean),
        "a.bz2": bz2.compress(b"\xef\xbb\xbf" + clean),
    }
    write(cli.folder / "data", files)
    done = cli("run", "wordcount", "--input", "data")
    assert done.stdout == counted(TEXT * len(files))
    assert "Converted from utf-16" in done.stderr
    assert tree(cli.folder / "data") == files


@pytest.mark.parametrize("encoding", ["gbk", pytest.param("latin-1", marks=pytest.mark.full)])
def test_i7_other_encodings_fail_by_name_and_convert_on_request(hadoop, job, tmp_path, encoding):
    text = "café tide café" if encoding == "latin-1" else "词频 统计 词频"
    data = write(tmp_path / "data", {"old.txt": text.encode(encoding)})
    for name in ("wordcount", job({"count.py": MRJOB}) / "count.py"):
        with pytest.raises(hdev.JobFailed, match=r"old\.txt may not be UTF-8.*--encoding"):
            hadoop.run(name, input=data)
    assert hadoop.run("wordcount", input=data, encoding=encoding).lines == counted(text).splitlines()
    passed = hadoop.run(
        "wordcount",
        input=data,
        mapper="python -c 'import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())'",
        reducers=0,
    )
    assert b"".join(passed.chunks()) == text.encode(encoding) + b"\t\n"


def test_a_file_that_does_not_decode_is_named_and_nothing_is_stored(hadoop, tmp_path):
    data = write(tmp_path / "data", {"good.txt": "a", "bad.txt": b"\xff\xfea\x00\x00\xd8"})
    with pytest.raises(hdev.UsageError, match=r"bad\.txt is not valid utf-16(.|\n)*--raw"):
        hadoop.put(data)
    assert hadoop.ls() == []
    hadoop.put(data, raw=True)
    assert stored(hadoop, "data") == tree(data)


def test_i8_what_is_not_text_is_named_and_an_empty_file_is_input(hadoop, tmp_path):
    sheet = io.BytesIO()
    with zipfile.ZipFile(sheet, "w") as archive:
        archive.writestr("xl/workbook.xml", "<x/>")
    write(tmp_path, {"data/a.xlsx": sheet.getvalue(), "none/_SUCCESS": "", "empty.txt": ""})
    hadoop.put(tmp_path / "data")
    for source in (tmp_path / "data", "hdfs:data"):
        with pytest.raises(hdev.UsageError, match=r"a\.xlsx is not plain text: it is a zip"):
            hadoop.run("wordcount", input=source)
    with pytest.raises(hdev.UsageError, match="holds no files"):
        hadoop.run("wordcount", input=tmp_path / "none")
    assert hadoop.run("wordcount", input=tmp_path / "empty.txt").lines == []


@pytest.mark.full
def test_i9_a_killed_put_leaves_the_old_file_and_a_repeat_finishes(cli, hadoop_cluster):
    cli.write({"data/big": "old"})
    cli("put", "data")
    with (cli.folder / "data/big").open("wb") as file:
        file.truncate(400_000_000)
    with cli.running("put", "data") as put:
        eventually(lambda: hadoop_cluster.hdfs.status("/hdev/put/drafts/0", strict=False))
        put.kill()
    assert cli("cat", "data/*").stdout == "old"
    cli("put", "data")
    assert [(entry["name"], entry["size"]) for entry in cli.json("ls", "data")] == [("big", 400_000_000)]
    assert hadoop_cluster.ls("/hdev/put/drafts") == []


def test_i10_c2_stock_clients_read_and_write(hadoop, hadoop_cluster, tmp_path):
    url = hadoop_cluster.urls.webhdfs
    # A datanode's address, in a file that must come back untouched.
    content = b'{"Location":"http://datanode-1:9864/x"} <a href="/x">' + os.urandom(3_000_000)
    (tmp_path / "up").write_bytes(content)
    for number, client in enumerate([hdfs.Client(url), hdfs.InsecureClient(url), hdfs.InsecureClient(url, "guest")]):
        client.upload(f"{hadoop.home}/{number}.html", str(tmp_path / "up"))
        with client.read(f"{hadoop.home}/{number}.html") as reader:
            assert reader.read() == content
    address = f"{url}/webhdfs/v1{hadoop.home}/curled"
    subprocess.run(["curl", "-sfL", "-T", tmp_path / "up", f"{address}?op=CREATE"], check=True)
    assert subprocess.check_output(["curl", "-sfL", f"{address}?op=OPEN"]) == content


def test_get_overwrites_nothing_and_follows_no_link(hadoop, tmp_path):
    hadoop.put(write(tmp_path / "out", {"part-1": "b", "part-0": "a", "_SUCCESS": "x", "sub/part-2": "c"}))
    target = write(tmp_path / "target", {"out/part-0": "mine"})
    with pytest.raises(hdev.UsageError, match="--force"):
        hadoop.get("out", target)
    assert tree(target) == {"out/part-0": b"mine"}
    (tmp_path / "elsewhere").mkdir()
    (target / "out/sub").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(hdev.UsageError, match="link"):
        hadoop.get("out", target, force=True)
    (target / "out/sub").unlink()
    hadoop.get("out", target, force=True)
    assert tree(target / "out") == tree(tmp_path / "out")
    hadoop.get("out", tmp_path / "merged.txt", merge=True)
    assert (tmp_path / "merged.txt").read_text() == "abc"
    hadoop.get("out/part-{0,1}", tmp_path / "globbed")
    assert tree(tmp_path / "globbed") == {"part-0": b"a", "part-1": b"b"}


def test_ls_cat_and_rm_take_globs(cli):
    cli.write({"data/a.txt": "a", "data/b.txt": "b", "data/[bold]c.md": "c"})
    cli("put", "data")
    assert "[bold]c.md" in cli("ls", "data").stdout
    assert cli("cat", "d*/*.txt").stdout == "ab"
    assert "-r" in cli.error("rm", "data")
    assert "home folder" in cli.error("rm", "-r", "/")
    assert "nothing at" in cli.error("rm", "data/a.txt", "data/none")
    cli("rm", "data/*.txt")
    assert [entry["path"] for entry in cli.json("ls", "data")] == ["/user/hadoop/data/[bold]c.md"]


def test_c12_proxy_variables_do_not_capture_loopback(cli):
    cli.write({"a.txt": "a"})
    dead = dict.fromkeys(["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "ALL_PROXY"], "http://127.0.0.1:9")
    assert cli("run", "wordcount", "--input", "a.txt", env=dead | {"NO_PROXY": "", "no_proxy": ""}).stdout == "a\t1\n"
