#include "rates/metric.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/imported.hpp"
#include "rates/method.hpp"

namespace perfsweep::rates {
namespace {

constexpr double fewest_checkpoints = 32;

// θ stalls once a step is below its last digit, which is at an error of 1e-16 ‖θ‖ over the step
// size. This share of ‖θ‖ allows for step sizes down to 1e-6.
constexpr double stalled_share = 1e-10;

bool is_squared_length(const std::string& metric) {
  return metric == "sps" || metric == "sps_mean" || metric == "distance" ||
         metric == "distance_to_optimum";
}

bool is_length(const std::string& metric) { return metric == "twin_distance" || metric == "move"; }

}  // namespace

std::string default_metric(const Sweep& sweep, bool along) {
  if (is_imported(sweep.experiment())) return sweep.layout().variables.front().name;
  bool optimum_is_sought = false, retrains = false, distance_is_known = true;
  for (const Place& place : sweep.cells()) {
    optimum_is_sought |= seeks_optimum(sweep.settings(place.variant));
    retrains |= is_word(sweep.settings(place.variant), "rule", "rrm");
  }
  if (!optimum_is_sought && !retrains) return along ? "sps" : "sps_mean";
  // Retraining converges geometrically, which a time average would hide behind its 1/T.
  std::string distance = optimum_is_sought ? "distance_to_optimum" : "distance";
  for (const Place& place : sweep.cells()) {
    const Cell cell(sweep, place);
    if (cell.counts.done > 0 && std::isnan(cell.mean(distance))) distance_is_known = false;
  }
  if (distance_is_known && sweep.layout().find(distance) != nullptr) return distance;
  return optimum_is_sought ? "risk" : "sps";
}

bool is_never_negative(const std::string& metric) {
  return is_squared_length(metric) || is_length(metric);
}

double rounding_error(const std::string& metric, const Cell& cell, double value) {
  const double own = 1e-12 * std::abs(value);
  if (!is_never_negative(metric)) {
    // Any other metric may be a difference of two numbers of about 1, as the excess risk is.
    return own + 1e-15;
  }
  const double R = cell.largest("R");
  const double length = stalled_share * (R > 0 && std::isfinite(R) ? R : 1);
  return own + (is_length(metric) ? length : length * (length + 2 * std::sqrt(std::abs(value))));
}

// Lines between n log-spaced checkpoints overestimate a falling curve by about (ln T / n)²/5 of its
// value. The parabolas that are used wherever they can be err by less.
double quadrature_error(const std::string& metric, const Cell& cell) {
  const double checkpoints = number_or(cell.settings, "checkpoints", infinity);
  if (metric != "sps_mean" || cell.T < checkpoints) return 0;
  return std::pow(std::log(cell.T) / checkpoints, 2) / 4;
}

std::string why_withheld(const std::string& metric, const Settings& settings) {
  const double checkpoints = number_or(settings, "checkpoints", infinity);
  if (metric != "sps_mean" || checkpoints >= fewest_checkpoints) return {};
  return fmt::format(
      "sps_mean is a quadrature that {} checkpoints bias upward; it needs at least {}", checkpoints,
      fewest_checkpoints);
}

}  // namespace perfsweep::rates
