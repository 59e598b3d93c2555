"""The launcher runs one Streaming script in a private copy of its job. It needs only Python 2.7 or 3, and tar.

Usage: hdev_task.py ROLE [--env=NAME=VALUE] [--link=SHIPPED/NAME] [--utf8] PROGRAM [ARGUMENT...]

Each word is percent-encoded, and a lone % is the empty word. The program `python` is the job's interpreter.
"""

# `hdev export` joins these modules into one file, so they share one set of names.
