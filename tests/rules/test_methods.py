"""Rules in a spec: their keys, counts, refusals and plug-ins."""

import json
import shutil

import numpy as np
import pytest

import perfsweep
from program import BUILD, run, status

NESTEROV = BUILD / "tests/rules/libnesterov_plugin.so"
NAMESAKE = str(BUILD / "tests/rules/libnamesake_plugin.so")
LINEAR = {"kind": "linear", "loss": "logistic", "l2": 0.1, "rows": 50}


def plan(spec):
    return json.loads(run("plan", spec, "--json").stdout)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"rule": "adma"}, 'did you mean "adam"'),
        ({"momentum": 0.5}, "a key of the rule momentum, which is not chosen"),
        ({"rule": "momentum", "momentum": 1}, "at least 0 and below 1"),
        ({"rule": "clipped", "batch": "full"}, "needs each sample's gradient"),
        ({"rule": "dice", "batch": "full"}, "needs each sample's gradient"),
        ({"rule": "rrm", "K": 2}, "K must be 1"),
        ({"rule": "two-point", "growth": 1}, "growth must be 0"),
        ({"rule": "one-point", "adaptation": 0.5}, "adaptation must be 1"),
        ({"rule": "perfgd"}, "a batch of 2 or more"),
        ({"rule": "perfgd", "batch": 4, **LINEAR}, "not a classifier"),
        ({"rule": "rrm", **LINEAR, "loss": "hinge"}, "needs a smooth loss"),
        ({"rule": "svrg", **LINEAR, "sampling": "single-pass"}, "no single pass"),
        ({"rule": "svrg", "kind": NAMESAKE}, "needs an exact expectation"),
        ({"rule": "adam", "kind": "experts", "geometry": "entropy"}, "takes Euclidean steps"),
        ({"rule": NAMESAKE}, "lacks a PERFSWEEP_RULE_PLUGIN line"),
        ({"kind": "pricing"}, "epsilon above 0"),
        ({"step": "1 / (1 - epsilon)", "epsilon": [0.5, 1]}, "is inf at epsilon = 1"),
        ({"offset": "5 - T"}, "is -5 at epsilon = 0, K = 1 and T = 10, but must be a number of at"),
        ({"step": "1 / epsilom"}, 'did you mean "epsilon"'),
        ({"growth": 1, "T": 2e7}, "T is at most 10000000"),
        ({"growth": 5, "T": 1e4}, "the limit is 1e+15"),
        ({"grid": {"trajectory": [True]}}, "belongs under [record]"),
    ],
)
def test_what_makes_no_sense_is_refused(sweep, keys, cause):
    assert cause in sweep.refusal(**{"T": 10, **keys})


def test_a_search_without_a_minimiser_fails_its_run(sweep):
    spec = sweep.spec(kind="pricing", rule="rrm", epsilon=1, T=2)
    assert "found no minimiser" in run("run", spec, "-o", spec.with_suffix(".h5"), expect=1).stderr
    assert status(spec.with_suffix(".h5"))["failed"] == 1


def test_retraining_that_runs_away_has_diverged(sweep):
    assert sweep(rule="rrm", epsilon=1.5, T=5000)["status"] == 2


def test_each_rule_counts_its_steps_and_samples(sweep):
    rules = {"rule": ["sgd", "svrg", "two-point", "rrm"]}
    keys = {**LINEAR, "epoch": 4, "batch": 3, "T": 10, "checkpoints": 11, "grid": rules}
    data = sweep(**keys)
    t = np.arange(11)
    expected = {
        "sgd": 3 * t,
        "svrg": 3 * t + 40 * np.ceil(t / 4),
        "two-point": 6 * t,
        "rrm": 40 * t,
    }
    for rule, samples in expected.items():
        np.testing.assert_array_equal(data["samples"].sel(rule=rule), samples)
        np.testing.assert_array_equal(data["steps"].sel(rule=rule), t)


def test_a_growing_k_is_counted_in_the_file_the_plan_and_the_status(sweep):
    keys = {"growth": 0.2, "K": 2, "batch": 3, "T": 40, "checkpoints": 41}
    # ⌈2 t^0.2⌉, in whole numbers: the least k with k⁵ ≥ 32t.
    steps = np.cumsum([0] + [next(k for k in range(9) if k**5 >= 32 * t) for t in range(1, 41)])
    file = sweep.file(**keys)
    np.testing.assert_array_equal(perfsweep.load(file)["samples"].squeeze(), 3 * steps)
    assert plan(sweep.spec(**keys))["steps"] == status(file)["steps_done"] == steps[-1]


