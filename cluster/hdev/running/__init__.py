"""Running a job: its input, its progress, its output, and why it failed."""
