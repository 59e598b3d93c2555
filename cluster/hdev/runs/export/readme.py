"""The README.md of an export."""

from collections.abc import Iterable, Mapping

from hdev.model.version import VERSION
from hdev.spec.manifest import EXPORT_MARK

_CONTENTS = {
    "job": "The job's own files.",
    "ship": "The side files, and the scripts that start the job's programs.",
    "data": "The inputs that single steps name.",
    "packages": "The job's packages. Hadoop's distributed cache brings them to the workers.",
    "python.tar.gz": "Python from conda-forge, which goes to the workers in the same way.",
}
_USE = """\
The paths are in HDFS. OUTPUT appears whole or not at all, so you can run the job again after a failure or a Ctrl-C.
`--overwrite` replaces an existing OUTPUT, and only after the job has succeeded. The exit code is 0 for success, 1 for a
failed job, 2 for a wrong command, and 130 after a signal."""


def text(
    job: str,
    files: Iterable[str],
    inputs: str,
    needs: Iterable[str],
    client_needs: Iterable[str],
    variables: Mapping[str, str],
) -> str:
    tops = {name.partition("/")[0] for name in files}
    sections = {
        "The machine on which you type that needs": ["Linux with bash, tar, `hadoop` and `yarn`", *client_needs],
        "The workers need": ["bash and tar", *needs],
        "Variables": [f"`{name}`: {meaning}" for name, meaning in variables.items()],
        "Files": [f"`{name}`: {meaning}" for name, meaning in _CONTENTS.items() if name in tops],
    }
    paragraphs = [
        f"# {' '.join(job.split())}",
        f"{EXPORT_MARK} (hdev {VERSION}). The job runs on a Hadoop cluster that does not have hdev:",
        f"    ./run.sh {inputs}OUTPUT [--overwrite] [-D NAME=VALUE]...",
        _USE,
    ]
    paragraphs += [
        f"## {title}\n\n" + "\n".join(f"- {item}" for item in items) for title, items in sections.items() if items
    ]
    return "\n\n".join(paragraphs) + "\n"
