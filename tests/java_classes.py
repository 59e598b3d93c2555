"""Tiny Java classes, written as bytes: neither the images nor a test machine need have a compiler."""

import struct
import zipfile

_NEW, _POP, _DUP, _THIS, _RETURN, _CALL_SPECIAL, _CALL_STATIC = (
    b"\xbb",
    b"\x57",
    b"\x59",
    b"\x2a",
    b"\xb1",
    b"\xb7",
    b"\xb8",
)


class _Constants:
    def __init__(self):
        self.entries = []

    def _add(self, entry):
        self.entries.append(entry)
        return struct.pack(">H", len(self.entries))

    def text(self, text):
        return self._add(b"\x01" + struct.pack(">H", len(text)) + text.encode())

    def type(self, name):
        return self._add(b"\x07" + self.text(name.replace(".", "/")))

    def method(self, owner, name):
        """One that takes and gives nothing."""
        return self._add(b"\x0a" + self.type(owner) + self._add(b"\x0c" + self.text(name) + self.text("()V")))


def _with_one_method(constants, name, parent, flags, method, signature, code):
    body = struct.pack(">HHI", 2, 1, len(code)) + code + bytes(4)
    rest = b"\x00\x21" + constants.type(name) + constants.type(parent) + bytes(4) + struct.pack(">HH", 1, flags)
    rest += constants.text(method) + constants.text(signature) + b"\x00\x01" + constants.text("Code")
    rest += struct.pack(">I", len(body)) + body + bytes(2)
    return struct.pack(">IHHH", 0xCAFEBABE, 0, 52, len(constants.entries) + 1) + b"".join(constants.entries) + rest


def subclass(name, parent):
    """public class NAME extends PARENT {}"""
    constants = _Constants()
    code = _THIS + _CALL_SPECIAL + constants.method(parent, "<init>") + _RETURN
    return {name: _with_one_method(constants, name, parent, 0x01, "<init>", "()V", code)}


def program(name, made, owner, static_method):
    """Its `main` makes one object of each class in `made`, and then calls the method."""
    constants, code = _Constants(), b""
    for kind in made:
        code += _NEW + constants.type(kind) + _DUP + _CALL_SPECIAL + constants.method(kind, "<init>") + _POP
    code += _CALL_STATIC + constants.method(owner, static_method) + _RETURN
    return {name: _with_one_method(constants, name, "java.lang.Object", 0x09, "main", "([Ljava/lang/String;)V", code)}


def jar(path, classes):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in classes.items():
            archive.writestr(name.replace(".", "/") + ".class", data)
    return path
