#include "rates/shape.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "rates/exponent.hpp"
#include "rates/floor.hpp"
#include "rates/geometric.hpp"

namespace perfsweep::rates {
namespace {

CurveFit floor_at(const Statistic& floor, const Window& window) {
  CurveFit fit;
  fit.shape = Shape::floor;
  fit.window.assign(window.T.begin(), window.T.end());
  fit.floor_verdict = FloorVerdict::found;
  fit.found_floor = floor;
  fit.floor = floor.estimate();
  return fit;
}

CurveFit from_floored_law(const FlooredLaw& law) {
  CurveFit fit = floor_at(law.floor, law.window);
  if (law.decay.value < 0.99 * fastest_decay) {
    fit.exponent = law.decay.estimate();
    fit.scale = exponential(law.log_scale.estimate());
  }
  return fit;
}

CurveFit from_geometric_law(const GeometricLaw& law) {
  CurveFit fit;
  fit.shape = Shape::geometric;
  fit.window.assign(law.window.T.begin(), law.window.T.end());
  fit.factor = law.factor;
  fit.scale = law.scale;
  return fit;
}

// Gives the upper limit of a floor that was not found, and says whether that rules one out.
void limit_floor(const Statistic& last, const std::optional<FlooredLaw>& floored, CurveFit& fit) {
  if (last.freedom == 0 || fit.grows()) return;
  // The interval of a skewed mean is better taken on its logarithm.
  fit.floor = {0, 0, last.value * std::exp(last.margin() / last.value)};
  const bool has_rate = fit.shape == Shape::power || fit.shape == Shape::power_with_log;
  if (floored && (has_rate || fit.shape == Shape::flattening)) {
    const Statistic& floor = floored->floor;
    fit.floor.value = std::clamp(floor.value, 0.0, last.value);
    // A negative floor is a lower-order term, which could hide a floor of its own size.
    const double limit = std::max(floor.estimate().high, floor.margin() - floor.value);
    fit.floor.high = std::min(fit.floor.high, limit);
  }
  const bool leaves_no_room = floored && floored->floor.estimate().high < last.value / 2;
  if (fit.shape == Shape::geometric || (has_rate && leaves_no_room)) {
    fit.floor_verdict = FloorVerdict::none;
  }
}

}  // namespace

std::string to_text(Shape shape) {
  constexpr std::array names{
      "power",       "power-with-log", "floor",        "geometric",    "steepening", "flattening",
      "logarithmic", "growing",        "flat",         "noisy",        "one-seed",   "short-range",
      "rounding",    "diverged",       "not-positive", "not-recorded", "withheld"};
  static_assert(names.size() == static_cast<std::size_t>(Shape::withheld) + 1);
  return names.at(static_cast<std::size_t>(shape));
}

std::string to_text(FloorVerdict verdict) {
  constexpr std::array names{"found", "none", "undecided"};
  return names.at(static_cast<std::size_t>(verdict));
}

CurveFit fit_curve(const Window& all, bool may_find_floor) {
  if (const std::optional<GeometricLaw> law = fit_geometric_law(all)) {
    CurveFit fit = from_geometric_law(*law);
    limit_floor(all.means.back(), {}, fit);
    return fit;
  }
  const std::vector<Window> windows = candidate_windows(all);
  if (windows.empty()) return {};
  if (const auto level = std::ranges::find_if(windows, is_constant);
      may_find_floor && level != windows.end()) {
    return floor_at(all.means.back(), *level);
  }
  const std::optional<FlooredLaw> floored = fit_with_floor(windows);
  if (may_find_floor && floored && shows_floor(*floored)) return from_floored_law(*floored);

  CurveFit fit = fit_exponent(windows, floored);
  limit_floor(all.means.back(), floored, fit);
  return fit;
}

}  // namespace perfsweep::rates
