"""`make drill`: faults at random moments, and a check of every file and result after each."""
