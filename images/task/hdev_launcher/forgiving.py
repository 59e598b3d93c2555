"""Which failures of a script stream.non.zero.exit.is.failure=false forgives."""

import errno
import os

# A shell passes a command's failure on as an exit code, and names the cause on stderr. A signal's code is 128 more.
SHELL_COMPLAINTS = {
    126: (b"Permission denied", b"cannot execute"),
    127: (b"not found", b"No such file"),
    132: (b"Illegal instruction",),
    134: (b"Aborted",),
    135: (b"Bus error",),
    136: (b"Floating point exception",),
    137: (b"Killed",),
    138: (b"Bus error",),
    139: (b"Segmentation fault",),
    143: (b"Terminated",),
}


def is_forgiven(code, stderr, environment):  # type: (int, bytes, dict[str, str]) -> bool
    """Return whether the job forgives exit codes, and nothing but the script has caused this code."""
    is_asked = environment.get("hdev_script_exit_is_failure", "").strip().lower() == "false"
    if not is_asked or code < 0 or os.path.exists(environment["HDEV_ABORTED"]):
        return False
    # The file that filled the disk may have gone with the script.
    had_no_room = stderr.rstrip().rpartition(b"\n")[2].startswith((b"OSError: [Errno 28]", b"IOError: [Errno 28]"))
    return not had_no_room and not any(complaint in stderr for complaint in SHELL_COMPLAINTS.get(code, ()))


def disk_is_full(work):  # type: (str) -> bool
    """Return whether the kernel refuses a small file in the script's TMPDIR for lack of room."""
    try:
        with open("%s.tmp/hdev-room-%d" % (work, os.getpid()), "wb") as file:
            file.write(os.urandom(1 << 16))
    except EnvironmentError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return False
