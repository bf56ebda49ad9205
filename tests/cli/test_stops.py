"""Runs that will not end: a plug-in that loops for ever, and a T that was mistyped."""

import os
import signal
from pathlib import Path

import pytest

from program import BUILD, mpirun, run, started, status

DRIFT = ["--set", f"problem.kind={BUILD}/tests/cli/libdrift_plugin.so", "--set", "grid.seeds=1"]
RUN = ["run", "g.toml", "-o", "a.h5"]
LOOPING = [*RUN, *DRIFT, "--set", "grid.epsilon=[0,0.5]", "--stop-timeout", "0.5s"]
NAMED = "the run with epsilon = 0.5, K = 1, T = 10 and seed 0 did not stop within 0.5 s"


def looping_in(place):
    return {**os.environ, "DRIFT_LOOPS": place}


@pytest.mark.parametrize("launcher", [[], mpirun(2)], ids=["alone", "mpirun"])
def test_a_time_limit_ends_a_job_whose_plugin_loops(launcher):
    options = {"launcher": launcher, "env": looping_in("sample"), "timeout": 60}
    assert NAMED in run(*LOOPING, "--time-limit", "2s", expect=75, **options).stderr
    assert (status("a.h5")["done"], status("a.h5")["pending"]) == (1, 1)
    assert not Path("a.h5.lock").exists()


@pytest.mark.parametrize(
    ("place", "number", "message"),
    [("sample", signal.SIGINT, NAMED), ("constructor", signal.SIGTERM, "still being prepared")],
)
def test_a_signal_ends_a_job_whose_plugin_loops(directory, place, number, message):
    log = directory / "log"
    with started(*LOOPING, log=log, until="looping", env=looping_in(place)) as process:
        process.send_signal(number)
        assert process.wait(30) == 75
    assert message in log.read_text()


@pytest.mark.parametrize("limit", ["", "1:99:99", "1:60", "1-24:00:00"])
def test_a_time_limit_that_is_no_time_is_refused(limit):
    assert "--time-limit must be" in run(*RUN, "--time-limit", limit, expect=2).stderr


def test_the_first_field_of_a_time_limit_may_be_large():
    run(*RUN, "--time-limit", "100:59:59")


def test_runs_with_a_mistyped_T_can_be_withdrawn_and_asked_for_again():
    mistyped = ["--set", "grid.T=[1e11,1e12]", "--time-limit", "0.2s"]
    run(*RUN)
    run(*RUN, *mistyped, expect=75)
    assert "4 pending or failed runs" in run(*RUN).stderr
    assert "`perfsweep withdraw a.h5`" in run(*RUN).stderr
    assert "perfsweep withdraw" in run("status", "a.h5").stdout

    for condition in ("", "TT > 1"):
        run("withdraw", "a.h5", "--where", condition, expect=2)
    assert "withdrew 2 " in run("withdraw", "a.h5", "--where", "T == 1e11").stderr
    assert "withdrew 2 " in run("withdraw", "a.h5").stderr
    after = status("a.h5")
    assert (after["done"], after["not_requested"], after["progress"]) == (2, 4, 1)
    assert not Path("a.h5.snapshots").exists()
    assert "withdraw" not in run(*RUN).stderr

    run(*RUN, *mistyped, expect=75)
    assert status("a.h5")["pending"] == 4


def test_failed_runs_can_be_withdrawn():
    throwing = {**os.environ, "DRIFT_THROWS": "1"}
    run(*RUN, *DRIFT, "--set", "grid.epsilon=[0,0.5]", env=throwing, expect=1)
    run("withdraw", "a.h5")
    after = status("a.h5")
    assert (after["done"], after["not_requested"], after["failures"]) == (1, 1, [])
