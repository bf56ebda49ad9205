"""Lays curves out: one axis of the sweep gives the colours, and the others give the panels."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from . import scales, words
from .arrangement import Arrangement
from .curves import DIVERGED, Curve, Role
from .dataset import Value
from .errors import NothingToDrawError
from .frame import STYLE, frame

# Okabe and Ito's colours, which stay apart under colour blindness.
PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"]


def chart(
    curves: Sequence[Curve],
    x_label: str,
    y_label: str,
    *,
    log: bool = True,
    colour_by: Sequence[str] | None = ("epsilon",),
    notes: Sequence[str] = (),
) -> Figure:
    """`colour_by` is as for an Arrangement. With None the colours are the roles' own."""
    notes = list(notes)
    if log and any((curve.y <= 0).any() for curve in curves):
        notes.append("Values that are not above zero are not drawn.")
    if any((np.isfinite(c.x) & ~scales.has_place(c.x)).any() for c in curves):
        notes.append(f"Values of {x_label} beyond 1e-100 and 1e100 are not drawn.")
        curves = [curve.at_points(scales.has_place(curve.x)) for curve in curves]
    lines = [c for c in curves if (np.isfinite(c.x) & scales.visible(c.y, log=log)).any()]
    curves = lines + [curve for curve in curves if curve.role.upright and len(curve.x)]
    if not lines:
        raise NothingToDrawError(f"no finished runs give {y_label} against {x_label}")
    arrangement = Arrangement([curve.at for curve in curves], colour_by)
    notes = [*filter(None, [arrangement.shared_place]), *notes, *arrangement.notes]
    hue, hues = arrangement.colour_axes, arrangement.colours
    facets, panels = arrangement.panel_axes, arrangement.panels
    lines = [curve for curve in lines if arrangement.draws(curve.at)] or lines
    colours = dict(zip(hues, _colours(len(hues)), strict=True))
    low, high, cut = scales.y_limits(lines, log=log)
    if cut:
        notes.append("Values that blow up leave the frame.")

    legend = [
        (_hue_label(hue, values, hues), Line2D([], [], color=colour, linewidth=2.5))
        for values, colour in colours.items()
        if hue
    ]
    roles = [role for role in dict.fromkeys(curve.role for curve in curves) if role.label]
    plain = "#444444" if hue else PALETTE[0]
    legend += [(role.label, Line2D([], [], **_pen(role, plain))) for role in roles]
    titles = [words.place(dict(zip(facets, values, strict=True))) for values in panels]
    with mpl.rc_context(STYLE):
        figure = frame(titles, x_label, y_label, legend, " ".join(notes))

    x = np.unique(np.concatenate([curve.x for curve in curves]))
    marked = [curve.x for curve in curves if curve.role.marker]
    for axes in figure.axes:
        scales.set_log_x(axes, x[np.isfinite(x)], np.unique(np.concatenate([[], *marked])))
        scales.set_y(axes, low, high, log=log)
    axes_of = dict(zip(panels, figure.axes, strict=True))
    for curve in curves:
        if arrangement.draws(curve.at):
            axes, colour = axes_of[arrangement.panel_of(curve.at)], arrangement.colour_of(curve.at)
            _draw(axes, curve.thinned(), colours[colour], log=log)
    return figure


def _hue_label(axes: list[str], values: tuple[Value, ...], hues: list[tuple[Value, ...]]) -> str:
    """Words such as "entropy" speak for themselves."""
    if len(axes) == 1 and all(isinstance(hue[0], str) for hue in hues):
        return str(values[0])
    return words.place(dict(zip(axes, values, strict=True)))


def _colours(count: int) -> list[Any]:
    if count <= len(PALETTE):
        return PALETTE[:count]
    return list(mpl.colormaps["viridis"](np.linspace(0, 0.92, count)))


def _pen(role: Role, colour: Any) -> dict[str, Any]:
    colour = role.colour or colour
    return {
        "color": colour,
        "linestyle": role.line,
        "linewidth": 1.4 if role.line == "-" else 1.1,
        "marker": role.marker,
        "markersize": 4 if role.marker == "o" else 6,
        "markerfacecolor": "none" if role.hollow else colour,
    }


def _draw(axes: Axes, curve: Curve, colour: Any, *, log: bool) -> None:
    pen = _pen(curve.role, colour)
    if curve.role.upright:
        axes.axvline(curve.x[0], label=curve.role.label, **pen)
        return
    y = np.where(scales.visible(curve.y, log=log), curve.y, np.nan)
    bottom, top = axes.get_ylim()
    if curve.role is DIVERGED:
        y, pen["clip_on"] = np.clip(y, bottom, top), False
    elif len(y) == 1 and not curve.role.marker:
        pen.update(marker="_", markersize=14)
    axes.plot(curve.x, y, label=curve.role.label, **pen)
    if curve.band is not None and np.isfinite(curve.band[0]).any():
        low, high = np.where(y <= top, np.clip(curve.band, bottom, top), np.nan)
        if curve.role.marker:
            known = np.isfinite(low) & np.isfinite(high)
            axes.vlines(curve.x[known], low[known], high[known], color=pen["color"], linewidth=1)
        else:
            axes.fill_between(curve.x, low, high, color=pen["color"], alpha=0.16, linewidth=0)
