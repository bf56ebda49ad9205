"""Runs the perfsweep program: the one that PERFSWEEP names, or else the one on PATH."""

import os
import shutil
import subprocess

from .errors import BadInputError


def output_of(command: str, *arguments: str) -> str:
    program = shutil.which(os.environ.get("PERFSWEEP") or "perfsweep")
    if program is None:
        raise FileNotFoundError("put the perfsweep program on PATH, or set PERFSWEEP to its path")
    result = subprocess.run(
        [program, command, *arguments],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    # A violated claim or a failed run ends with status 1, and still has its answer.
    if result.returncode in (0, 1) and result.stdout:
        return result.stdout
    message = result.stderr.strip().removeprefix("perfsweep: ")
    if result.returncode == 2:
        raise BadInputError(message)
    raise OSError(message or f"`perfsweep {command}` ended with status {result.returncode}")
