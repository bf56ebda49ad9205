#include "cluster/launcher.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

#include "cluster/machine.hpp"
#include "perfsweep/error.hpp"

namespace perfsweep::cluster {
namespace {

std::optional<int> number_in(const char* variable) {
  const char* text = std::getenv(variable);
  if (text == nullptr) return {};
  return static_cast<int>(std::strtol(text, nullptr, 10));
}

std::optional<int> launcher_rank() {
  for (const char* variable : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}) {
    if (const auto rank = number_in(variable)) return rank;
  }
  return {};
}

// How many tasks srun started in this step; 1 without srun, and under mpirun.
int slurm_step_tasks() {
  // Ranks under mpirun inherit the variables of the step that started its daemons.
  if (number_in("OMPI_COMM_WORLD_RANK")) return 1;
  return std::max(number_in("SLURM_STEP_NUM_TASKS").value_or(1), 1);
}

}  // namespace

bool has_mpi_launcher() { return launcher_rank().has_value(); }

bool runs_on_one_workstation() {
  const auto local = number_in("OMPI_COMM_WORLD_LOCAL_SIZE");
  return local && local == number_in("OMPI_COMM_WORLD_SIZE") && !number_in("SLURM_JOB_ID");
}

bool is_first_process() {
  if (const auto rank = launcher_rank()) return *rank == 0;
  return slurm_step_tasks() == 1 || number_in("SLURM_PROCID").value_or(0) == 0;
}

void check_alone_on_purpose() {
  if (slurm_step_tasks() > 1) {
    throw BadInput(
        fmt::format("srun started {} tasks that cannot reach each other, and each would "
                    "be rank 0; use srun --mpi=pmix, or mpirun",
                    slurm_step_tasks()));
  }
  // Open MPI's launcher does not set this variable, but those of MPICH and Intel MPI do.
  if (const int size = number_in("PMI_SIZE").value_or(1);
      size > 1 && !number_in("OMPI_COMM_WORLD_RANK")) {
    throw BadInput(fmt::format(
        "the launcher that started these {} processes belongs to another MPI, so each would "
        "be rank 0; use the mpirun of the MPI that perfsweep was built with",
        size));
  }
}

Hello describe_this_rank(int threads) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const CpuQuota quota = cpu_quota();
  return {.host = host.data(),
          .cores = allowed_cores(),
          .granted_cores = number_in("SLURM_CPUS_PER_TASK").value_or(0),
          .pins_threads = omp_get_proc_bind() != omp_proc_bind_false,
          .quota_group = quota.group,
          .quota_cores = quota.cores,
          .libm_hash = libm_hash(),
          .threads = threads > 0 ? threads : std::max(number_in("OMP_NUM_THREADS").value_or(0), 0),
          .targets = {}};
}

std::vector<int> choose_threads(const std::vector<Hello>& ranks) {
  std::map<std::pair<std::string, int>, int> users;
  std::map<std::pair<std::string, std::string>, int> group_members;
  for (const Hello& rank : ranks) {
    ++group_members[{rank.host, rank.quota_group}];
    for (const int core : rank.cores) ++users[{rank.host, core}];
  }
  std::vector<int> threads;
  for (const Hello& rank : ranks) {
    double share = 1e-9;  // three thirds make a whole
    for (const int core : rank.cores) share += 1.0 / users[{rank.host, core}];
    if (rank.granted_cores > 0) share = std::min<double>(share, rank.granted_cores);
    if (rank.quota_cores > 0) {
      share = std::min(share, rank.quota_cores / group_members[{rank.host, rank.quota_group}]);
    }
    threads.push_back(rank.threads > 0 ? rank.threads : std::max(static_cast<int>(share), 1));
  }
  return threads;
}

std::optional<std::string> crowding_warning(const std::vector<Hello>& ranks,
                                            const std::vector<int>& threads) {
  std::map<std::pair<std::string, int>, std::size_t> pinned;
  for (std::size_t number = 0; number < ranks.size(); ++number) {
    const Hello& rank = ranks[number];
    if (rank.cores.empty()) continue;  // It never answered.
    if (threads[number] > std::ssize(rank.cores)) {
      return fmt::format(
          "rank {0} on {1} has {2} threads but is bound to {3} of the cores; use fewer threads, or "
          "give it more with mpirun --bind-to none, mpirun --map-by slot:PE={2} or srun "
          "--cpus-per-task={2}",
          number, rank.host, threads[number], rank.cores.size());
    }
    if (!rank.pins_threads || rank.cores.size() == 1) continue;
    const auto [first, is_new] = pinned.emplace(std::pair(rank.host, rank.cores[0]), number);
    if (is_new) continue;
    return fmt::format(
        "OpenMP pins both rank {} and rank {} on {} to core {}; unset OMP_PLACES and "
        "OMP_PROC_BIND, or give each rank cores of its own with mpirun --map-by slot:PE={}",
        first->second, number, rank.host, rank.cores[0], threads[number]);
  }
  return {};
}

std::optional<std::string> rounding_warning(const std::vector<Hello>& ranks) {
  for (std::size_t rank = 1; rank < ranks.size(); ++rank) {
    if (ranks[rank].libm_hash.empty() || ranks[rank].libm_hash == ranks[0].libm_hash) continue;
    return fmt::format(
        "the C library rounds differently for rank 0 on {} and rank {} on {}, so a run's last bits "
        "depend on the rank that does it. For the same bits, use nodes of one kind",
        ranks[0].host, rank, ranks[rank].host);
  }
  return {};
}

}  // namespace perfsweep::cluster
