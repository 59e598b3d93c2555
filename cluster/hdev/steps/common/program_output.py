"""The result of a driver or a PySpark script, which is what it wrote to its output, or else what it printed."""

from collections.abc import Callable, Sequence
from functools import partial

from hdev.errors import ASK_DOCTOR, ClusterError
from hdev.files.local_files import is_hidden
from hdev.hadoop.entries import Entry
from hdev.hadoop.webhdfs import WebHdfs
from hdev.model import wording
from hdev.model.node import Runner
from hdev.storage import download

_PART = "part-00000"
_MOST_THROUGH_HOST = 1 << 20
_SHOWN_LINES = 30


def take(hdfs: WebHdfs, output: str, skips: Callable[[str], bool] = is_hidden) -> list[Entry] | None:
    """Returns the files that the program wrote to its output, or None. A single file becomes a folder's only part."""
    if not (root := hdfs.status(output)):
        return None
    if not root.is_folder:
        hdfs.rename(output, f"{output}.file")
        hdfs.make_folder(output)
        hdfs.rename(f"{output}.file", f"{output}/{_PART}")
        return take(hdfs, output)
    if not (files := download.visible_files(hdfs, root, skips)):
        return [] if hdfs.status(f"{output}/_SUCCESS") else None
    mark_as_output(hdfs, output)
    return files


def store_printed(printed: str, output: str, label: str, hdfs: WebHdfs, runner: Runner) -> None:
    """Makes the output of a file on the runner's node."""
    hdfs.make_folder(output)
    start = runner.run(["head", f"--bytes={_MOST_THROUGH_HOST}", printed])
    if not start.code and len(start.stdout) < _MOST_THROUGH_HOST:  # This starts no JVM.
        hdfs.datanodes.surviving(partial(hdfs.write, f"{output}/{_PART}", start.stdout))
    elif (done := runner.run(["hadoop", "fs", "-put", printed, f"{output}/{_PART}"])).code:
        raise ClusterError(f"hdev could not store what {label} printed:\n{done.error_text[-2000:]}", ASK_DOCTOR)
    mark_as_output(hdfs, output)


def mark_as_output(hdfs: WebHdfs, output: str) -> None:
    """Writes the file by which --force knows an earlier job's output."""
    if not hdfs.status(f"{output}/_SUCCESS"):
        hdfs.datanodes.surviving(partial(hdfs.write, f"{output}/_SUCCESS", b""))


def last_lines(lines: Sequence[str]) -> str:
    left_out = [f"... `hdev logs` has {len(lines) - _SHOWN_LINES:,} more lines."] if len(lines) > _SHOWN_LINES else []
    return "\n".join([*left_out, *(wording.visible(line.expandtabs(), 1000) for line in lines[-_SHOWN_LINES:])]).strip()
