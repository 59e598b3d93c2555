"""Decides which of a script's settings an application that other runs share can honour."""

from __future__ import annotations

import re
from collections.abc import Mapping

# Sharing replaces private methods of PySpark, and so is limited to the releases that the tests compare.
TESTED_VERSIONS = ("4.3.0",)
IDLE_SECONDS, DEFAULT_IDLE_SECONDS = "spark.hdev.idleSeconds", 600
# Spark reads these anew for each SparkSession, or never. The last is the placeholder of Spark's own guide.
# The keeper asks Spark itself about each name that starts with spark.sql.
_OF_ONE_RUN = re.compile(r"(?!spark\.).*|spark\.sql\..*|spark\.app\.name|spark\.some\.config\.option")
# These hold for a whole application, and name nothing whose content may change between two runs.
_OF_APPLICATION = re.compile(
    r"spark\.(master|submit\.deployMode|serializer|default\.parallelism|task\.(cpus|maxFailures)|network\.timeout"
    r"|(driver|executor)\.(memory|memoryOverhead|cores)|driver\.maxResultSize|executor\.(instances|heartbeatInterval)"
    r"|memory\.\w+|kryoserializer\.buffer(\.max)?|rdd\.compress|ui\.showConsoleProgress|executorEnv\..*|hadoop\..*"
    r"|hdev\.idleSeconds)"
)


def split(conf: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the settings that are fixed when an application starts, and those that each run may set."""
    of_run = {name: value for name, value in conf.items() if _OF_ONE_RUN.fullmatch(name)}
    return {name: value for name, value in conf.items() if name not in of_run}, of_run


def may_share(fixed: Mapping[str, str]) -> bool:
    return all(map(_OF_APPLICATION.fullmatch, fixed)) and idle_seconds(fixed) > 0


def idle_seconds(conf: Mapping[str, str]) -> int:
    return int(conf.get(IDLE_SECONDS, DEFAULT_IDLE_SECONDS))
