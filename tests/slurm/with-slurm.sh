#!/bin/bash
# Runs a command inside a private SLURM cluster, or exits 77, which CTest shows as skipped.
set -euo pipefail
PATH=$PATH:/usr/sbin

skip() {
  echo "The SLURM tests need $1."
  [[ -z ${PERFSWEEP_REQUIRE_ALL_TESTS:-} ]] || exit 1
  exit 77
}

for program in slurmctld slurmd sbatch munged ip ss; do
  command -v "$program" >/dev/null || skip "$program (Debian: slurm-wlm munge iproute2)"
done
((EUID == 0)) || skip "root"
unshare --net true || skip "the right to make a network namespace"
PERFSWEEP_PRIVATE_SLURM=1 exec "$(dirname "$0")/slurm-local.sh" run "$@"
