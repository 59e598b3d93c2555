"""Which typed commands go to Spark's container."""

import pytest

from hdev.services import programs, spark
from support import write


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (["spark-submit", "a.py"], True),
        (["env", "A=b", "pyspark"], True),
        (["bash", "-c", "hdfs dfs -put a && A=b $SPARK_HOME/bin/spark-submit a.py"], True),
        (["bash", "submits.sh"], True),
        (["/app/submits.sh"], True),
        (["bash", "mentions.sh"], False),
        (["bash", "absent.sh"], False),
        (["bash", "-c", "pip show pyspark; ls pyspark/"], False),
        (["hadoop", "fs", "-ls", "pyspark"], False),
    ],
)
def test_only_a_command_that_starts_spark_needs_its_container(tmp_path, command, expected):
    write(tmp_path, {"submits.sh": "cd /app\n  spark-submit a.py", "mentions.sh": "# Or else; spark-submit a.py"})
    assert programs.starts(spark.COMMAND, command, lambda: tmp_path) == expected
