"""Real result files, made once by the program."""

import pytest

from program import sweep

RING = """
[problem]
kind = "ring"
[method]
batch = 2
[grid]
seeds = 8
epsilon = [0.1, 0.2, 0.4]
K = [1, 2]
T = { from = 1e3, to = 1e5, count = 5, scale = "log" }
"""

# ε = 3 diverges at both T.
GAUSSIAN = """
[problem]
kind = "gaussian"
[method]
schedule = "constant"
step = 0.25
[grid]
seeds = 200
epsilon = [0, 0.5, 3]
T = [1000, 2000]
"""

LINEAR = """
[problem]
kind = "linear"
[data]
rows = 50
dimension = 3
[grid]
seeds = 1
epsilon = [0, 1]
K = [1, 4]
T = 100
batch = [1, 4, "full"]
loss = ["sigmoid", "logistic"]
"""

STABILITY = """
[problem]
kind = "linear"
loss = "logistic"
[data]
flip = 0.3
sampling = "multiple-passes"
[method]
schedule = "constant"
step = 0.1
radius = 20
[record]
twin = true
[grid]
seeds = 24
rows = [20, 40, 80]
T = 1000
"""


@pytest.fixture(scope="session")
def ring(tmp_path_factory):
    return sweep(tmp_path_factory.mktemp("ring"), RING)


@pytest.fixture(scope="session")
def gaussian(tmp_path_factory):
    return sweep(tmp_path_factory.mktemp("gaussian"), GAUSSIAN)


@pytest.fixture(scope="session")
def linear(tmp_path_factory):
    return sweep(tmp_path_factory.mktemp("linear"), LINEAR)


@pytest.fixture(scope="session")
def stability(tmp_path_factory):
    return sweep(tmp_path_factory.mktemp("stability"), STABILITY)
