"""Result files that users have added to, or saved again, with h5py and xarray."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr

from program import run, status

RUN = ["run", "g.toml", "-o", "a.h5"]


def test_what_the_user_has_added_survives_an_extension_and_a_merge():
    run(*RUN)
    with h5py.File("a.h5", "r+") as file:
        file.attrs.update(note="für das Papier", sizes=[1.5, 2], label="mine")
        file["sps"].attrs["units"] = "nats"
        file["log"].attrs["who"] = np.bytes_("me")
        file.create_dataset("extra/table", data=np.eye(3), compression="gzip").attrs["n"] = 3
        file["extra/remark"] = "one string"
        file["extra/pairs"] = np.array([("x", 1)], dtype=[("k", h5py.string_dtype()), ("v", int)])
        file["alias"] = h5py.SoftLink("/sps")
    assert "warning" not in run(*RUN, "--set", "grid.seeds=3").stderr
    assert "warning" not in run("merge", "a.h5", "-o", "b.h5").stderr
    with h5py.File("b.h5") as file:
        assert (file.attrs["note"], file.attrs["label"]) == ("für das Papier", "mine")
        assert file.attrs["sizes"].tolist() == [1.5, 2]
        assert (file["sps"].attrs["units"], file["log"].attrs["who"]) == ("nats", b"me")
        assert (file["extra/table"][()] == np.eye(3)).all()
        assert file["extra/table"].attrs["n"] == 3
        assert file["extra/remark"][()] == b"one string"
        assert file["extra/pairs"][()].tolist() == [(b"x", 1)]
        assert file["alias"] == file["sps"]
    assert status("b.h5")["done"] == 3


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_a_variable_on_a_grown_axis_is_named_and_stays_in_a_copy(engine):
    run(*RUN)
    data = xr.load_dataset("a.h5", engine=engine)
    data["per_seed"] = ("seed", [5, 6])
    data["per_T"] = (("T", "side"), [[7, 8]])
    data.assign_coords(side=["left", "right"]).to_netcdf("a.h5", engine=engine)
    before = Path("a.h5").read_bytes()

    said = run(*RUN, "--set", "grid.seeds=3").stderr
    assert "cannot hold /per_seed (its axis seed has grown); see a.old.h5" in said
    assert Path("a.old.h5").read_bytes() == before
    for reader in ("h5netcdf", "netcdf4"):
        extended = xr.load_dataset("a.h5", engine=reader)
        assert extended["per_T"].sel(T=10, side="right") == 8
        assert (extended["status"] == 1).all()


def test_references_and_endless_groups_are_named_and_not_lost():
    run(*RUN)
    with h5py.File("a.h5", "r+") as file:
        file.attrs["favourite"] = file["sps"].ref
        loop = file.create_group("loop")
        loop["again"] = loop
    said = run(*RUN, "--set", "grid.seeds=3").stderr
    assert "the attribute favourite of / (it holds references)" in said
    assert "nested too deeply" in said
    assert Path("a.old.h5").exists()


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_a_file_that_xarray_has_saved_again_is_read_and_goes_on(engine):
    axes = ["--set", "grid.schedule=[constant,inverse]", "--set", "grid.batch=[1,full]"]
    run(*RUN, *axes)
    xr.load_dataset("a.h5").to_netcdf("b.h5", engine=engine)
    assert run("export", "b.h5").stdout == run("export", "a.h5").stdout
    assert (
        "warning" not in run("run", "g.toml", "-o", "b.h5", *axes, "--set", "grid.seeds=3").stderr
    )
    assert status("b.h5")["done"] == 12


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda data: data.isel(seed=[0]), "as after selecting some runs"),
        (lambda data: data.drop_vars("risk"), "it lacks the array risk"),
        (lambda data: data.isel(epsilon=[1, 0]), "its axis epsilon has been reordered"),
        (lambda data: data.transpose("seed", "K", "T", "epsilon", ...), "have been rearranged"),
    ],
)
def test_a_file_that_xarray_has_rearranged_is_refused_with_the_cause(edit, cause):
    run(*RUN, "--set", "grid.epsilon=[0,0.5]")
    edit(xr.load_dataset("a.h5")).to_netcdf("b.h5")
    assert cause in run("status", "b.h5", expect=2).stderr


@pytest.mark.parametrize("order", [["old.h5", "a.h5"], ["a.h5", "old.h5"]])
def test_the_same_runs_merge_where_one_file_has_a_further_variable(order):
    run(*RUN)
    older = xr.load_dataset("a.h5").drop_vars("distance")
    older.attrs["run_variables"] = older.attrs["run_variables"].replace(" distance ", " ")
    older.to_netcdf("old.h5")
    run("merge", *order, "-o", "all.h5")
    xr.testing.assert_equal(xr.load_dataset("all.h5"), xr.load_dataset("a.h5"))

    (older.assign(risk=older["risk"].copy(data=older["risk"].values + 1))).to_netcdf("old.h5")
    assert "conflicts" in run("merge", *order, "-o", "none.h5", expect=2).stderr
