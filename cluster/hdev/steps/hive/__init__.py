"""Hive scripts, which the hive container runs on YARN through Tez."""
