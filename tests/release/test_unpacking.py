"""What `unpack` recovers from a released file, which holds neither its table nor its plug-in."""

import shutil

import pytest
from released_runs import assert_same_runs

from program import run


@pytest.mark.parametrize(
    "name", ["experts.reference", "linear.portable", "network.portable", "table.portable"]
)
def test_the_spec_gives_the_released_numbers(release, name):
    file, out = release / f"results/{name}.h5", release / "out"
    said = run("unpack", file, "-o", out).stderr
    assert ("lacks the table" in said) == name.startswith("table")
    assert ("this release's arithmetic" in said) == name.endswith("portable")
    shutil.copy(release / "table.csv", out)
    run("run", out / "spec.toml", "-o", out / "again.h5", "--kernel", name.split(".")[1])
    assert_same_runs(out / "again.h5", file)


def test_a_plugin_is_named_and_completes_the_spec(release, rebuilt_coin):
    file, out = release / "results/coin-at-the-end.h5", release / "out"
    assert "save it as coin.so" in run("unpack", file, "-o", out).stderr
    shutil.copy(next(rebuilt_coin.glob("*.so")), out / "coin.so")
    run("run", out / "spec.toml", "-o", out / "again.h5")
    assert_same_runs(out / "again.h5", file)
