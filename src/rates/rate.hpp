#pragma once

#include <string>
#include <vector>

#include "rates/statistic.hpp"
#include "rates/sweep.hpp"

namespace perfsweep::rates {

enum class Regime { asymptotic, transient, too_few_points };

/// What a curve looks like, which decides its regime, its sentence and the advice.
enum class Shape {
  power,
  floor,
  steepening,
  flattening,
  flat,
  noisy,
  one_seed,
  short_range,
  diverged,
  not_positive,
  not_recorded,
  coarse,
};

struct RatePoint {
  double T;
  Statistic mean;
  Counts counts;
  bool used = false;
};

/// mean = scale · T^(−exponent) + floor.
struct Rate {
  Place curve{};
  std::vector<RatePoint> points;
  Shape shape = Shape::short_range;
  Estimate exponent, scale, floor;
  /// Where a floor is found, its replicates, for fits across curves.
  Statistic found_floor;
  std::string sentence, advice;

  Regime regime() const;
  bool floor_found() const { return shape == Shape::floor; }
  Counts counts() const;
  /// The T values that the fit uses.
  std::vector<double> window() const;
};

/// Fewer seeds than this give intervals too wide to be of much use.
inline constexpr std::size_t enough_seeds = 5;

inline constexpr const char* step_noise_caveat =
    "With a constant step a floor includes the step's own noise, so it need not be a bias.";

/// Chooses the window and the law for points in ascending T.
Rate fit_rate(std::vector<RatePoint> points);
/// The rate of each curve, with its sentence and advice.
std::vector<Rate> fit_rates(const Sweep& sweep, const std::string& metric);

std::string rate_sentence(const Rate& rate, const std::string& metric);
/// What to run next; empty if the rate is settled.
std::string rate_advice(const Rate& rate);
std::string to_text(Regime regime);

}  // namespace perfsweep::rates
