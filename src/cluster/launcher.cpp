#include "cluster/launcher.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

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

// With OMP_PLACES or OMP_PROC_BIND, OpenMP has pinned this thread before main() runs, and only its
// places tell what the rank was given.
std::vector<int> allowed_cores() {
  std::vector<int> cores;
  for (int place = 0; place < omp_get_num_places(); ++place) {
    const std::size_t start = cores.size();
    cores.resize(start + omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, &cores[start]);
  }
  cpu_set_t set;
  if (cores.empty() && sched_getaffinity(0, sizeof set, &set) == 0) {
    for (int core = 0; core < CPU_SETSIZE; ++core) {
      if (CPU_ISSET(core, &set)) cores.push_back(core);
    }
  }
  // The mask is too small for a machine with more than 1,024 cores.
  for (int core = 0, all = cores.empty() ? omp_get_num_procs() : 0; core < all; ++core) {
    cores.push_back(core);
  }
  return cores;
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

int slurm_step_tasks() {
  // Ranks under mpirun inherit the variables of the step that started its daemons.
  if (number_in("OMPI_COMM_WORLD_RANK")) return 1;
  return std::max(number_in("SLURM_STEP_NUM_TASKS").value_or(1), 1);
}

Hello describe_this_rank(int threads) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return {.host = host.data(),
          .cores = allowed_cores(),
          .granted_cores = number_in("SLURM_CPUS_PER_TASK").value_or(0),
          .threads = threads > 0 ? threads : std::max(number_in("OMP_NUM_THREADS").value_or(0), 0),
          .targets = {}};
}

std::vector<int> choose_threads(const std::vector<Hello>& ranks) {
  std::map<std::pair<std::string, int>, int> users;
  for (const Hello& rank : ranks) {
    for (const int core : rank.cores) ++users[{rank.host, core}];
  }
  std::vector<int> threads;
  for (const Hello& rank : ranks) {
    double share = 1e-9;  // three thirds make a whole
    for (const int core : rank.cores) share += 1.0 / users[{rank.host, core}];
    if (rank.granted_cores > 0) share = std::min<double>(share, rank.granted_cores);
    threads.push_back(rank.threads > 0 ? rank.threads : std::max(static_cast<int>(share), 1));
  }
  return threads;
}

std::optional<std::string> crowding_warning(const std::vector<Hello>& ranks,
                                            const std::vector<int>& threads) {
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    if (threads[rank] <= std::ssize(ranks[rank].cores)) continue;
    return fmt::format(
        "rank {} on {} has {} threads but is bound to {} of the cores; use fewer threads, or give "
        "it "
        "more with mpirun --bind-to none, mpirun --map-by slot:PE={} or srun --cpus-per-task={}",
        rank, ranks[rank].host, threads[rank], ranks[rank].cores.size(), threads[rank],
        threads[rank]);
  }
  return {};
}

}  // namespace perfsweep::cluster
