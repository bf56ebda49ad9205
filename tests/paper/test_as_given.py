"""Selections and derived variables of a Dataset, in the findings and in the figures."""

import warnings

import numpy as np
import pytest

import perfsweep
from perfsweep import figures
from program import sweep

SPEC = """problem.kind = "gaussian"
method = { schedule = "inverse", offset = 10 }
[grid]
seeds = 6
epsilon = [0, 0.5]
step = [2, "1 / (1 - epsilon)"]
batch = [1, "full"]
T = [100, 1000, 10000]
"""


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return sweep(tmp_path_factory.mktemp("given"), SPEC)


def measured(figure):
    lines = [line for axes in figure.axes for line in axes.lines if line.get_linestyle() == "None"]
    return np.sort(np.concatenate([line.get_ydata() for line in lines]))


def test_a_selection_gives_what_where_does(file):
    part = perfsweep.load(file).sel(epsilon=0.5, seed=[4, 1, 2]).isel(T=slice(None, None, -1))
    where = "epsilon == 0.5 && (seed == 1 || seed == 2 || seed == 4)"
    for ask, options in (
        (perfsweep.fit, {"format": "csv"}),
        (perfsweep.fit, {"along": True, "metric": "distance", "format": "csv"}),
        (perfsweep.verify, {"bound": "L / T", "format": "csv"}),
        (perfsweep.compare, {"by": "step", "format": "csv"}),
    ):
        assert ask(part, as_given=True, **options) == ask(file, where=where, **options) != ""


def test_without_as_given_the_file_is_described_with_a_warning(file):
    data = perfsweep.load(file)
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        whole = perfsweep.fit(data.load())
    for changed in (data.isel(seed=[0, 1]), data.assign(sps_mean=data.sps_mean * 2)):
        with pytest.warns(UserWarning, match="as_given=True"):
            assert perfsweep.fit(changed) == whole
    data["sps_mean"].values[...] *= 2
    with pytest.warns(UserWarning, match="as_given=True"):
        perfsweep.fit(data)


def test_figures_draw_the_values_and_seeds_that_they_are_given(file):
    data = perfsweep.load(file).sel(batch=1).isel(step=0)
    for given, metric in (
        (data.assign(sps_mean=data.sps_mean * 1000), "sps_mean"),
        (data.isel(seed=[0, 1]), "sps_mean"),
        (data.assign(root=np.sqrt(data.sps_mean)), "root"),
    ):
        drawn = measured(figures.rate(given, metric))
        np.testing.assert_allclose(drawn, np.sort(given[metric].mean("seed").values.ravel()))


def test_a_dataset_without_its_runs_is_refused(file):
    with pytest.raises(perfsweep.BadInputError, match="has lost `seed`"):
        perfsweep.fit(perfsweep.load(file).mean("seed", keep_attrs=True), as_given=True)
