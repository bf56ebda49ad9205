"""How each curve of a figure is drawn, and the legend that says so."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.lines import Line2D

from . import labels
from .arrangement import Arrangement
from .curves import MEASURED, Curve, Role
from .dataset import Value
from .frame import Key
from .look import colours

MARKERS = "os^DPX*<>phH"
DASHES = ["-", (0, (4, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (1.2, 1.2)), (0, (7, 1.5, 1, 1, 1, 1.5))]
GREY = "#444444"


class Pens:
    """A series has a colour and a marker. It also has a dash, unless dashes tell roles apart."""

    def __init__(self, curves: Sequence[Curve], arrangement: Arrangement) -> None:
        self._arrangement = arrangement
        self._colours = colours(len(arrangement.colours))
        self._roles = list(dict.fromkeys(curve.role for curve in curves))
        self._has_series = len(arrangement.colours) * len(arrangement.markers) > 1
        lines = {role.line for role in self._roles if role.colour is None}
        self._has_dashes = lines <= {"", "-"}
        self._has_lines = "-" in lines

    def of(self, curve: Curve) -> dict[str, Any]:
        arrangement = self._arrangement
        colour = arrangement.colours.index(arrangement.colour_of(curve.at))
        marker = arrangement.markers.index(arrangement.marker_of(curve.at))
        # With markers for another axis, the dash is what tells the colours apart.
        return self._pen(curve.role, colour, marker if arrangement.marker_axes else colour)

    def key(self, findings: dict[tuple[Value, ...], str]) -> Key:
        """The legend. `findings` has words to add to the names of some colours."""
        arrangement, key = self._arrangement, []
        series = Role(marker="o", line="-" if self._has_lines else "")
        for position, values in enumerate(arrangement.colours):
            name = _name(arrangement.colour_axes, values, arrangement.colours)
            pen = self._pen(series, position, position)
            if arrangement.marker_axes:
                pen.update(marker="", linestyle=pen["linestyle"] or "-")
            if text := ": ".join(filter(None, [name, findings.get(values)])):
                key.append((text, Line2D([], [], **pen)))
        for position, values in enumerate(arrangement.markers if arrangement.marker_axes else []):
            mark = Line2D([], [], color=GREY, linestyle="", marker=MARKERS[position])
            key.append((_name(arrangement.marker_axes, values, arrangement.markers), mark))
        for role in self._roles:
            if role.label and role is not MEASURED:
                pen = self._pen(role, None if arrangement.colour_axes else 0, None)
                key.append((role.label, Line2D([], [], **pen)))
        return key

    def _pen(self, role: Role, position: int | None, marker: int | None) -> dict[str, Any]:
        colour = role.colour or (GREY if position is None else self._colours[position])
        pen: dict[str, Any] = {"color": colour, "linestyle": role.line, "marker": role.marker}
        pen["markerfacecolor"] = "none" if role.hollow else colour
        if role.line != "-":
            pen["linewidth"] = 0.8 * mpl.rcParams["lines.linewidth"]
        elif self._has_dashes and role.colour is None:
            pen["linestyle"] = DASHES[(position or 0) % len(DASHES)]
        if role.marker == "o":
            pen["marker"] = MARKERS[marker or 0]
        elif role.marker:
            pen["markersize"] = 1.5 * mpl.rcParams["lines.markersize"]
        elif role.sign:
            pen.update(marker=role.sign, markevery=(0.1, 0.25))
        elif self._has_series and marker is not None and role.is_series:
            # Each series starts its markers elsewhere, so that they show where curves coincide.
            pen.update(marker=MARKERS[marker], markevery=(0.05 * (marker % 4), 0.2))
        return pen


def _name(axes: list[str], values: tuple[Value, ...], others: list[tuple[Value, ...]]) -> str:
    """Words such as "entropy" speak for themselves."""
    if len(axes) == 1 and all(isinstance(other[0], str) for other in others):
        return labels.literal(str(values[0]))
    return labels.place(dict(zip(axes, values, strict=True)))
