#!/bin/bash
# Runs pytest under the first Python that has the packages, or exits 77, which CTest shows as skipped.
set -euo pipefail
top=$(realpath "$(dirname "$0")/../..")
export PYTHONPATH=$top/analysis:$top/tests/support${PYTHONPATH:+:$PYTHONPATH} PYTHONDONTWRITEBYTECODE=1

for python in "${PERFSWEEP_PYTHON:-python3}" "${PERFSWEEP_PYTHON:-/usr/bin/python3}"; do
  if "$python" -c "import pytest, netCDF4, nbclient, perfsweep.page, perfsweep.sweeps" 2>/dev/null; then
    exec "$python" -m pytest -p no:cacheprovider -ra "$@"
  fi
done
echo "These tests need a Python with pytest, netCDF4, nbclient, ipykernel and the packages of analysis/pyproject.toml."
[[ -z ${PERFSWEEP_REQUIRE_ALL_TESTS:-} ]] || exit 1
exit 77