@pytest.mark.parametrize("method", [{"growth": 0.7, "restart": True}, {"adaptation": 0.4, "K": 3}])
def test_the_simd_kernels_follow_the_timetable(sweep, method):
    for problem in (LINEAR, {"kind": "network", "hidden": [3], "rows": 50}):
        keys = {**problem, **method, "schedule": "inverse", "epsilon": 0.4, "T": 12, "seeds": 2}
        np.testing.assert_allclose(
            sweep(**keys)["theta"], sweep("--kernel", "reference", **keys)["theta"], rtol=1e-9
        )


def test_a_run_with_growth_and_memory_goes_on_after_a_stop(sweep):
    keys = {
        "rule": "adam",
        "growth": 1,
        "restart": True,
        "adaptation": 0.3,
        "epsilon": 0.5,
        "T": 2500,
    }
    spec = sweep.spec(**keys, schedule="inverse")
    run("run", spec, "-o", spec.with_suffix(".h5"), "--time-limit", "50ms", expect=75)
    run("run", spec, "-o", spec.with_suffix(".h5"))
    assert (
        perfsweep.load(spec.with_suffix(".h5")).squeeze().equals(sweep(**keys, schedule="inverse"))
    )


def test_a_key_that_a_rule_does_not_use_costs_it_nothing(sweep):
    grid = {"rule": ["sgd", "momentum", "rrm"], "momentum": [0.5, 0.9], "step": [1, 2, 3]}
    keys = {"epsilon": 0.5, "seeds": 2, "T": 100}
    assert plan(sweep.spec(**keys, grid=grid))["steps"] == (3 + 6 + 1) * 2 * 100
    data = sweep(**keys, grid=grid)
    assert (data["status"] == 1).all()
    assert (data["theta"].sel(rule="sgd", step=2) == sweep(**keys, step=2)["theta"]).all()
    assert np.unique(data["theta"].sel(seed=0)).size == 3 + 6 + 1


def test_a_file_of_one_rule_is_extended_by_others(sweep):
    keys = {"epsilon": 0.5, "T": 50}
    file = sweep.file(**keys)
    grid = {"rule": ["sgd", "adam"], "beta1": [0.5, 0.9]}
    run("run", sweep.spec(**keys, grid=grid), "-o", file)
    assert perfsweep.load(file).squeeze().equals(sweep(**keys, grid=grid))
    assert "nothing to do" in run("run", sweep.spec(**keys), "-o", file).stderr


def test_a_trajectory_is_padded_where_an_axis_changes_its_size(sweep):
    grid = {"dimension": [2, 3], "checkpoints": [3, 4]}
    data = sweep(kind="pricing", epsilon=1, trajectory=True, T=30, grid=grid)
    np.testing.assert_array_equal(data["trajectory"].isel(checkpoint=-1), data["theta"])
    assert np.isnan(data["trajectory"].sel(dimension=2, parameter=2)).all()


def test_a_point_outside_the_domain_is_no_landmark(sweep):
    # The optimum is at 2 and the stable point at 4.
    data = sweep(kind="pricing", dimension=1, epsilon=1.5, radius=3, T=5).isel(checkpoint=0)
    assert np.isnan(data["distance"])
    assert data["distance_to_optimum"] == 4


def test_a_rule_of_ones_own_follows_its_equation(sweep, tmp_path):
    shutil.copy(NESTEROV, tmp_path / "mine.so")
    keys = {
        "momentum": 0.8,
        "batch": "full",
        "schedule": "constant",
        "step": 0.1,
        "epsilon": 0.5,
        "T": 9,
    }
    spec = sweep.spec(**keys, grid={"rule": ["momentum", "mine.so"]})
    file = spec.with_suffix(".h5")
    run("run", spec, "-o", file)
    theta = v = 0
    for _ in range(9):
        v = 0.8 * v + (theta - 0.1 * 0.8 * v) - (1 + 0.5 * theta)
        theta -= 0.1 * v
    assert perfsweep.load(file)["theta"].sel(rule="nesterov").item() == pytest.approx(theta)
    assert "rule nesterov:" in run("problems", tmp_path / "mine.so").stdout

    (tmp_path / "mine.so").write_bytes(NESTEROV.read_bytes() + b"rebuilt")
    assert "has changed" in run("run", spec, "-o", file, expect=2).stderr
    assert "nothing to do" in run("run", spec, "-o", file, "--same-plugin").stderr


def test_an_older_plugin_keeps_the_names_that_perfsweep_has_since_taken(sweep):
    keys = {"kind": NAMESAKE, "schedule": "constant", "step": 0.5, "T": 2}
    data = sweep(**keys, grid={"growth": [2, 5], "rule": ["sgd", "clipped"]})
    # z is 5 or 8, K does not grow, and clipping is at its own default of 1.
    np.testing.assert_array_equal(data["theta"].sel(rule="sgd"), [3.75, 6])
    np.testing.assert_array_equal(data["theta"].sel(rule="clipped"), [1, 1])
    assert (data["move"] == 7).all()
