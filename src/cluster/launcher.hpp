#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/messages.hpp"

namespace perfsweep::cluster {

/// Whether mpirun, or srun with PMI, started this process. Without one MPI is not started at all.
bool has_mpi_launcher();
/// Whether mpirun put all ranks on this host, outside SLURM.
bool runs_on_one_workstation();
/// Whether this is the process that speaks for the job, known before MPI starts.
bool is_first_process();
/// For a process that MPI has left alone: throws BadInput if its launcher started several, since
/// each of them would be rank 0.
void check_alone_on_purpose();

/// This rank's host, cores and wish for threads: `threads`, or else OMP_NUM_THREADS.
Hello describe_this_rank(int threads);
/// Each rank's threads: its wish, or else its share of its cores and of its quota.
std::vector<int> choose_threads(const std::vector<Hello>& ranks);
/// A warning if some rank has more threads than cores, or two ranks are pinned to one core.
std::optional<std::string> crowding_warning(const std::vector<Hello>& ranks,
                                            const std::vector<int>& threads);
/// A warning if two ranks would compute other bits for one run.
std::optional<std::string> rounding_warning(const std::vector<Hello>& ranks);

}  // namespace perfsweep::cluster
