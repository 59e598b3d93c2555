"""Gives a script its SparkContext, on an application that slots.py finds."""

from __future__ import annotations

import functools
import os
import re
import sys
from collections.abc import Callable
from typing import Any

import pyspark
from pyspark import SparkContext

from hdev_spark import on_yarn, settings, sharing, slots, stages, step_folder

# Scripts set these to the paths and addresses of their author's machine.
_OF_THE_MACHINE = re.compile(
    r"(JAVA|SPARK|HADOOP)_HOME|(HADOOP|YARN|SPARK)_CONF_DIR|PYSPARK_(DRIVER_)?PYTHON|SPARK_LOCAL_(IP|HOSTNAME)"
    r"|(PYTHON)?PATH"
)
_OF_THE_RUN = ("PWD", "OLDPWD", "USER", "SHLVL", "_", step_folder.VARIABLE)
_GATEWAY = "PYSPARK_GATEWAY_PORT"


class Contexts:
    """Stands between a script and PySpark, from the script's start to its end."""

    def __init__(self, request: dict[str, Any]) -> None:
        self._request, self._variables = request, dict(os.environ)
        self._lease: slots.Lease | None = None
        # The settings of the context that is about to be made, if the JVM is started for one.
        self._wanted: dict[str, str] | None = None
        # The shared application's JavaSparkContext, and how many jobs it had run when the script stopped it.
        self._shared: Any = None
        self._jobs_at_stop: int | None = None
        self._recorder: stages.Recorder | None = None
        self._has_had_context = False
        self._told: set[str] = set()

        on_yarn.intercept(self._note, self._create)
        module = sys.modules[SparkContext.__module__]
        setattr(module, "launch_gateway", functools.partial(self._launch, module.launch_gateway))  # noqa: B010
        stop = SparkContext.stop
        SparkContext.stop = lambda context: self._stop(context, stop)
        for name in ("addFile", "addArchive"):
            setattr(SparkContext, name, _with_absolute_path(getattr(SparkContext, name)))

    def _note(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            step_folder.tell("note", text)

    def _create(self, original: Callable[..., None], arguments: dict[str, Any]) -> None:
        conf, context, is_first = arguments["conf"], arguments["self"], not SparkContext._gateway
        self._restore_variables()
        if is_first and self._request["is_in_cluster"] and conf.contains("spark.driver.memory"):
            self._note("In cluster mode the driver starts before the script. Give spark.driver.memory with -D.")
        if is_first:
            self._wanted = {**self._request["conf"], **dict(conf.getAll()), **_as_settings(arguments)}
        SparkContext._ensure_initialized(conf=conf)
        if self._lease:
            self._use_lease(self._lease.answer, arguments, is_first)
        original(**arguments)
        context.environment.update(self._request["cmdenv"])
        self._recorder = stages.Recorder(SparkContext._jvm, context._jsc.sc())
        step_folder.tell("application", context.applicationId)

    def _use_lease(self, answer: dict[str, Any], arguments: dict[str, Any], is_first: bool) -> None:
        conf, java = arguments["conf"], SparkContext._jvm
        if conf.get("spark.app.name") == "pyspark-shell":  # The name that `spark-submit` gives a JVM without a script.
            conf.setAppName(self._request["conf"]["spark.app.name"])
        for name, value in (self._wanted or self._request["conf"]).items():
            conf.setIfMissing(name, value)
        if is_first:
            conf.set("spark.yarn.tags", answer["tags"])
            if answer["has_context"]:
                arguments["jsc"] = self._shared = java.JavaSparkContext(
                    java.org.apache.spark.SparkContext.getOrCreate()
                )
        elif self._has_had_context:
            # A second ApplicationMaster inside one JVM would present the first one's token.
            conf.set("spark.yarn.unmanagedAM.enabled", "false")
            if self._shared:
                self._shared.stop()
                self._shared = None
        self._has_had_context = True

    def _restore_variables(self) -> None:
        for name in filter(_OF_THE_MACHINE.fullmatch, {*os.environ, *self._variables}):
            if name in self._variables:
                os.environ[name] = self._variables[name]
            else:
                del os.environ[name]

    def _launch(self, launch_gateway: Callable[..., Any], conf: Any = None) -> Any:
        self._restore_variables()
        if _GATEWAY in os.environ:  # In cluster mode, the ApplicationMaster has started this process.
            return launch_gateway(conf)
        self._lease = slots.acquire(*self._describe())
        os.environ.update(
            {_GATEWAY: str(self._lease.answer["port"]), "PYSPARK_GATEWAY_SECRET": self._lease.answer["secret"]}
        )
        try:
            return launch_gateway(conf)
        finally:
            del os.environ[_GATEWAY], os.environ["PYSPARK_GATEWAY_SECRET"]

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Returns what decides an application's behaviour, and what this run adds."""
        request, wanted = self._request, self._wanted or self._request["conf"]
        variables = {name: value for name, value in os.environ.items() if name not in _OF_THE_RUN}
        variables["HADOOP_USER_NAME"] = request["spark_user"]
        if options := variables.get("PYSPARK_SUBMIT_ARGS"):
            variables["PYSPARK_SUBMIT_ARGS"] = re.sub(r"--master[ =]\S+", "", options)
        fixed, of_run = sharing.split(wanted)
        is_tested = settings.is_fast() and pyspark.__version__ in sharing.TESTED_VERSIONS
        may_share = bool(is_tested and request["may_share"] and self._wanted and not options) and sharing.may_share(
            fixed
        )
        start = {
            "may_share": may_share,
            "conf": fixed if may_share else wanted,
            "defaults": request["defaults"],
            "variables": variables,
            "folder": None if may_share else os.getcwd(),
        }
        return start, {"step": step_folder.path(""), "conf": of_run}

    def _stop(self, context: Any, stop: Callable[[Any], None]) -> None:
        if getattr(context, "_jsc", None):
            self._record()
            if self._shared:
                self._jobs_at_stop = self._jobs()
                # The server of accumulators takes up to a second to stop, and ends with the script anyway.
                context._jsc = context._accumulatorServer = None
        stop(context)

    def _jobs(self) -> int:
        return int(self._shared.sc().dagScheduler().numTotalJobs())

    def _record(self) -> None:
        recorder, self._recorder = self._recorder, None
        if recorder:
            recorder.save(self._request["logs"])

    def finish(self) -> None:
        """Ends the script's use of Spark."""
        if self._shared and self._jobs_at_stop not in (None, self._jobs()):
            step_folder.tell("stopped", True)
        if SparkContext._active_spark_context and not self._request["is_in_cluster"]:
            SparkContext._active_spark_context.stop()
        self._record()
        if self._lease:
            self._lease.ask({"done": True})


def _as_settings(arguments: dict[str, Any]) -> dict[str, str]:
    """Returns the settings for which the other arguments of a SparkContext stand."""
    variables = {
        f"spark.executorEnv.{name}": str(value) for name, value in (arguments.get("environment") or {}).items()
    }
    return variables | ({"spark.app.name": arguments["appName"]} if arguments.get("appName") else {})


def _with_absolute_path(method: Callable[..., None]) -> Callable[..., None]:
    """Returns the method for a JVM whose working folder is not the script's."""

    @functools.wraps(method)
    def add(self: Any, path: str, *more: Any, **named: Any) -> None:
        method(self, path if re.match(r"[a-zA-Z][\w+.-]*:", path) else os.path.abspath(path), *more, **named)

    return add
