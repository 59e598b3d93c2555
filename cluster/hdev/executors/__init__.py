"""The consumers of a plan: the cluster, `--local`, `--dry-run` and `export`."""
