"""What a job is, and the Streaming commands that it becomes. Nothing here needs Docker."""
