"""A job may be a package. Its folder is on the import path of each task."""
