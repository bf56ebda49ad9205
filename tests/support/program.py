"""What the Python tests share: the program under test, which CTest names in PERFSWEEP."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2]
PROGRAM = Path(os.environ["PERFSWEEP"])
BUILD = Path(os.environ["PERFSWEEP_BUILD_DIR"])


def run(*arguments, expect=0, program=PROGRAM, **options):
    result = subprocess.run(
        [program, *arguments], capture_output=True, text=True, check=False, **options
    )
    assert result.returncode == expect, result.stderr
    return result


def status(file):
    return json.loads(run("status", file, "--json").stdout)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def require(available, what):
    """Skips the test without `what`, unless every test must run."""
    if not available:
        end = pytest.fail if os.environ.get("PERFSWEEP_REQUIRE_ALL_TESTS") else pytest.skip
        end(f"this test needs {what}")


def sweep(directory, spec, *options, expect=0):
    """Runs a spec, given as text, and returns the result file."""
    (directory / "spec.toml").write_text(spec, encoding="utf-8")
    run("run", directory / "spec.toml", "-o", directory / "sweep.h5", *options, expect=expect)
    return directory / "sweep.h5"
