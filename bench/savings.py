"""Counts the steps of `decide`, and those of the smallest uniform grid that settles as much.

    python3 bench/savings.py build/bin/perfsweep

The exit status is 1 if `decide` takes more than a third.
"""

import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

# The floor of `ring` is ε², so each halving of ε takes a T that is 16 times as large.
EPSILON = [0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8]
ALL_T: list[int] = [first * 10**power for power in range(1, 8) for first in (1, 3)]
ALL_SEEDS = [4, 5, 7, 10, 14, 20, 28, 40, 56, 80, 112, 160, 224, 320, 448, 640, 896, 1280]
TOLERANCE = 0.05


def perfsweep(*arguments: object) -> str:
    command = [sys.argv[1], *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def new_sweep(directory: Path, seeds: int, T: list[int]) -> list[object]:
    spec, file = directory / "spec.toml", directory / "sweep.h5"
    spec.write_text(f'problem.kind = "ring"\n[grid]\nseeds = {seeds}\nT = {T}\nepsilon = {EPSILON}')
    file.unlink(missing_ok=True)
    return [spec, "-o", file]


def run_uniformly(sweep: list[object], _seeds: int, _T: int) -> None:
    perfsweep("run", *sweep)


def run_to_be_confirmed(sweep: list[object], seeds: int, T: int) -> None:
    """At its limits `decide` adds nothing. Another metric's floor must predict the last decade."""
    perfsweep("decide", *sweep, "--metric", "risk", "--max-seeds", seeds, "--max-T", T)


def is_settled(rate: dict[str, Any]) -> bool:
    if rate["floor_verdict"] == "undecided" or rate["exponent"] is None:
        return False
    return bool(rate["exponent"]["high"] - rate["exponent"]["low"] <= 2 * TOLERANCE)


def smallest_grid(directory: Path, run: Callable[[list[object], int, int], None]) -> int:
    grids = [(seeds, ALL_T[:count]) for seeds, count in itertools.product(ALL_SEEDS, range(4, 15))]
    for seeds, T in sorted(grids, key=lambda grid: grid[0] * sum(grid[1])):
        sweep = new_sweep(directory, seeds, T)
        run(sweep, seeds, T[-1])
        fit = json.loads(perfsweep("fit", sweep[-1], "--metric", "sps_mean", "--json"))
        if all(map(is_settled, fit["rates"])):
            steps = len(EPSILON) * seeds * sum(T)
            print(f"{seeds} seeds and T up to {T[-1]}: {steps:.3g} steps", flush=True)
            return steps
    sys.exit("no uniform grid settles every curve")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        answer = json.loads(perfsweep("decide", *new_sweep(directory, 4, ALL_T[:4]), "--json"))
        print(f"decide: {answer['rounds']} rounds, {answer['steps']:.3g} steps")
        print("A uniform grid whose floors are not confirmed: ", end="")
        smallest_grid(directory, run_uniformly)
        print("A uniform grid whose floors are confirmed: ", end="")
        steps = smallest_grid(directory, run_to_be_confirmed)
    sys.exit(not answer["settled"] or answer["steps"] > steps / 3)


if __name__ == "__main__":
    main()
