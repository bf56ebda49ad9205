"""Load a perfsweep result file, and draw what `perfsweep fit` and `perfsweep verify` find in it."""

from . import figures
from .dataset import load
from .errors import BadInputError, NothingToDrawError
from .findings import fit, status, verify
from .page import report

__all__ = [
    "BadInputError",
    "NothingToDrawError",
    "figures",
    "fit",
    "load",
    "report",
    "status",
    "verify",
]
