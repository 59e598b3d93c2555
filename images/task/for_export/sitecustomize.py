"""Python 2.7 or 3 runs this first. It puts the job's packages after the standard library, and before the machine's."""

import os
import site
import sys

FOLDER = os.path.dirname(os.path.abspath(__file__))

sys.path[:] = [path for path in sys.path if path != FOLDER]
OF_MACHINE = [path for path in sys.path if path.endswith("-packages")]
sys.path[:] = [path for path in sys.path if path not in OF_MACHINE]
site.addsitedir(os.path.join(FOLDER, "packages"))
sys.path += OF_MACHINE
# The job, or its Python, may have a module of this name too.
THIS_MODULE = sys.modules.pop(__name__)
try:
    import sitecustomize
except ImportError:
    sys.modules[__name__] = THIS_MODULE
