"""Commands about files in HDFS."""

import time
from typing import Annotated

import typer

from hdev import wording
from hdev.cli.common import Encoding, Json, Name, Raw, Verbose, session

app = typer.Typer()
Paths = Annotated[list[str], typer.Argument(help="HDFS paths, or globs in quotes.", show_default=False)]


@app.command()
def put(
    sources: Annotated[list[str], typer.Argument(help="Local files and folders.", show_default=False)],
    to: Annotated[str | None, typer.Option(metavar="DIR", help="An HDFS folder, in place of the home folder.")] = None,
    encoding: Encoding = None,
    raw: Raw = False,
    force: Annotated[bool, typer.Option("--force", help="Replace files that came from elsewhere.")] = False,
    name: Name = None,
    verbose: Verbose = False,
) -> None:
    """Copy files into HDFS. Repeating it sends only what changed."""
    done = session.cluster().put(*sources, to=to, encoding=encoding, raw=raw, force=force)
    session.display.finish()
    session.display.say(
        f"{wording.some(f'hdfs:{path}' for path in done.paths)}: {wording.counted(done.sent, 'file')} sent "
        f"({wording.size(done.sent_bytes)}), {done.unchanged} unchanged, {done.removed} removed"
    )


@app.command()
def get(
    path: Annotated[str, typer.Argument(help="An HDFS path, or a glob in quotes.", show_default=False)],
    destination: Annotated[str, typer.Argument(help="A local folder, or the new name.")] = ".",
    merge: Annotated[bool, typer.Option("--merge", help="Join a job's parts into one file.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Overwrite local files.")] = False,
    name: Name = None,
    verbose: Verbose = False,
) -> None:
    """Copy files out of HDFS."""
    written = session.cluster().get(path, destination, merge=merge, force=force)
    session.display.finish()
    session.display.say(f"Wrote {wording.some(map(str, written))}")


@app.command()
def ls(
    path: Annotated[str, typer.Argument(help="An HDFS path, or a glob in quotes.")] = ".",
    json: Json = False,
    name: Name = None,
    verbose: Verbose = False,
) -> None:
    """List files in HDFS."""
    entries = session.cluster().ls(path)
    if json:
        fields = ("name", "path", "type", "size", "modified")
        session.display.json([{field: getattr(entry, field) for field in fields} for entry in entries])
    elif entries:
        rows = (
            (
                "-" if entry.is_folder else wording.size(entry.size),
                time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.modified)),
                entry.path + "/" * entry.is_folder,
            )
            for entry in entries
        )
        session.display.table(("Size", "Modified", "Path"), rows)


@app.command()
def cat(paths: Paths, name: Name = None, verbose: Verbose = False) -> None:
    """Print files in HDFS; for a folder, its parts."""
    session.display.data(session.cluster().cat(*paths))


@app.command()
def rm(
    paths: Paths,
    recursive: Annotated[bool, typer.Option("--recursive", "-r", help="Folders too.")] = False,
    name: Name = None,
    verbose: Verbose = False,
) -> None:
    """Remove files from HDFS."""
    removed = session.cluster().rm(*paths, recursive=recursive)
    session.display.finish()
    session.display.say(f"Removed {wording.some(f'hdfs:{path}' for path in removed)}")
