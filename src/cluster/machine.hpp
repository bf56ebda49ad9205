#pragma once

#include <string>
#include <vector>

/// What this process has of its machine.
namespace perfsweep::cluster {

/// The cores that it may run on.
std::vector<int> allowed_cores();

/// A limit on processor time, as `docker --cpus` and Kubernetes set through a control group.
struct CpuQuota {
  std::string group;
  /// 0 where there is no limit.
  double cores = 0;
};
CpuQuota cpu_quota();

/// A hash of many results of the C library's log, exp, cos and their like.
std::string libm_hash();

}  // namespace perfsweep::cluster
