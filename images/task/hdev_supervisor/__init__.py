"""The supervisor runs a script in the launcher's folder and variables, with logs, reports and a memory limit.

It runs on the image's Python, or on the host's under `--local`, whichever Python the job has. Every task waits for
its imports, so slow modules such as json, pathlib, contextlib and typing are imported late or not at all.
"""
