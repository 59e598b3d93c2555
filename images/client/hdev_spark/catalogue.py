"""Gives Spark the tables of Hive's metastore, while Hive runs."""

from __future__ import annotations

from hdev_hive import places

IMPLEMENTATION = "spark.sql.catalogImplementation"
DATABASE = "spark.sql.catalog.spark_catalog.defaultDatabase"
WAREHOUSE = "spark.sql.warehouse.dir"
# Spark calls these static, but reads them when a run's first SparkSession is made.
READ_BY_EACH_RUN = (IMPLEMENTATION, DATABASE, WAREHOUSE)
_OF_HIVE = {
    IMPLEMENTATION: "hive",
    WAREHOUSE: "hdfs:///user/hive/warehouse",
    "spark.hadoop.hive.metastore.uris": "thrift://hive:9083",
}


def settings() -> dict[str, str]:
    return _OF_HIVE if places.server_runs() else {}


def of_run(user: str) -> dict[str, str]:
    """Waits for Hive, and returns what a run of that user needs beside `settings`. A test has its own database."""
    from hdev_hive import connection  # It does not run on the job's Python.

    connection.wait_for_server()
    if user == "hadoop":
        return {WAREHOUSE: _OF_HIVE[WAREHOUSE]}
    connection.Connection(user, {}, lambda: None).close()  # The server makes the database for a session.
    return {WAREHOUSE: _OF_HIVE[WAREHOUSE], DATABASE: user.replace("-", "_")}
