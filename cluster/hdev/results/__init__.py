"""What a run leaves: its result or diagnosis, its record and its logs."""
