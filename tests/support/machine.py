"""What this machine offers the program: its kernels, and mpirun."""

import os
import re
import tempfile

from program import PROGRAM, SOURCE, run

# The refusal of an unknown kernel lists the others, from the reference to the best.
with tempfile.TemporaryDirectory() as _directory:
    _refusal = run(
        "run", SOURCE / "jobs/ring.toml", "-o", "a.h5", "--kernel", "?", cwd=_directory, expect=2
    )
KERNELS = re.findall(r"reference|portable|sse4|avx2|avx512|neon", _refusal.stderr)


def run_on_ranks(ranks, *arguments):
    as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    launch = ["--oversubscribe", "-np", str(ranks), PROGRAM]
    return run(*launch, *arguments, program="mpirun", env={**os.environ, **as_root})
