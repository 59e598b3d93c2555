"""The command `hive`, with the options that tutorials use. Its LOCAL paths are those of the container.

Usage: python3 -m hdev_hive.command [OPTION...]
"""

import argparse
import glob
import os
import shutil
import signal
import sys
from pathlib import Path

from hdev_hive import connection, messages, statements, written_folders
from hdev_hive.connection import HiveError, Result, ServerLost
from hdev_hive.formats import FORMATS
from hdev_hive.interpreter import Failed, Interpreter, Quit, Refused
from hdev_hive.places import ClientFolder

_NOT_RUNNING = "hive: Hive is not running. Outside this container, type: hdev up --services hive"


class Terminal:
    """The user's side of an interpreter, which is this process."""

    def __init__(self, is_silent: bool) -> None:
        self._is_silent, self.is_interrupted = is_silent, False

    def fetch(self, typed: str, folder: Path, is_data: bool) -> None:
        typed = typed.removeprefix("file://")
        if not (paths := [Path(path) for path in ([typed] if os.path.exists(typed) else glob.glob(typed))]):
            raise Refused(f"{typed} does not exist in {os.getcwd()}.")
        for path in paths:
            if path.is_dir():
                shutil.copytree(path, folder if is_data else folder / path.resolve().name, dirs_exist_ok=True)
            elif (folder / path.name).exists():
                raise Refused(f"{typed} matches several files named {path.name}.")
            else:
                shutil.copyfile(path, folder / path.name)

    def require_replaceable(self, typed: str) -> None:
        try:
            written_folders.require_replaceable(Path(typed.removeprefix("file://")))
        except written_folders.NotWrittenByHive as error:
            raise Refused(str(error)) from error

    def replace(self, typed: str, folder: Path) -> None:
        self.require_replaceable(typed)
        with written_folders.replacing(Path(typed.removeprefix("file://"))) as draft:
            for path in folder.iterdir():
                (shutil.copytree if path.is_dir() else shutil.copyfile)(path, draft / path.name)

    def show(self, result: Result) -> None:
        sys.stdout.writelines(FORMATS["hive"](result))
        sys.stdout.flush()

    def note(self, text: str) -> None:
        print(text, file=sys.stderr)

    def while_running(self, place: str, seconds: float) -> None:
        if self.is_interrupted:
            self.is_interrupted = False
            raise KeyboardInterrupt

    def has_run(self, place: str, text: str, seconds: float) -> None:
        if not self._is_silent:
            self.note(f"OK\nTime taken: {seconds:.3f} seconds")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("hive", allow_abbrev=False)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("-e", dest="query", help="statements to run")
    source.add_argument("-f", dest="file", help="a script to run")
    parser.add_argument("-i", dest="first", metavar="FILE", action="append", default=[], help="a script to run first")
    parser.add_argument("-S", "--silent", action="store_true", help="print only rows and errors")
    parser.add_argument("--database", help="the database to use")
    several = {"action": "append", "default": [], "metavar": "K=V"}
    parser.add_argument("--hivevar", "-hivevar", "-d", "--define", help="a variable", **several)  # type: ignore[arg-type]
    parser.add_argument("--hiveconf", "-hiveconf", help="a setting", **several)  # type: ignore[arg-type]
    return parser.parse_args()


def _run(interpreter: Interpreter, terminal: Terminal, script: str, name: str) -> int:
    # An exception in the middle of a call would leave the connection unusable.
    usual = signal.signal(signal.SIGINT, lambda number, frame: setattr(terminal, "is_interrupted", True))
    try:
        interpreter.run(script, name)
    except Failed as error:
        details = error.details
        place = f"line {details['line']}" + (f" of {details['script']}" if details["script"] else "")
        terminal.note(f"FAILED: {place}: {details['sentence']}\n{(details.get('transform') or {}).get('stderr', '')}")
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        signal.signal(signal.SIGINT, usual)
    return 0


def _run_all(interpreter: Interpreter, terminal: Terminal, options: argparse.Namespace) -> int:
    files = filter(None, [*options.first, options.file])
    scripts = [(Path(name).read_text(encoding="utf-8-sig"), name) for name in files]
    is_prompt = not options.file and options.query is None and sys.stdin.isatty()
    if not (options.file or is_prompt):
        scripts.append((sys.stdin.read() if options.query is None else options.query, ""))
    if options.database:
        scripts.insert(0, (f"USE `{options.database.replace('`', '``')}`", ""))
    for script, name in scripts:
        if code := _run(interpreter, terminal, script, name):
            return code
    if is_prompt:
        import readline  # noqa: F401

        for script in statements.typed(input):
            _run(interpreter, terminal, script, "")
    return 0


def main() -> int | str:
    options = _options()
    assignments = [*(f"hivevar:{text}" for text in options.hivevar), *options.hiveconf]
    settings = {f"set:{name}": value for name, _, value in (text.partition("=") for text in assignments)}
    for_scripts: dict[str, object] = {"python": shutil.which("python3"), "path": [], "variables": {}, "logs": ""}
    try:
        connection.wait_for_server()
        folder, terminal = ClientFolder([], [], for_scripts), Terminal(options.silent)
        interpreter = Interpreter(terminal, os.environ.get("HADOOP_USER_NAME", "hadoop"), folder, settings)
        return _run_all(interpreter, terminal, options)
    except (Quit, BrokenPipeError):
        return 0
    except ServerLost:
        return _NOT_RUNNING
    except (HiveError, OSError, UnicodeDecodeError) as error:
        return f"FAILED: {messages.clean(str(error))[0]}"


if __name__ == "__main__":
    sys.exit(main())
