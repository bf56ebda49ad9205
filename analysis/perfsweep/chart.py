"""Lays curves out: one axis of the sweep gives the colours, and the others give the panels."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any, TypeVar

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from . import scales, words
from .curves import Curve, Role, distinct, tied
from .errors import NothingToDrawError

MOST_PANELS = 12
MOST_COLOURS = 12
# Okabe and Ito's colours, which stay apart under colour blindness.
PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"]
STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "legend.frameon": False,
    "text.usetex": False,
    "figure.autolayout": False,
}
LINE_HEIGHT = 0.16  # All lengths are in inches.
LETTER_WIDTH = 0.072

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
    lines = [c for c in curves if (np.isfinite(c.x) & scales.visible(c.y, log=log)).any()]
    curves = lines + [curve for curve in curves if curve.role.upright]
    if not lines:
        raise NothingToDrawError(f"no finished runs give {y_label} against {x_label}")
    places = [curve.at for curve in curves]
    counts = {axis: len(distinct(places, [axis])) for axis in places[0]}
    varying = sorted((axis for axis in counts if counts[axis] > 1), key=lambda a: -counts[a])
    hue = [] if colour_by is None else [a for a in [*colour_by, *varying] if a in varying][:1]
    hue += tied(places, hue[0]) if hue else []
    facets = [axis for axis in counts if axis not in hue]

    notes = list(notes)
    hues = _thin(distinct(places, hue), MOST_COLOURS, "colours", notes)
    panels = _thin(distinct(places, facets), MOST_PANELS, "panels", notes)
    colours = dict(zip(hues, _colours(len(hues)), strict=True))
    low, high, cut = scales.y_limits(lines, log=log)
    if cut:
        notes.append("Curves that blow up leave the frame.")

    legend = [
        (words.place(dict(zip(hue, values, strict=True))), Line2D([], [], color=colour, lw=2.5))
        for values, colour in colours.items()
        if hue
    ]
    roles = [role for role in dict.fromkeys(curve.role for curve in curves) if role.label]
    plain = "#444444" if hue else PALETTE[0]
    legend += [(role.label, Line2D([], [], **_pen(role, plain))) for role in roles]
    titles = [words.place(dict(zip(facets, values, strict=True))) for values in panels]
    with mpl.rc_context(STYLE):
        figure = _frame(titles, x_label, y_label, legend, " ".join(notes))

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
    axes.plot(curve.x, y, label=curve.role.label, **pen)
    if curve.band is not None and np.isfinite(curve.band[0]).any():
        low, high = np.clip(curve.band, *axes.get_ylim())
        if curve.role.marker:
            axes.vlines(curve.x, low, high, color=pen["color"], linewidth=1)
        else:
            axes.fill_between(curve.x, low, high, color=pen["color"], alpha=0.16, linewidth=0)


def _literal(text: str, width: float) -> str:
    """Wraps text to a width, and keeps a user's dollar signs from starting mathtext."""
    unbroken = text.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
    return textwrap.fill(unbroken, int(width / LETTER_WIDTH)).replace("$", r"\$")


def _frame(
    titles: list[str], x_label: str, y_label: str, legend: list[tuple[str, Line2D]], note: str
) -> Figure:
    """Empty panels, with the legend on their right and the note below."""
    columns = len(titles) if len(titles) <= 4 else 3 if len(titles) in (5, 6, 9) else 4
    rows = math.ceil(len(titles) / columns)
    width, height = {1: (3.2, 2.7), 2: (4.3, 2.7), 3: (3.0, 2.4), 4: (2.2, 2.1)}[columns]
    titles = [_literal(title, width) for title in titles]
    labels = [_literal(label, 2.2) for label, _ in legend]
    longest = max((len(line) for label in labels for line in label.split("\n")), default=0)
    left, gap, right = 0.8, 0.2, 0.6 + LETTER_WIDTH * longest if legend else 0.2
    total_width = left + columns * (width + gap) - gap + right
    note = _literal(note, total_width * 1.1)
    top = 0.15 + LINE_HEIGHT * max(title.count("\n") + 1 for title in titles)
    bottom = 0.6 + LINE_HEIGHT * (note.count("\n") + 1)
    legend_height = 0.2 * sum(label.count("\n") + 1 for label in labels)
    height = max(height, legend_height / rows - 0.2)
    total_height = rows * (top + height + 0.2) - 0.2 + bottom

    figure = Figure(figsize=(total_width, total_height))
    for position, title in enumerate(titles):
        row, column = divmod(position, columns)
        x = left + column * (width + gap)
        y = bottom + (rows - 1 - row) * (top + height + 0.2)
        box = (x / total_width, y / total_height, width / total_width, height / total_height)
        axes = figure.add_axes(box)
        axes.set_title(title, y=1)
        axes.tick_params(labelleft=column == 0, labelsize=8.5, grid_color="#e8e8e8")
        if column == 0:
            axes.set_ylabel(_literal(y_label, height + 0.4))
        if position + columns >= len(titles):
            axes.set_xlabel(_literal(x_label, width))
    if legend:
        corner = (1 - right / total_width, 1 - (top - 0.1) / total_height)
        handles = [handle for _, handle in legend]
        box_of_names = figure.legend(
            handles, ["-"] * len(legend), loc="upper left", bbox_to_anchor=corner
        )
        # Set afterwards, since a legend leaves out labels that start with an underscore.
        for text, label in zip(box_of_names.get_texts(), labels, strict=True):
            text.set_text(label)
    figure.text(0.1 / total_width, 0.08 / total_height, note, fontsize=7.5, color="#555555")
    return figure
