"""Finds a Java program's result among the folders that its jobs wrote."""

import posixpath
from collections.abc import Collection

from hdev import wording
from hdev.storage.webhdfs import WebHdfs


def settle(hdfs: WebHdfs, output: str, of_other_steps: Collection[str]) -> str:
    """Makes `output` the folder that was finished last. Says so if there were others.

    A program of several jobs derives their folders from its argument, as in output_2 or output/final.
    """
    listed = (entry.path for entry in hdfs.children(posixpath.dirname(output)) if entry.is_folder)
    beside = [path for path in listed if path.startswith(output) and path not in of_other_steps]
    inside = [entry.path for path in beside for entry in hdfs.children(path) if entry.is_folder]
    marks = {folder: hdfs.status(f"{folder}/_SUCCESS") for folder in (*beside, *inside)}
    finished = sorted((mark.modified, folder) for folder, mark in marks.items() if mark)
    if not finished or finished[-1][1] == output:
        return ""
    last, aside = finished[-1][1], posixpath.join(posixpath.dirname(output), f"earlier-{posixpath.basename(output)}")
    hdfs.rename(last, f"{aside}.last")
    if output in beside:
        hdfs.rename(output, aside)
    hdfs.rename(f"{aside}.last", output)
    moved = (aside + path[len(output) :] if f"{path}/".startswith(f"{output}/") else path for _, path in finished[:-1])
    others = wording.some(f"hdfs:{path}" for path in moved)
    name = posixpath.relpath(last, posixpath.dirname(output))
    return f"The result is what its last job wrote, {name}." + (f" Earlier jobs wrote {others}." if others else "")
