"""Installed as `hdev._compose`: the templates of the generated Compose project."""
