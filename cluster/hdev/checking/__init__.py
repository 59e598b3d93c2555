"""`hdev check`, as far as it runs on the host. images/task/hdev_check does the trials."""
