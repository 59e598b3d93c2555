"""Starts the script, and follows it to the task's outcome.

A run is two processes. The outer process, which Hadoop started, only waits. The inner process runs the script
from a session of its own, so it is still there to end the script's processes when Hadoop's process group is killed.
"""

import errno
import os
import stat
import time

from hdev_launcher.folder import make_folder
from hdev_launcher.forgiving import disk_is_full, is_forgiven
from hdev_launcher.variables import script_environment
from hdev_launcher.words import HIDDEN_UNREAD_BYTES, parse

from .outcomes import Outcome
from .processes import HAS_PROC, descendants, kill, kill_descendants, oom_kills, reap
from .spawning import PR_SET_CHILD_SUBREAPER, PR_SET_PDEATHSIG, load_prctl, run_tool, signal, spawn, wait_for
from .stderr import Stderr, to_hadoop
from .stdin import Stdin
from .stdout import POLL_SECONDS, GracePeriod, Stdout
from .system import TICK_SECONDS, can_read, ignoring_errors, widen_pipes, write_file

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class ScriptRun:
    """One run of one script. `python` is the job's interpreter."""

    def __init__(self, python: str, arguments: list[str]) -> None:
        self.hadoop_pid, self.outer_pid, self.prctl = self.parent(), os.getpid(), load_prctl()
        self.python, (self.role, options, self.words) = python, parse(arguments)
        self.links, self.check_utf8 = options["--link"], bool(options["--utf8"])
        self.work = os.path.realpath(f"hdev-{self.role}-{self.outer_pid}")
        given = dict(pair.partition("=")[::2] for pair in options["--env"])
        self.environment = script_environment(python, self.work, given)
        is_map = self.environment.get("mapreduce_task_ismap") == "true"
        self.memory_setting = f"mapreduce.{'map' if is_map else 'reduce'}.memory.mb"
        self.stdin, self.stdout, self.stderr = Stdin(self.check_utf8), Stdout(), Stderr(self.work)
        self.leftovers = [self.work, self.work + ".tmp", self.environment["HDEV_ABORTED"]]
        self.script_pid = self.stop_signal = 0
        self.script_status: int | None = None
        self.earlier_oom_kills, self.ticked, self.pause = oom_kills(), time.time(), 0.0005

    def parent(self) -> int:
        """Return the pid of the process that waits for the task, which changes when Hadoop has died."""
        return os.getppid()

    def main(self) -> None:
        """Run the task and exit. Nothing is buffered, and the interpreter's own clean-up would take milliseconds."""
        widen_pipes(0, 1)
        inner_pid = os.fork()
        self.prctl(PR_SET_CHILD_SUBREAPER, 1)
        os._exit(self.outer_process(inner_pid) if inner_pid else self.inner_process())

    def outer_process(self, inner_pid: int) -> int:
        """Wait for the inner process, and tell it when this process should stop or has lost its parent."""

        def pass_on(number: int, frame: object) -> None:
            if number != signal.SIGALRM:
                kill([inner_pid], number)
            elif self.parent() != self.hadoop_pid:
                kill([inner_pid], signal.SIGTERM)

        for number in STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # A signal may be ignored, as under nohup.
                signal.signal(number, pass_on)
        signal.signal(signal.SIGALRM, pass_on)
        signal.setitimer(signal.ITIMER_REAL, 0.25, 0.25)
        status = wait_for(inner_pid)
        signal.setitimer(signal.ITIMER_REAL, 0)
        if HAS_PROC:
            kill_descendants(inner_pid)
        return os.WEXITSTATUS(status) if os.WIFEXITED(status) else self.finish(self.stopped(os.WTERMSIG(status)))

    def inner_process(self) -> int:
        os.setsid()
        for number in STOP_SIGNALS:
            signal.signal(number, lambda received, _: setattr(self, "stop_signal", received))
            signal.siginterrupt(number, False)
        try:
            outcome = self.run()
        except Exception as error:
            outcome = Outcome("wrapper-failed", 1, f"the wrapper that runs the {self.role} failed: {error!r}")
        return self.finish(outcome)

    def run(self) -> Outcome:
        try:
            self.side_files = make_folder(self.work, self.links, run_tool)
        except OSError as error:
            name = "disk-full" if error.errno == errno.ENOSPC else "no-folder"
            return Outcome(name, 1, f"the {self.role}'s working folder could not be made: {error}")
        streams = self.open_streams()
        words = [self.python if self.words[0] == "python" else self.words[0], *self.words[1:]]
        try:
            self.script_pid = spawn(words, self.environment, streams, self.before_script)
        except OSError as error:
            reasons = {
                errno.ENOENT: "the workers have no such program",
                errno.ENOEXEC: "it was built for another platform",
            }
            reason = reasons.get(error.errno or 0, error.strerror)
            return Outcome("cannot-start", 127, f"the {self.role} cannot start: {self.words[0]}: {reason}.")
        self.stdin.start_feeding()
        try:
            return self.follow()
        except Outcome as outcome:
            self.end_processes()
            return outcome

    def open_streams(self) -> dict[int, int]:
        """Return the descriptors that the script gets in place of this process's own."""
        relay, streams = self.relay_command(), {2: self.stderr.open_pipe()}
        if relay:
            streams[1] = self.stdout.start_relay(relay)
        if self.check_utf8:
            streams[0] = self.stdin.open_pipe()
        return streams

    def relay_command(self) -> list[str]:
        """Return the command that passes the script's output on, or nothing if the script can have this stdout.

        A script that opens /dev/stdout would empty a file. And without /proc, only the reader of a pipe can tell when
        the last process has closed the pipe.
        """
        return [] if HAS_PROC and stat.S_ISFIFO(os.fstat(1).st_mode) else ["cat"]

    def before_script(self) -> None:
        os.setpgid(0, 0)
        self.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        os.chdir(self.work)
        # If the container runs out of memory, the kernel kills the script and not the NodeManager.
        ignoring_errors(write_file, "/proc/self/oom_score_adj", b"1000")

    def follow(self) -> Outcome:
        """Wait for the end of the script and of its output."""
        while self.script_status is None:
            self.poll(POLL_SECONDS)
        status = self.script_status
        code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
        if code:
            self.require_reader()
            if not self.forgives(code):
                raise self.failure(code)
        self.wait_for_output()
        self.end_processes()
        self.drain(HIDDEN_UNREAD_BYTES)
        self.require_utf8()
        with_code = f" with code {code}" if code else ""
        unread = f"the {self.role} exited{with_code} without reading all of its input."
        if self.stdin.drained > HIDDEN_UNREAD_BYTES:
            return Outcome("broken-pipe", 1, unread)
        if code:
            self.stderr.count(b"Tasks whose exit code was forgiven")
            return Outcome("forgiven", 0, f"the {self.role} exited with code {code}, which the job forgives.")
        if self.stdin.drained:
            self.stderr.count(b"Tasks that left input unread")
            return Outcome("left-input-unread", 0, unread)
        return Outcome("succeeded", 0, "")

    def poll(self, seconds: float) -> None:
        """Wait up to that long for stderr, and then look whether the task must end."""
        if self.stderr.descriptor is None:
            # Mostly the script is just ending. A script that only closed its stderr is polled less and less often.
            self.pause = min(self.pause * 1.1, POLL_SECONDS)
            time.sleep(min(seconds, self.pause))
        self.stderr.copy(seconds)
        statuses = reap()
        self.script_status = statuses.get(self.script_pid, self.script_status)
        self.stdout.relay_status = statuses.get(self.stdout.relay, self.stdout.relay_status)
        if self.stdout.relay_status:
            self.require_reader()
            name = "disk-full" if disk_is_full(self.work) else "wrapper-failed"
            raise Outcome(name, 1, f"the {self.role}'s output could not be written.")
        self.require_not_stopped()
        self.require_utf8()
        if abs(time.time() - self.ticked) >= (TICK_SECONDS if HAS_PROC else 5 * TICK_SECONDS):
            self.ticked = time.time()
            self.tick()

    def tick(self) -> None:
        self.stderr.flush_unfinished_line()

    def wait_for_output(self) -> None:
        grace_period, pause = GracePeriod(), 0.0005
        while self.stdout.is_open(self.script_pid):
            pids = descendants(self.script_pid)
            if grace_period.is_over(pids):
                raise Outcome("output-held", 1, self.stdout.why_open(self.role, pids))
            self.poll(pause)
            pause = min(pause * 1.5, POLL_SECONDS)

    def end_processes(self) -> None:
        kill_descendants(self.script_pid)
        self.stderr.copy_rest()

    def drain(self, most: float) -> None:
        """Read the input that the script has left, or a little more than `most` bytes of that input."""
        while self.stdin.drained <= most and self.stdin.drain_some():
            self.require_not_stopped()

    def require_not_stopped(self) -> None:
        if self.stop_signal or os.getppid() != self.outer_pid:
            raise self.stopped(self.stop_signal or signal.SIGKILL)

    def require_reader(self) -> None:
        if stat.S_ISFIFO(os.fstat(1).st_mode) and can_read(1):  # A pipe's writing end is readable without a reader.
            raise Outcome("stopped", 128 + signal.SIGPIPE, f"the {self.role} was stopped: nothing reads its output.")

    def require_utf8(self) -> None:
        if self.stdin.error:
            raise Outcome("not-utf8", 1, self.stdin.error)

    def forgives(self, code: int) -> bool:
        """Hadoop fails a task on any code but 0, so the wrapper does the forgiving."""
        self.stderr.copy_rest()
        return is_forgiven(code, self.stderr.last_words, self.environment) and self.failure(code).name == "exited"

    def failure(self, code: int) -> Outcome:
        """Return why the script ended with that code, which is negative for a signal."""
        # A shell whose command is killed by a signal exits with 128 more than the signal's number.
        if code in (-signal.SIGKILL, 128 + signal.SIGKILL) and oom_kills() > self.earlier_oom_kills:
            return self.out_of_memory("the kernel killed it")
        if disk_is_full(self.work):
            return Outcome("disk-full", 1, f"the {self.role} failed, and the disk that it writes to is full.")
        if code < 0:
            return Outcome("signalled", 128 - code, f"the {self.role} was ended by signal {-code}.")
        return Outcome("exited", code, f"the {self.role} exited with code {code}.")

    def out_of_memory(self, cause: str) -> Outcome:
        detail = f"the {self.role} ran out of memory: {cause}. {self.memory_setting} raises the limit."
        return Outcome("out-of-memory", 137, detail)

    def stopped(self, signal_number: int) -> Outcome:
        return Outcome("stopped", 128 + signal_number, f"the {self.role} was stopped from outside.")

    def finish(self, outcome: Outcome) -> int:
        """Clean up, and return the task's exit code."""
        # This comes first, since the script may have filled the disk. What is left goes with the container's folder.
        ignoring_errors(run_tool, "rm", "-rf", *self.leftovers)
        self.stderr.close()
        if outcome.detail:
            to_hadoop(os.fsencode(f"hdev: {outcome.detail}\n"))
        return outcome.code
