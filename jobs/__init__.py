"""Installed as `hdev._examples`: the example jobs."""
