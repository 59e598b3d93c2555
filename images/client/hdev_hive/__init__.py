"""hdev's part of Hive inside the cluster. docs/architecture.md shows how the modules work together.

The host also imports `statements`, `values` and `written_folders`, which therefore import nothing of hdev's.
"""
