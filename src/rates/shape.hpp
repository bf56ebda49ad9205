#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "rates/window.hpp"

namespace perfsweep::rates {

/// What a curve looks like, which decides its regime, its sentence and the advice.
enum class Shape {
  // One law describes the window.
  power,
  power_with_log,
  floor,
  geometric,
  // The slope has not settled.
  steepening,
  flattening,
  logarithmic,
  growing,
  flat,
  // The data give no slope.
  noisy,
  one_seed,
  short_range,
  rounding,
  diverged,
  not_positive,
  not_recorded,
  withheld,
};

/// The enumerator's name, with dashes.
std::string to_text(Shape shape);

/// "None" is a finding too: any floor is known to be less than half of the last mean.
enum class FloorVerdict { found, none, undecided };

std::string to_text(FloorVerdict verdict);

/// mean = scale · T^(−exponent) · (log T)^log_power + floor, or scale · factor^T. An estimate that
/// the shape does not have is NaN.
struct CurveFit {
  Shape shape = Shape::short_range;
  /// The values of T that the estimates come from.
  std::vector<double> window;
  Estimate exponent, scale, log_power, factor, floor;
  FloorVerdict floor_verdict = FloorVerdict::undecided;
  /// Where a floor is found, its replicates, for fits across curves.
  Statistic found_floor;
  /// Whether a plain power's interval was widened for a log factor that the data do not rule out.
  bool allows_log_factor = false;

  bool floor_found() const { return floor_verdict == FloorVerdict::found; }
  /// With one seed there is no interval, and the estimate decides.
  bool grows() const { return std::fmax(exponent.value, exponent.high) < 0 || factor.value > 1; }
};

/// Chooses the law and its window. Without `may_find_floor`, a floor is left undecided.
CurveFit fit_curve(const Window& all, bool may_find_floor = true);

}  // namespace perfsweep::rates
