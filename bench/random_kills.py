"""Kills a rank of a sweep at random, again and again, and checks that no finished run is lost.

/usr/bin/python3 bench/random_kills.py build/bin/perfsweep 500
"""

import contextlib
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

SPEC = """[problem]
kind = "ring"
[record]
checkpoints = 8
[grid]
epsilon = [0.1, 0.2]
T = [10, 300, 3e4]
where = "T < 1e4 || seed < 40"
"""
SEEDS = (300, 600)
LAUNCHER = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-np", "2", "--mca", "pml", "ob1"]
LAUNCHER += ["--mca", "odls_base_sigkill_timeout", "0"]
Runs = dict[tuple[int, ...], int]


def finished_runs(path: Path) -> Runs:
    """A hash of each finished run's bits, by its place. An extension only appends seeds."""
    if not path.exists():
        return {}
    with h5py.File(path, "r") as file:
        done = file["status"][...] == 1
        arrays = [file[name][...][done] for name in file.attrs["run_variables"].split()]
    records = np.column_stack(arrays)
    places = np.argwhere(done).tolist()
    return {tuple(at): hash(row.tobytes()) for at, row in zip(places, records, strict=True)}


def ranks_of(launcher: subprocess.Popen[bytes]) -> list[int]:
    lists = Path(f"/proc/{launcher.pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def is_writing(launcher: subprocess.Popen[bytes]) -> bool:
    """Whether the coordinator has the lock file open, which it has once MPI has started."""
    with contextlib.suppress(OSError):
        files = [file for rank in ranks_of(launcher) for file in Path(f"/proc/{rank}/fd").iterdir()]
        return any(file.readlink().name.endswith(".h5.lock") for file in files)
    return False


def run_and_kill(command: list[str], chance: random.Random) -> bool:
    """False if the sweep ended first."""
    launcher = subprocess.Popen(
        LAUNCHER + command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while launcher.poll() is None and not is_writing(launcher):
        time.sleep(0.002)
    # Even in log time, so that the short making of a file is hit as well as the commits.
    time.sleep(0.8 * 10 ** -chance.uniform(0, 2.5))
    with contextlib.suppress(OSError, IndexError):
        os.kill(chance.choice(ranks_of(launcher)), signal.SIGKILL)
    status = launcher.wait(timeout=60)
    if status not in (0, 128 + signal.SIGKILL):
        sys.exit(f"mpirun ended with status {status}")
    return status != 0


def main() -> None:
    program, wanted = sys.argv[1], int(sys.argv[2])
    chance = random.Random()
    kills = sweeps = 0
    with tempfile.TemporaryDirectory() as folder:
        spec, result = Path(folder, "spec.toml"), Path(folder, "out.h5")
        spec.write_text(SPEC)
        run = [program, "run", str(spec), "-o", str(result), "--snapshot-every", "20ms", "--set"]
        subprocess.run([*run, f"grid.seeds={SEEDS[-1]}"], check=True, capture_output=True)
        expected = finished_runs(result)
        while kills < wanted:
            result.unlink()
            before: Runs = {}
            for seeds in SEEDS:
                killed = True
                while killed:
                    killed = run_and_kill([*run, f"grid.seeds={seeds}"], chance)
                    kills += killed
                    after = finished_runs(result)
                    if not before.items() <= after.items() <= expected.items():
                        sys.exit(f"kill {kills} lost or spoiled a finished run")
                    before = after
            if before != expected:
                sys.exit(f"sweep {sweeps} ended with other bits")
            sweeps += 1
    print(f"{kills} kills in {sweeps} sweeps: nothing lost, and each ended with the same bits")


if __name__ == "__main__":
    main()
