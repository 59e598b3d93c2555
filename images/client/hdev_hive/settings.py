"""Writes Hive's configuration folder. docs/hive.md lists the settings that a script can notice."""

import os
from pathlib import Path
from xml.etree import ElementTree

_HADOOP = "/opt/hadoop"
_CLASS_PATH = f"/opt/hive/first.jar:{_HADOOP}/share/all.jar:/opt/hive/last.jar"
_ANY_JVM = f"@{_HADOOP}/etc/opens.args @/opt/hive/java.args"
_ARCHIVE = f"@{_HADOOP}/etc/fast.args -XX:SharedArchiveFile=/opt/hive/hive.jsa -Xlog:cds=off"
# The optimising compiler is for loops over records. On small tables it would cost more than it saves.
_LATE_COMPILER = (
    "-XX:Tier4InvocationThreshold=100000 -XX:Tier4MinInvocationThreshold=30000 -XX:Tier4CompileThreshold=200000"
)
_LOGGING = """\
log4j.rootLogger=WARN,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
log4j.logger.org.apache.hadoop.util.NativeCodeLoader=ERROR
log4j.logger.org.apache.hadoop.hive.conf=ERROR
log4j.logger.org.apache.hadoop.hive.ql=ERROR
log4j.logger.org.apache.hadoop.hive.ql.exec.tez.DagUtils=FATAL
log4j.logger.org.apache.hadoop.hive.ql.exec.tez.SharedSessions=INFO
log4j.logger.org.apache.hive.service.server=ERROR
log4j.logger.com.zaxxer=ERROR
log4j.logger.org.apache.hadoop.hive.ql.optimizer=FATAL
log4j.logger.DataNucleus=ERROR
"""


def _is_fast() -> bool:
    return os.environ["HDEV_PROFILE"] == "fast"


def server_options(folder: Path) -> list[str]:
    heap = [f"-Xmx{int(os.environ['HDEV_MEMORY_MB']) // 2}m"] if os.environ["HDEV_MEMORY_MB"] else []
    tuned = f"{_ARCHIVE} -XX:TieredStopAtLevel=1 -Xms200m" if _is_fast() else ""
    logs = [f"-Dlog4j.configuration=file:{folder}/log4j.properties", "-Dderby.stream.error.file=/tmp/derby.log"]
    options = [*f"{_ANY_JVM} {tuned}".split(), *heap, "-XX:+ExitOnOutOfMemoryError", *logs]
    return [*options, "-cp", f"{_CLASS_PATH}:{folder}:{_HADOOP}/etc/hadoop"]


def write(folder: Path) -> None:
    chosen = _needed() | _SAFE | (_tuned() if _is_fast() else {}) | _of_project()
    folder.mkdir(exist_ok=True)
    (folder / "log4j.properties").write_text(_LOGGING)
    root = ElementTree.Element("configuration")
    for name, value in chosen.items():
        entry = ElementTree.SubElement(root, "property")
        ElementTree.SubElement(entry, "name").text, ElementTree.SubElement(entry, "value").text = name, value
    ElementTree.ElementTree(root).write(folder / "hive-site.xml")


def _of_project() -> dict[str, str]:
    """Returns the project's properties for Hive, whose own defaults would win over core-site.xml."""
    entries = ElementTree.parse(f"{_HADOOP}/etc/hadoop/core-site.xml").getroot()
    pairs = ((entry.findtext("name", ""), entry.findtext("value", "")) for entry in entries)
    return {name: value for name, value in pairs if name.startswith(("hive.", "tez.", "metastore."))}


