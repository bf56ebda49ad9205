"""`perfsweep compare`: its error rates on planted runs, and its ratios against closed forms."""

import numpy as np
import pytest
from planted import STEPS, answer, grid, imported

import perfsweep
from program import run, sweep

NOISES = {
    "normal": lambda rng, n: 1 + 0.2 * rng.normal(size=n),
    "lognormal": lambda rng, n: np.exp(0.5 * rng.normal(size=n) - 0.125),
    "squared normal": lambda rng, n: rng.normal(size=n) ** 2,
}


def trials(directory, noise, curvature, seeds, ratio=1, count=400):
    """A quiet baseline and a noisy method, both best at step 1. Each trial is a row."""
    rng = np.random.default_rng(1)
    runs = grid(trial=range(count), method=["noisy", "sgd"], step=STEPS, T=[10], seed=range(seeds))
    noisy, quiet = NOISES[noise](rng, len(runs)), 1 + 0.02 * rng.normal(size=len(runs))
    runs["loss"] = np.where(runs.method == "noisy", ratio * noisy, quiet)
    runs["loss"] *= 1 + curvature * np.log2(runs.step) ** 2
    file = imported(directory, runs)
    return answer("compare", file, "--by", "method", "--tune", "step")["comparisons"]


def share(rows, holds):
    return np.mean([holds(row) for row in rows])


@pytest.mark.parametrize("curvature", [0, 0.02, 0.5])
@pytest.mark.parametrize("noise", NOISES)
def test_equal_methods_of_unequal_noise_rarely_give_a_winner(tmp_path, noise, curvature):
    rows = trials(tmp_path, noise, curvature, seeds=10)
    assert len(rows) == 400
    assert share(rows, lambda row: row["verdict"] != "undecided") <= 0.05


@pytest.mark.parametrize("curvature", [0, 0.02, 0.5])
def test_a_true_ratio_is_found_and_covered(tmp_path, curvature):
    rows = trials(tmp_path, "normal", curvature, seeds=32, ratio=0.8, count=200)
    assert share(rows, lambda row: row["verdict"] == "better") >= 0.9
    assert share(rows, lambda row: row["ratio"]["low"] <= 0.8 <= row["ratio"]["high"]) >= 0.95
    assert np.mean([row["ratio"]["value"] for row in rows]) == pytest.approx(0.8, abs=0.025)


def test_noise_that_a_seed_gives_to_both_cancels():
    runs = grid(method=["a", "b"], T=[10], seed=range(8))
    runs["loss"] = np.exp(runs.seed) * np.where(runs.method == "b", 0.99, 1)
    (row,) = perfsweep.compare(runs.drop(index=7), "method")["comparisons"]
    assert list(row["ratio"].values()) == pytest.approx([0.99] * 3)
    assert (row["verdict"], row["seeds"], row["paired"]) == ("better", 7, True)

    runs["seed"] = range(16)
    found = perfsweep.compare(runs, "method")
    assert found["comparisons"][0]["verdict"] == "undecided"
    assert "not paired" in found["warnings"][0]


def test_a_diverged_run_counts_against_its_method_and_its_step(tmp_path):
    runs = grid(method=["bold", "sgd"], step=[1, 2, 4], T=[10], seed=range(6))
    runs["loss"] = np.where(runs.method == "bold", 1, 2) / runs.step + runs.seed / 100
    runs.loc[(runs.method == "bold") & (runs.step == 4) & (runs.seed == 3), "loss"] = np.nan
    file = imported(tmp_path, runs)
    row = answer("compare", file, "--by", "method")["comparisons"][-1]
    assert (row["verdict"], row["ratio"], row["diverged"]) == ("worse", None, 1)

    tuned = ("compare", file, "--by", "method", "--tune", "step")
    (row,) = answer(*tuned)["comparisons"]
    assert (row["tuned"], row["baseline_tuned"], row["verdict"]) == (2, 4, "undecided")
    assert "the best step of sgd is 4, at the edge" in run(*tuned).stderr
    assert "of bold" not in run(*tuned).stderr


