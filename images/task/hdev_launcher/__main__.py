"""The start of a task in an export."""

import codecs
import os
import signal
import subprocess
import sys
import threading

from .folder import make_folder
from .forgiving import disk_is_full, is_forgiven
from .variables import script_environment
from .words import HIDDEN_UNREAD_BYTES, parse

ROLE, OPTIONS, WORDS = parse(sys.argv[1:])
WORK = os.path.realpath("hdev-%s-%d" % (ROLE, os.getpid()))


def fail(reason):  # type: (str) -> None
    """End the task. run.sh finds the failed task's log by this line."""
    os.write(2, ("\nhdev: the %s %s\n" % (ROLE, reason)).encode())
    os._exit(1)


def in_background(function, *arguments):  # type: (object, *object) -> threading.Thread
    thread = threading.Thread(target=function, args=arguments)  # type: ignore[arg-type]
    thread.start()
    return thread


def feed_utf8(sink):  # type: (int) -> None
    decoder = codecs.getincrementaldecoder("utf-8")()
    with os.fdopen(sink, "wb") as file:
        try:
            for data in iter(lambda: os.read(0, 1 << 16), b""):
                decoder.decode(data)
                file.write(data)
            decoder.decode(b"", True)
        except UnicodeDecodeError as error:
            fail("got input that is not UTF-8: %s" % error)


def copy_stderr(source, last_words):  # type: (int, bytearray) -> None
    with os.fdopen(os.dup(2), "wb", 0) as file:
        for data in iter(lambda: os.read(source, 1 << 16), b""):
            file.write(data)
            last_words[:] = (last_words + data)[-1024:]


def main():  # type: () -> None
    python = os.environ.get("HDEV_PYTHON", sys.executable)
    environment = script_environment(python, WORK, dict(pair.partition("=")[::2] for pair in OPTIONS["--env"]))
    make_folder(WORK, OPTIONS["--link"], lambda *words: subprocess.check_call(words))
    stdin, (stdout, stdout_sink), (stderr, stderr_sink), last_words = 0, os.pipe(), os.pipe(), bytearray()
    if OPTIONS["--utf8"]:
        stdin, sink = os.pipe()
        in_background(feed_utf8, sink)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Hadoop would stop reading when the script ends, although the script's children may have more to print.
    relay = subprocess.Popen(["cat"], stdin=stdout, close_fds=True)
    words = [python if WORDS[0] == "python" else WORDS[0]] + WORDS[1:]
    script = subprocess.Popen(
        words, stdin=stdin, stdout=stdout_sink, stderr=stderr_sink, close_fds=True, cwd=WORK, env=environment
    )
    os.close(stdout_sink)
    os.close(stderr_sink)
    copier = in_background(copy_stderr, stderr, last_words)
    code = script.wait()
    copier.join(10)
    if code and (not is_forgiven(code, bytes(last_words), environment) or disk_is_full(WORK)):
        fail("exited with code %d." % code if code > 0 else "was ended by signal %d." % -code)
    if relay.wait():
        fail("could not pass its output on.")
    if len(os.fdopen(stdin, "rb").read(HIDDEN_UNREAD_BYTES + 1)) > HIDDEN_UNREAD_BYTES:
        fail("exited without reading all of its input.")
    subprocess.call(["rm", "-rf", WORK, WORK + ".tmp"])
    os._exit(0)


try:
    main()
except Exception as error:
    fail("cannot start: %s: %r" % (WORDS[0], error))
