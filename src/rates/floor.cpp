#include "rates/floor.hpp"

#include <algorithm>
#include <cmath>

namespace perfsweep::rates {
namespace {

// The points at a floor must fall significantly more slowly than this. A fast power that gives way
// to a slow one, as the hinge loss's excess risk does, otherwise passes for a floor.
constexpr double level_decay = 0.3;

// Whether the means that are mostly floor, or those of the last half decade, have stopped falling.
bool levels_off(const Window& window, double floor) {
  std::size_t first = window.T.size() - 1;
  while (first > 0 &&
         (window.means[first - 1].value <= 2 * floor || window.T[first] > window.T.back() / 3)) {
    --first;
  }
  const Window tail = window.from(first);
  return fit_power_law(tail.T, tail.means).decay.estimate().high < level_decay;
}

}  // namespace

std::vector<Window> candidate_windows(const Window& all) {
  std::vector<Window> windows;
  for (std::size_t first = 0; all.from(first).long_enough(); ++first) {
    if (windows.empty() || all.T[first] >= 1.58 * windows.back().T.front()) {
      windows.push_back(all.from(first));
    }
  }
  return windows;
}

std::optional<FlooredFit> fit_with_floor(const std::vector<Window>& windows) {
  for (const Window& window : windows) {
    FlooredPowerLaw law = fit_floored_power_law(window.T, window.means);
    if (!std::isfinite(law.log_scale.value) || law.decay.value < 2 * slowest_decay ||
        !all_small(law.residuals, residual_tolerance)) {
      continue;
    }
    if (const Window later = window.from(1); later.long_enough() && law.floor.value > 0) {
      const FlooredPowerLaw other = fit_floored_power_law(later.T, later.means);
      if (std::isfinite(other.log_scale.value)) {
        law.floor.shift = std::max(other.floor.value, law.floor.value / 2) - law.floor.value;
        law.decay.shift = other.decay.value - law.decay.value;
        law.log_scale.shift = other.log_scale.value - law.log_scale.value;
      }
    }
    return FlooredFit{window, std::move(law)};
  }
  return {};
}

bool is_mostly_floor(const FlooredFit& fit) {
  return fit.law.floor.estimate().low > 0 &&
         fit.window.means.back().value <= 2 * fit.law.floor.value;
}

bool shows_floor(const FlooredFit& fit) {
  // A curve that has hardly begun to fall is level too, but it bends the other way.
  const auto flattens = [](const Window& window) {
    return fit_power_law(window.T, window.means).drift.estimate().high < 0;
  };
  // The smallest T is the noisiest, and can hide the bend.
  const Window later = fit.window.from(1);
  return is_mostly_floor(fit) && levels_off(fit.window, fit.law.floor.value) &&
         (flattens(fit.window) || (later.long_enough() && flattens(later)));
}

bool is_constant(const Window& window) {
  const double last = window.means.back().value;
  return window.means.back().freedom > 0 &&
         std::ranges::all_of(window.means, [last](const Statistic& mean) {
           return std::abs(mean.value - last) <= 1e-12 * last;
         });
}

}  // namespace perfsweep::rates
