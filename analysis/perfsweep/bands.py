"""Means over seeds, with 95% intervals."""

import numpy as np
from scipy.special import stdtrit

from .dataset import Array


def mean_and_band(values: Array, *, positive: bool) -> tuple[Array, Array, Array]:
    """The mean over the first axis and its pointwise Student-t interval, NaN with one seed.

    A `positive` measure is skewed, so its interval is taken on the logarithm of the mean:
    mean · exp(± t · se / mean). A diverged seed makes all three NaN; it is not left out.
    """
    seeds = len(values)
    with np.errstate(all="ignore"):
        mean = values.mean(axis=0)
        # hypot, since the squares of a run that blows up would overflow.
        error = np.hypot.reduce(values - mean, axis=0) / np.sqrt((seeds - 1) * seeds)
        half = stdtrit(max(seeds - 1, 1), 0.975) * error
        if positive:
            return mean, mean * np.exp(-half / mean), mean * np.exp(half / mean)
        return mean, mean - half, mean + half
