"""Lays curves out: one axis of the sweep gives the colours, and the others give the panels."""

from collections.abc import Sequence
from typing import Any, TypeVar

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from . import scales, words
from .curves import DIVERGED, Curve, Role, distinct, tied
from .dataset import Value
from .errors import NothingToDrawError
from .frame import STYLE, frame

MOST_PANELS = 12
MOST_COLOURS = 12
# Okabe and Ito's colours, which stay apart under colour blindness.
PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"]

Item = TypeVar("Item")


def chart(
    curves: Sequence[Curve],
    x_label: str,
    y_label: str,
    *,
    log: bool = True,
    colour_by: Sequence[str] | None = ("epsilon",),
    notes: Sequence[str] = (),
) -> Figure:
    """The first of `colour_by` that varies gives the colours, or else the longest axis does.

    With None the colours are the roles' own, and every axis gives panels.
    """
    notes = list(notes)
    if log and any((curve.y <= 0).any() for curve in curves):
        notes.append("Values that are not above zero are not drawn.")
    lines = [c for c in curves if (np.isfinite(c.x) & scales.visible(c.y, log=log)).any()]
    curves = lines + [curve for curve in curves if curve.role.upright]
    if not lines:
        raise NothingToDrawError(f"no finished runs give {y_label} against {x_label}")
    places = [curve.at for curve in curves]
    counts = {axis: len(distinct(places, [axis])) for axis in words.in_order(places[0])}
    varying = sorted((axis for axis in counts if counts[axis] > 1), key=lambda a: -counts[a])
    hue = [] if colour_by is None else [a for a in [*colour_by, *varying] if a in varying][:1]
    hue += tied(places, hue[0]) if hue else []
    facets = [axis for axis in counts if axis not in hue]
    facets.sort(key=lambda axis: counts[axis])  # The longest runs along the rows.
    constant = {axis: places[0][axis] for axis in facets if axis not in varying}
    if constant and len(constant) < len(facets):
        facets = [axis for axis in facets if axis in varying]
        notes.insert(0, f"{words.place(constant)}.")
    hues = _thin(distinct(places, hue), MOST_COLOURS, "colours", notes)
    panels = _thin(distinct(places, facets), MOST_PANELS, "panels", notes)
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
        panel, values = (tuple(curve.at[axis] for axis in part) for part in (facets, hue))
        if panel in axes_of and values in colours:
            _draw(axes_of[panel], curve, colours[values], log=log)
    return figure


def _thin(items: list[Item], most: int, what: str, notes: list[str]) -> list[Item]:
    if len(items) <= most:
        return items
    notes.append(f"Only {most} of {len(items)} {what} are drawn; select others in Python.")
    return [items[round(position)] for position in np.linspace(0, len(items) - 1, most)]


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
