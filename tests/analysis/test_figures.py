"""What the figures draw, against closed forms and the program's own JSON."""

import io

import matplotlib as mpl
import numpy as np
import pytest

import perfsweep
from perfsweep import figures, words
from perfsweep.bands import mean_and_band
from program import sweep


def lines(axes, label=None):
    """The points of each line with a role's label. A plain mean has none."""
    return [
        np.array(line.get_data(), dtype=float)
        for line in axes.lines
        if (line.get_label() == label if label else line.get_label().startswith("_"))
    ]


def texts(figure):
    found = figure.findobj(mpl.text.Text)
    return " ".join(" ".join(text.get_text().split()) for text in found)


@pytest.mark.parametrize(
    ("positive", "seeds", "least"), [(False, 3, 0.94), (True, 8, 0.88), (True, 32, 0.92)]
)
def test_bands_cover_the_true_mean(positive, seeds, least):
    # At a plateau g is a squared normal, the most skewed thing that a figure averages.
    normal = np.random.default_rng(1).normal(size=(seeds, 20000))
    _, low, high = mean_and_band(normal**2 if positive else normal + 1, positive=positive)
    assert least < np.mean((low <= 1) & (high >= 1)) < 0.96


def test_the_band_of_huge_values_is_finite():
    _, low, high = mean_and_band(np.array([1e200, 2e200, 3e200]), positive=False)
    assert (low, high) == pytest.approx((2e200 - 2.4841e200, 2e200 + 2.4841e200), rel=1e-3)


def test_a_trace_follows_the_closed_form_within_its_band(gaussian):
    (axes,) = figures.trace(perfsweep.load(gaussian).sel(epsilon=0.5), "sps").axes
    ((t, g),) = lines(axes)
    rho = 1 - 0.25 * 0.5
    variance = 0.25**2 * (1 - rho ** (2 * t)) / (1 - rho**2)
    truth = 0.25 * (4 * rho ** (2 * t) + variance)
    assert t[-1] == 2000
    np.testing.assert_allclose(g, truth, rtol=0.4)
    (band,) = axes.collections[0].get_paths()
    assert band.contains_points(np.column_stack([t, truth])[1:-1]).mean() > 0.8


def test_a_diverged_cell_ends_at_a_mark_and_leaves_the_others_readable(gaussian):
    figure = figures.trace(perfsweep.load(gaussian), "sps")
    (axes,) = figure.axes
    assert np.isnan(lines(axes)[2][1, -1])
    assert "diverged in 1 of 3 cells" in texts(figure)
    assert axes.get_ylim()[1] < 10
    assert lines(axes, "a seed diverges")[0][1, 0] == axes.get_ylim()[1]


def test_unfinished_runs_are_left_out_and_said_to_be(ring):
    data = perfsweep.load(ring).sel(epsilon=0.2, K=1).load()
    data["status"][-1, :] = 0
    data["status"][-2, 5:] = 0
    figure = figures.trace(data, "sps")
    ((t, g),) = lines(figure.axes[0])
    assert t[-1] == data["T"][-2]
    assert g[-1] == pytest.approx(float(data["sps"][-2, :5, -1].mean()))
    assert "Not all 8 seeds have finished" in texts(figure)


def test_the_rate_is_the_programs_fit_under_the_tighter_bound(ring):
    data = perfsweep.load(ring)
    (axes,) = figures.rate(data.sel(epsilon=0.2, K=1)).axes
    (rate,) = [r for r in perfsweep.fit(data)["rates"] if r["at"] == {"epsilon": 0.2, "K": 1}]
    scale, exponent, floor = (rate[key]["value"] for key in ("scale", "exponent", "floor"))
    ((x, fitted),) = lines(axes, "fit")
    np.testing.assert_allclose(fitted, scale * x**-exponent + floor)
    ((x, bound),) = lines(axes, "bound")
    greedy = (4 * 0.7 + 2 * 0.5) / np.sqrt(x) + 4 * 0.2 * (np.sqrt(0.5) + 0.2)
    np.testing.assert_allclose(bound, greedy)


def test_a_geometric_fit_is_drawn_through_the_closed_form(tmp_path):
    spec = """problem.kind = "gaussian"
    method = { batch = "full", schedule = "constant", step = 0.1 }
    grid = { epsilon = 0.5, T = [3, 10, 30, 100] }"""
    (axes,) = figures.rate(perfsweep.load(sweep(tmp_path, spec)), "distance").axes
    ((x, fitted),) = lines(axes, "fit")
    np.testing.assert_allclose(fitted, 4 * 0.95 ** (2 * x))


def test_a_violated_custom_bound_is_drawn_and_marked(ring):
    data = perfsweep.load(ring).sel(epsilon=0.4, K=1)
    (axes,) = figures.rate(data, verdicts=perfsweep.verify(ring, bound="epsilon / 10")).axes
    np.testing.assert_allclose(lines(axes, "custom bound")[0][1], [0.04] * 5)
    assert len(lines(axes, "bound violated")[0][0]) == 5


