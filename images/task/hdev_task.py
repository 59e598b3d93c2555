"""Runs one Streaming script in a private copy of its job. It needs only Python 2.7 or 3, and tar.

Usage: hdev_task.py ROLE [--env=NAME=VALUE] [--link=SHIPPED/NAME] [--utf8] PROGRAM [ARGUMENT...]

Each word is percent-encoded, and a lone % is the empty word. The program `python` is this interpreter.
Records pass straight between Hadoop and the script. Only stderr comes through here, to be capped.
"""

import codecs
import errno
import os
import select
import signal
import subprocess
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Dict, List, Optional, Tuple

HEAD_BYTES = 1 << 20
TAIL_BYTES = 1 << 18
# Hadoop's buffer and the pipe hide this much unread input; beyond it, the task fails with "Broken pipe".
HIDDEN_UNREAD_BYTES = 1 << 17
# hdev stages a file that Hadoop would skip under this prefix.
VISIBLE = "hdev-visible."
REPORTER = os.environ.get("stream_stderr_reporter_prefix", "reporter:").encode()  # noqa: SIM112
PYTHON3 = sys.version_info[0] == 3


def as_bytes(text):
    # type: (str) -> bytes
    return os.fsencode(text) if PYTHON3 else text  # type: ignore[return-value]


def decode(word):
    # type: (str) -> str
    if word == "%":
        return ""
    first, escaped = as_bytes(word).split(b"%")[0], as_bytes(word).split(b"%")[1:]
    raw = first + b"".join(bytes(bytearray([int(part[:2], 16)])) + part[2:] for part in escaped)
    return os.fsdecode(raw) if PYTHON3 else raw  # type: ignore[return-value]


def to_hadoop(data):
    # type: (bytes) -> None
    try:
        while data:
            data = data[os.write(2, data) :]
    except OSError:
        pass  # The task is already being killed.


class Log(object):
    """The script's stderr: its start and its end, for Hadoop's log and for `hdev logs`."""

    def __init__(self, role, environment, work):
        # type: (str, Dict[str, str], str) -> None
        self.work = as_bytes(work + "/")
        self.folder = environment.get("HDEV_TASK_LOGS")
        task = environment.get("mapreduce_task_attempt_id", "task")
        self.name = "%017.6f.%s.%s" % (time.time(), task, role)
        self.source = environment.get("mapreduce_map_input_file", "")
        self.file = None  # type: Optional[IO[bytes]]
        self.partial = self.tail = b""
        self.written = self.dropped = 0
        self.reported = 0.0

    def feed(self, data):
        # type: (bytes) -> None
        data = self.partial + data
        end = data.rfind(b"\n") + 1 or (len(data) if len(data) > TAIL_BYTES else 0)
        data, self.partial = data[:end], data[end:]
        if REPORTER in data:
            lines = data.splitlines(True)
            to_hadoop(b"".join(line for line in lines if line.startswith(REPORTER)))
            data = b"".join(line for line in lines if not line.startswith(REPORTER))
        if self.written < HEAD_BYTES:
            self.write(data)
            return
        self.tail += data
        if len(self.tail) > 2 * TAIL_BYTES:
            self.dropped += len(self.tail) - TAIL_BYTES
            self.tail = self.tail[-TAIL_BYTES:]
        if time.time() - self.reported > 5:  # Hadoop takes any line as a sign of life.
            self.reported = time.time()
            to_hadoop(REPORTER + b"counter:hdev,Reports while stderr was capped,1\n")

    def write(self, data):
        # type: (bytes) -> None
        if not data:
            return
        self.written += len(data)
        data = data.replace(self.work, b"")
        try:
            if self.folder and not self.file:
                self.file = open(os.path.join(self.folder, self.name + ".log"), "wb", 0)
                self.file.write(as_bytes(self.source.replace("\n", " ")) + b"\n")
            if self.file:
                self.file.write(data)
        except EnvironmentError:
            pass  # A full disk must not fail the script for the sake of its log.
        to_hadoop(data)

    def close(self, verdict, failed):
        # type: (str, bool) -> None
        if self.partial:
            self.feed(b"\n")
        if self.dropped:
            self.write(as_bytes("hdev: %d bytes of stderr are left out here.\n" % self.dropped))
        self.write(self.tail)
        if verdict:
            self.write(as_bytes("hdev: %s\n" % verdict))
        if failed and self.file:
            os.rename(self.file.name, self.file.name[: -len("log")] + "failed")


