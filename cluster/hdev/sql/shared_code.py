"""The modules of images/client/hdev_hive that run both on the host and in the containers."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hdev_hive import statements, values, written_folders
else:
    statements = import_module("hdev._images.client.hdev_hive.statements")
    values = import_module("hdev._images.client.hdev_hive.values")
    written_folders = import_module("hdev._images.client.hdev_hive.written_folders")

__all__ = ["statements", "values", "written_folders"]
