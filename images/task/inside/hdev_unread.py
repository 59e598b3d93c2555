"""Counts what Python has taken from a script's stdin, and not yet given to the script. For 2.7 and 3."""

import gc
import io
import os
import sys
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, List


def measure(source, decoders, error):
    # type: (Any, List[Any], object) -> Dict[str, Any]
    """`source` is the layer that gives bytes. This empties it, and every layer above it."""
    real, nothing = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    try:
        held, layers = (source.read(), layers_above(source)) if sys.version_info[0] == 3 else (held_by_file(source), [])
        texts = [(layer.encoding, held_by_text_layer(layer)) for layer in layers]
    finally:
        os.dup2(real, 0)
        os.close(real)
        os.close(nothing)
    for decoder in decoders:
        held += decoder.bytebuffer
        encoding = decoder.__class__.__module__.rpartition(".")[2]
        texts.append((encoding, "".join(decoder.linebuffer or [decoder.charbuffer])))
    # Unpacking fails where two layers hold text, and then the order of reading is unknown.
    [(encoding, text)] = [pair for pair in texts if pair[1]] or texts[-1:] or [("latin-1", "")]
    fields = {"bytes": len(held), "lines": text.count("\n"), "characters": len(text), "encoding": encoding}
    if isinstance(error, UnicodeDecodeError):
        fields["undecodable"] = len(error.object), zlib.crc32(error.object), error.start
    return fields


def layers_above(buffer):
    # type: (Any) -> List[Any]
    layers = [layer for layer in gc.get_referrers(buffer) if isinstance(layer, io.IOBase)]
    if not all(isinstance(layer, io.TextIOWrapper) for layer in layers):
        raise ValueError("a layer of an unknown kind")
    return layers


def held_by_text_layer(layer):
    # type: (Any) -> str
    """One character at a time, since half of one at the end raises an error."""
    characters = []
    try:
        for character in iter(lambda: layer.read(1), ""):
            characters.append(character)
    except UnicodeError:
        pass
    return "".join(characters)


def held_by_file(file):
    # type: (Any) -> bytes
    import ctypes

    as_stream = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)(("PyFile_AsFile", ctypes.pythonapi))
    # C gives a stream its buffer at the first read.
    if not getattr(ctypes.CDLL(None), "__fbufsize")(ctypes.c_void_p(as_stream(file))):
        raise ValueError("the script did not read through sys.stdin")
    return b"".join(iter(file.next, None))
