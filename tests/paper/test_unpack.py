"""`perfsweep unpack`: the result file alone gives the sweep again."""

import json
import re
import shutil

import h5py
import numpy as np
import pytest
import xarray as xr
from planted import grid, imported

from program import BUILD, SOURCE, run, sweep

TABLE = """[problem]
kind = "linear"
loss = "logistic"
[data]
file = "private/my table.csv"
label = 'is "good"'
drop = ["b"]
seed = 3
[method]
step = "1 / (1 + epsilon)"
[record]
data = true
[grid]
seeds = 3
K = [1, 2, 4]
batch = [1, 2, 4]
where = "K * batch == 4"
T = [10, 100]
"""


def table_sweep(directory, *options, expect=0):
    rows = np.random.default_rng(1).normal(size=(60, 3))
    lines = [f"{'yes' if a > c else 'no'},{a},{b},{c}\n" for a, b, c in rows]
    (directory / "private").mkdir(exist_ok=True)
    (directory / "private/my table.csv").write_text('"is ""good""",a,b,c\n' + "".join(lines))
    return sweep(directory, TABLE, *options, expect=expect)


def assert_runs_again(file, directory):
    assert "lacks" not in run("unpack", file, "-o", directory).stderr
    kernel = re.search(r"--kernel (\w+)", (directory / "spec.toml").read_text())[1]
    run("run", directory / "spec.toml", "-o", directory / "again.h5", "--kernel", kernel)
    with xr.open_dataset(file) as first, xr.open_dataset(directory / "again.h5") as second:
        xr.testing.assert_equal(first, second)


def test_the_table_outlasts_a_withdrawal(tmp_path):
    file = table_sweep(tmp_path)
    table_sweep(tmp_path, "--set", "grid.T=1e12", "--time-limit", "0.01s", expect=75)
    run("withdraw", file)
    run("unpack", file, "-o", tmp_path / "again")
    [table] = (tmp_path / "again").glob("*.csv")
    assert table.read_bytes() == (tmp_path / "private/my table.csv").read_bytes()


def test_a_table_that_was_extended_twice_gives_the_same_bits(tmp_path):
    table_sweep(tmp_path)
    table_sweep(tmp_path, "--set", "grid.seeds=5", "--set", "grid.where=K == 2 && T == 10")
    rules = ["--set", "grid.rule=[sgd,momentum]", "--set", "grid.batch=[4,full]"]
    changes = [
        "--set",
        "grid.epsilon=0.3",
        "--set",
        "grid.where=K == 1",
        "--set",
        "record.data=false",
    ]
    file = table_sweep(tmp_path, *rules, *changes)
    table = (tmp_path / "private/my table.csv").read_bytes()
    shutil.rmtree(tmp_path / "private")
    assert_runs_again(file, tmp_path / "new/place")
    assert (tmp_path / "new/place/my_table.csv").read_bytes() == table


@pytest.mark.parametrize("kind", ["gaussian", "ring", "experts", "network", "bernoulli", "pricing"])
def test_each_problem_gives_the_same_bits(tmp_path, kind):
    spec = f'problem.kind = "{kind}"\ngrid = {{ seeds = [2, 3, 9], epsilon = 0.1, T = 20 }}'
    assert_runs_again(sweep(tmp_path, spec), tmp_path / "out")


def test_a_python_problem_and_rule_give_the_same_bits_and_are_not_run(tmp_path):
    trace = tmp_path / "was run"
    sources = [(SOURCE / "jobs/python" / name).read_text() for name in ("coin.py", "my_adam.py")]
    (tmp_path / "both.py").write_text("\n".join([*sources, f"open({str(trace)!r}, 'w').close()"]))
    spec = 'problem.kind = "both.py"\ngrid = { rule = ["sgd", "both.py"], seeds = 3, T = 20 }'
    file = sweep(tmp_path, spec)
    trace.unlink()
    run("unpack", file, "-o", tmp_path / "look")
    assert not trace.exists()
    assert {path.name for path in (tmp_path / "look").iterdir()} == {"both.py", "spec.toml"}
    (tmp_path / "both.py").unlink()
    assert_runs_again(file, tmp_path / "out")


def test_a_compiled_rule_is_named_with_the_place_where_it_belongs(tmp_path):
    plugin = BUILD / "tests/rules/libnesterov_plugin.so"
    spec = f'problem.kind = "ring"\ngrid = {{ rule = ["sgd", "{plugin}"], T = 20 }}'
    file, out = sweep(tmp_path, spec), tmp_path / "out"
    assert "save it as nesterov.so" in run("unpack", file, "-o", out).stderr
    shutil.copy(plugin, out / "nesterov.so")
    assert "nothing to do" in run("run", out / "spec.toml", "-o", file).stderr


def test_a_table_that_was_not_kept_is_named_and_can_be_added(tmp_path):
    file = table_sweep(tmp_path, "--set", "record.data=false")
    said = run("unpack", file, "-o", tmp_path / "without").stderr
    assert 'lacks the table "private/my table.csv"' in said
    assert [path.name for path in (tmp_path / "without").iterdir()] == ["spec.toml"]

    shutil.copy(file, tmp_path / "bare.h5")
    table_sweep(tmp_path)
    merged = run("merge", tmp_path / "bare.h5", file, file, "-o", tmp_path / "merged.h5")
    assert "warning" not in merged.stderr
    assert_runs_again(tmp_path / "merged.h5", tmp_path / "with")


def test_it_writes_only_new_files_inside_the_directory(tmp_path):
    file, out = table_sweep(tmp_path), tmp_path / "out"
    out.mkdir()
    (out / "my_table.csv").symlink_to(tmp_path / "elsewhere.csv")
    assert "exists" in run("unpack", file, "-o", out, expect=2).stderr
    assert not (out / "spec.toml").exists()
    assert not (tmp_path / "elsewhere.csv").exists()
    assert "cannot make" in run("unpack", file, "-o", file, expect=2).stderr

    for number, (path, name) in enumerate({"../up.csv": "up.csv", "..": "_.."}.items()):
        with h5py.File(file, "r+") as plain:
            spec = json.loads(plain.attrs["spec"])
            spec["settings"]["file"] = path
            plain.attrs["spec"] = json.dumps(spec)
        run("unpack", file, "-o", out / str(number))
        assert {each.name for each in (out / str(number)).iterdir()} == {name, "spec.toml"}


def test_imported_runs_have_no_spec(tmp_path):
    file = imported(tmp_path, grid(T=[1, 2], seed=[0, 1]).assign(loss=1))
    assert "were imported" in run("unpack", file, "-o", tmp_path / "out", expect=2).stderr
