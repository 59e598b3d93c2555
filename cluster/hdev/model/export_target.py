"""The workers of the cluster that an export is for."""

import re
from typing import NamedTuple

from hdev.errors import UsageError

DEFAULT_PLATFORM = "linux/amd64"
_MACHINES = {"amd64": "x86_64", "x86_64": "x86_64", "arm64": "aarch64", "aarch64": "aarch64"}
# The minor version of glibc 2 in hdev's images, and in the systems that manylinux2014 stands for.
_GLIBC_OF_IMAGES, _GLIBC_OF_2014 = 36, 17
_PLATFORM = re.compile(rf"(?:linux/|manylinux(?:2014|_2_(?P<glibc>\d\d))_)(?P<machine>{'|'.join(_MACHINES)})(?:/v8)?")


class Workers(NamedTuple):
    python: str
    # As `uname -m` prints it.
    machine: str
    # A wheel may need glibc 2 up to this minor version.
    newest_glibc: int

    def __str__(self) -> str:
        glibc = "" if self.newest_glibc == _GLIBC_OF_IMAGES else f" with glibc 2.{self.newest_glibc}"
        return f"Python {self.python} on {self.platform}{glibc}"

    @property
    def platform(self) -> str:
        return "linux/amd64" if self.machine == "x86_64" else "linux/arm64"


def workers(job_python: str, python: str | None, platform: str | None) -> Workers:
    """Returns the workers that --target-python and --target-platform describe."""
    if python is not None and not (isinstance(python, str) and re.fullmatch(r"2\.7|3\.([6-9]|[1-9]\d)", python)):
        raise UsageError(f"--target-python cannot be {python!r}.", 'Choose "2.7", or "3.6" or later, such as "3.9".')
    if python and python[0] != job_python[0]:
        raise UsageError(
            f"The job runs on Python {job_python}, so workers with Python {python} cannot run it.",
            "Leave out --target-python, and add --with-python to carry the job's own Python.",
        )
    platform = DEFAULT_PLATFORM if platform is None else platform
    if not (match := _PLATFORM.fullmatch(str(platform))):
        raise UsageError(
            f"--target-platform cannot be {platform!r}.",
            "Choose linux/amd64 or linux/arm64. For an old system such as CentOS 7, choose manylinux2014_x86_64.",
        )
    glibc = _GLIBC_OF_IMAGES if platform.startswith("linux/") else int(match["glibc"] or _GLIBC_OF_2014)
    return Workers(python or job_python, _MACHINES[match["machine"]], glibc)