def test_the_rings_floor_and_plateau_are_epsilon_squared(ring, tmp_path):
    # Two decades of T are too few to tell the smallest floor from a slow fall.
    three_decades = 'grid.T={ from = 100, to = 1e5, count = 7, scale = "log" }'
    spec = (ring.parent / "spec.toml").read_text()
    data = perfsweep.load(sweep(tmp_path, spec, "--set", three_decades))
    floors = lines(figures.floor(data).axes[0], "floor found")
    plateaus = lines(figures.plateau(data).axes[0])
    assert len(floors) == len(plateaus) == 2
    for epsilon, y in floors + plateaus:
        assert epsilon.tolist() == [0.1, 0.2, 0.4]
        np.testing.assert_allclose(y, epsilon**2, rtol=0.15)


def test_samples_needed_match_the_closed_form_and_mark_what_is_not_reached(ring):
    (axes,) = figures.samples_needed(perfsweep.load(ring).sel(K=1), level=0.1).axes
    ((epsilon, samples),) = lines(axes)
    # g = ε² + exp(−2t/√T), and the first checkpoint past the level is at most a quarter later.
    exact = 2 * -np.log(0.1 - epsilon[:2] ** 2) * np.sqrt(1e5) / 2
    assert (samples[:2] > 0.9 * exact).all()
    assert (samples[:2] < 1.35 * exact).all()
    assert np.isnan(samples[2])
    assert lines(axes, "not reached by then")[0][1, 2] == 2e5


def test_accuracy_stands_beside_the_majority_rate(linear):
    data = perfsweep.load(linear).sel(loss="logistic", batch=1, K=1, epsilon=0)
    (axes,) = figures.trace(data, "test_accuracy", "samples").axes
    assert lines(axes, "majority rate")[0][1, 0] == data["test_majority_rate"].item()


def test_a_large_grid_is_thinned_with_a_note(tmp_path):
    spec = """
    [problem]
    kind = "gaussian"
    [grid]
    seeds = 2
    epsilon = { from = 0, to = 0.9, count = 10 }
    K = { from = 1, to = 14, count = 14 }
    T = 10
    """
    figure = figures.trace(perfsweep.load(sweep(tmp_path, spec)))
    assert [len(lines(axes)) for axes in figure.axes] == [10] * 12
    assert "Only 12 of 14 panels" in texts(figure)


def test_axes_tied_by_where_stay_one_curve_and_flags_are_words(tmp_path):
    spec = """
    [problem]
    kind = "linear"
    [data]
    rows = 50
    [grid]
    seeds = 2
    intercept = [false, true]
    K = [1, 2, 4]
    batch = [1, 2, 4]
    where = "K * batch == 4"
    T = 10
    """
    figure = figures.plateau(perfsweep.load(sweep(tmp_path, spec)), "K")
    (axes,) = figure.axes
    assert [K.tolist() for K, _ in lines(axes)] == [[1, 2, 4]] * 2
    assert "$K$ (and with it batch)" in texts(figure)
    assert "intercept = true" in texts(figure)


def test_the_split_shows_both_stopping_times(stability):
    data = perfsweep.load(stability).sel(rows=20)
    (axes,) = figures.risk_split(data).axes
    stopping = perfsweep.fit(stability)["stability"][0]["stopping"]
    assert lines(axes, "best stop, by the data")[0][0, 0] == stopping["from_data"]["value"]
    assert lines(axes, "best stop, by the bounds")[0][0, 0] == stopping["from_bounds"]
    gap = data["generalisation_gap"].mean("seed").values.ravel()[-1]
    assert lines(axes, "generalisation gap")[0][1, -1] == pytest.approx(gap)


def test_the_twins_distance_is_drawn_against_rows_under_its_bound(stability):
    (axes,) = figures.scaling(perfsweep.load(stability), "twin_distance", "rows").axes
    ((rows, distance),), ((_, bound),) = lines(axes, "measured"), lines(axes, "bound")
    assert rows.tolist() == [20, 40, 80]
    assert (distance < bound).all()


def test_names_from_a_users_files_stay_text(linear):
    name, values = r"cost in $ per \frac{$", [r"_$\undefined$", r"a\$b$ <b>"]
    data = perfsweep.load(linear).sel(batch=1, K=1, epsilon=0).assign_coords(loss=values)
    figure = figures.trace(data.rename(risk=name), name)
    image = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(image, format="svg")
    svg = " ".join(image.getvalue().split())
    for text in (name, r"_$\undefined$", r"a\$b$ &lt;b&gt;"):
        assert f">{text}</text>" in svg


def test_numbers_are_spelled_briefly():
    values = [0.1, 2.0, 1e6, 316228, 1e-7, 0.021544346, "full", True, [0, 1.5]]
    spelled = ["0.1", "2", "1e6", "316228", "1e-7", "0.021544", "full", "true", "[0, 1.5]"]
    assert [words.setting(value) for value in values] == spelled
