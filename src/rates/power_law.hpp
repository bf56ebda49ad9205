#pragma once

#include <span>
#include <vector>

#include "rates/statistic.hpp"

namespace perfsweep::rates {

/// y = scale · x^(−decay), by least squares on the logarithms.
struct PowerLaw {
  Statistic decay;
  Statistic log_scale;
  /// The decay over the later half of the points.
  Statistic late_decay;
  /// How much the decay grows for each decade of x, from the earlier half to the later; 0 for two
  /// points.
  Statistic drift;
  std::vector<Statistic> residuals;
};

/// y = scale · x^(−decay) + floor, by least squares on relative residuals. The floor may be
/// negative.
struct FlooredPowerLaw {
  Statistic decay;
  Statistic log_scale;
  Statistic floor;
  std::vector<Statistic> residuals;
};

/// The range that a floored law's decay is searched in.
inline constexpr double slowest_decay = 0.02;
inline constexpr double fastest_decay = 4;

/// Both need ascending x and positive x and y: two points for the first, three for the second.
PowerLaw fit_power_law(std::span<const double> x, std::span<const Statistic> y);
FlooredPowerLaw fit_floored_power_law(std::span<const double> x, std::span<const Statistic> y);

/// Whether no relative residual is beyond both `tolerance` and the noise, allowing for their
/// number.
bool all_small(std::span<const Statistic> residuals, double tolerance);
/// Whether the logarithm of a mean can be taken, also without any one seed.
bool is_positive(const Statistic& mean);

}  // namespace perfsweep::rates
