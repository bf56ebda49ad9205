"""Tables of runs whose values are known formulas, and the program's answers about them."""

import itertools
import json

import pandas as pd

from program import run

STEPS = [2.0**power for power in range(-6, 6)]


def grid(**axes):
    return pd.DataFrame(itertools.product(*axes.values()), columns=list(axes))


def imported(directory, frame, *options, name="runs"):
    frame.to_csv(directory / f"{name}.csv", index=False, na_rep="nan")
    run("import", directory / f"{name}.csv", "-o", directory / f"{name}.h5", *options)
    return directory / f"{name}.h5"


def answer(*arguments, expect=0):
    return json.loads(run(*arguments, "--json", expect=expect).stdout)
