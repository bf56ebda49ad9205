"""Which axes of a sweep give a figure's colours and panels, and which of their values are drawn."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from . import words
from .curves import distinct, tied
from .dataset import At, Value

MOST_PANELS = 12
MOST_COLOURS = 12

Item = TypeVar("Item")


class Arrangement:
    """The first of `colour_by` that varies among the places gives the colours, or else the longest
    axis does. The other axes give the panels. With None, every axis gives panels.
    """

    def __init__(self, places: Sequence[At], colour_by: Sequence[str] | None) -> None:
        counts = {axis: len(distinct(places, [axis])) for axis in words.in_order(places[0])}
        varying = sorted((axis for axis in counts if counts[axis] > 1), key=lambda a: -counts[a])
        hue = [] if colour_by is None else [a for a in [*colour_by, *varying] if a in varying][:1]
        self.colour_axes = hue + (tied(places, hue[0]) if hue else [])
        # The longest axis runs along the rows.
        facets = sorted((a for a in counts if a not in self.colour_axes), key=lambda a: counts[a])
        constant = {axis: places[0][axis] for axis in facets if axis not in varying}
        self.shared_place = ""
        if constant and len(constant) < len(facets):
            facets = [axis for axis in facets if axis in varying]
            self.shared_place = f"{words.place(constant)}."
        self.panel_axes = facets
        self.notes: list[str] = []
        self.colours = self._thin(distinct(places, self.colour_axes), MOST_COLOURS, "colours")
        self.panels = self._thin(distinct(places, facets), MOST_PANELS, "panels")

    def colour_of(self, at: At) -> tuple[Value, ...]:
        return tuple(at[axis] for axis in self.colour_axes)

    def panel_of(self, at: At) -> tuple[Value, ...]:
        return tuple(at[axis] for axis in self.panel_axes)

    def draws(self, at: At) -> bool:
        return self.colour_of(at) in self.colours and self.panel_of(at) in self.panels

    def _thin(self, items: list[Item], most: int, what: str) -> list[Item]:
        if len(items) <= most:
            return items
        self.notes.append(
            f"Only {most} of {len(items)} {what} are drawn; select others with --where."
        )
        return [items[round(position)] for position in np.linspace(0, len(items) - 1, most)]
