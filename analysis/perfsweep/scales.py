"""The limits and ticks of a figure's axes."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from numpy.typing import NDArray

from . import labels, words
from .curves import Curve
from .dataset import Array


def _log_ticks(low: float, high: float, most: int) -> list[float]:
    """Round values."""
    first, last = math.floor(math.log10(low)), math.floor(math.log10(high))
    for mantissas in ((1,), (1, 3), (1, 2, 5)):
        ticks = [m * 10.0**e for e in range(first, last + 1) for m in mantissas]
        ticks = [tick for tick in ticks if low <= tick <= high]
        if len(ticks) >= 3:
            return ticks[:: math.ceil(len(ticks) / most)]
    return [
        float(tick)
        for tick in ticker.MaxNLocator(most - 2, steps=[1, 2, 5, 10]).tick_values(low, high)
        if low <= tick <= high
    ]


def set_log_x(axes: Axes, values: Array, marked: Array) -> None:
    """Logarithmic, with a place for ε = 0, and ticks at the `marked` values if they are few."""
    positive = values[values > 0]
    low, high = (positive.min(), positive.max()) if len(positive) else (1.0, 1.0)
    margin = max((high / low) ** 0.05, 1.1)
    ticks = marked[marked > 0].tolist()
    crowded = len(ticks) > 6 or (np.diff(np.log(ticks)) < np.log(high / low) / 7).any()
    crowded |= any("times" in text for text in labels.ticks(ticks))
    unround = any(len(words.number(tick, 4)) > 5 or (tick > 1100 and tick % 100) for tick in ticks)
    if crowded or unround or ticks[:1] + ticks[-1:] != [low, high]:
        ticks = _log_ticks(low / margin, high * margin, 5)
    if values.min() > 0:
        axes.set_xscale("log")
        axes.set_xlim(low / margin, high * margin)
    else:
        axes.set_xscale("symlog", linthresh=low, linscale=max(math.log10(high / low) / 5, 0.2))
        axes.set_xlim(-low / 4, high * margin)
        ticks.insert(0, 0.0)
    _set_log_ticks(axes.xaxis, ticks)


def _set_log_ticks(axis: Axis, ticks: list[float]) -> None:
    shown = dict(zip(ticks, labels.ticks(ticks), strict=True))
    axis.set_major_locator(ticker.FixedLocator(ticks))
    # The caller may set other ticks later.
    axis.set_major_formatter(lambda value, _: shown.get(value) or labels.ticks([value])[0])
    axis.set_minor_locator(ticker.NullLocator())


def y_limits(curves: Sequence[Curve], *, log: bool) -> tuple[float, float, bool]:
    """Limits that fit the means, and whether they cut off something that blows up."""
    pieces: dict[bool, list[Array]] = {}
    for curve in curves:
        y = curve.y[visible(curve.y, log=log)]
        # A line stays or goes as a whole, and marks one by one. Bounds are judged among themselves.
        parts = np.split(y, len(y)) if curve.role.marker else [y]
        pieces.setdefault(curve.role.line == "--", []).extend(parts)
    kept = []
    for group in pieces.values():
        sizes = np.array([np.abs(piece).max() for piece in group])
        ceiling = max(np.sort(sizes)[(len(sizes) - 1) // 2] * (1e5 if log else 1e3), 1e3)
        kept += [piece for piece, size in zip(group, sizes, strict=True) if size <= ceiling]
    cut = len(kept) < sum(map(len, pieces.values()))
    means = np.concatenate(kept)
    edges = np.concatenate([[], *(np.ravel(curve.band) for curve in curves if curve.band)])
    if not log:
        return *_span(means, edges, least=0.0), cut
    low, high = _span(np.log10(means).clip(-250, 250), np.log10(edges[edges > 0]), least=0.1)
    return 10**low, 10**high, cut


def _span(means: Array, edges: Array, least: float) -> tuple[float, float]:
    """The range of the means and a margin. Bands may widen it by a quarter on each side."""
    low, high = means.min(), means.max()
    near = edges[np.abs(edges - (low + high) / 2) <= 0.75 * (high - low) + least]
    low, high = near.min(initial=low), near.max(initial=high)
    margin = max((high - low) * 0.05, least) or abs(high) * 0.1 or 1
    return low - margin, high + margin


def set_y(axes: Axes, low: float, high: float, *, log: bool) -> None:
    if log:
        axes.set_yscale("log")
        _set_log_ticks(axes.yaxis, _log_ticks(low, high, 6))
    else:
        axes.yaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(ticker.ScalarFormatter(useOffset=False, useMathText=True))
    axes.set_ylim(low, high)


def has_place(x: Array) -> NDArray[np.bool_]:
    """Where a logarithmic axis, with its margins, can hold a value without overflow."""
    return np.where(x == 0, True, (x >= 1e-100) & (x <= 1e100))


def visible(y: Array, *, log: bool) -> NDArray[np.bool_]:
    return np.isfinite(y) & (y > 0 if log else True)
