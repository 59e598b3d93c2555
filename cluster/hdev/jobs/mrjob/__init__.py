"""mrjob jobs. The job's own Python describes them; mrjob is never imported on the host."""
