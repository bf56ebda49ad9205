"""Logistic regression on a table, against SciPy's solvers."""

import numpy as np
import pytest
from machine import KERNELS
from scipy import optimize, special

from program import SOURCE

L2 = 0.05


@pytest.fixture
def table(tmp_path):
    """Rows with a 1 appended, their labels, and the keys that train on them."""
    random = np.random.default_rng(3)
    x = random.normal(size=(200, 5)) + 0.5
    y = np.where(x @ [1, -2, 0.5, 0, 1] + 2 + random.logistic(size=200) > 0, 1, -1)
    np.savetxt(tmp_path / "table.csv", np.column_stack([x, y]), delimiter=",")
    keys = {"kind": "linear", "loss": "logistic", "l2": L2, "free_intercept": True}
    keys |= {"file": "table.csv", "standardize": False, "test_fraction": 0}
    return np.column_stack([x, np.ones(200)]), y, keys


def gradient(theta, x, y, shift=0):
    """Of the mean loss on the shifted rows. The regulariser leaves out the last entry."""
    x = x - shift
    return -(y * special.expit(-y * (x @ theta))) @ x / len(y) + L2 * np.append(theta[:-1], 0)


def root(function):
    found = optimize.root(function, np.zeros(6), tol=1e-14)
    assert abs(function(found.x)).max() < 1e-13
    return found.x


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_free_intercept_is_not_regularised(sweep, table, kernel):
    x, y, keys = table
    best = root(lambda theta: gradient(theta, x, y))
    keys |= {"batch": "full", "schedule": "constant", "T": 1500, "grid": {"rule": ["sgd", "rrm"]}}
    data = sweep("--kernel", kernel, **keys)
    np.testing.assert_allclose(data["theta"], [best, best], atol=1e-8)
    risk = np.logaddexp(0, -y * (x @ best)).mean() + L2 / 2 * best[:-1] @ best[:-1]
    np.testing.assert_allclose(data["risk"].isel(checkpoint=-1), risk, rtol=1e-12)


def test_a_free_intercept_absorbs_a_shift_of_all_rows_in_one_retraining(sweep, table):
    x, y, keys = table
    best = root(lambda theta: gradient(theta, x, y))
    data = sweep(
        **keys, features=[1, 2, 5], rule="rrm", init=list(best), epsilon=[0.1, 1, 30], T=[1, 3]
    )
    for epsilon in (0.1, 1, 30):
        stable = best + np.append(np.zeros(5), epsilon * np.sum(best[[0, 1, 4]] ** 2))
        np.testing.assert_allclose(data["theta"].sel(epsilon=epsilon), [stable] * 2, atol=1e-6)
    assert data["distance"].isel(checkpoint=-1).max() < 1e-12


def test_distance_is_from_the_stable_point_where_retraining_converges(sweep, table):
    x, y, keys = table

    def stable_point(epsilon):
        def moved(theta):
            return np.outer(y > 0, epsilon * np.append(theta[:-1], 0))

        return root(lambda theta: gradient(theta, x, y, moved(theta)))

    data = sweep(**keys, movers="positive", init=[0] * 6, epsilon=[0, 0.2, 100], T=5)
    first = data["distance"].isel(checkpoint=0)
    for epsilon in (0, 0.2):
        assert float(first.sel(epsilon=epsilon)) == pytest.approx(
            np.sum(stable_point(epsilon) ** 2), rel=1e-8
        )
    assert np.isnan(first.sel(epsilon=100))
    assert (data["status"] == 1).all()


def test_the_stable_point_is_found_under_a_strong_shift_that_an_intercept_absorbs(sweep):
    keys = {"kind": "linear", "loss": "logistic", "l2": 0.1, "free_intercept": True}
    data = sweep(
        **keys,
        data={"file": str(SOURCE / "jobs/data/spambase.csv")},
        rule="rrm",
        epsilon=100,
        features=[7, 16, 53],
        T=3,
    )
    assert data["distance"][-1] < 1e-12


def test_rrm_finds_the_minimiser_in_a_ball(sweep, table):
    x, y, keys = table
    theta = sweep(**keys, rule="rrm", radius=0.5, T=1)["theta"].values
    # On the boundary, the gradient of a minimiser points straight inwards.
    slope = gradient(theta, x, y)
    np.testing.assert_allclose(slope / np.linalg.norm(slope), -theta / 0.5, atol=1e-7)
