"""The claims on the distance to the stable point, and what is fitted for each rule."""

import json

import h5py
import pytest

import perfsweep
from program import run

INVERSE = {"schedule": "inverse", "step": "1/(1 - epsilon)", "offset": "8/(1 - epsilon)^2"}
LOGISTIC = {"kind": "linear", "loss": "logistic", "rows": 50}


def claim(file, name, expect=0):
    verdicts = json.loads(run("verify", file, "--claim", name, "--json", expect=expect).stdout)
    return verdicts["claims"][0]


def test_rounding_does_not_decide_the_contraction_where_it_is_an_equality(sweep):
    found = claim(sweep.file(rule="rrm", epsilon=[0, 0.5, 0.9], T=[1, 10, 60, 999]), "contraction")
    assert [cell["verdict"] for cell in found["cells"]] == ["holds"] * 12
    assert found["cells"][5]["bound"] == pytest.approx(4 * 0.5**20)


def test_retraining_a_regularised_classifier_contracts(sweep):
    file = sweep.file(**LOGISTIC, l2=1, rule="rrm", epsilon=0.01, T=[1, 3, 50], seeds=8)
    assert claim(file, "contraction")["verdict"] == "holds"


def test_the_strongly_convex_bound_has_its_value(sweep):
    found = claim(sweep.file(**INVERSE, epsilon=0.5, T=968, seeds=32), "strongly-convex")
    assert found["verdict"] == "holds"
    assert found["cells"][0]["bound"] == pytest.approx(0.128)


@pytest.mark.parametrize(
    ("name", "keys", "reason"),
    [
        ("contraction", {}, "the rule is not rrm"),
        ("contraction", {"rule": "rrm", "adaptation": 0.5}, "has a memory"),
        ("contraction", {"rule": "rrm", "epsilon": 1.1}, "epsilon beta is not below m"),
        ("strongly-convex", {**INVERSE, "rule": "momentum"}, "the rule is not sgd"),
        ("strongly-convex", {**INVERSE, "K": 2}, "K is not 1"),
        ("strongly-convex", {**INVERSE, "growth": 1}, "K grows"),
        ("strongly-convex", {**INVERSE, "restart": True}, "the schedule restarts"),
        ("strongly-convex", {**INVERSE, "radius": 5}, "theta is constrained"),
        ("strongly-convex", {**INVERSE, "step": 1}, "the step is below"),
        ("strongly-convex", {**INVERSE, "offset": 31}, "the offset is below"),
        ("strongly-convex", {**INVERSE, **LOGISTIC, "l2": 0}, "not strongly convex"),
        ("greedy", {"rule": "adam"}, "the rule is not sgd"),
        ("lazy", {"rule": "rrm"}, "the rule is not sgd"),
    ],
)
def test_a_claim_says_why_it_does_not_apply(sweep, name, keys, reason):
    found = claim(sweep.file(**{"epsilon": 0.5, "T": 20, **keys}), name)
    assert found["verdict"] == "not-applicable"
    assert reason in found["reason"]


@pytest.mark.parametrize(
    ("name", "metric", "keys"),
    [
        ("greedy", "sps_mean", {"epsilon": 0.1}),
        ("lazy", "sps_mean", {"epsilon": 0.1, "K": 4}),
        ("projected", "excess_risk", {"radius": 2}),
        ("mirror", "excess_risk", {"kind": "experts", "geometry": "entropy"}),
        (
            "stability",
            "twin_distance",
            {**LOGISTIC, "rows": 10, "sampling": "multiple-passes", "twin": True, "step": 0.1},
        ),
        ("contraction", "distance", {"rule": "rrm", "epsilon": 0.9, "T": 10}),
        ("strongly-convex", "distance", {**INVERSE, "epsilon": 0.5}),
    ],
)
def test_every_claim_fails_for_runs_that_end_above_it(sweep, name, metric, keys):
    file = sweep.file(**{"T": 500, "seeds": 16, **keys})
    found = claim(file, name)
    assert found["verdict"] != "violated"
    with h5py.File(file, "r+") as results:
        values = results[metric][...]
        last = values[..., -1] if values.ndim > results["status"].ndim else values
        last += 1.01 * found["cells"][0]["bound"] + abs(last).max()
        results[metric][...] = values
    assert claim(file, name, expect=1)["verdict"] == "violated"


@pytest.mark.parametrize(
    ("keys", "metric"),
    [
        ({"rule": "adam"}, "sps_mean"),
        ({"rule": "rrm"}, "distance"),
        ({"rule": "rrm", "kind": "ring"}, "sps"),
        ({"kind": "pricing", "grid": {"rule": ["sgd", "two-point"]}}, "distance_to_optimum"),
        ({"rule": "two-point", **LOGISTIC}, "risk"),
    ],
)
def test_fit_chooses_a_metric_that_suits_the_rule(sweep, keys, metric):
    file = sweep.file(**{"epsilon": 0.5, "T": [10, 20], **keys})
    assert json.loads(run("fit", file, "--json").stdout)["metric"] == metric


def test_retraining_is_fitted_and_reported_with_its_factor(sweep, tmp_path):
    file = sweep.file(rule="rrm", epsilon=0.9, T=100, trajectory=True)
    rate = perfsweep.fit(perfsweep.load(file), along=True)["rates"][0]
    assert rate["shape"] == "geometric"
    assert rate["factor"]["value"] == pytest.approx(0.81)
    perfsweep.report(file, tmp_path / "page.html")
    assert (
        "The squared distance to the stable point against T" in (tmp_path / "page.html").read_text()
    )


def test_a_step_whose_formula_has_t_is_not_fitted_along_the_run(sweep):
    file = sweep.file(schedule="constant", step="1/sqrt(T)", T=100)
    assert "--along does not apply" in run("fit", file, "--along", expect=2).stderr


def test_status_counts_the_selected_runs(sweep):
    file = sweep.file(T=[10, 30], seeds=2)
    selected = json.loads(run("status", file, "--json", "--where", "T > 10").stdout)
    assert (selected["done"], selected["steps"]) == (2, 60)
