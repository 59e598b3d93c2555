"""Files, between the host and HDFS."""
