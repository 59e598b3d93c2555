"""Runs a PySpark script on YARN, whichever master the script names.

Usage: spark-submit on_yarn.py SCRIPT [ARGUMENT...]

An export carries this file, so it imports nothing else of hdev's. HDEV_PRINTED names a file for the script's stdout.
"""

from __future__ import annotations

import functools
import inspect
import os
import sys
import types
from collections.abc import Callable
from typing import Any

from pyspark import SparkConf, SparkContext, SparkFiles

# Scripts for local mode set these to localhost, where no executor would find the driver.
_ADDRESSES = ("spark.driver.host", "spark.driver.bindAddress")


def intercept(tell: Callable[[str], None], create: Callable[[Callable[..., None], dict[str, Any]], None]) -> None:
    """Has each new SparkContext made by `create`, which gets PySpark's own constructor and the arguments for YARN."""
    original = SparkContext.__init__

    @functools.wraps(original)
    def construct(*positional: Any, **named: Any) -> None:
        arguments = dict(inspect.signature(original).bind(*positional, **named).arguments)
        if SparkContext._active_spark_context:  # PySpark refuses a second context.
            original(**arguments)
            return
        conf = dict(arguments["conf"].getAll()) if arguments.get("conf") else {}
        master = arguments.pop("master", None) or conf.get("spark.master", "yarn")
        if master != "yarn":
            tell(f"The script's master {master} gives way to YARN.")
            conf = {name: value for name, value in conf.items() if name not in _ADDRESSES}
        arguments["conf"] = SparkConf().setAll(list(conf.items())).setMaster("yarn")
        create(original, arguments)

    SparkContext.__init__ = construct


def _also_in(folder: str, get: Callable[[str], str], name: str) -> str:
    """Stands for SparkFiles.get, which finds the side files of a YARN application only in the executors."""
    fetched, beside = get(name), os.path.join(folder, name)
    return beside if os.path.exists(beside) and not os.path.exists(fetched) else fetched


def run(script: str, arguments: list[str]) -> None:
    """Runs the script as `python SCRIPT` would. With runpy, the script's globals would be cleared at its end."""
    path = os.path.abspath(script)
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__, sys.argv, sys.path[0] = path, [path, *arguments], os.path.dirname(path)
    sys.path.append(os.getcwd())
    SparkFiles.get = functools.partial(_also_in, os.getcwd(), SparkFiles.get)
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    exec(code, vars(module))


if __name__ == "__main__":
    this_module = sys.modules["__main__"]  # The script takes that name.
    if printed := os.environ.get("HDEV_PRINTED"):  # `spark-submit` would mix the script's stderr into its stdout.
        os.dup2(os.open(printed, os.O_WRONLY), 1)
    intercept(functools.partial(print, file=sys.stderr), lambda original, arguments: original(**arguments))
    run(sys.argv[1], sys.argv[2:])
