"""The `hdev` command. Each command parses flags, makes one library call, and shows the answer."""

import atexit
import copy
import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

import typer

import hdev
from hdev.cli import job_flags, subjects
from hdev.cli.common import Invocation, Name, Verbose, commands

# Importing these modules registers their commands.
from hdev.cli import cluster_commands, disk_commands, file_commands, job_commands, sql_command  # noqa: F401  # isort: skip

# The imports make fewer objects than this and leave no garbage, so a collection would only delay the start.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000

app = typer.Typer(
    help="A real Hadoop cluster in Docker, for MapReduce jobs in Python. Start with `hdev demo`.",
    cls=subjects.Commands,
    no_args_is_help=True,
    # Rich's help is slow to import, and would read brackets as markup.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.registered_commands = commands.registered_commands


def _show_version(asked: bool) -> None:
    if asked:
        print(f"hdev {hdev.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    name: Name = None,
    verbose: Verbose = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def _app_for(words: Sequence[str]) -> typer.Typer:
    """Returns the app with only the called command, since Typer builds the options of every command that it knows."""
    called = [command for command in app.registered_commands if command.name in words[:1]]
    narrowed = copy.copy(app)
    narrowed.registered_commands = called or app.registered_commands
    return narrowed


def execute(words: Sequence[str]) -> int:
    """Runs one command in this process, and returns the exit code."""
    call = Invocation(words)
    try:
        call.words, call.streaming = job_flags.without_streamings_options(call.words)
        _app_for(call.words)(call.words, prog_name="hdev", obj=call)
    except SystemExit as ended:
        return int(ended.code or 0)
    except hdev.HdevError as error:
        return _fail(call, error)
    except OSError as error:
        return _fail(call, hdev.UsageError(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}."))
    except Exception as error:
        cure = "This is a fault in hdev. Repeat the command with --verbose, and report what it prints."
        return _fail(call, hdev.HdevError(f"{type(error).__name__}: {error}", cure))
    finally:
        call.display.finish()
    return 0


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # requests works without its guesser of encodings, which is slow to import.
    sys.modules.setdefault("charset_normalizer", None)  # type: ignore[arg-type]
    warnings.filterwarnings("ignore", "Unable to find acceptable character detection")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The caller closed this stream.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    # Under PYTHONUNBUFFERED, Python's own stdout drops the rest of a write that the system took only in part.
    sys.stdout = open(  # noqa: SIM115
        sys.stdout.fileno(), "w", buffering=1, encoding=sys.stdout.encoding, errors=sys.stdout.errors, closefd=False
    )
    sys.unraisablehook = _repeat_lost_interrupt
    is_flushed = threading.Event()
    # Python runs this after the handlers that are registered later. Taking every module apart would take longer.
    atexit.register(lambda: is_flushed.is_set() and os._exit(0))
    code = execute(sys.argv[1:])
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
        is_flushed.set()
    if code:
        os._exit(code)  # This does not wait for transfers that other threads have abandoned.


def _repeat_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Sends SIGINT again if Ctrl-C came during a finalizer, where Python drops every exception."""
    if isinstance(lost.exc_value, KeyboardInterrupt):
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    else:
        sys.__unraisablehook__(lost)


def _fail(call: Invocation, error: hdev.HdevError) -> int:
    call.display.finish()
    if call.display.verbose:
        import traceback

        call.display.say(traceback.format_exc().rstrip())
    with suppress(hdev.HdevError, SystemExit):  # Stdout may be what failed.
        call.fail_in_json(str(error), error.exit_code)
    call.display.error(error)
    return error.exit_code
