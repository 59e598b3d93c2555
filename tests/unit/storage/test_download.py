"""`get` copies from HDFS, and spares what is on the host."""

import threading

import pytest

import hdev
from hdev.hadoop.webhdfs import WebHdfs
from support import tree, write


def test_get_overwrites_nothing_and_follows_no_link(workspace, tmp_path):
    workspace.put(write(tmp_path / "out", {"part-1": "b", "part-0": "a", "_SUCCESS": "x", "sub/part-2": "c"}))
    target = write(tmp_path / "target", {"out/part-0": "mine"})
    with pytest.raises(hdev.UsageError, match="--force"):
        workspace.get("out", target)
    assert tree(target) == {"out/part-0": b"mine"}
    (tmp_path / "elsewhere").mkdir()
    (target / "out/sub").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(hdev.UsageError, match="link"):
        workspace.get("out", target, force=True)
    (target / "out/sub").unlink()
    workspace.get("out", target, force=True)
    assert tree(target / "out") == tree(tmp_path / "out")
    workspace.get("out", tmp_path / "merged.txt", merge=True)
    assert (tmp_path / "merged.txt").read_text() == "abc"
    workspace.get("out/part-{0,1}", tmp_path / "globbed")
    assert tree(tmp_path / "globbed") == {"part-0": b"a", "part-1": b"b"}


def test_an_interrupted_get_leaves_no_draft_of_a_transfer_that_still_waits(workspace, tmp_path, monkeypatch):
    workspace.put(write(tmp_path / "out", {"a": "interrupted", "b": "slow"}))
    is_waiting, may_go_on = threading.Event(), threading.Event()

    def read(hdfs, entry):
        if entry.name == "a":
            is_waiting.wait()
            raise KeyboardInterrupt
        is_waiting.set()
        may_go_on.wait()
        yield b"slow"

    monkeypatch.setattr(WebHdfs, "read", read)
    with pytest.raises(KeyboardInterrupt):
        workspace.get("out", tmp_path / "copy")
    left = tree(tmp_path / "copy")
    may_go_on.set()
    assert left == {}
