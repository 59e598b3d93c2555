"""The script's working folder, which is a private copy of the job with links to the side files."""

import os

from .words import percent_decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable


def make_folder(work, links, run_tool):  # type: (str, list[str], Callable[..., object]) -> list[str]
    """Fill the folder `work`, and return the names that the side files have in the container's own folder."""
    linked = [link.partition("/")[0] for link in links]
    os.mkdir(work)
    os.mkdir(work + ".tmp")
    if os.path.lexists("hdev_job.tar"):  # A driver's job has only the files that its command ships.
        run_tool("tar", "-xf", "hdev_job.tar", "-C", work)
    for link in links:
        shipped, name = link.split("/")
        if os.path.lexists(os.path.join(work, name)):
            run_tool("rm", "-rf", os.path.join(work, name))
        os.symlink(os.path.realpath(shipped), os.path.join(work, name))
    # A job may also ship files through properties of its own. Those keep the names that Hadoop gave them.
    for variable in ("mapreduce_job_cache_files", "mapreduce_job_cache_archives"):
        for uri in os.environ.get(variable, "").split(","):
            name = percent_decode(uri.replace("#", "/").rpartition("/")[2])
            is_known = name in ("hdev_task.py", "hdev_job.tar") or name in linked
            if not is_known and os.path.exists(name) and not os.path.lexists(os.path.join(work, name)):
                os.symlink(os.path.realpath(name), os.path.join(work, name))
                linked.append(name)
    return linked
