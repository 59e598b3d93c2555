"""Decompresses files, converts their text to UTF-8, and recognises files that are not text at all."""

import bz2
import codecs
import gzip
import re
import tarfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath

import msgspec

from hdev.errors import UsageError
from hdev.files import mixed_text

HEAD_BYTES = 4096
_PIECE = 1 << 20
_READABLE_CODECS = (".gz", ".bz2", ".deflate")
HADOOP_ONLY_CODECS = (".snappy", ".lz4")
_BZIP2_END = 0x177245385090
# Hadoop's chunks hold 256 kB, unless their writer was told otherwise.
_USUAL_CHUNK, _LARGEST_CHUNK = 1 << 19, 1 << 23
_UNPACK = "Unpack it and use the files inside; from a spreadsheet, save CSV."
_RENAME = "Rename it, since Hadoop goes by the ending."
_DECOMPRESS = "Decompress it with the tool that made it, such as `lz4 -d`; gzip or bzip2 can compress it again."
_TO_CSV = (
    "With pyarrow, `python -c 'import sys, pyarrow.csv, pyarrow.{0}; "
    "pyarrow.csv.write_csv(pyarrow.{0}.read_table(sys.argv[1]), sys.argv[2])' FILE FILE.csv` makes CSV of it."
)
# Each signature needs more than letters, since a text could start with the same letters.
_SIGNATURES = (
    (rb"PK\x03\x04", "a zip archive or an Office file (xlsx, docx)", _UNPACK),
    (rb"\xd0\xcf\x11\xe0", "an Office file (xls, doc)", "Save it as CSV or plain text."),
    (rb"%PDF-\d\.\d\s+(%[^\r\n]*\s+){0,20}?(% ?[\x80-\xff]{4}|\d+\s+\d+\s+obj\b)", "a PDF file", "Extract its text."),
    (rb"\x1f\x8b\x08", "gzip data without the ending .gz", _RENAME),
    (rb"BZh[1-9](1AY&SY....[\0-\x07]|\x17rE8P\x90)", "bzip2 data without the ending .bz2", _RENAME),
    (rb"\x04\x22\x4d\x18|\x02\x21\x4c\x18", "in the lz4 command's format, which Hadoop cannot read", _DECOMPRESS),
    (rb"\xff\x06\0\0sNaPpY|\x82SNAPPY\0", "in a framed Snappy format, which Hadoop cannot read", _DECOMPRESS),
    (rb"\xfd7zXZ\0", "an xz archive, which Hadoop cannot read", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "zstd data, which Hadoop reads only with its native library", _UNPACK),
    (rb"7z\xbc\xaf\x27\x1c", "a 7z archive", _UNPACK),
    (rb"Rar!\x1a\x07", "a RAR archive", _UNPACK),
    (rb"\x89PNG\r\n\x1a|\xff\xd8\xff", "an image", "Take it out of the input."),
    (rb"PAR1\x15", "a Parquet file", _TO_CSV.format("parquet")),
    (rb"ORC[^\0]{0,200}[\0-\x08]", "an ORC file", _TO_CSV.format("orc")),
    (rb"Obj\x01", "an Avro file", "With fastavro, `python -m fastavro FILE > FILE.jsonl` makes lines of JSON of it."),
    (rb"SEQ\x06", "a SequenceFile", "For scripts, add --inputformat SequenceFileAsTextInputFormat."),
)
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Conversion(msgspec.Struct, frozen=True):
    """The conversion of input that `--encoding` and `--raw` ask for."""

    encoding: str | None = None
    raw: bool = False

    def __post_init__(self) -> None:
        if self.encoding and self.raw:
            raise UsageError("--encoding converts files, and --raw forbids that.", "Give only one of them.")
        fallback = mixed_text.fallback_of(self.encoding or "")
        try:
            "a".encode(fallback or self.encoding or "utf-8")
        except (LookupError, UnicodeError):
            raise UsageError(
                f"{self.encoding} is not a text encoding.", "Use Python's name for it, such as gbk, latin-1 or cp1252."
            ) from None
        if fallback and not mixed_text.is_single_byte(fallback):
            raise UsageError(
                f"{self.encoding} cannot be read, since a character of {fallback} may look like UTF-8.",
                f"After {mixed_text.PREFIX}, name an encoding with one byte for each character, such as latin-1.",
            )

    def source_encoding(self, name: str, head: bytes) -> str | None:
        """Returns the encoding to convert from, or None to keep the bytes. A byte-order mark beats `--encoding`."""
        if self.raw or is_compressed(name, head):
            return None
        if head.startswith(codecs.BOM_UTF8):
            return self.encoding if mixed_text.fallback_of(self.encoding or "") else None
        if head.startswith(_UTF16_MARKS) and not head.startswith(codecs.BOM_UTF32_LE):
            return "utf-16"
        return self.encoding


