"""Explains a statement that Hive has refused or failed."""

import re
from collections.abc import Mapping
from typing import Any

from hdev.errors import ClusterError, DiskFull, HdevError, JobFailed, UsageError, tells_of_full_disk
from hdev.model import wording

_CURES = {
    r"The variable \S+input\d*} has no": "Give --input PATH. Several inputs are ${hivevar:input1}, ${hivevar:input2}.",
    r"The variable \S+ has no value": "Give --hivevar NAME=VALUE. To keep the text, SET hive.variable.substitute=false",
    r"character '[“”‘’\xa0]' not supported": "A web page put that character there. Type plain quotes and spaces.",
    r"(?i)near .*'(date|user|time|timestamp|order|group|table|end|from|to|row|rows|range|comment|percent|start)'": (
        "If that word is a column's name, write the name between backticks, since Hive reserves the word."
    ),
    r"(?i)Table not found|Table does not exist": "`SHOW TABLES` lists the tables of the present database.",
    r"(?i)Table \S+ already exists": "Hive keeps its tables. Write `DROP TABLE IF EXISTS` first.",
    r"No files matching path hdfs": "The path is in HDFS. Write LOAD DATA LOCAL, or store the file with `hdev put`.",
    r"is not a directory or unable to create": "A LOCATION is a folder. Name the folder that holds the file.",
    r"hive\.contrib\.serde2\.RegexSerDe": "Name org.apache.hadoop.hive.serde2.RegexSerDe.",
    r"openx\.data\.jsonserde": "Write STORED AS JSONFILE, or add that library with ADD JAR.",
    r"UnknownHostException|Connection refused|Wrong FS|No FileSystem for scheme|S3AFileSystem": (
        "The script names another cluster's address. Take it out: hdfs:///PATH means this cluster."
    ),
    r"transaction manager|transactional table|not transactional": (
        "Hive changes single rows only in a table that is STORED AS ORC TBLPROPERTIES ('transactional'='true'), after\n"
        "SET hive.support.concurrency=true; SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager;"
    ),
    r"prohibited \(hive\.strict\.timestamp": "For older Hive's rule, SET hive.strict.timestamp.conversion=false",
    r"^(Broken pipe|Stream closed)": (
        "A TRANSFORM has stopped reading. If it may, SET hive.exec.script.allow.partial.consumption=true"
    ),
    r"OutOfMemory|Java heap space": "`SET hive.tez.container.size=2048;` gives each task more memory.",
    r"hdev does not let Hive \w+ a run's": "Copy the rows into a table with a folder of its own, and change that.",
    r"hdev does not let Hive empty": "Give the table or the directory a folder of its own.",
    r"hdev does not let Hive change this file": "For a path of your machine, write LOCAL in place of file:.",
}


def explain(details: Mapping[str, Any], refusal: UsageError | None) -> HdevError:
    """Returns the error for the client's `failed`. `refusal` is the host's own error about a local path, if any."""
    sentence = "\n".join(wording.visible(line.expandtabs(), 2000) for line in details["sentence"].splitlines())
    if "line" not in details:
        return UsageError(f"Hive refuses a setting or a side file: {sentence}", "Correct it, or leave it out.")
    place = f"{details['script']}, line {details['line']}" if details["script"] else f"Line {details['line']}"
    if details.get("is_refusal"):
        return UsageError(f"{place}: {sentence}", refusal.cure if refusal else "")
    if tells_of_full_disk(sentence):
        return DiskFull()
    if transform := details.get("transform"):
        stderr = "\n".join(wording.visible(line.expandtabs(), 1000) for line in transform["stderr"].splitlines()[-40:])
        is_missing = "No such file" in stderr or "ModuleNotFoundError" in stderr
        return JobFailed(
            f"{place}: the command of TRANSFORM exited with code {transform['code']}"
            + (f":\n\n{stderr}\n" if stderr else "."),
            "A command finds only the files that ADD FILE names, and a run's requirements.txt." if is_missing else "",
        )
    source = f"\n  {wording.visible(details['source'].expandtabs(), 200)}" if details.get("source") else ""
    cure = next((cure for pattern, cure in _CURES.items() if re.search(pattern, sentence)), "")
    return JobFailed(f"{place}: {sentence}{source}", cure)


def broken(said: list[str]) -> ClusterError:
    """Returns the error for a client or a server that has ended without a reason."""
    problem = "\n".join(["The connection to Hive has ended.", *said[-20:]])
    return ClusterError(problem, "`hdev up` repairs the cluster, and `hdev logs hive` shows its log.")
