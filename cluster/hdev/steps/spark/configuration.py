"""The settings of a PySpark step, as `spark-submit` takes them."""

import re
from collections.abc import Callable, Mapping, Sequence
from urllib.parse import quote

from hdev.errors import UsageError
from hdev.hadoop import properties
from hdev.spec.plan import Attachment
from hdev.steps.common.capacity import Capacity
from hdev.steps.spark.step import SparkStep

# Why a run cannot take each of these settings.
_REFUSED = {
    r"spark\.master": "The script always runs on YARN. Leave it out.",
    r"spark\.submit\.deployMode": "Give --deploy-mode instead.",
    r"spark\.pyspark\.(driver\.)?python": "Choose the Python with --python.",
    r"spark\.remote|spark\.api\.mode": "For Spark Connect, `hdev env` has SPARK_CONNECT_URL.",
    r"spark\.python\.(daemon\.module|use\.daemon)": "The workers need hdev's own daemon. Leave it out.",
}
# The lists of the files and of the archives that Spark gives its executors.
FETCHED = ("spark.yarn.dist.files", "spark.yarn.dist.archives")
_MEGABYTES = {"k": 1 / 1024, "m": 1, "g": 1024, "t": 1024**2, "": 1}
_SMALLEST_HEAP_MB = 450


def in_sparks_terms(given: Mapping[str, str]) -> dict[str, str]:
    """Returns the settings with each of Hadoop's under spark.hadoop, and refuses those that a run cannot honour."""
    for name, value in given.items():
        cure = next((cure for pattern, cure in _REFUSED.items() if re.fullmatch(pattern, name)), None)
        if cure and (name, value) != ("spark.master", "yarn"):
            raise UsageError(f"A PySpark run cannot take {name}.", cure)
        if name == "spark.hdev.idleSeconds" and not re.fullmatch(r"[0-9]{1,9}", value):
            raise UsageError(f"{name} cannot be {value!r}.", "Give a whole number of seconds, or 0.")
    return {name if name.startswith("spark.") else f"spark.hadoop.{name}": value for name, value in given.items()}


def with_side_files(step: SparkStep, files: list[Attachment], uri: Callable[[Attachment], str]) -> dict[str, str]:
    """Returns the step's settings, with those that have Spark fetch these files and the step's archives and jars."""
    return with_uris(
        step.all_properties(),
        [f"{uri(side)}#{quote(side.name)}" for side in files],
        [f"{uri(side)}#{quote(side.name)}" for side in step.archives],
        list(map(uri, step.libjars)),
    )


def with_uris(
    conf: dict[str, str], files: Sequence[str], archives: Sequence[str], jars: Sequence[str] = ()
) -> dict[str, str]:
    """Returns the settings with those URIs added to the lists of what Spark fetches."""
    lists = dict(zip((*FETCHED, "spark.jars"), (files, archives, jars), strict=True))
    return conf | {name: ",".join(filter(None, [conf.get(name), *uris])) for name, uris in lists.items() if uris}


def require_room(step: SparkStep, capacity: Capacity) -> None:
    """Refuses the sizes that YARN is sure to refuse. Spark itself checks those that the script sets."""
    for process in ("executor", "driver"):
        name = f"spark.{process}.memory"
        if name not in step.properties:
            continue
        if not (size := re.fullmatch(r"(\d+)([kmgt]?)b?", step.properties[name].strip().lower())):
            raise UsageError(f"{name} cannot be {step.properties[name]!r}.", "Give a size such as 512m or 2g.")
        megabytes = int(int(size[1]) * _MEGABYTES[size[2]])
        if megabytes < _SMALLEST_HEAP_MB:
            raise UsageError(
                f"{name} is {megabytes} MB, and Spark needs {_SMALLEST_HEAP_MB} MB.", "Give at least 512m."
            )
        if process == "executor" or step.deploy_mode == "cluster":
            capacity.require_container(name, megabytes + (properties.number(step.properties, f"{name}Overhead") or 0))
