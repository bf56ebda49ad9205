#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace perfsweep {
inline namespace core {

/// What a variant's runs cost, in rough nanoseconds. It orders and groups them, and changes no
/// result.
struct RunCost {
  double per_step = 0;
  double per_checkpoint = 0;
  std::size_t checkpoints = 0;
  /// How many runs fill a bundle.
  std::size_t width = 1;

  /// Making the variant's data set and model, which a rank does again once it has let them go.
  double preparation = 0;
  /// As in DeploymentLengths.
  double growth = 0;
  /// Whether each ε has step sizes of its own, and so bundles of its own.
  bool epsilons_apart = false;

  double steps_of_run(std::int64_t K, std::int64_t T) const {
    const auto deployments = static_cast<double>(T);
    // The sum of t^growth up to T is close to its integral up to T + ½.
    return static_cast<double>(K) *
           (growth == 0 ? deployments : std::pow(deployments + 0.5, 1 + growth) / (1 + growth));
  }

  double of_run(std::int64_t K, std::int64_t T) const {
    constexpr double bookkeeping = 2000;
    return bookkeeping + per_step * steps_of_run(K, T) +
           per_checkpoint * std::min(static_cast<double>(T) + 1, static_cast<double>(checkpoints));
  }
};

}  // namespace core
}  // namespace perfsweep
