"""Reads a step's output as text."""

import itertools
from collections.abc import Iterator

import msgspec

from hdev.errors import HdevError, Unprintable
from hdev.files import formats
from hdev.files.local_files import is_hidden
from hdev.hadoop.entries import Entry
from hdev.hadoop.webhdfs import WebHdfs, literal
from hdev.model.node import CommandFailed, Node
from hdev.storage import download

_SEQUENCE_FILE = b"SEQ\x06"


class Parts(msgspec.Struct, frozen=True):
    # The node runs `hadoop fs -text` for the formats that only Hadoop can read.
    node: Node
    hdfs: WebHdfs
    folder: str

    def entries(self) -> list[Entry]:
        listed = self.hdfs.children(self.folder)
        if listed and not any(entry.is_folder for entry in listed):  # The usual output needs only one request.
            return sorted((entry for entry in listed if not is_hidden(entry.name)), key=lambda entry: entry.path)
        roots = download.without_hidden(self.hdfs.existing(self.folder))
        return [file for root in roots for file in download.visible_files(self.hdfs, root)]

    def read(self) -> Iterator[bytes]:
        """Yields the content of the part files, in order and decompressed. A MapFile's index has no records."""
        parts = self.entries()
        indexes = formats.map_file_indexes({part.path for part in parts})
        for part in parts:
            if part.path not in indexes or not b"".join(self.hdfs.read_start(part)).startswith(_SEQUENCE_FILE):
                yield from self.read_one(part)

    def read_one(self, part: Entry) -> Iterator[bytes]:
        pieces = self.hdfs.read(part)
        first = next(pieces, b"")
        if part.name.endswith((".parquet", ".orc")) and first.startswith((b"PAR1", b"ORC")):
            raise Unprintable(
                f"{part.path} is a table, which has no lines of text.",
                "A run of PySpark has such a result as rows only without --output. `hdev get` fetches the files.",
            )
        if formats.needs_hadoop(part.name) or first.startswith(_SEQUENCE_FILE):
            try:
                yield from self.node.stream(["hadoop", "fs", "-text", literal(part.path)])
            except CommandFailed as error:
                raise HdevError(f"{part.path} cannot be shown as text: {error.problem}", "Use `hdev get`.") from error
        else:
            yield from formats.decompressed(part.name, itertools.chain([first], pieces))
