"""Load a perfsweep result file, and draw what `perfsweep fit` and `perfsweep verify` find in it."""

from . import figures
from .dataset import load
from .errors import BadInputError, NothingToDrawError
from .findings import compare, fit, status, verify
from .importing import import_runs
from .page import report

__all__ = [
    "BadInputError",
    "NothingToDrawError",
    "compare",
    "figures",
    "fit",
    "import_runs",
    "load",
    "report",
    "status",
    "verify",
]
