"""Each method against values that are known exactly.

Unless a test says otherwise the problem is `gaussian` with μ = σ = 1 and θ₀ = 0. At ε = ½ its
stable point is 2.
"""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

HALF = {"epsilon": 0.5}
CONSTANT = {"schedule": "constant", "step": 0.1}
BERNOULLI = {"kind": "bernoulli", "schedule": "inverse", "step": 10, "offset": 100}
ONE_PRICE = {"kind": "pricing", "dimension": 1, "epsilon": 1.5, "schedule": "constant"}


def last(trace):
    return trace.isel(checkpoint=-1)


def assert_mean(values, expected):
    """The mean over seeds is within four standard errors, which are under 2.5% of it."""
    values = np.asarray(values)
    error = values.std(ddof=1) / np.sqrt(values.size)
    assert error < 0.025 * abs(expected)
    assert values.mean() == approx(expected, abs=4 * error)


def test_momentum_settles_at_its_stationary_variance(sweep):
    data = sweep(rule="momentum", **HALF, **CONSTANT, T=200, seeds=6000, checkpoints=2)
    assert_mean(last(data["distance"]), 76 / 75)


def test_adams_first_two_steps(sweep):
    data = sweep(rule="adam", **HALF, **CONSTANT, batch="full", T=[1, 2])
    assert data["theta"].values == approx([0.099999999, 0.1998335124], abs=1e-10)


@pytest.mark.parametrize(("epsilon", "floor"), [(0.01, 6400 / 6561), (0.05, 256 / 81)])
def test_clipping_has_its_bias(sweep, epsilon, floor):
    data = sweep(rule="clipped", **BERNOULLI, epsilon=epsilon, T=1e5, seeds=8, checkpoints=2)
    assert float(last(data["distance"]).mean()) == approx(floor, rel=0.01)


@pytest.mark.parametrize(("error_clip", "limit"), [(1, -2), (0.5, -4 / 3)])
def test_dice_removes_the_bias_if_its_error_may_be_large(sweep, error_clip, limit):
    keys = {"error_clip": error_clip, "epsilon": 0.05, "T": 2e5, "seeds": 12, "checkpoints": 2}
    assert float(sweep(rule="dice", **BERNOULLI, **keys)["theta"].mean()) == approx(limit, abs=0.04)


@pytest.mark.parametrize("rule", ["clipped", "dice"])
def test_privacy_noise_is_normal_with_its_deviation(sweep, rule):
    # θ₀ = μ and σ = 0, so the first step is −γζ alone.
    keys = {"privacy_noise": 3, "sigma": 0, "init": [1], "T": 1, "seeds": 6000, "checkpoints": 2}
    noise = (1 - sweep(rule=rule, **CONSTANT, **keys)["theta"]) / 0.1
    assert_mean(noise**2, 9)
    assert float(noise.mean()) == approx(0, abs=4 * 3 / np.sqrt(6000))


def test_svrg_is_free_of_noise_on_a_quadratic(sweep):
    data = sweep(rule="svrg", epoch=5, **HALF, **CONSTANT, T=20, seeds=2, grid={"sigma": [0, 1, 5]})
    assert data["theta"].values == approx(1.2001035221, abs=1e-10)


def test_svrg_keeps_the_floor_of_ring(sweep):
    data = sweep(kind="ring", rule="svrg", epoch=1, epsilon=0.3, **CONSTANT, T=20)
    assert float(data["sps_mean"]) == approx(0.09 + (1 - 0.9**40) / (20 * 0.1 * 1.9))


def test_rrm_halves_the_error_and_records_each_move(sweep):
    data = sweep(rule="rrm", **HALF, T=10, checkpoints=11, trajectory=True)
    assert float(data["theta"]) == approx(1.998046875, abs=1e-14)
    assert data["trajectory"].values == approx(2 - 2 * 0.5 ** np.arange(11))
    assert data["move"].values == approx([np.nan, *0.5 ** np.arange(10)], nan_ok=True)


def test_two_points_on_the_full_batch_descend_the_performative_risk(sweep):
    data = sweep(rule="two-point", **ONE_PRICE, step=0.1, batch="full", T=10)
    assert float(data["theta"]) == approx(2 * (1 - 0.7**10))
    assert float(last(data["distance_to_optimum"])) == approx((2 * 0.7**10) ** 2)


@pytest.mark.parametrize(("rule", "second_moment"), [("one-point", 25.25), ("two-point", 2.5)])
def test_the_derivative_free_estimates_have_their_second_moments(sweep, rule, second_moment):
    keys = {"perturbation": 1, "init": [2], "step": 1, "T": 1, "seeds": 8000, "checkpoints": 2}
    estimate = 2 - sweep(rule=rule, **ONE_PRICE, **keys)["theta"]
    assert_mean(estimate**2, second_moment)


def test_perfgd_ends_near_the_optimum_and_sgd_near_the_stable_point(sweep):
    keys = {"kind": "pricing", "epsilon": 1.5, "batch": 500, "T": 100, "seeds": 6, **CONSTANT}
    end = last(sweep(**keys, grid={"rule": ["perfgd", "sgd"]})).median("seed")
    # The two points are 20 apart in squared distance.
    assert end["distance_to_optimum"].sel(rule="perfgd") < 1
    assert end["distance"].sel(rule="sgd") < 0.01


def test_a_growing_k_with_restarts(sweep):
    expected = 4
    for n in range(1, 51):
        expected = ((8 + 0.5 * n) ** 2 * expected + n) / (n + 8) ** 2
    assert expected == approx(0.0221578888)
    keys = {"growth": 1, "restart": True, "schedule": "inverse", "offset": 8, "checkpoints": 2}
    assert_mean(last(sweep(**HALF, **keys, T=50, seeds=4000)["distance"]), expected)


def test_a_population_with_memory(sweep):
    data = sweep(rule="rrm", adaptation=0.7, **HALF, T=[1, 10])
    assert data["theta"].values == approx([1, 2 - 0.65**9])
    # The measures are those of the settled population, where g = (1 − ε)²(θ − 2)².
    assert last(data["sps"]).values == approx(0.25 * (data["theta"].values - 2) ** 2)


def test_the_step_of_the_strongly_convex_bound_as_formulas(sweep):
    formulas = {"step": "1 / (1 - epsilon)", "offset": "8 / (1 - epsilon)^2", "schedule": "inverse"}
    data = sweep(**formulas, epsilon=[0, 0.5], T=968, seeds=4000, checkpoints=2)
    assert data["gamma"].isel(seed=0).values == approx([1 / 9, 2 / 33])
    assert_mean(last(data["distance"]).sel(epsilon=0.5), 0.007968)
    assert_mean(last(data["distance"]).sel(epsilon=0), (64 + 968) / 976**2)


def test_rules_share_a_seeds_draws(sweep):
    # Without momentum, and with no gradient large enough to clip, each of these is SGD.
    keys = {
        "kind": "linear",
        "rows": 50,
        "momentum": 0,
        "clip": 1e9,
        "batch": 3,
        "T": 50,
        "seeds": 3,
    }
    theta = sweep(**keys, **HALF, grid={"rule": ["sgd", "momentum", "clipped", "dice"]})["theta"]
    assert abs(theta - theta.sel(rule="sgd")).max() < 1e-13
