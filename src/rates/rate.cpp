#include "rates/rate.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "rates/cell.hpp"
#include "rates/floor.hpp"

namespace perfsweep::rates {
namespace {

constexpr double steady_drift = 0.03;
constexpr double transient_drift = 0.1;
constexpr double widest_margin = 0.25;
// An effect at this level is not reported, but the intervals allow for it.
constexpr double likely = 0.3;

// The points above the last T that diverged or is not positive, without cells that have only begun.
std::vector<RatePoint*> usable_points(Rate& rate) {
  std::size_t most_done = 0;
  for (const RatePoint& point : rate.points) most_done = std::max(most_done, point.counts.done);
  std::vector<RatePoint*> usable;
  for (RatePoint& point : rate.points) {
    if (point.counts.diverged > 0) {
      rate.shape = Shape::diverged;
      usable.clear();
    } else if (point.counts.done < std::clamp<std::size_t>(most_done, 1, enough_seeds)) {
      continue;
    } else if (is_positive(point.mean)) {
      usable.push_back(&point);
    } else {
      rate.shape = std::isnan(point.mean.value) ? Shape::not_recorded : Shape::not_positive;
      usable.clear();
    }
  }
  return usable;
}

// `earlier_drift` is that of the last longer window that was rejected, or 0.
Shape shape_of(const PowerLaw& law, double earlier_drift) {
  if (law.decay.freedom == 0) return Shape::one_seed;
  const double drift = law.drift.value;
  if (std::abs(drift) > transient_drift && (law.drift.exceeds(0) || drift * earlier_drift > 0)) {
    return drift > 0 ? Shape::steepening : Shape::flattening;
  }
  if (law.decay.margin() > widest_margin) return Shape::noisy;
  // A slow fall is a rate only if its slope is known to be steady.
  const double decay = std::abs(law.decay.value);
  const bool steady = std::abs(drift) + law.drift.margin() < transient_drift / 2;
  return decay < 0.1 || (decay < 0.25 && !steady) ? Shape::flat : Shape::power;
}

Estimate covering(const Estimate& estimate, const Estimate& other) {
  return {estimate.value, std::fmin(estimate.low, other.low), std::fmax(estimate.high, other.high)};
}

void limit_floor(const Statistic& last, const std::optional<FlooredFit>& floored, Rate& rate) {
  if (last.freedom == 0 || rate.exponent.value <= 0) return;
  rate.floor = {0, 0, last.estimate().high};
  if (!floored) return;
  const FlooredPowerLaw& law = floored->law;
  if (rate.shape == Shape::power || rate.shape == Shape::flattening) {
    rate.floor.value = std::clamp(law.floor.value, 0.0, last.value);
    // A negative floor is a lower-order term, which could hide a floor of its own size.
    rate.floor.high = std::min(rate.floor.high, std::abs(law.floor.value) + law.floor.margin());
  }
  // A floor that is likely, though not found, would make the true exponent larger.
  if (law.floor.value > law.floor.margin(likely) && law.decay.exceeds(0, likely)) {
    rate.exponent = covering(rate.exponent, law.decay.estimate());
    rate.scale = covering(rate.scale, exponential(law.log_scale.estimate()));
  }
}

Window fit_without_floor(const std::vector<Window>& windows, Rate& rate) {
  Window window;
  PowerLaw law;
  double earlier_drift = 0;
  for (const Window& candidate : windows) {
    if (!window.T.empty()) earlier_drift = law.drift.value;
    window = candidate;
    law = fit_power_law(window.T, window.means);
    if (all_small(law.residuals, residual_tolerance) && !law.drift.exceeds(steady_drift)) break;
  }
  rate.shape = shape_of(law, earlier_drift);
  if (rate.shape == Shape::power && (earlier_drift != 0 || law.drift.exceeds(0, likely))) {
    // A term that is smaller by 1/√T moves the slope by about one more decade's drift in all.
    law.decay.shift = law.late_decay.value + law.drift.value - law.decay.value;
    law.log_scale.shift = law.decay.shift * std::log(window.T.back());
  }
  rate.exponent = law.decay.estimate();
  rate.scale = exponential(law.log_scale.estimate());
  return window;
}

// Sets the shape and the estimates, and returns the window that they come from.
Window choose_law(const std::vector<Window>& windows, Rate& rate) {
  const Statistic& last = windows.front().means.back();
  const auto set_floor = [&rate](const Statistic& floor) {
    rate.shape = Shape::floor;
    rate.found_floor = floor;
    rate.floor = floor.estimate();
  };
  if (const auto level = std::ranges::find_if(windows, is_constant); level != windows.end()) {
    set_floor(last);
    return *level;
  }
  const std::optional<FlooredFit> floored = fit_with_floor(windows);
  if (floored && shows_floor(*floored)) {
    set_floor(floored->law.floor);
    if (floored->law.decay.value < 0.99 * fastest_decay) {
      rate.exponent = floored->law.decay.estimate();
      rate.scale = exponential(floored->law.log_scale.estimate());
    }
    return floored->window;
  }
  const Window window = fit_without_floor(windows, rate);
  if (rate.shape == Shape::power && floored && is_mostly_floor(*floored)) {
    rate.shape = Shape::flattening;
  }
  limit_floor(last, floored, rate);
  return window;
}

}  // namespace

Regime Rate::regime() const {
  if (shape == Shape::power || shape == Shape::floor) return Regime::asymptotic;
  if (shape == Shape::steepening || shape == Shape::flattening || shape == Shape::flat) {
    return Regime::transient;
  }
  return Regime::too_few_points;
}

Counts Rate::counts() const {
  Counts total;
  for (const RatePoint& point : points) total += point.counts;
  return total;
}

std::vector<double> Rate::window() const {
  std::vector<double> used;
  for (const RatePoint& point : points) {
    if (point.used) used.push_back(point.T);
  }
  return used;
}

Rate fit_rate(std::vector<RatePoint> points) {
  Rate rate;
  rate.points = std::move(points);
  const std::vector<RatePoint*> usable = usable_points(rate);
  std::vector<double> T;
  std::vector<Statistic> means;
  for (const RatePoint* point : usable) {
    T.push_back(point->T);
    means.push_back(point->mean);
  }
  const std::vector<Window> windows = candidate_windows({T, means});
  if (windows.empty()) return rate;

  const Window window = choose_law(windows, rate);
  for (RatePoint* point : usable) point->used = point->T >= window.T.front();
  return rate;
}

std::vector<Rate> fit_rates(const Sweep& sweep, const std::string& metric) {
  std::vector<Rate> rates;
  for (const Place& curve : sweep.curves()) {
    std::vector<RatePoint> points;
    for (Place cell = curve; cell.T < sweep.grid().T.size(); ++cell.T) {
      const Counts counts = sweep.counts(cell);
      if (counts.requested() == 0) continue;
      points.push_back({static_cast<double>(sweep.grid().T[cell.T]),
                        sweep.mean(sweep.recorded(metric, cell), cell), counts});
    }
    Rate& rate = rates.emplace_back();
    if (const std::string objection = sweep.objection(metric, curve.variant); objection.empty()) {
      rate = fit_rate(std::move(points));
      rate.sentence = rate_sentence(rate, metric);
      if (rate.floor_found() && sweep.keeps_step_noise(curve.variant)) {
        rate.sentence += std::string(" ") + step_noise_caveat;
      }
      if (rate.floor_found() && metric.starts_with("sps") && Cell(sweep, curve).constrained()) {
        rate.sentence +=
            " It is no bias: theta is constrained, so the gradient need not vanish at the optimum. "
            "Fit --metric excess_risk.";
      }
    } else {
      rate.points = std::move(points);
      rate.shape = Shape::coarse;
      rate.sentence = "No rate is fitted: " + objection + ".";
    }
    rate.curve = curve;
    rate.advice = rate_advice(rate);
  }
  return rates;
}

}  // namespace perfsweep::rates