def encoding_advice(source: str) -> str:
    """Returns the cure for input that a script could not decode. `source` is the file's name, or empty."""
    first = "Decompress the file first. " if is_compressed(source, b"") else ""
    return (
        f"{source or 'Some of the input'} may not be UTF-8. {first}"
        f"For UTF-8 with stray bytes, or for Latin-1, add `--encoding {mixed_text.PREFIX}latin-1`, "
        "which keeps all valid UTF-8 as it is. For text in another encoding, name that encoding instead, such as gbk. "
        "For a file in HDFS, give the option to `hdev put`."
    )


def is_compressed(name: str, head: bytes) -> bool:
    return _ending(name) in (*_READABLE_CODECS, *HADOOP_ONLY_CODECS) or _recognise(head) is not None


def needs_hadoop(name: str) -> bool:
    """Returns whether only Hadoop can decompress the file."""
    return _ending(name) in HADOOP_ONLY_CODECS


def _ending(name: str) -> str:
    """Returns the name's ending in lower case, by which Hadoop chooses a codec."""
    return PurePosixPath(name).suffix.lower()


def _recognise(head: bytes) -> tuple[str, str] | None:
    """Returns the kind of a file that is not text, and the cure. Returns None for any other file."""
    for signature, kind, cure in _SIGNATURES:
        if re.match(signature, head, re.DOTALL):
            return kind, cure
    try:
        tarfile.TarInfo.frombuf(head[: tarfile.BLOCKSIZE], "latin-1", "strict")
    except tarfile.HeaderError:
        return None
    return "a tar archive", _UNPACK


def chunks(path: Path, size: int = _PIECE) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            while chunk := file.read(size):
                yield chunk
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from error


def to_utf8(pieces: Iterable[bytes], encoding: str, path: Path) -> Iterator[bytes]:
    if fallback := mixed_text.fallback_of(encoding):
        texts = mixed_text.decode_mixture(pieces, fallback)
    elif codecs.lookup(encoding).name.startswith("utf"):
        texts = codecs.iterdecode(pieces, encoding)
    else:
        texts = codecs.iterdecode(mixed_text.refusing_utf8(pieces, encoding, path), encoding)
    try:
        for text in texts:
            yield text.encode()
    except UnicodeError as error:
        raise UsageError(
            f"{path} is not valid {encoding}: {getattr(error, 'reason', error)}.",
            f"Name its real encoding with --encoding, which is {mixed_text.PREFIX}latin-1 for UTF-8 with stray bytes; "
            "or store its bytes unchanged with --raw.",
        ) from error


class _Stream:
    """A readable file over an iterable of bytes."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces, self._buffer = iter(pieces), bytearray()
        self.was_read_past_its_end = False
        self.source_error: OSError | None = None

    def peek(self, size: int) -> bytes:
        try:
            while len(self._buffer) < size and (piece := next(self._pieces, None)) is not None:
                self._buffer += piece
        except OSError as error:
            self.source_error = error
            raise
        return bytes(self._buffer[:size])

    def read(self, size: int) -> bytes:
        data = self.peek(size)
        del self._buffer[:size]
        self.was_read_past_its_end = not data
        return data


def decompressed(name: str, pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Decompresses by the name's ending, as Hadoop does, in pieces of bounded size."""
    return _unpacked(name, _Stream(pieces), _PIECE) if _ending(name) in _READABLE_CODECS else iter(pieces)


def _unpacked(name: str, stream: _Stream, size: int) -> Iterator[bytes]:
    if not stream.peek(1):
        raise _damaged(name, "it is empty, without even a header")
    try:
        if _ending(name) == ".deflate":
            yield from _inflated(stream, size)
            return
        opener = gzip.open if _ending(name) == ".gz" else bz2.open
        with opener(stream) as file:  # type: ignore[call-overload]  # They need only `read`.
            while piece := file.read(size):
                yield piece
    except EOFError as error:
        raise _damaged(name, "it ends early") from error
    except (OSError, zlib.error) as error:
        if error is stream.source_error:
            raise
        raise _damaged(name, str(error)) from error
    if not stream.was_read_past_its_end:  # bz2 stops in silence at a later stream that starts badly.
        raise _damaged(name, "a later part of it is not valid")


def _inflated(stream: _Stream, size: int) -> Iterator[bytes]:
    """Decompresses zlib's format, for which the standard library has no file object."""
    data = b""
    while data := data or stream.read(size):
        member = zlib.decompressobj()
        while not member.eof:
            piece = member.decompress(data, size)
            if not (piece or data):
                raise EOFError
            yield piece
            data = member.unused_data if member.eof else member.unconsumed_tail or stream.read(size)


