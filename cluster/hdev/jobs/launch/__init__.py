"""The Streaming commands in a job's scripts, Makefile and README. They are read, and never run."""
