"""From a job and its options to the plan of a run. Nothing here needs Docker."""
