"""The script's processes end with the task, and an export's launcher runs a script as the supervisor does."""

import os
import signal
from types import SimpleNamespace

import pytest
from hdev._images.task.hdev_launcher.words import percent_decode
from hypothesis import given
from hypothesis import strategies as st

from hdev.spec.commands import Program
from hdev.steps.streaming import streaming_command
from wrapped import FORGIVING, PYTHONS, is_alive, linux, until

pytestmark = pytest.mark.timeout(240)


@linux
@pytest.mark.parametrize(
    "child",
    [
        "sleep 150 >/dev/null",
        "setsid sleep 150 <&0 >/dev/null 2>&1",
        "setsid yes >/dev/null",
        "(exec >&2; while :; do echo tick; sleep 0.1; done)",
        "(exec >&2; while :; do echo tick tock tick tock; done)",
    ],
)
def test_children_end_with_the_script(wrapper, child):
    report = wrapper.run("bash", "-c", f'cat; ({child} & echo $! >"$PIDS")', stdin=b"a\n")
    assert (report["outcome"], wrapper.stdout) == ("succeeded", b"a\n")
    assert [is_alive(pid) for pid in wrapper.pids()] == [False]


@linux
@pytest.mark.parametrize("how", ["term", "kill", "kill the group", "kill the parent", "kill the inner process"])
def test_children_end_with_the_wrapper(wrapper, how):
    command = '(setsid sleep 150 & echo $PPID $$ $! >"$PIDS"); sleep 150'
    parent = ["sh", "-c", '"$@"; exit', "sh"] if how == "kill the parent" else []
    process = wrapper.start("bash", "-c", command, parent=parent)
    pids = until(wrapper.pids)
    target = {"kill the group": -process.pid, "kill the inner process": pids[0]}.get(how, process.pid)
    os.kill(target, signal.SIGTERM if how == "term" else signal.SIGKILL)
    process.communicate()
    assert wrapper.report()["outcome"] == "stopped"
    assert not any(map(is_alive, pids[1:]))
    assert not list(wrapper.folder.glob("hdev-mapper-*"))


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize(
    ("words", "stdin"),
    [
        (["--env=A=é b", "--link=stdin/side", "sh", "-c", 'echo "$A" "$0" "$mapred_task_id"; cat side -', "%"], b"a\n"),
        (["sh", "-c", r"cat; printf '1%%\r2%%reporter:counter:g,a,1\n' >&2; (sleep 0.1; echo late) & exit 3"], b"a\n"),
        (["sh", "-c", "yes | head -c 3000000 >&2; kill $$"], b""),
        (["sh", "-c", "no-such-program"], b""),
        (["--utf8", "sh", "-c", "cat >/dev/null"], b"a\xff\n"),
        (["no-such-program"], b""),
        (["--utf8", "cat"], "é\n".encode()),
        (["true"], b"a\n"),
        (["true"], b"a\n" * 100_000),
    ],
    ids=[
        "arguments",
        "forgiven",
        "signalled",
        "not-found",
        "not-utf8",
        "cannot-start",
        "utf8",
        "unread",
        "broken-pipe",
    ],
)
def test_an_exports_launcher_gives_hadoop_what_the_supervisor_gives(wrapper, python, words, stdin):
    def seen_by_hadoop(**options):
        process = wrapper.start(*words, stdin=stdin, **options, **FORGIVING)
        stdout, stderr = process.communicate()
        return stdout, bool(process.returncode), process.returncode and stderr.splitlines()[-1].startswith(b"hdev: ")

    assert seen_by_hadoop(exported_to=python) == seen_by_hadoop()


@given(st.lists(st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]))))
def test_any_words_survive_streamings_splitting(words):
    step = SimpleNamespace(files=(), archives=(), check_utf8=False)
    encoded = streaming_command.wrapper_arguments(step, "mapper", Program("", tuple(words)), {})
    assert not any(mark in word for word in encoded for mark in " \"'$")
    assert [percent_decode(word) for word in " ".join(encoded).split(" ")[1:]] == words