def test_scores_and_negative_metrics_have_the_right_winner():
    runs = grid(method=["a", "b"], T=[10], seed=range(6))
    score = 0.5 + 0.1 * (runs.method == "b") + runs.seed / 100

    def only_row(frame, **options):
        return perfsweep.compare(frame, "method", **options)["comparisons"][0]

    assert only_row(runs.assign(test_accuracy=score))["verdict"] == "better"
    assert only_row(runs.assign(f1=score), higher_is_better=True)["verdict"] == "better"
    row = only_row(runs.assign(risk=-score))
    assert (row["verdict"], row["ratio"]) == ("better", None)
    assert row["difference"]["value"] == pytest.approx(-0.1)


def test_methods_that_draw_at_different_rates_meet_at_equal_samples():
    runs = grid(method=["double", "sgd"], T=[10, 100, 1000], seed=range(4))
    runs["samples"] = runs["T"] * np.where(runs.method == "double", 2, 1)
    runs["loss"] = (1 + runs.seed) / runs.samples
    options = {"by": "method", "values": ["loss", "samples"]}
    rows = perfsweep.compare(runs, **options)["comparisons"]
    assert [row["samples"] for row in rows] == [100, 1000]
    assert [row["ratio"]["value"] for row in rows] == pytest.approx([1, 1])
    rows = perfsweep.compare(runs, equal="T", **options)["comparisons"]
    assert [row["ratio"]["value"] for row in rows] == pytest.approx([0.5] * 3)


def test_exact_runs_give_the_closed_form_from_one_seed(tmp_path):
    spec = """problem.kind = "gaussian"
    method = { batch = "full", schedule = "constant" }
    grid = { epsilon = 0.5, step = [0.1, 0.2], T = [5, 20, 5000] }"""
    options = ["--by", "step", "--baseline", "1e-1", "--metric", "distance"]
    *rows, converged = answer("compare", sweep(tmp_path, spec), *options)["comparisons"]
    exact = [(0.9 / 0.95) ** (2 * T) for T in (5, 20)]
    assert [row["ratio"]["high"] for row in rows] == pytest.approx(exact)
    assert [row["verdict"] for row in rows] == ["better"] * 2
    assert converged["verdict"] == "undecided"


def test_an_axis_that_is_tied_to_the_method_goes_with_it(tmp_path):
    spec = """problem.kind = "gaussian"
    grid = { seeds = 4, K = [1, 4], batch = [1, 4], T = 100, where = "K * batch == 4" }"""
    (row,) = answer("compare", sweep(tmp_path, spec), "--by", "k")["comparisons"]
    assert (row["value"], row["at"]["batch"], row["baseline_at"]) == (4, 1, {"batch": 4})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--by", "metod"], 'did you mean "method"'),
        (["--by", "T"], "other than T and seed"),
        (["--by", "method", "--baseline", "c"], 'no run has method = "c"'),
        (["--by", "method", "--tune", "method"], "the same axis"),
        (["--by", "method", "--where", "method == 'a'"], "two or more values"),
        (["--by", "method", "--json", "--format", "csv"], "excludes"),
    ],
)
def test_bad_requests_are_refused(tmp_path, options, cause):
    file = imported(tmp_path, grid(method=["a", "b"], T=[10], seed=range(3)).assign(loss=1))
    assert cause in run("compare", file, *options, expect=2).stderr


def test_a_real_rule_that_draws_more_is_taken_earlier_in_its_run(tmp_path):
    spec = """problem.kind = "gaussian"
    method = { schedule = "constant", step = 0.001 }
    grid = { seeds = 8, batch = [100, 200], T = 1000 }"""
    options = ["--by", "batch", "--metric", "distance"]
    file = sweep(tmp_path, spec)
    assert "unequal samples" in run("compare", file, *options).stderr
    (row,) = answer("compare", file, *options, "--equal", "samples")["comparisons"]
    # The distance falls as 0.999^2t, and the larger batch has taken half of the steps.
    assert row["samples"] == 100_000
    assert row["ratio"]["value"] == pytest.approx(0.999**-1000, rel=0.02)
