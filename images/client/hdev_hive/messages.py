"""Finds Hive's own sentence in an error, between the Java frames and the names of exceptions."""

import re
from collections.abc import Sequence

_WRAPPING = re.compile(
    r"Error while (compiling|processing) statement(: |$)|Error running query: |FAILED: |Exception thrown : "
    r"|Unable to get the next row set with exception: |\[Error \d+\]: |; Query ID: \S+"
    r"|Execution Error, return code -?\d+ from [\w.]+\.(?= |$) ?"
    r"|\b([a-z]\w*\.)*(Semantic|Parse|Hive|HiveSQL|Runtime|IO|Meta|UDFArgument\w*|SerDe|Execution)Exception\b:? ?"
)
_POSITION = re.compile(r"\b[Ll]ine (\d+):-?\d+ ?|^(\d+):\d+ ")
# Hive's sentence about a failed task may end with the whole row.
_LONGEST = 2000


def clean(error: str, root_causes: Sequence[str] = ()) -> tuple[str, int]:
    """Returns the sentence, and the number of the statement's line that it names, or 1."""
    first_attempt = re.split(r"\], TaskAttempt 1 failed|\]Vertex (?:killed|failed)", error)[0]
    causes = re.findall(r"(?m)^Caused by: (.*)", first_attempt)
    if "Vertex failed" in error:
        text = causes[-1] if causes else re.split(r"diagnostics=\[|info=\[", first_attempt.split("\n\tat ")[0])[-1]
    else:
        text = re.split(r"\n\s+at |\nNoViableAlt", error)[0]
        text += next((f"\n{cause}" for cause in root_causes[-1:] if cause not in text), "")
    text = re.sub(r"(?s)\b\w+Exception\(message:(.*)\)$", r"\1", _WRAPPING.sub("", text.strip()).strip())
    position = _POSITION.search(text)
    text = re.sub(r"^Invalid path '.*': (?=No files)", "", _POSITION.sub("", text)).strip() or error.strip()
    return text[:_LONGEST], max(1, int(position[1] or position[2])) if position else 1
