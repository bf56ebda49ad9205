#!/bin/bash
# One sweep on many nodes, started by Open MPI's mpirun. It requeues itself until the sweep is done.
#   sbatch [SBATCH OPTIONS] mpirun.sbatch SPEC FILE [OPTIONS OF perfsweep run]
# With PERFSWEEP_COMMAND=decide in the environment, it starts `perfsweep decide` instead.
#SBATCH --job-name=perfsweep
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=2
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
spec=${1:?the first argument is the spec} file=${2:?the second argument is the result file}
perfsweep=${PERFSWEEP:-perfsweep} command=${PERFSWEEP_COMMAND:-run}
export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}

steps_done() {
  if [[ -e $file ]]; then "$perfsweep" status "$file" --json | grep -oP '"steps_done": *\K\d+'; else echo 0; fi
}
# How each launch ended, by the file's own record: one word a line.
endings() { "$perfsweep" status "$file" --json 2>/dev/null | grep -oP '"ending": *"\K\w+' || true; }

before=$(steps_done) launches=$(endings | wc -l)
# Left to itself, mpirun may pin a rank and all its threads to one core.
mpirun --bind-to none -x OMP_NUM_THREADS "$perfsweep" "$command" "$spec" -o "$file" "${@:3}" &
launcher=$!
# Ranks on mpirun's own node are in no job step, so this shell takes the signal and passes it on.
trap 'signalled=1; kill -USR1 "$launcher" || true' USR1
signalled=1
while ((signalled)); do # A signal ends `wait` early.
  signalled=0 code=0
  wait "$launcher" || code=$?
done

# With a frozen rank the job can only end by an abort, and the launcher may then report a kill.
case $(endings | tail -n "+$((launches + 1))") in
  done) code=0 ;;
  violated) code=1 ;;
  stopped) code=75 ;;
esac
((code == 75)) || exit "$code"
(($(steps_done) > before)) || { echo "Nothing advanced, so the job is not requeued. Give it more time." >&2; exit 1; }
scontrol requeue "$SLURM_JOB_ID"
