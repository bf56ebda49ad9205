"""A program that was written against a release's JSON, CSV, headers or Python keeps working."""

import csv
import inspect
import json

import pytest
from released_runs import assert_same_runs

import perfsweep
from program import run

RING = "results/ring.reference.h5"
COMMANDS = {
    "plan": ["plan", "ring.toml"],
    "status": ["status", RING],
    "fit": ["fit", RING],
    "fit-twins": ["fit", "results/table.portable.h5", "--metric", "twin_distance"],
    "verify": ["verify", RING, "--bound", "1 / sqrt(T) + epsilon"],
}

PARAMETERS = {
    perfsweep.load: "file",
    perfsweep.status: "data",
    perfsweep.fit: "data metric",
    perfsweep.verify: "data claims bound",
    perfsweep.report: "file output * figures level claims bound",
    perfsweep.figures.rate: "data metric verdicts * bounds",
    perfsweep.figures.scaling: "data metric against verdicts",
    perfsweep.figures.floor: "data against",
    perfsweep.figures.risk_split: "data",
    perfsweep.figures.trace: "data variable against",
    perfsweep.figures.passes: "data",
    perfsweep.figures.plateau: "data against",
    perfsweep.figures.samples_needed: "data level against",
}


def fields(value, path=""):
    """Each field's path with its JSON type. The items of a list share a path, and null has none."""
    if isinstance(value, dict):
        return {field for key, item in value.items() for field in fields(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {field for item in value for field in fields(item, f"{path}[]")}
    if value is None:
        return set()
    return {(path, "number" if type(value) in (int, float) else type(value).__name__)}


def released_and_current(release, name):
    released = json.loads((release / f"json/{name}.json").read_text())
    return released, json.loads(run(*COMMANDS[name], "--json", cwd=release).stdout)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_json_keeps_every_field_and_its_type(release, name):
    released, current = released_and_current(release, name)
    assert fields(released) - fields(current) == set()


def test_status_says_the_same_of_a_released_file(release):
    released, current = released_and_current(release, "status")
    spec, spec_now = released.pop("spec"), current["spec"]
    assert {key: current[key] for key in released} == released
    assert spec_now["grid"] == spec["grid"]
    assert {key: spec_now["settings"][key] for key in spec["settings"]} == spec["settings"]


def test_means_and_bounds_keep_their_values(release):
    def numbers(verdicts, claim):
        cells = next(found for found in verdicts["claims"] if found["name"] == claim)["cells"]
        return [number for cell in cells for number in (cell["mean"]["value"], cell["bound"])]

    released, current = released_and_current(release, "verify")
    for claim in ("greedy", "lazy", "custom"):
        assert numbers(current, claim) == pytest.approx(numbers(released, claim), rel=1e-12)


def test_export_keeps_its_columns_and_values(release):
    released = csv.DictReader((release / "json/export.csv").read_text().splitlines())
    printed = run("export", "results/table.portable.h5", cwd=release).stdout
    assert list(csv.DictReader(printed.splitlines())) == list(released)


@pytest.mark.parametrize("function", PARAMETERS, ids=lambda function: function.__name__)
def test_a_python_function_takes_its_released_arguments(function):
    by_position, _, by_name = PARAMETERS[function].partition("*")
    signature = inspect.signature(function)
    names = by_position.split()
    assert list(signature.parameters)[: len(names)] == names
    signature.bind(*names, **dict.fromkeys(by_name.split()))


def test_the_released_example_plugin_builds_and_gives_its_bits(release, rebuilt_coin):
    (release / "coin/build").symlink_to(rebuilt_coin)
    run("run", "coin.toml", "-o", "new.h5", cwd=release)
    assert_same_runs(release / "new.h5", release / "results/coin-at-the-end.h5")
