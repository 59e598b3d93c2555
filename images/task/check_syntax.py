"""Compiles the named scripts, and prints the first syntax error. It runs on Python 2.7 or 3."""

import sys
import traceback

for name in sys.argv[1:]:
    with open(name, "rb") as script:
        try:
            compile(script.read(), name, "exec", dont_inherit=True)
        except SyntaxError as error:
            sys.stdout.write("".join(traceback.format_exception_only(type(error), error)))
            sys.exit(1)