def _damaged(name: str, cause: str) -> UsageError:
    return UsageError(
        f"{name} cannot be decompressed: {cause}.",
        "It is truncated or damaged, or has the wrong ending. Replace or rename it.",
    )


def require_text(name: str, pieces: Iterable[bytes], what: str = "The input") -> None:
    """Refuses a file that Hadoop would cut into nonsense lines. Reads only as many pieces as that takes."""
    stream = _Stream(pieces)
    if needs_hadoop(name):
        _require_blocks(name, stream.peek(HEAD_BYTES))
        return
    is_packed = _ending(name) in _READABLE_CODECS
    head = _Stream(_unpacked(name, stream, HEAD_BYTES)).peek(HEAD_BYTES) if is_packed else stream.peek(HEAD_BYTES)
    if recognised := _recognise(head):
        kind, cure = recognised
        if is_packed and cure == _RENAME:
            kind, cure = "compressed twice", "Decompress it once."
    elif head.startswith(_UTF16_MARKS) or head.count(0) * 16 > len(head):
        kind = "UTF-16, UTF-32 or binary data"
        cure = "If it is text, name its encoding, as in --encoding utf-16-le; decompress it first if it is compressed."
    else:
        return
    raise UsageError(f"{what} {name} is not plain text: it is {kind}.", f"{cure} --raw sends it as it is.")


def _require_blocks(name: str, head: bytes) -> None:
    """Refuses a .lz4 or .snappy that does not start, as Hadoop's do, with a block's size and then a chunk's size."""
    plain, stored = int.from_bytes(head[:4]), int.from_bytes(head[4:8])
    is_empty = head in (b"", bytes(4))
    recognised = _recognise(head)
    if recognised or not (is_empty or (0 < plain < 1 << 28 and 0 < stored <= min(plain * 2 + 32, _LARGEST_CHUNK - 4))):
        foreign = f"not in Hadoop's own {_ending(name)} format"
        kind, cure = recognised or (foreign, f"{_DECOMPRESS} If it is text, rename it.")
        raise UsageError(f"The input {name} cannot be decompressed: it is {kind}.", cure)


def require_whole(name: str, pieces: Iterable[bytes]) -> None:
    """Refuses a damaged compressed file. Of Hadoop's own formats, only the start and the end can be checked."""
    if needs_hadoop(name):
        stream, tail = _Stream(pieces), b""
        _require_blocks(name, stream.peek(HEAD_BYTES))
        while piece := stream.read(_LARGEST_CHUNK):
            tail = (tail + piece)[-_LARGEST_CHUNK:]
        require_ending(name, lambda size: tail[-size:])
    elif _ending(name) in _READABLE_CODECS:
        for _ in decompressed(name, pieces):
            pass


def require_ending(name: str, read_tail: Callable[[int], bytes]) -> None:
    """Refuses the truncated files that Hadoop would read in part without a word.

    Hadoop accepts the end of the file anywhere in a .lz4 or .snappy, and between the blocks of a .bz2.
    `read_tail(n)` gives the last n bytes, or the whole file if that is shorter. It is not called for other files.
    """
    if _ending(name) == ".bz2":
        # The mark is followed by a 32-bit checksum, and up to seven bits that fill the last byte.
        tail = int.from_bytes(read_tail(11))
        is_whole = any((tail >> (32 + padding)) % (1 << 48) == _BZIP2_END for padding in range(8))
    elif needs_hadoop(name):
        is_whole = any(_ends_with_chunk(read_tail(size)) for size in (_USUAL_CHUNK, _LARGEST_CHUNK))
    else:
        return
    if not is_whole:
        raise _damaged(name, "it ends early")


def _ends_with_chunk(tail: bytes) -> bool:
    """Returns whether the bytes end with a whole chunk. A chunk follows its size, whose first byte is zero here."""
    starts = (zero.start() for zero in re.finditer(rb"\0(?=...)", tail, re.DOTALL))
    return not tail or any(int.from_bytes(tail[start : start + 4]) == len(tail) - start - 4 for start in starts)


def lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Yields the lines without their line feeds."""
    rest = b""
    for piece in pieces:
        *whole, rest = (rest + piece).split(b"\n")
        yield from whole
    if rest:
        yield rest


def head(path: Path) -> bytes:
    return next(chunks(path, HEAD_BYTES), b"")


def map_file_indexes(paths: Collection[str]) -> set[str]:
    """Returns the paths that may be the index of a MapFile, which is a folder with the files `data` and `index`."""
    return {path for path in paths if path.endswith("/index") and f"{path.removesuffix('index')}data" in paths}
