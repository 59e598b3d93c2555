"""What is in a file: converting its text to UTF-8, and recognising what is not text at all."""

import bz2
import codecs
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hdev.errors import UsageError

HEAD_BYTES = 4096
_PIECE = 1 << 20
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    ".gz": lambda: zlib.decompressobj(wbits=31),
    ".deflate": zlib.decompressobj,
    ".bz2": bz2.BZ2Decompressor,
}
HADOOP_ONLY_CODECS = (".snappy", ".lz4")
_UNPACK = "Unpack it and use the files inside; from a spreadsheet, save CSV."
_SIGNATURES = (
    (b"PK\x03\x04", "a zip archive or an Office file (xlsx, docx)", _UNPACK),
    (b"\xd0\xcf\x11\xe0", "an Office file (xls, doc)", "Save it as CSV or plain text."),
    (b"%PDF-", "a PDF file", "Extract its text."),
    (b"\x1f\x8b\x08", "gzip data without the ending .gz", "Rename it, since Hadoop goes by the ending."),
    (b"BZh91AY&SY", "bzip2 data without the ending .bz2", "Rename it, since Hadoop goes by the ending."),
    (b"\xfd7zXZ\x00", "an xz archive, which Hadoop cannot read", _UNPACK),
    (b"\x28\xb5\x2f\xfd", "zstd data, which Hadoop reads only with its native library", _UNPACK),
    (b"7z\xbc\xaf", "a 7z archive", _UNPACK),
    (b"Rar!\x1a", "a RAR archive", _UNPACK),
    (b"\x89PNG", "an image", "Take it out of the input."),
    (b"\xff\xd8\xff", "an image", "Take it out of the input."),
    (b"PAR1\x15", "a Parquet file", "Export it as text."),
    (b"SEQ\x06", "a SequenceFile", "Add --inputformat SequenceFileAsTextInputFormat."),
)
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@dataclass(frozen=True)
class Conversion:
    """What `--encoding` and `--raw` ask for."""

    encoding: str | None = None
    raw: bool = False

    def __post_init__(self) -> None:
        if self.encoding and self.raw:
            raise UsageError("--encoding converts files, and --raw forbids that.", "Give only one of them.")
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise UsageError(
                f"{self.encoding} is not a text encoding.", "Use Python's name for it, such as gbk, latin-1 or cp1252."
            ) from None

    def source_encoding(self, name: str, head: bytes) -> str | None:
        """The encoding to convert from, or None to keep the bytes. A byte-order mark beats `--encoding`."""
        if self.raw or is_compressed(name, head) or head.startswith(codecs.BOM_UTF8):
            return None
        if head.startswith(_UTF16_MARKS) and not head.startswith(codecs.BOM_UTF32_LE):
            return "utf-16"
        return self.encoding


def is_compressed(name: str, head: bytes) -> bool:
    return name.endswith((*_DECOMPRESSORS, *HADOOP_ONLY_CODECS)) or head.startswith(tuple(s for s, _, _ in _SIGNATURES))


def chunks(path: Path, size: int = _PIECE) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            while chunk := file.read(size):
                yield chunk
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from error


def to_utf8(pieces: Iterable[bytes], encoding: str, path: Path) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(pieces, encoding):
            yield text.encode()
    except UnicodeError as error:
        raise UsageError(
            f"{path} is not valid {encoding}: {getattr(error, 'reason', error)}.",
            "Name its real encoding with --encoding, or store its bytes unchanged with --raw.",
        ) from error


def decompressed(name: str, pieces: Iterable[bytes], whole: bool = True) -> Iterator[bytes]:
    """By the name's ending, as Hadoop does, in pieces of bounded size."""
    make = _DECOMPRESSORS.get(Path(name).suffix)
    if not make:
        yield from pieces
        return
    stream = None
    try:
        for data in pieces:
            while data or (stream and not getattr(stream, "needs_input", True)):
                stream = stream or make()
                yield stream.decompress(data, _PIECE)
                data = getattr(stream, "unconsumed_tail", b"")
                if stream.eof:  # Another member may follow.
                    data, stream = stream.unused_data, None
        if stream and whole:
            raise EOFError("it ends early")
    except (OSError, EOFError, zlib.error) as error:
        raise UsageError(
            f"{name} cannot be decompressed: {error}.", "It is damaged, or has the wrong ending. Replace or rename it."
        ) from error


def require_text(name: str, head: bytes) -> None:
    """Refuses a file, by its first stored bytes, that Hadoop would cut into nonsense lines."""
    if name.endswith(HADOOP_ONLY_CODECS):
        return
    head = next(decompressed(name, [head], whole=False), b"")[:HEAD_BYTES]
    kind, cure = next(((kind, cure) for sign, kind, cure in _SIGNATURES if head.startswith(sign)), ("", ""))
    if head[257:262] == b"ustar":
        kind, cure = "a tar archive", _UNPACK
    elif not kind and (head.startswith(_UTF16_MARKS) or head.count(0) * 16 > len(head)):
        kind = "UTF-16, UTF-32 or binary data"
        cure = "If it is text, name its encoding, as in --encoding utf-16-le; decompress it first if it is compressed."
    if kind:
        raise UsageError(f"The input {name} is not plain text: it is {kind}.", f"{cure} --raw sends it as it is.")


def lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Without their line feeds."""
    rest = b""
    for piece in pieces:
        *whole, rest = (rest + piece).split(b"\n")
        yield from whole
    if rest:
        yield rest


def head(path: Path) -> bytes:
    return next(chunks(path, HEAD_BYTES), b"")
