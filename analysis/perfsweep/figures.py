"""Each function draws the Dataset that it is given, and returns the Figure. All take these options:

- `ax`: the Axes to draw in, or one for each panel. Otherwise a new Figure is made.
- `color`: the axis of the sweep whose values get the colours.
- `panel`: the axes whose values get a panel each; `[]` for one panel.
- `notes`: False leaves out the small print below a new Figure.
- `width`: that of a new Figure, in inches.
"""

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
