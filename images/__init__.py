"""Installed as `hdev._images`: the build context of the images, and the scripts that run in them."""
