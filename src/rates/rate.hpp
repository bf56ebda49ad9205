#pragma once

#include <string>
#include <vector>

#include "rates/confirmation.hpp"
#include "rates/curve.hpp"

namespace perfsweep::rates {

enum class Regime { asymptotic, geometric, transient, too_few_points };

/// Which curves to fit.
struct FitRequest {
  std::string metric = "sps_mean";
  /// Whether to follow a trace within each curve's longest runs.
  bool along = false;
};

struct RatePoint {
  double T;
  /// Over all the seeds that are done.
  Statistic mean;
  Counts counts;
  bool used = false;
};

/// A curve's fit, with what a reader needs to judge it.
struct Rate : CurveFit {
  Place curve{};
  std::vector<RatePoint> points;
  Counts counts;
  /// The T from which the mean is rounding error; NaN if it never is.
  double rounding_from = not_a_number;
  /// As in UsableMeans.
  std::size_t shared_seeds = 0;
  /// Where that is lacking, the fit is the one without a floor.
  Confirmation confirmation;
  std::string sentence, advice;

  Regime regime() const;
};

/// The fit and the points, without the place and the words.
Rate fit_rate(const Curve& curve);

/// The curve at a place that a request asks for.
Curve requested_curve(const Sweep& sweep, const FitRequest& request, const Place& curve);
/// Why no law may be fitted to it; empty if one may.
std::string why_not_fitted(const FitRequest& request, const Settings& settings);
/// The rate of each curve, with its sentence and advice.
std::vector<Rate> fit_rates(const Sweep& sweep, const FitRequest& request);

std::string to_text(Regime regime);

}  // namespace perfsweep::rates
