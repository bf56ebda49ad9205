"""The runs that `decide` picks depend on results alone, however it is stopped and started."""

import os
import random
import signal
import time
from pathlib import Path

import xarray as xr
from decided import RING, decide

from program import mpirun, run, started, status


def assert_same_contents(file, expected):
    with xr.open_dataset(file) as ours, xr.open_dataset(expected) as theirs:
        xr.testing.assert_identical(ours, theirs)


def kill_every_rank(launcher):
    for rank in Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split():
        os.kill(int(rank), signal.SIGKILL)
    launcher.wait()


def test_killed_at_random_and_resumed_on_other_ranks_it_ends_with_the_same_file(ring, tmp_path):
    file, chance = tmp_path / "killed.h5", random.Random(17)
    command = ["decide", ring.file.with_suffix(".toml"), "-o", file]
    rounds_at_kills = set()
    for ranks in [3, 1, 2, 4, 1, 2]:
        with started(*command, log=tmp_path / "log", until="round", launcher=mpirun(ranks)) as job:
            time.sleep(chance.uniform(0, 0.1))
            if job.poll() is None:
                kill_every_rank(job)
        rounds_at_kills.add(len(status(file)["decide"]["rounds"]))
    assert len(rounds_at_kills) > 1
    assert decide(file, RING, launcher=mpirun(3)).answer == ring.answer
    assert_same_contents(file, ring.file)


def test_a_time_limit_ends_it_with_status_75_and_each_launch_gets_further(ring, tmp_path):
    file, limit = tmp_path / "stopped.h5", ["--time-limit", "0.001s"]
    steps = []
    for _ in range(3):
        assert not decide(file, RING, *limit, expect=75).answer["settled"]
        steps.append(status(file)["steps_done"])
    assert steps[0] < steps[1] < steps[2]
    assert decide(file, RING).answer == ring.answer
    assert_same_contents(file, ring.file)


def test_workers_wait_while_many_curves_are_fitted(tmp_path):
    spec = tmp_path / "many.toml"
    spec.write_text(
        'problem.kind = "ring"\nrecord.checkpoints = 32\n[grid]\nseeds = 4\n'
        "T = [3, 10, 30, 100]\nepsilon = { from = 0, to = 0.4, count = 3000 }\n"
    )
    options = ["--max-T", "100", "--max-seeds", "10", "--worker-timeout", "1s"]
    result = run("decide", spec, "-o", tmp_path / "many.h5", *options, launcher=mpirun(3))
    assert "round 2" in result.stderr
    assert "silent" not in result.stderr
    assert [launch["ranks"] for launch in status(tmp_path / "many.h5")["launches"]] == [3]
