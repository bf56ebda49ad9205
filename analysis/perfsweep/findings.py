"""What the perfsweep program finds in a file. Nothing here, or anywhere in the package, fits."""

import copy
import functools
import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from typing import Any

import xarray as xr

from .errors import BadInputError

Json = dict[str, Any]


def status(data: xr.Dataset) -> Json:
    """`perfsweep status --json` for the file that `data` was loaded from."""
    return _ask(data, "status")


def fit(data: xr.Dataset, metric: str = "sps_mean") -> Json:
    """`perfsweep fit --json` for the whole file that `data` was loaded from."""
    return _ask(data, "fit", f"--metric={metric}")


def verify(data: xr.Dataset, claims: Sequence[str] = (), bound: str | None = None) -> Json:
    """`perfsweep verify --json` for the whole file that `data` was loaded from."""
    options = [f"--claim={claim}" for claim in claims] + ([f"--bound={bound}"] if bound else [])
    return _ask(data, "verify", *options)


def _ask(data: xr.Dataset, command: str, *options: str) -> Json:
    if "loaded_at" not in data.attrs:
        raise BadInputError("this Dataset does not come from perfsweep.load")
    arguments = (command, data.attrs["source"], "--json", *options)
    return copy.deepcopy(_answer(arguments, data.attrs["loaded_at"]))


@functools.lru_cache(maxsize=16)
def _answer(arguments: tuple[str, ...], _loaded_at: int) -> Json:
    """Asked once for each `load`, so that the figures of a running sweep agree with each other."""
    program = shutil.which(os.environ.get("PERFSWEEP") or "perfsweep")
    if program is None:
        raise FileNotFoundError("put the perfsweep program on PATH, or set PERFSWEEP to its path")
    result = subprocess.run(
        [program, *arguments], capture_output=True, encoding="utf-8", errors="replace", check=False
    )
    # A violated claim or a failed run ends with status 1, and still has its answer.
    if result.returncode in (0, 1) and result.stdout:
        answer: Json = json.loads(result.stdout)
        return answer
    message = result.stderr.strip().removeprefix("perfsweep: ")
    if result.returncode == 2:
        raise BadInputError(message)
    raise OSError(message or f"`perfsweep {arguments[0]}` ended with status {result.returncode}")
