#include "rates/rate.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "rates/method.hpp"
#include "rates/metric.hpp"
#include "rates/rate_sentence.hpp"

namespace perfsweep::rates {
namespace {

bool is_trace(const Sweep& sweep, const std::string& metric) {
  const Variable* variable = sweep.layout().find(metric);
  return variable != nullptr && variable->shape == Variable::Shape::trace;
}

// A geometric fall can reach rounding error before the third T. Where a run is the start of every
// longer one, the longest run's trace has the missing T.
void fill_in_from_trace(const Sweep& sweep, const std::string& metric, Rate& rate) {
  if (!is_trace(sweep, metric) || !is_start_of_longer_runs(sweep.settings(rate.curve.variant))) {
    return;
  }
  const Rate along = fit_rate(curve_along_run(sweep, metric, longest_cell(sweep, rate.curve)));
  if (along.shape == Shape::geometric) static_cast<CurveFit&>(rate) = along;
}

Rate rate_at(const Sweep& sweep, const FitRequest& request, const Place& place) {
  const Curve curve = requested_curve(sweep, request, place);
  Rate rate = fit_rate(curve);
  rate.curve = place;
  if (request.along) rate.counts = sweep.counts(longest_cell(sweep, place));
  const std::string withheld = why_not_fitted(request, sweep.settings(place.variant));
  if (!withheld.empty()) {
    static_cast<CurveFit&>(rate) = {};
    rate.shape = Shape::withheld;
  } else if (rate.shape == Shape::rounding && !request.along) {
    fill_in_from_trace(sweep, request.metric, rate);
  } else if (rate.floor_found() && sweep.rounds() != nullptr) {
    const UsableMeans usable = usable_means(curve);
    rate.confirmation = request.along ? confirm_by_last_decade(usable)
                                      : confirm_floor(sweep, request.metric, place, usable);
    if (rate.confirmation.is_lacking()) {
      static_cast<CurveFit&>(rate) = fit_curve(usable.window(), false);
    }
  }
  for (RatePoint& point : rate.points)
    point.used = std::ranges::binary_search(rate.window, point.T);
  const Cell cell(sweep, place);
  rate.sentence = withheld.empty() ? rate_sentence(rate, request, cell)
                                   : "No rate is fitted: " + withheld + ".";
  rate.advice = rate_advice(rate, request, cell);
  return rate;
}

}  // namespace

Regime Rate::regime() const {
  switch (shape) {
    case Shape::power:
    case Shape::power_with_log:
    case Shape::floor:
      return Regime::asymptotic;
    case Shape::geometric:
      return Regime::geometric;
    case Shape::steepening:
    case Shape::flattening:
    case Shape::logarithmic:
    case Shape::growing:
    case Shape::flat:
      return Regime::transient;
    default:
      return Regime::too_few_points;
  }
}

Rate fit_rate(const Curve& curve) {
  const UsableMeans usable = usable_means(curve);
  Rate rate;
  static_cast<CurveFit&>(rate) = fit_curve(usable.window());
  if (rate.shape == Shape::short_range) rate.shape = usable.shortfall;
  rate.shared_seeds = usable.shared_seeds;
  if (usable.rounding_from != nullptr) {
    if (rate.shape != Shape::geometric && rate.shape != Shape::power) {
      static_cast<CurveFit&>(rate) = {};
      rate.shape = Shape::rounding;
    }
    rate.rounding_from = usable.rounding_from->T;
    rate.floor_verdict = FloorVerdict::none;
    rate.floor = {0, 0, usable.rounding_from->rounding_level};
  }
  for (const CurvePoint& point : curve.points) {
    rate.points.push_back(
        {point.T, mean_over_seeds(point.values, curve.deterministic), point.counts});
    rate.counts += point.counts;
  }
  return rate;
}

Curve requested_curve(const Sweep& sweep, const FitRequest& request, const Place& curve) {
  return request.along ? curve_along_run(sweep, request.metric, longest_cell(sweep, curve))
                       : curve_across_runs(sweep, request.metric, curve);
}

std::string why_not_fitted(const FitRequest& request, const Settings& settings) {
  if (request.along && !is_start_of_longer_runs(settings)) {
    return "the step depends on T, so the curve within one run is not the method's rate";
  }
  return why_withheld(request.metric, settings);
}

std::vector<Rate> fit_rates(const Sweep& sweep, const FitRequest& request) {
  std::vector<Rate> rates;
  for (const Place& curve : sweep.curves()) rates.push_back(rate_at(sweep, request, curve));
  return rates;
}

std::string to_text(Regime regime) {
  constexpr std::array names{"asymptotic", "geometric", "transient", "too-few-points"};
  return names.at(static_cast<std::size_t>(regime));
}

}  // namespace perfsweep::rates
