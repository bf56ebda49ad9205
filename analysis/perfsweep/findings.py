"""What the perfsweep program finds in a file. Nothing here, or anywhere in the package, fits."""

import functools
import json
from collections.abc import Sequence
from typing import Any

import xarray as xr

from .errors import BadInputError
from .program import output_of

Json = dict[str, Any]


def status(data: xr.Dataset) -> Json:
    """`perfsweep status --json` for the whole file that `data` was loaded from."""
    return _ask(data, "status")


def fit(
    data: xr.Dataset,
    metric: str | None = None,
    *,
    where: str | None = None,
    along: bool = False,
    law: str | None = None,
) -> Json:
    """`perfsweep fit --json` for the file that `data` was loaded from, whatever `sel` has left.

    Unless a metric is named, the program chooses one that suits the rule.
    """
    options = _options(metric=metric, law=law, where=_condition(data, where))
    return _ask(data, "fit", *options, *(["--along"] if along else []))


def verify(
    data: xr.Dataset,
    claims: Sequence[str] = (),
    bound: str | None = None,
    *,
    metric: str | None = None,
    where: str | None = None,
) -> Json:
    """`perfsweep verify --json` for the same runs as `fit`. `bound` limits `metric`."""
    options = _options(bound=bound or None, metric=metric, where=_condition(data, where))
    return _ask(data, "verify", *options, *(f"--claim={claim}" for claim in claims))


def _condition(data: xr.Dataset, where: str | None) -> str | None:
    """The condition that `load` was given, together with a further one."""
    loaded: str | None = data.attrs.get("where")
    if loaded is None or where is None:
        return where if loaded is None else loaded
    return f"({loaded}) && ({where})"


def _options(**values: str | None) -> list[str]:
    given = {name: value for name, value in values.items() if value is not None}
    return [word for name, value in given.items() for word in (f"--{name}", value)]


def _ask(data: xr.Dataset, command: str, *options: str) -> Json:
    if "loaded_at" not in data.attrs:
        raise BadInputError("this Dataset does not come from perfsweep.load")
    arguments = (command, data.attrs["source"], "--json", *options)
    answer: Json = json.loads(_answer(arguments, data.attrs["loaded_at"]))
    return answer


@functools.lru_cache(maxsize=16)
def _answer(arguments: tuple[str, ...], _loaded_at: int) -> str:
    """Asked once for each `load`, so that the figures of a running sweep agree with each other."""
    return output_of(*arguments)
