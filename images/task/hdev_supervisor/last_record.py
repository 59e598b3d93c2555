"""Finds the record that a failed script read last, from the copy of its stdin and the notes of inside/."""

import ast
import codecs
import re
import zlib
from mmap import ACCESS_READ, mmap
from typing import Any

from .stdin_copy import CopiedStdin
from .system import read_file

LONGEST_RECORD = 1 << 16
_CHUNK = 1 << 22
Note = dict[str, Any]


def describe(stdin: CopiedStdin, notes_file: str, undecodable_offset: int | None) -> dict[str, object]:
    """Return the `reading` of the task's report.

    Its `how` is `record` if the script's last read gave the script that record, and `undecodable` if that record
    could not be decoded. It is `all` or `nothing` if the script read that much, and `no-room` if there is no copy.
    Else it is `unknown`, with the last record that the script may have had.
    """
    if stdin.is_lost:
        return {"how": "no-room"}
    taken = stdin.passed - stdin.drained
    if not taken and undecodable_offset is None:
        return {"how": "nothing"}
    with open(stdin.path, "rb") as file:
        data = mmap(file.fileno(), 0, access=ACCESS_READ)
    # inside/hdev_inside.py writes a line for each of the script's Python processes.
    notes = [ast.literal_eval(line.decode()) for line in read_file(notes_file).split(b"\n")[:-1]]
    readers = [note for note in notes if note["taken"] != 0]
    if undecodable_offset is not None:
        how, offset = "undecodable", undecodable_offset
    elif len(readers) == 1 and readers[0]["taken"] in (taken, None):
        how, offset = _locate(data, taken, readers[0])
    else:
        how, offset = "unknown", taken - 1
    if offset < 0:
        return {"how": "nothing"}
    start = _line_start(data, offset)
    number = 1 + sum(data[at : min(at + _CHUNK, start)].count(b"\n") for at in range(0, start, _CHUNK))
    before = _line_at(data, _line_start(data, start - 1)) if start else None
    is_utf8 = how != "undecodable" and _is_utf8(data, taken)
    return {"how": how, "number": number, "text": _line_at(data, start), "before": before, "is_utf8": is_utf8}


def _is_utf8(data: mmap, end: int) -> bool:
    """Return whether the data is valid up to that offset, where a character may be cut in two."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for at in range(0, end, _CHUNK):
            decoder.decode(data[at : min(at + _CHUNK, end)], at + _CHUNK >= end == len(data))
    except UnicodeDecodeError:
        return False
    return True


def _locate(data: mmap, taken: int, note: Note) -> tuple[str, int]:
    """Return `how`, and the offset of a byte of the record. The script's process took `taken` bytes from its stdin."""
    decoded = taken - note.get("bytes", 0)
    if "undecodable" in note:
        length, checksum, position, not_offered = note["undecodable"]
        start = taken - not_offered - length
        # Python 2's checksum has a sign.
        if start >= 0 and zlib.crc32(data[start : start + length]) == checksum % 2**32:
            return "undecodable", start + position
    unread = _line_start(data, decoded)
    for _ in range(note.get("lines", 0)):
        unread = _line_start(data, unread - 1)
    is_used_up = decoded == taken and not note.get("characters")
    saw_end = note["saw_end"]
    if saw_end is None and is_used_up and taken == len(data):  # Python 2 is on the last line, or beyond that line.
        saw_end = not (note["in_loop"] and _is_in_a_variable(data, taken - 1, note))
    if saw_end and is_used_up:
        return "record" if note["looked_ahead"] else "all", taken - 1
    from_line_start = data[unread:decoded].decode(note.get("encoding", "latin-1"), "ignore")
    if note["in_blocks"] or note.get("characters", 0) < len(from_line_start):
        return "unknown", decoded - 1
    if note["saw_end"] is None and note["may_read_blocks"] and not _is_in_a_variable(data, unread - 1, note):
        return "unknown", decoded - 1
    return "record", (_line_start(data, unread - 1) if note["looked_ahead"] else unread) - 1


def _is_in_a_variable(data: mmap, offset: int, note: Note) -> bool:
    """Return whether a variable of a Python 2 script holds that line or its fields, and no earlier line is the same."""
    start = _line_start(data, offset)
    line = data[start:offset]
    # A note has Python 2's bytes as a plain string, which Python 3 reads as Latin-1.
    letters = [re.sub("[^a-z0-9]", "", text.lower()) for text in (line.decode("latin-1"), *note["texts"])]
    is_first = not start or (data[: len(line) + 1] != line + b"\n" and data.find(b"\n" + line + b"\n", 0, start) < 0)
    return is_first and letters[0] in letters[1:]


def _line_start(data: mmap, offset: int) -> int:
    return data.rfind(b"\n", 0, max(offset, 0)) + 1


def _line_at(data: mmap, start: int) -> str:
    """Return the line as Latin-1, which takes any bytes through JSON."""
    return data[start : start + LONGEST_RECORD].partition(b"\n")[0].decode("latin-1")
