"""Puts a plan's input where Hadoop will read it, and checks that the input stays as it is."""

import posixpath
from collections.abc import Iterable, Sequence
from functools import partial

import msgspec

from hdev.errors import JobFailed
from hdev.files.local_files import Tree
from hdev.hadoop.datanodes import CopyLost
from hdev.hadoop.entries import Entry
from hdev.hadoop.webhdfs import WebHdfs, in_parallel
from hdev.model import wording
from hdev.model.sources import Hdfs
from hdev.planning.finding import Finder
from hdev.spec.plan import HdfsInput, Input, LocalInput
from hdev.steps.common.placement import Placement
from hdev.storage import download
from hdev.storage.home import Home
from hdev.storage.mirror import Mirror, Original


def stage(source: Input, placement: Placement, home: Home) -> HdfsInput:
    """Returns the files that Hadoop will read. Even a locked copy is watched, since `.hdev/` can be deleted."""
    hdfs = home.hdfs
    if isinstance(source, LocalInput):
        tree, copy = Tree(dict(source.files), _folders_of(source.files)), f"{placement.mirror(source)}/files"
        original = Original(source.source.absolute, tree, source.conversion, exact=True)
        _mirror(home, placement.mirror(source)).sync({copy: original}, force=True)
        stored = Finder(None).in_hdfs(hdfs, copy, source.conversion.raw)
        # An earlier run's program may have added files, by a way that hdev does not guard.
        if added := [file.path for file in stored.files if file.path.removeprefix(f"{copy}/") not in source.files]:
            in_parallel(hdfs.delete, added)
            stored = Finder(None).in_hdfs(hdfs, copy, source.conversion.raw)
        return stored
    for root in source.roots:
        if (copy := placement.readable(root)) != root.path:
            draft = f"{placement.folder}/input/draft"
            hdfs.datanodes.surviving(partial(_copy, hdfs, root, draft))
            hdfs.make_folder(posixpath.dirname(copy))
            hdfs.rename(draft, copy)
    return source


def origins(source: Input, placement: Placement) -> dict[str, str]:
    """Returns the user's name for each HDFS path that has another. The first entry that fits a path counts."""
    named = {path: name for path, name in placement.paths(source).items() if name != str(Hdfs(path))}
    if not isinstance(source, LocalInput) or source.is_temporary:
        return named
    # HDFS has no colons, and composes accents.
    renamed = {name: str(file.path) for name, file in source.files.items() if not f"/{file.path}".endswith(f"/{name}")}
    return {f"{placement.mirror(source)}/files/{name}": path for name, path in renamed.items()} | named


class WatchedInput(msgspec.Struct, frozen=True):
    """The files in HDFS that a step reads, as they were when the run started."""

    hdfs: WebHdfs
    inputs: Sequence[HdfsInput]
    side_files: Sequence[Entry]
    earlier_outputs: Sequence[str]

    def require_unchanged(self, allow_additions: bool) -> None:
        hdfs = self.hdfs
        before = {entry.path: entry.identity for source in self.inputs for entry in source.files}
        roots = in_parallel(hdfs.status, [root.path for source in self.inputs for root in source.roots])
        now = {entry.path: entry.identity for root in roots if root for entry in download.visible_files(hdfs, root)}
        for side in self.side_files:
            before[side.path] = side.identity
            now |= {side.path: entry.identity} if (entry := hdfs.status(side.path)) else {}
        compared = before.keys() if allow_additions else before.keys() | now.keys()
        if changed := sorted(f"hdfs:{path}" for path in compared if before.get(path) != now.get(path)):
            raise JobFailed(
                "The input changed in HDFS while the job ran, so its result would be a mixture: "
                f"{wording.some(changed)}.",
                "Run the job again, and leave those files alone until it ends. "
                "A local --input is copied, and may change.",
            )

    def require_copies(self) -> None:
        """Raises if the only copy of a file is on a datanode that is down."""
        if self.hdfs.datanodes.down():
            entries = [*(entry for source in self.inputs for entry in source.files), *self.side_files]
            entries += [entry for folder in self.earlier_outputs for entry in self.hdfs.children(folder)]
            in_parallel(self.hdfs.require_copies, [entry.path for entry in entries if not entry.is_folder])


def _mirror(home: Home, folder: str) -> Mirror:
    """Returns the folder's mirror. If its index is on a dead datanode, the files are unknown and are removed."""
    try:
        return home.mirror(folder)
    except CopyLost:
        home.hdfs.delete(folder)
        return home.mirror(folder)


def _copy(hdfs: WebHdfs, file: Entry, target: str) -> None:
    hdfs.write(target, hdfs.read(file))


def _folders_of(names: Iterable[str]) -> list[str]:
    """Returns the folders that hold the files, with each parent before its children."""
    return sorted({"", *("/".join(name.split("/")[:depth]) for name in names for depth in range(name.count("/") + 1))})
