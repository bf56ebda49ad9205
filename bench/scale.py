"""How the cost of tiny runs grows with their number: python3 bench/scale.py build/bin/perfsweep."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SPEC = '[problem]\nkind = "gaussian"\n[grid]\nepsilon = [0, 0.5]\nT = 10\n'


def main_thread_seconds(pid: int) -> float:
    """The processor time of the thread that hands out runs and writes them."""
    return int(Path(f"/proc/{pid}/task/{pid}/schedstat").read_text().split()[0]) / 1e9


def measure(program: str, runs: int, checkpoints: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        spec, result = Path(folder, "spec.toml"), Path(folder, "out.h5")
        spec.write_text(f"{SPEC}seeds = {runs // 2}\n[record]\ncheckpoints = {checkpoints}\n")
        began = time.perf_counter()
        process = subprocess.Popen([program, "run", spec, "-o", result], stderr=subprocess.DEVNULL)
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        seconds = time.perf_counter() - began
        busy = main_thread_seconds(process.pid)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"the sweep of {runs} runs failed")
        megabytes = result.stat().st_size / 1e6
    print(
        f"| {runs:,} | {checkpoints} | {megabytes:.0f} MB | {seconds:.2f} s "
        f"| {1e6 * seconds / runs:.1f} µs | {usage.ru_maxrss / 1024:.0f} MB "
        f"| {megabytes / busy:.0f} MB/s |"
    )


def main() -> None:
    print("| Runs | Checkpoints | File | Time | A run | Memory | Coordinator's write rate |")
    print("|---|---|---|---|---|---|---|")
    for runs, checkpoints in [(100_000, 11), (1_000_000, 11), (100_000, 64), (1_000_000, 64)]:
        measure(sys.argv[1], runs, checkpoints)


if __name__ == "__main__":
    main()
