#include "cluster/machine.hpp"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "text/hash.hpp"
#include "text/names.hpp"

namespace perfsweep::cluster {
namespace {

namespace fs = std::filesystem;

// A group's own quota in cores, from the files of version 2 or 1. It is 0 where there is none,
// which those files spell "max" and -1.
double quota_in(const fs::path& directory) {
  double time = 0;
  double period = 0;
  if (!(std::ifstream(directory / "cpu.max") >> time >> period)) {
    std::ifstream(directory / "cpu.cfs_quota_us") >> time;
    std::ifstream(directory / "cpu.cfs_period_us") >> period;
  }
  return time > 0 && period > 0 ? time / period : 0;
}

}  // namespace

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

// Each line of /proc/self/cgroup is ID:CONTROLLERS:PATH, with no controllers in version 2. The
// quota of every group on the path applies. In a container, only the top of that path may be
// visible.
CpuQuota cpu_quota() {
  CpuQuota tightest;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> fields = text::split_trimmed(line, ':');
    if (fields.size() < 3) continue;
    if (!fields[1].empty() && std::ranges::count(text::split_trimmed(fields[1], ','), "cpu") == 0)
      continue;
    const fs::path top = fields[1].empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
    for (fs::path group = fs::path(fields[2]).relative_path();; group = group.parent_path()) {
      const double cores = quota_in(top / group);
      if (cores > 0 && (tightest.cores == 0 || cores <= tightest.cores)) tightest = {group, cores};
      if (group.empty()) break;
    }
  }
  return tightest;
}

// glibc picks its code by the processor, and the versions differ in about one result of a thousand.
std::string libm_hash() {
  constexpr int points = 4096;
  std::vector<double> results;
  for (int i = 1; i <= points; ++i) {
    const double x = 6.28 * i / (points + 1);
    results.insert(results.end(), {std::log(x), std::exp(-x), std::sin(x), std::cos(x),
                                   std::tanh(x), std::pow(x, 0.3)});
  }
  const std::string_view bytes(reinterpret_cast<const char*>(results.data()),
                               results.size() * sizeof(double));
  return text::hash_of(bytes).substr(0, 8);
}

}  // namespace perfsweep::cluster
