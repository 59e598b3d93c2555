"""Docker: images, the generated Compose project, and the life of its containers."""
