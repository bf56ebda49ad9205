"""The files that release 0.1.0 wrote, which pin.sh made."""

import lzma
import shutil
import subprocess
from pathlib import Path

import pytest

from program import BUILD

PINNED = Path(__file__).parent / "0.1.0"


@pytest.fixture
def release(tmp_path):
    """A copy of the release's specs and JSON, with its result files unpacked in results/."""
    copy = shutil.copytree(PINNED, tmp_path / "release")
    for packed in (copy / "results").iterdir():
        packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
    return copy


@pytest.fixture(scope="session")
def rebuilt_coin(tmp_path_factory):
    """The build directory of the release's example plug-in, compiled against today's headers."""
    build = tmp_path_factory.mktemp("coin")
    for options in (
        ["-S", PINNED / "coin", "-B", build, f"-Dperfsweep_DIR={BUILD}"],
        ["--build", build],
    ):
        subprocess.run(["cmake", *options], check=True)
    return build
