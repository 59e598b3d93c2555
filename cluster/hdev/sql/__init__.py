"""Hive's statements, for `hdev sql` and for Hive steps. The client that sends them runs in the hive container."""
