"""Bytes: converting, decompressing, cutting into lines, sorting."""

import bz2
import gzip
import io
import tarfile
import tempfile
import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdev import UsageError
from hdev.executors import local
from hdev.storage import formats, local_files
from hdev.storage.formats import Conversion
from support import write

SIZES = st.integers(1, 20)


def cut(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


@given(st.text(), SIZES, st.sampled_from(["utf-16", "utf-32", "gb18030"]))
def test_conversion_does_not_depend_on_where_pieces_end(text, size, encoding):
    assert b"".join(formats.to_utf8(cut(text.encode(encoding), size), encoding, Path())) == text.encode()


@given(st.lists(st.binary(), min_size=1, max_size=3), SIZES, st.sampled_from([".gz", ".bz2", ".deflate"]))
def test_decompression_of_several_members(members, size, ending):
    pack = {".gz": gzip.compress, ".bz2": bz2.compress, ".deflate": zlib.compress}[ending]
    packed = b"".join(map(pack, members))
    assert b"".join(formats.decompressed(f"a{ending}", cut(packed, size))) == b"".join(members)


@pytest.mark.parametrize(("name", "pack"), [("a.gz", gzip.compress), ("a.bz2", bz2.compress)])
def test_decompression_is_bounded_and_notices_a_short_file(name, pack):
    packed = pack(bytes(5_000_000))
    sizes = [len(piece) for piece in formats.decompressed(name, [packed])]
    assert (sum(sizes), max(sizes)) == (5_000_000, 1 << 20)
    with pytest.raises(UsageError, match="ends early"):
        list(formats.decompressed(name, [packed[:-3]]))


@given(st.text("a\r\n\x0b\x85").map(str.encode), SIZES)
def test_hadoops_line_ends(data, size):
    expected = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").removesuffix(b"\n").split(b"\n") if data else []
    assert list(local.hadoop_lines(cut(data, size))) == expected


@given(st.lists(st.text("ab\té").map(str.encode), max_size=150), st.integers(1, 2000))
def test_the_external_sort_is_stable_at_any_limit(lines, limit):
    with tempfile.TemporaryDirectory() as folder:
        assert list(local.sort(lines, lambda line: line[:1], Path(folder), limit)) == sorted(
            lines, key=lambda line: line[:1]
        )


@pytest.mark.parametrize(
    ("conversion", "name", "head", "encoding"),
    [
        (Conversion(), "a", b"\xff\xfea\0", "utf-16"),
        (Conversion(raw=True), "a", b"\xff\xfea\0", None),
        (Conversion("gbk"), "a", b"\xef\xbb\xbfa", None),
        (Conversion("gbk"), "a.gz", b"", None),
        (Conversion("cp936"), "a", b"a", "cp936"),
        (Conversion("utf-32"), "a", b"\xff\xfe\0\0", "utf-32"),
    ],
)
def test_what_is_converted(conversion, name, head, encoding):
    assert conversion.source_encoding(name, head) == encoding


@pytest.mark.parametrize("encoding", ["utf-9", "base64"])
def test_an_unknown_encoding(encoding):
    with pytest.raises(UsageError, match="not a text encoding"):
        Conversion(encoding)


def tar_of_text():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.txt"))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("name", "head", "message"),
    [
        ("a.txt", gzip.compress(b"a"), "without the ending .gz"),
        ("a.tar.gz", tar_of_text(), "tar archive"),
        ("a.txt", "no mark".encode("utf-16-le"), "UTF-16"),
        ("a.gz", gzip.compress("a".encode("utf-16")), "UTF-16"),
        ("a.gz", b"plain text", "cannot be decompressed"),
    ],
)
def test_what_hadoop_would_misread_is_named(name, head, message):
    with pytest.raises(UsageError, match=message):
        formats.require_text(name, head)


def test_links_that_cannot_be_followed_are_named(tmp_path):
    (write(tmp_path, {"a": ""}) / "link").symlink_to("gone")
    with pytest.raises(UsageError, match="link to nothing"):
        local_files.scan(tmp_path)
    (tmp_path / "gone").symlink_to(".")
    with pytest.raises(UsageError, match="folder that holds it"):
        local_files.scan(tmp_path)
