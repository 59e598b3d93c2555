"""From a folder and flags to a `Job`. Nothing here needs Docker."""
