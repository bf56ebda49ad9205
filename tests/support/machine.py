"""The kernels that this machine can run."""

import re
import tempfile

from program import SOURCE, run

# The refusal of an unknown kernel lists the others, from the reference to the best.
with tempfile.TemporaryDirectory() as _directory:
    _refusal = run(
        "run", SOURCE / "jobs/ring.toml", "-o", "a.h5", "--kernel", "?", cwd=_directory, expect=2
    )
KERNELS = re.findall(r"reference|portable|sse4|avx2|avx512|neon", _refusal.stderr)
