"""Each function takes a Dataset from `load`, or a selection of one, and returns a Figure."""

from .comparison_figure import comparison
from .fit_figures import floor, rate, risk_split, scaling
from .trace_figures import passes, plateau, samples_needed, trace

__all__ = [
    "comparison",
    "floor",
    "passes",
    "plateau",
    "rate",
    "risk_split",
    "samples_needed",
    "scaling",
    "trace",
]
