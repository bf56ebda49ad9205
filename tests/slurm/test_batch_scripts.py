"""The shipped batch scripts, through sbatch, on two nodes of a private SLURM (with-slurm.sh)."""

import os
import re
import subprocess
import time

import pytest
import xarray as xr

from program import PROGRAM, SOURCE, run, status, sweep, wait_until

pytestmark = pytest.mark.skipif(
    "PERFSWEEP_PRIVATE_SLURM" not in os.environ, reason="run these through with-slurm.sh"
)

SPEC = """
[problem]
kind = "gaussian"
[grid]
seeds = 4
epsilon = 0.5
T = [100, {T}]
"""
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",  # The two nodes are one machine, where shared memory would collide.
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def slurm(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


class Job:
    def __init__(self, script, spec, file, *arguments, sbatch=()):
        self.log = file.parent / "job.log"
        self.id = slurm(
            *["sbatch", "--parsable", f"--output={self.log}", *sbatch],
            *[SOURCE / "jobs" / "slurm" / script, spec, file, *arguments],
            cwd=file.parent,
            env=os.environ | ENVIRONMENT,
        ).strip()

    def field(self, name):
        """One value for each task of an array."""
        return re.findall(rf"\b{name}=(\S+)", slurm("scontrol", "show", "job", self.id))

    def finish(self):
        """Waits for the end, skipping the two minutes for which SLURM holds a requeued job."""

        def ended():
            queue = slurm("squeue", "--noheader", "--array", "--format=%i %r", "--jobs", self.id)
            for task in re.findall(r"(\S+) BeginTime", queue):
                time.sleep(1.1)  # A node refuses a job in the second that it ended it.
                subprocess.run(
                    ["scontrol", "update", f"jobid={task}", "StartTime=now"], check=False
                )
            return not queue

        wait_until(ended)
        print(self.log.read_text())
        return self.field("JobState")


def wait_until_running(file):
    wait_until(file.exists)
    time.sleep(0.3)


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    """Its long runs take a second each on this machine, so that a signal finds them in flight."""
    directory = tmp_path_factory.mktemp("slurm")
    before = os.times().children_user
    sweep(directory, SPEC.format(T=1e7), "--set", "grid.seeds=1")
    seconds_a_run = os.times().children_user - before
    path = directory / "my spec.toml"
    path.write_text(SPEC.format(T=round(1e7 / seconds_a_run)))
    return path


@pytest.fixture(scope="module")
def local(spec):
    run("run", spec, "-o", spec.with_suffix(".h5"))
    return spec.with_suffix(".h5")


@pytest.fixture
def file(tmp_path):
    (tmp_path / "my results").mkdir()
    yield tmp_path / "my results" / "a sweep.h5"
    slurm("scancel", "--partition=main")


def assert_same_bits(file, local):
    with xr.open_dataset(file) as ours, xr.open_dataset(local) as theirs:
        assert (theirs["status"] == 1).all()
        assert set(ours.variables) == set(theirs.variables)
        for name in theirs.variables:
            assert ours[name].values.tobytes() == theirs[name].values.tobytes(), name


@pytest.mark.parametrize("script", ["srun.sbatch", "mpirun.sbatch"])
def test_an_interrupted_job_requeues_and_ends_with_local_bits(script, spec, local, file):
    job = Job(script, spec, file)
    wait_until_running(file)
    assert job.field("NodeList") == ["n[1-2]"]
    # What the script's own --signal line sends before the time limit.
    to_shell = "--signal=B:USR1@" in (SOURCE / "jobs" / "slurm" / script).read_text()
    slurm("scancel", "--signal=USR1", *(["--batch"] if to_shell else []), job.id)

    assert job.finish() == ["COMPLETED"]
    assert job.field("Restarts") == ["1"]
    assert [(each["ranks"], each["threads"]) for each in status(file)["launches"]] == [(4, 2)] * 2
    assert_same_bits(file, local)


def test_an_array_requeues_one_task_and_merges_to_local_bits(spec, local, file):
    job = Job("array.sbatch", spec, file, "4", sbatch=["--array=1-3", "--cpus-per-task=1"])
    wait_until_running(file.parent / "a sweep.h5.parts" / "2-of-3.h5")
    slurm("scancel", "--signal=USR1", f"{job.id}_3")

    assert job.finish() == ["COMPLETED"] * 3
    assert dict(zip(job.field("ArrayTaskId"), job.field("Restarts"), strict=True)) == {
        "1": "0",
        "2": "0",
        "3": "1",
    }
    assert_same_bits(file, local)


@pytest.mark.parametrize("script", ["srun.sbatch", "mpirun.sbatch", "array.sbatch"])
def test_a_job_that_advances_nothing_is_not_requeued(script, spec, file, monkeypatch):
    # No run can finish, and the snapshots are lost after each launch.
    forgetful = file.parent / "forgetful perfsweep"
    forgetful.write_text(
        f'#!/bin/sh\n[ "$1" = status ] && rm -f "$2.snapshots"\nexec "{PROGRAM}" "$@"\n'
    )
    forgetful.chmod(0o755)
    monkeypatch.setenv("PERFSWEEP", str(forgetful))
    options = ["--set", "grid.T=1e12", "--time-limit", "0.1s"]
    seeds, sbatch = (["4"], ["--array=0"]) if script == "array.sbatch" else ([], [])
    job = Job(script, spec, file, *seeds, *options, sbatch=sbatch)
    assert job.finish() == ["FAILED"]
    assert job.field("Restarts") == ["0"]
    assert "Nothing advanced" in job.log.read_text()


def signal_a_rank(rank, signal, file, monkeypatch):
    """Has the job's rank send itself a signal once the sweep has begun."""
    wrapper = file.parent / "unlucky perfsweep"
    wrapper.write_text(
        f'#!/bin/sh\nif [ "$1" = run ] && [ "$SLURM_PROCID" = {rank} ]; then\n'
        f'  (until [ -e "$4" ]; do sleep 0.05; done; kill -{signal} $$) &\nfi\n'
        f'exec "{PROGRAM}" "$@"\n'
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("PERFSWEEP", str(wrapper))


@pytest.mark.parametrize("rank", [0, 3])
def test_a_killed_rank_ends_the_job_under_srun(rank, spec, file, monkeypatch):
    signal_a_rank(rank, "KILL", file, monkeypatch)
    job = Job("srun.sbatch", spec, file, "--set", "grid.T=1e12")
    assert job.finish() == ["FAILED"]
    assert status(file)["pending"] == 4


def test_a_frozen_worker_does_not_fail_a_finished_job(spec, local, file, monkeypatch):
    signal_a_rank(3, "STOP", file, monkeypatch)
    job = Job("srun.sbatch", spec, file, "--worker-timeout", "2s")
    assert job.finish() == ["COMPLETED"]
    assert "has been silent" in job.log.read_text()
    assert_same_bits(file, local)


def test_an_array_takes_more_seeds_than_fit_on_a_command_line(spec, file):
    options = ["--set", "grid.T=1", "--set", "record.checkpoints=2"]
    job = Job("array.sbatch", spec, file, "100000", *options, sbatch=["--array=0-1"])
    assert job.finish() == ["COMPLETED"] * 2
    assert status(file)["done"] == status(file)["spec"]["grid"]["seeds"] == 100_000


def test_a_cancelled_job_stays_cancelled(spec, file):
    job = Job("srun.sbatch", spec, file)
    wait_until_running(file)
    slurm("scancel", job.id)
    assert job.finish() == ["CANCELLED"]
    assert job.field("Restarts") == ["0"]


def test_a_refusal_ends_the_job_with_its_exit_status(spec, file):
    job = Job("mpirun.sbatch", spec, file, "--set", "problem.kind=unheard-of")
    assert job.finish() == ["FAILED"]
    assert job.field("ExitCode") == ["2:0"]


def test_separate_rank_zeros_are_refused_with_the_fix(spec, file):
    result = subprocess.run(
        ["srun", "--mpi=none", "--nodes=2", "--ntasks=2", PROGRAM, "run", spec, "-o", file],
        env=os.environ | ENVIRONMENT,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 2, result.stderr
    assert "--mpi=pmix" in result.stderr
    assert not file.exists()


@pytest.mark.parametrize("script", ["srun.sbatch", "mpirun.sbatch"])
def test_an_interrupted_decision_requeues_and_ends_as_a_local_one(script, file, monkeypatch):
    spec = file.with_suffix(".toml")
    spec.write_text('problem.kind = "ring"\n[grid]\nseeds = 4\nepsilon = [0, 0.4]\nT = [10, 100]')
    run("decide", spec, "-o", file.with_name("local.h5"))
    monkeypatch.setenv("PERFSWEEP_COMMAND", "decide")
    job = Job(script, spec, file)
    wait_until(file.exists)
    slurm("scancel", "--signal=USR1", *(["--batch"] if script == "mpirun.sbatch" else []), job.id)

    assert job.finish() == ["COMPLETED"]
    assert job.field("Restarts") == ["1"]
    assert [launch["ranks"] for launch in status(file)["launches"]] == [4, 4]
    with xr.open_dataset(file) as ours, xr.open_dataset(file.with_name("local.h5")) as local:
        xr.testing.assert_identical(ours, local)


def test_an_array_cannot_decide(spec, file, monkeypatch):
    monkeypatch.setenv("PERFSWEEP_COMMAND", "decide")
    job = Job("array.sbatch", spec, file, "4", sbatch=["--array=0"])
    assert job.finish() == ["FAILED"]
    assert "Use srun.sbatch or mpirun.sbatch" in job.log.read_text()
