"""The figure of a comparison, with the methods in one panel."""

import xarray as xr
from matplotlib.figure import Figure

from . import words
from .chart import chart
from .curves import JOINED, Role, along
from .dataset import At
from .findings import Json, compare

PARITY = Role(line=":", colour="#444444")


def comparison(
    data: xr.Dataset,
    by: str,
    baseline: str | float | None = None,
    tune: str | None = None,
    metric: str | None = None,
    *,
    ratio: bool = False,
    equal: str | None = None,
    higher_is_better: bool = False,
) -> Figure:
    """Each method's mean as `compare` scores it, or with `ratio` its ratio to the baseline's."""
    found = compare(
        data,
        by,
        baseline,
        tune,
        metric,
        equal=equal,
        higher_is_better=higher_is_better,
        as_given=True,
    )
    rows, by = found["comparisons"], found["by"]
    by_samples = any(row["samples"] for row in rows) and equal != "T"
    if by_samples and equal is None:
        # Methods that draw alike were compared at equal T, and must share the axis with the others.
        found = compare(
            data,
            by,
            baseline,
            tune,
            metric,
            equal="samples",
            higher_is_better=higher_is_better,
            as_given=True,
        )
        rows = found["comparisons"]
    own_axes = {axis for row in rows for axis in row["baseline_at"]}

    def place(row: Json, value: str) -> At:
        shared = {axis: x for axis, x in row["at"].items() if axis not in own_axes}
        return {**shared, by: row[value], "T": row["samples"] if by_samples else row["at"]["T"]}

    sides = {"value": "ratio"} if ratio else {"baseline": "baseline_mean", "value": "mean"}
    points = {
        tuple(place(row, value).items()): row[key] for row in rows for value, key in sides.items()
    }
    curves = along("T", JOINED, [(dict(at), y) for at, y in points.items()])
    label = words.name(found["metric"])
    if ratio and rows:
        curves += along("T", PARITY, [(place(row, "baseline"), 1) for row in rows])
        label = f"ratio to {words.setting(rows[0]['baseline'])}"
    tuning = [f"Each method is at its best {found['tune']}."] if found["tune"] else []
    return chart(
        curves,
        words.name("samples") if by_samples else "deployments T",
        label,
        log=not found["higher_is_better"] and not any((curve.y <= 0).any() for curve in curves),
        colour_by=[by],
        notes=["Means over seeds, with 95% intervals.", *tuning],
    )
