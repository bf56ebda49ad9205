"""What the program starts to trace a problem or a rule that is written in Python.

It answers on descriptor 3, so that the user's code may print. As launch.py does, it ends with the
status UNFIT under a Python that is too old or lacks NumPy, so that the next one is tried.
"""

import sys

UNFIT = 69

try:
    from perfsweep.tracing.server import serve_parent
except (ImportError, SyntaxError):
    sys.exit(UNFIT)
serve_parent(3)
