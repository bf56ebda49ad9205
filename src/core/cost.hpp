#pragma once

#include <cstddef>
#include <cstdint>

namespace perfsweep::inline core {

/// What a variant's runs cost, in rough nanoseconds. It orders and groups them, and changes no
/// result.
struct RunCost {
  double per_step = 0;
  double per_checkpoint = 0;
  std::size_t checkpoints = 0;
  /// How many runs fill a bundle.
  std::size_t width = 1;

  double of_run(std::int64_t K, std::int64_t T) const {
    constexpr double bookkeeping = 2000;
    const auto deployments = static_cast<double>(T);
    const auto measured = static_cast<double>(checkpoints);
    return bookkeeping + per_step * static_cast<double>(K) * deployments +
           per_checkpoint * (deployments + 1 < measured ? deployments + 1 : measured);
  }
};

}  // namespace perfsweep::inline core
