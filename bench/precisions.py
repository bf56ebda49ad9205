"""Runs the shipped jobs in both precisions, and lists the findings that differ.

python3 bench/precisions.py build/bin/perfsweep [JOB]...
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

JOBS = Path(__file__).resolve().parent.parent / "jobs"


def findings(job: Path, precision: str) -> tuple[Any, Any]:
    """The rates of `fit`, and the claims of `verify`."""

    def perfsweep(*arguments: object) -> str:
        command = [sys.argv[1], *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode > 1:
            sys.exit(result.stderr)
        return result.stdout

    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "sweep.h5")
        perfsweep("run", job, "-o", file, "--set", f'method.precision="{precision}"')
        fit, verify = (json.loads(perfsweep(name, file, "--json")) for name in ("fit", "verify"))
    return fit["rates"], verify["claims"]


def compare(job: Path) -> None:
    (rates, claims), (single_rates, single_claims) = (
        findings(job, p) for p in ("double", "single")
    )
    pairs = list(zip(rates, single_rates, strict=True))
    shifts = [
        abs(double["exponent"]["value"] - single["exponent"]["value"])
        for double, single in pairs
        if double["exponent"] and single["exponent"] and double["shape"] == single["shape"]
    ]
    print(f"{job.stem}: {len(pairs)} curves; exponents move by up to {max(shifts, default=0):.1g}")
    for double, single in pairs:
        for key in ("shape", "floor_verdict"):
            if double[key] != single[key]:
                print(f"  at {double['at']}: {key} {double[key]} becomes {single[key]}")
    for double, single in zip(claims, single_claims, strict=True):
        if double["verdict"] != single["verdict"]:
            print(f"  {double['name']}: {double['verdict']} becomes {single['verdict']}")
    sys.stdout.flush()


if __name__ == "__main__":
    for job in [Path(name) for name in sys.argv[2:]] or sorted(JOBS.glob("*.toml")):
        compare(job)
