#pragma once

#include <optional>
#include <span>
#include <vector>

#include "rates/power_law.hpp"

namespace perfsweep::rates {

/// With many seeds every lower-order term is significant, so a misfit must also be this large.
inline constexpr double residual_tolerance = 0.02;

/// A curve's usable points from some T to the largest.
struct Window {
  std::span<const double> T;
  std::span<const Statistic> means;

  Window from(std::size_t first) const { return {T.subspan(first), means.subspan(first)}; }
  /// Three points over a decade, less what rounding T to whole numbers can take off it.
  bool long_enough() const { return T.size() >= 3 && T.back() >= 9 * T.front(); }
};

/// Those that are long enough, longest first. On a dense axis they start a fifth of a decade apart.
std::vector<Window> candidate_windows(const Window& all);

struct FlooredFit {
  Window window;
  FlooredPowerLaw law;
};

/// The longest window in which the means fall as a power towards a constant of either sign.
std::optional<FlooredFit> fit_with_floor(const std::vector<Window>& windows);
/// Whether the floor is significant and at least half of the last mean.
bool is_mostly_floor(const FlooredFit& fit);
/// Whether the data also level off at it.
bool shows_floor(const FlooredFit& fit);
/// Whether the means agree to rounding error.
bool is_constant(const Window& window);

}  // namespace perfsweep::rates
