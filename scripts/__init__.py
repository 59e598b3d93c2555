"""Tools for working on hdev."""
