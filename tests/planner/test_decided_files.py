"""A file of `decide` stores only the runs that were asked for, and is read as any other is."""

import csv
import json

import h5py
import numpy as np
import pytest
import xarray as xr
from decided import RING

import perfsweep
from program import run, status, sweep


def findings(file):
    return json.loads(run("fit", file, "--json").stdout)


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_xarray_reads_the_runs_that_a_plain_sweep_gives(ring, tmp_path, engine):
    with xr.open_dataset(ring.file, engine=engine) as whole:
        decided = whole.sel(T=[10, 1000], seed=range(10)).load()
        assert (whole["sps_mean"].notnull() == (whole["status"] == 1)).all()
    plain = sweep(tmp_path, RING, "--set", "grid.seeds=10", "--set", "grid.T=[10, 1000]")
    with xr.open_dataset(plain) as expected:
        xr.testing.assert_equal(decided, expected)


def test_cells_that_nobody_asked_for_take_no_room(ring):
    with h5py.File(ring.file) as file:
        assert np.mean(file["status"][...] == 4) > 0.3
        assert file["sps"].id.get_storage_size() == 0
        assert len(file["log/packed/sps"]) == status(ring.file)["done"] * len(file["checkpoint"])
    rows = list(csv.DictReader(run("export", ring.file).stdout.splitlines()))
    assert len(rows) == status(ring.file)["done"]


def test_the_rounds_outlast_an_extension_a_withdrawal_and_a_merge(ring, copy, tmp_path):
    more = ["--set", "grid.epsilon=0.3"]
    spec = ring.file.with_suffix(".toml")
    run("run", spec, "-o", copy, *more)
    run("run", spec, "-o", copy, "--set", "grid.T=1e12", "--time-limit", "0.01s", expect=75)
    run("withdraw", copy)
    run("merge", sweep(tmp_path, RING, *more), ring.file, "-o", tmp_path / "merged.h5")
    for file in [copy, tmp_path / "merged.h5"]:
        rates = [rate for rate in findings(file)["rates"] if rate["at"]["epsilon"] != 0.3]
        assert rates == ring.answer["fit"]["rates"]
        assert status(file)["decide"] == status(ring.file)["decide"]


def test_a_file_that_xarray_saved_again_keeps_its_findings(ring, tmp_path):
    with xr.open_dataset(ring.file) as results:
        results.to_netcdf(tmp_path / "again.h5")
    assert findings(tmp_path / "again.h5") == ring.answer["fit"]


def test_unpacking_gives_the_same_runs_and_says_that_the_rounds_are_left_behind(ring, tmp_path):
    assert "decide" in run("unpack", ring.file, "-o", tmp_path).stderr
    run("run", tmp_path / "spec.toml", "-o", tmp_path / "again.h5")
    xr.testing.assert_equal(perfsweep.load(tmp_path / "again.h5"), perfsweep.load(ring.file))


def test_changed_values_are_not_taken_for_a_fixed_sample(ring):
    results = perfsweep.load(ring.file).sel(epsilon=0.4)
    results["sps_mean"] *= 1000
    fit = perfsweep.fit(results, as_given=True)
    assert fit["rounds"] == ring.answer["rounds"]
    assert fit["rates"][0]["floor"]["value"] == pytest.approx(160, rel=0.05)
    assert fit["rates"][0]["floor_confirmed_at"] == fit["rates"][0]["window"]["to"]
