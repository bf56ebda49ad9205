import shutil

import pytest
from decided import RING, decide


@pytest.fixture(scope="session")
def ring(tmp_path_factory):
    """Decided by one process, without a stop."""
    return decide(tmp_path_factory.mktemp("ring") / "ring.h5", RING)


@pytest.fixture
def copy(ring, tmp_path):
    return shutil.copy(ring.file, tmp_path / "copy.h5")
