"""A Dataset as its user has selected or changed it, in the form that the program reads."""

import json
import math
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import xarray as xr

from .dataset import Status, axis_values, load, outline
from .errors import BadInputError

CORE_AXES = ["epsilon", "K", "T", "seed"]
# By a variable's dimensions beyond those of the run. A trajectory is in no finding.
SHAPES = {(): "scalar", ("checkpoint",): "trace", ("parameter",): "parameter"}
ROUNDS = "perfsweep_rounds"
LOG_TABLES = {"log/launches": (1024, 512), "log/failures": (127, 512)}


def differs_from_file(data: xr.Dataset) -> bool:
    """Whether runs were selected, or values changed or added, since `load`."""
    if "status" not in data or outline(data) != data.attrs["outline"]:
        return True
    # A variable that is still on the disk cannot have changed.
    read = [name for name in data.data_vars if name != "status" and _is_read(data[name].variable)]
    if not read:
        return False
    finished = data["status"].isin([Status.DONE, Status.DIVERGED])
    try:
        with load(data.attrs["source"]) as whole:
            own = whole[read].sel({axis: data[axis].values for axis in finished.dims})
            return not all(own[n].where(finished).equals(data[n].where(finished)) for n in read)
    except (OSError, KeyError, BadInputError):
        return True  # The file has gone, or is another one by now.


def _is_read(variable: xr.Variable) -> bool:
    return variable.chunks is not None or getattr(variable, "_in_memory", True)


def write_as_given(data: xr.Dataset, path: Path) -> None:
    """Writes as much of a result file as the findings need: see docs/result-file.md."""
    spec = json.loads(data.attrs["spec"])
    axes = [*sorted(set(spec["grid"]) - {*CORE_AXES, "seeds"}), *CORE_AXES]
    data = _with_all_axes(data, axes)
    spec["grid"] = {_grid_key(axis): _grid_values(data, axis) for axis in axes}
    status = data["status"].fillna(Status.NOT_REQUESTED).transpose(*axes)
    if not status.isin(list(Status)).all():
        raise BadInputError("`status` has been changed along with the results; leave it as it was")

    with h5py.File(path, "w") as file:
        names = []
        for name in dict.fromkeys([*data.attrs["run_variables"].split(), *data.data_vars]):
            if name in data.variables and _write_variable(file, data[name], status):
                names.append(name)
        file.attrs.update({key: data.attrs[key] for key in ("data_hash", "plugin_hash")})
        file.attrs.update(spec=json.dumps(spec), run_variables=" ".join(names))
        file.attrs["perfsweep_format"] = np.int32(1)
        if ROUNDS in data.attrs:
            file.attrs[ROUNDS] = json.dumps(json.loads(data.attrs[ROUNDS]) | {"as_given": True})
        file["status"] = status.values.astype(np.int8)
        file["t"] = data["t"].transpose(..., "T", "checkpoint").values.astype(np.int64)
        for name in ("checkpoint", "parameter"):
            file[name] = np.arange(data.sizes.get(name, 1))
        for name, shape in {"kernel": status.shape, "failure": status.shape, **LOG_TABLES}.items():
            file.create_dataset(name, shape, np.int8)


def _with_all_axes(data: xr.Dataset, axes: list[str]) -> xr.Dataset:
    """An axis of which one value was selected becomes a dimension again, and each is sorted."""
    for name in ("status", "t", *axes):
        if name not in data.variables:
            raise BadInputError(
                f"the Dataset has lost `{name}`, and the findings need each run with its place. "
                "Select with `sel` or `isel`, without `drop=True`, and take no mean over an axis"
            )
    single = [a for a in (*axes, "checkpoint") if a in data.coords and a not in data.dims]
    times: Any = data["t"].variable  # Only some versions of xarray annotate set_dims.
    data = data.drop_vars("t").expand_dims(single)
    along = [axis for axis in ("checkpoints", "T", "checkpoint") if axis in data.dims]
    data.coords["t"] = times.set_dims({axis: data.sizes[axis] for axis in along})
    for axis in axes:
        if not data.sizes[axis] or not data.indexes[axis].is_unique:
            raise BadInputError(f"the Dataset has no value of {axis}, or one of them twice")
    return data.sortby([axis for axis in axes if data[axis].dtype.kind in "iuf"])


def _grid_key(axis: str) -> str:
    return "seeds" if axis == "seed" else axis


def _grid_values(data: xr.Dataset, axis: str) -> list[Any]:
    """The spec's JSON has null for infinity."""
    stored = data[axis].values.tolist()
    spelled = axis_values(data, axis)
    return [None if x == math.inf else y for x, y in zip(stored, spelled, strict=True)]


def _write_variable(file: h5py.File, values: xr.DataArray, status: xr.DataArray) -> bool:
    name = str(values.name)
    further = tuple(str(axis) for axis in values.dims if axis not in status.dims)
    is_result = name not in ("status", "kernel", "failure") and values.dtype.kind in "biuf"
    if not is_result or further not in SHAPES or " " in name or "/" in name:
        return False
    sizes = {**status.sizes, **{axis: values.sizes[axis] for axis in further}}
    variable: Any = values.variable
    file[name] = variable.set_dims(sizes).transpose(*sizes).values.astype(float)
    meaning = values.attrs.get("long_name", name)
    file[name].attrs.update(long_name=meaning, per_run=SHAPES[further])
    return True