def family(pid):
    # type: (int) -> List[int]
    found = [pid]
    try:
        for thread in os.listdir("/proc/%d/task" % pid):
            with open("/proc/%d/task/%s/children" % (pid, thread)) as children:
                for child in children.read().split():
                    found += family(int(child))
    except EnvironmentError:
        pass
    return found


def memory_mb(pids):
    # type: (List[int]) -> int
    pages = 0
    for pid in pids:
        try:
            with open("/proc/%d/statm" % pid) as statm:
                resident, shared = statm.read().split()[1:3]
            pages += int(resident) - int(shared)
        except (EnvironmentError, ValueError):
            pass
    return pages * os.sysconf("SC_PAGE_SIZE") >> 20


def kill(pids):
    # type: (List[int]) -> None
    for pid in pids:
        try:
            os.kill(pid, signal.SIGKILL)
        except OSError:
            pass


def script_environment(work, given):
    # type: (str, Dict[str, str]) -> Dict[str, str]
    environment = dict(os.environ, **given)
    for name in ("mapreduce_map_input_file", "map_input_file"):
        if name in environment:
            environment[name] = environment[name].replace("/" + VISIBLE, "/")
    temporary = work + ".tmp"
    if environment.pop("mapreduce_task_uberized", None):
        # Tasks inside the application master lack these, or see the master's.
        environment.update(mapreduce_framework_name="yarn", mapreduce_job_local_dir=temporary, job_local_dir=temporary)
        task = environment["mapreduce_task_attempt_id"].replace("attempt", "task").rpartition("_")[0]
        environment.update(
            mapreduce_task_id=task, mapred_tip_id=task, mapred_map_tasks=environment["mapreduce_job_maps"]
        )
    inherited = [path for path in environment.get("PYTHONPATH", "").split(":") if path not in ("", ".")]
    environment.update(
        PWD=work,
        TMPDIR=given.get("TMPDIR", temporary),
        PYTHONPATH=":".join([work] + inherited),
        PATH=os.path.dirname(sys.executable) + ":" + environment.get("PATH", os.defpath),
    )
    # Strictly, or Python 3 would pass bytes that are not UTF-8 through as garbled text.
    environment.setdefault("PYTHONIOENCODING", "utf-8:strict")
    if "PYTHONUSERBASE" in environment:
        environment["PATH"] += ":" + environment["PYTHONUSERBASE"] + "/bin"
    return environment


def prepare(work, links):
    # type: (str, List[str]) -> None
    os.mkdir(work)
    os.mkdir(work + ".tmp")
    subprocess.check_call(["tar", "-xf", "hdev_job.tar", "-C", work])
    for link in links:
        shipped, name = link.split("/")
        if os.path.lexists(os.path.join(work, name)):
            subprocess.check_call(["rm", "-rf", os.path.join(work, name)])
        os.symlink(os.path.realpath(shipped), os.path.join(work, name))
    # What the job shipped through properties of its own, under the names that Hadoop gave it.
    for variable in ("mapreduce_job_cache_files", "mapreduce_job_cache_archives"):
        for uri in os.environ.get(variable, "").split(","):
            name = decode(uri.replace("#", "/").rpartition("/")[2])
            known = name in ("hdev_task.py", "hdev_job.tar") or any(link.startswith(name + "/") for link in links)
            if not known and os.path.exists(name) and not os.path.lexists(os.path.join(work, name)):
                os.symlink(os.path.realpath(name), os.path.join(work, name))


class Utf8Feeder(object):
    """Passes stdin to the script for as long as it is UTF-8."""

    def __init__(self, script):
        # type: (subprocess.Popen[bytes]) -> None
        import threading

        self.script = script
        self.error = ""
        thread = threading.Thread(target=self.run)
        thread.daemon = True
        thread.start()

    def run(self):
        # type: () -> None
        decoder = codecs.getincrementaldecoder("utf-8")()
        pipe = self.script.stdin
        assert pipe
        try:
            for data in iter(lambda: os.read(0, 1 << 16), b""):
                decoder.decode(data)
                pipe.write(data)
            pipe.close()
        except UnicodeDecodeError as error:
            self.error = "UnicodeDecodeError: %s" % error
            kill(family(self.script.pid))
        except EnvironmentError:
            pass  # The script has ended.


