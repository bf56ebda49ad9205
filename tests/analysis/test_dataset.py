"""The result file, as plain h5py, plain xarray and `perfsweep.load` see it."""

import signal
import subprocess

import h5py
import numpy as np
import pytest
import xarray as xr

import perfsweep
from program import PROGRAM, run, wait_until


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_xarray_opens_it_with_named_coordinates(linear, engine):
    with xr.open_dataset(linear, engine=engine) as data:
        assert data["sps"].dims == ("batch", "loss", "epsilon", "K", "T", "seed", "checkpoint")
        assert data["batch"].values.tolist() == [1, 4, np.inf]
        assert data["loss"].values.tolist() == ["logistic", "sigmoid"]
        assert data["status"].dtype == np.int8
        assert (data["status"] == 1).all()
        assert (data["sps"].sel(loss="sigmoid", epsilon=1, K=4) > 0).all()


def test_samples_are_deployments_times_steps_times_batch(ring, linear):
    assert perfsweep.load(ring)["samples"].sel(K=2, T=1000)[-1] == 1000 * 2 * 2
    samples = perfsweep.load(linear)["samples"].sel(K=4, T=100, loss="sigmoid").isel(checkpoint=-1)
    assert samples.values.tolist() == [400, 1600, 400 * 40]  # 40 of the 50 rows are for training.


def test_foreign_truncated_and_later_files_are_refused(ring, tmp_path):
    path = tmp_path / "other.h5"
    path.write_bytes(ring.read_bytes()[:3000])
    with pytest.raises(perfsweep.BadInputError, match="not a readable result file"):
        perfsweep.load(path)
    h5py.File(path, "w").close()
    with pytest.raises(perfsweep.BadInputError, match="not a perfsweep result file"):
        perfsweep.load(path)
    with h5py.File(path, "w") as file:
        file.attrs["perfsweep_format"] = 99
    with pytest.raises(perfsweep.BadInputError, match="later perfsweep"):
        perfsweep.load(path)


def test_readers_work_during_a_run_and_block_no_resume(tmp_path):
    spec, file = tmp_path / "spec.toml", tmp_path / "live.h5"
    spec.write_text('[problem]\nkind = "gaussian"\n[grid]\nseeds = 4000\nT = 1e6\n')
    one_by_one = ["--kernel", "reference"]

    def done():
        with h5py.File(file) as plain:
            return (plain["status"][...] == 1).sum()

    with subprocess.Popen([PROGRAM, "run", spec, "-o", file, *one_by_one]) as writer:
        try:
            wait_until(lambda: file.exists() and done())
            for engine in ("h5netcdf", "netcdf4"):
                with xr.open_dataset(file, engine=engine) as data:
                    finished = data["status"].values == 1
                    assert finished.any()
                    assert (data["sps_mean"].values[finished] > 0).all()
            assert writer.poll() is None
        finally:
            writer.send_signal(signal.SIGUSR1)
    assert writer.returncode == 75

    before = done()
    with h5py.File(file), perfsweep.load(file):
        run("run", spec, "-o", file, *one_by_one, "--time-limit", "1s", expect=75)
    assert done() > before
