"""What people type after --set either works, or is answered with the right spelling."""

import os
import resource

import pytest

from program import run, status, sweep

SPEC = '[problem]\nkind = "linear"\n[grid]\nT = 2\n'


@pytest.mark.parametrize(
    ("typed", "values"),
    [("[.1,.2]", [0.1, 0.2]), (".5", [0.5]), ("{from=0,to=.3,step=.1}", [0, 0.1, 0.2, 0.3])],
)
def test_an_axis_as_it_is_typed(tmp_path, typed, values):
    file = sweep(tmp_path, SPEC, "--set", f"grid.epsilon={typed}")
    assert status(file)["spec"]["grid"]["epsilon"] == values


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("grid.epsilon=0,0.1", "as [0,0.1]"),
        ("grid.loss=hinge,logistic", "write a list in brackets"),
        ("grid.seeds=1..5", "'{from=0,to=1,step=0.1}'"),
        ("method.velocity=1", "in [method]; valid: "),
        ("method.stpe=1", 'did you mean "step"?'),
    ],
)
def test_a_refusal_shows_the_right_spelling(tmp_path, typed, advice):
    (tmp_path / "s.toml").write_text(SPEC)
    assert advice in run("plan", tmp_path / "s.toml", "--set", typed, expect=2).stderr


def test_a_path_may_start_with_a_tilde(tmp_path):
    (tmp_path / "s.toml").write_text(SPEC)
    (tmp_path / "t.csv").write_text("1,0\n2,1\n3,0\n")
    home = {**os.environ, "HOME": str(tmp_path)}
    assert (
        "3 rows" in run("plan", tmp_path / "s.toml", "--set", "data.file=~/t.csv", env=home).stderr
    )


def test_a_grid_over_the_limit_is_refused_before_its_axes_are_listed(tmp_path):
    def one_second():
        resource.setrlimit(resource.RLIMIT_CPU, (1, 1))

    (tmp_path / "s.toml").write_text(
        SPEC + "seeds = 100\nepsilon = {from = 0, to = 1, count = 1e7}\n"
    )
    refusal = run("plan", tmp_path / "s.toml", expect=2, preexec_fn=one_second).stderr
    assert "the grid has 1000000000 runs" in refusal