def _needed() -> dict[str, str]:
    """Returns what Hive needs in order to work here."""
    return {
        "javax.jdo.option.ConnectionURL": "jdbc:derby:/data/metastore",
        "hive.execution.engine": "tez",
        "hive.server2.thrift.bind.host": "0.0.0.0",
        "hive.server2.enable.doAs": "false",
        "hive.server2.authentication": "CUSTOM",
        "hive.server2.custom.authentication.class": "hdev.hive.Password",
        "hive.server2.webui.port": "0",
        "hive.metastore.event.db.notification.api.auth": "false",
        "hive.notification.event.poll.interval": "0s",
        "hive.scheduled.queries.executor.enabled": "false",
        "hive.server2.session.hook": "hdev.hive.SessionStart",
        "hive.semantic.analyzer.hook": "hdev.hive.StatementPaths",
        "hive.exec.pre.hooks": "hdev.hive.HomeFolders,hdev.hive.ResultTypes",
        "hive.exec.failure.hooks": "hdev.hive.Causes",
        "hive.metastore.event.listeners": "hdev.hive.RunTables",
        "hive.exec.script.wrapper": f"/usr/bin/python3 -IS {_HADOOP}/client/hdev_hive/transform.py",
        "hive.user.install.directory": "/tmp/hive-jars",
        "fs.hdfs.impl": "hdev.hive.GuardedHdfs",
        "fs.file.impl": "hdev.hive.GuardedFiles",
        # Every worker has the jars, so Tez needs no archive in HDFS.
        "tez.ignore.lib.uris": "true",
        "tez.use.cluster.hadoop-libs": "true",
        "tez.user.classpath.first": "true",
        "tez.cluster.additional.classpath.prefix": _CLASS_PATH,
        "tez.am.launch.cluster-default.cmd-opts": _ANY_JVM,
        "tez.task.launch.cluster-default.cmd-opts": _ANY_JVM,
        "tez.am.resource.memory.mb": "512",
        "hive.tez.container.size": str(min(1024, int(os.environ["HDEV_LARGEST_TASK_MB"]))),
        "tez.application.tags": "hdev-hive",
        "tez.history.logging.service.class": "hdev.hive.EndsWithServer",
        "tez.am.tez-ui.webservice.enable": "false",
    }


# With Hive's defaults, these give wrong results or lose time that a user would not expect.
_SAFE = {
    # count(*) would answer from statistics, which miss the files that a job or `hdev put` has added.
    "hive.compute.query.using.stats": "false",
    "hive.stats.autogather": "false",
    "hive.stats.column.autogather": "false",
    "hive.query.results.cache.enabled": "false",
    # The server would keep a whole result in its memory.
    "hive.fetch.task.caching": "false",
    # A client hears of Ctrl-C only between two such waits.
    "hive.server2.long.polling.timeout": "200ms",
    # A prompt may stay open for days, and a laptop may sleep.
    "hive.server2.idle.session.timeout": "0",
    "hive.server2.idle.operation.timeout": "0",
}


def _tuned() -> dict[str, str]:
    hours_ms = str(10 * 3600 * 1000)
    return {
        "hdev.shares-sessions": "true",
        "hive.server2.materializedviews.registry.impl": "DUMMY",
        "hive.server2.in.place.progress": "false",
        "hive.server2.thrift.min.worker.threads": "1",
        "tez.am.launch.cluster-default.cmd-opts": f"{_ANY_JVM} {_ARCHIVE} -XX:TieredStopAtLevel=1 -Xms128m",
        "tez.task.launch.cluster-default.cmd-opts": f"{_ANY_JVM} {_ARCHIVE} {_LATE_COMPILER} -Xms256m",
        "tez.am.launch.cmd-opts": "-XX:+UseSerialGC",
        "tez.task.launch.cmd-opts": "-XX:+UseSerialGC",
        "tez.am.log.level": "WARN",
        "tez.task.log.level": "WARN",
        "hive.tez.log.level": "WARN",
        "tez.am.am-rm.heartbeat.interval-ms.max": "100",
        "tez.task.get-task.sleep.interval-ms.max": "20",
        "tez.task.am.heartbeat.interval-ms.max": "20",
        "tez.dag.status.pollinterval-ms": "20",
        # One container stays for the next query. hdev itself ends a session that is idle.
        "tez.am.session.min.held-containers": "1",
        "tez.session.am.dag.submit.timeout.secs": "-1",
        "tez.am.container.reuse.non-local-fallback.enabled": "true",
        "tez.am.container.reuse.locality.delay-allocation-millis": "0",
        # To Tez, a laptop's sleep is a silence of every task.
        "tez.task.timeout-ms": hours_ms,
        # A broken query fails the same way four times. With several workers, a retry may outlive a dead worker.
        **({"tez.am.task.max.failed.attempts": "1"} if os.environ["HDEV_WORKERS"] == "1" else {}),
        "tez.am.max.app.attempts": "1",
        "tez.dag.recovery.enabled": "false",
    }
