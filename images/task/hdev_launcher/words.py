"""What Hadoop gives the launcher: its arguments, and its input."""

import os

PYTHON3 = bytes is not str  # type: ignore[comparison-overlap]
# Hadoop's buffer and the pipe hide this much unread input. Beyond that, the task fails with "Broken pipe".
HIDDEN_UNREAD_BYTES = 1 << 17


def percent_decode(word):  # type: (str) -> str
    if word == "%":
        return ""
    encoded = os.fsencode(word) if PYTHON3 else word  # type: bytes  # type: ignore[assignment]
    parts = encoded.split(b"%")
    raw = parts[0] + b"".join(bytes(bytearray([int(part[:2], 16)])) + part[2:] for part in parts[1:])
    return os.fsdecode(raw) if PYTHON3 else raw  # type: ignore[return-value]


def parse(arguments):  # type: (list[str]) -> tuple[str, dict[str, list[str]], list[str]]
    """Return the role, the values of each option, and the script's command."""
    words = [percent_decode(word) for word in arguments[1:]]
    options = {"--env": [], "--link": [], "--utf8": []}  # type: dict[str, list[str]]
    while words[0].partition("=")[0] in options:
        name, _, value = words.pop(0).partition("=")
        options[name].append(value)
    return arguments[0], options, words
