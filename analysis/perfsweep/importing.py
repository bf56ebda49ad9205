"""Runs that were done elsewhere, as a result file."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import xarray as xr

from .dataset import PathName, load
from .errors import BadInputError
from .program import flags, output_of

DataFrame = Any  # pandas ships no annotations.


def import_runs(
    table: DataFrame | PathName,
    output: PathName,
    *,
    values: Sequence[str] = (),
    drop: Sequence[str] = (),
) -> xr.Dataset:
    """`perfsweep import` of a file or a tidy DataFrame. Gives the new result file, loaded."""
    write_runs(table, Path(output), values, drop)
    return load(output)


def write_runs(
    table: DataFrame | PathName, output: Path, values: Sequence[str], drop: Sequence[str]
) -> None:
    options = [*flags(output=output.absolute(), value=values, drop=drop), "--"]
    if isinstance(table, str | os.PathLike):
        output_of("import", *options, os.fspath(table))
        return
    if any(name is not None for name in table.index.names):
        table = table.reset_index()
    with tempfile.TemporaryDirectory() as directory:
        path = str(Path(directory, "runs.csv"))
        table.to_csv(path, index=False, na_rep="nan")
        try:
            output_of("import", *options, path)
        except BadInputError as error:
            message = str(error).replace(path, "the DataFrame (whose header is line 1)")
            message = message.replace("--value", "values=").replace("--drop", "drop=")
            raise BadInputError(message) from None