def watch(script, log, limit_mb):
    # type: (subprocess.Popen[bytes], Log, int) -> bool
    """Copies stderr until the script ends. True if it was killed for its memory."""
    assert script.stderr
    descriptor, checked, too_large = script.stderr.fileno(), time.time(), False
    is_open = True
    while is_open or script.poll() is None:
        if not is_open:
            time.sleep(0.001)
        elif select.select([descriptor], [], [], 0.1)[0]:
            data = os.read(descriptor, 1 << 16)
            is_open = bool(data)
            log.feed(data)
        elif script.poll() is not None:
            break  # Something that it left running holds the pipe open.
        if limit_mb and time.time() - checked > 0.09:
            checked, pids = time.time(), family(script.pid)
            if memory_mb(pids) > limit_mb:
                too_large = True
                kill(pids)
    return too_large


def unread_bytes():
    # type: () -> int
    count = 0
    while count <= HIDDEN_UNREAD_BYTES:
        data = os.read(0, 1 << 16)
        if not data:
            break
        count += len(data)
    return count


def expendable():
    # type: () -> None
    """If the container runs out of memory, the kernel kills the script and not the nodemanager."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python 2 would leave it ignored.
    try:
        with open("/proc/self/oom_score_adj", "w") as score:
            score.write("1000")
    except EnvironmentError:
        pass


def run(role, words, work, environment, log, check_utf8):
    # type: (str, List[str], str, Dict[str, str], Log, bool) -> Tuple[int, str]
    """The exit code, and hdev's own verdict if it has one."""
    is_map = environment.get("mapreduce_task_ismap") == "true"
    setting = "mapreduce.%s.memory.mb" % ("map" if is_map else "reduce")
    asked_mb = int(environment.get(setting.replace(".", "_"), -1))
    # On other clusters, YARN watches memory itself.
    limit_mb = (asked_mb if asked_mb > 0 else 1024) if log.folder else 0
    try:
        script = subprocess.Popen(
            [sys.executable if words[0] == "python" else words[0]] + words[1:],
            cwd=work,
            env=environment,
            stdin=subprocess.PIPE if check_utf8 else None,
            stderr=subprocess.PIPE,
            preexec_fn=expendable,
        )
    except OSError as error:
        reason = {errno.ENOENT: "the workers have no such program", errno.ENOEXEC: "it was built for another platform"}
        return 127, "the %s cannot start: %s: %s." % (role, words[0], reason.get(error.errno or 0, error.strerror))

    def stop(number, frame):
        # type: (int, object) -> None
        kill(family(script.pid))
        raise SystemExit(128 + number)

    signal.signal(signal.SIGTERM, stop)
    feeder = Utf8Feeder(script) if check_utf8 else None
    too_large = watch(script, log, limit_mb)
    code = script.wait()
    if feeder and feeder.error:
        return 1, feeder.error
    if too_large or code == -signal.SIGKILL:
        cause = "it used more than its %d MB" % limit_mb if too_large else "the kernel killed it"
        return 137, "the %s ran out of memory: %s. %s raises the limit." % (role, cause, setting)
    if code < 0:
        return 128 - code, "the %s was ended by signal %d." % (role, -code)
    if code:
        return code, "the %s exited with code %d." % (role, code)
    unread = 0 if feeder else unread_bytes()
    if not unread:
        return 0, ""
    to_hadoop(REPORTER + b"counter:hdev,Tasks that left input unread,1\n")
    return int(unread > HIDDEN_UNREAD_BYTES), "the %s exited without reading all of its input." % role


def main():
    # type: () -> int
    role, words = sys.argv[1], [decode(word) for word in sys.argv[2:]]
    options = {"--env": [], "--link": [], "--utf8": []}  # type: Dict[str, List[str]]
    while words[0].partition("=")[0] in options:
        name, _, value = words.pop(0).partition("=")
        options[name].append(value)
    work = os.path.realpath("hdev-%s-%d" % (role, os.getpid()))
    environment = script_environment(work, dict(pair.partition("=")[::2] for pair in options["--env"]))
    log = Log(role, environment, work)
    code, verdict = 0, ""
    try:
        prepare(work, options["--link"])
        code, verdict = run(role, words, work, environment, log, bool(options["--utf8"]))
    except (EnvironmentError, subprocess.CalledProcessError) as error:
        code, verdict = 1, "the %s's working folder could not be made: %s" % (role, error)
    finally:
        log.close(verdict, failed=code != 0)
        subprocess.call(["rm", "-rf", work, work + ".tmp"])
    return code


if __name__ == "__main__":
    sys.exit(main())
