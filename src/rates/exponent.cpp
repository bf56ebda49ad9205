#include "rates/exponent.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "rates/power_law.hpp"

namespace perfsweep::rates {
namespace {

// The level at which a bend is named: as a log factor, or as a transient.
constexpr double bend_level = 0.02;
// The level of the intervals that a bend adds; only one end of each matters.
constexpr double reach_level = 0.1;
// An exponent whose interval is wider than this is no rate.
constexpr double widest_interval = 0.5;
// Below this exponent, a fall could be a power of log T, or the start of a faster one.
constexpr double slow_decay = 0.25;

CurveFit power_fit(const Window& window, const Statistic& decay, const Statistic& log_scale) {
  CurveFit fit;
  fit.shape = Shape::power;
  fit.window.assign(window.T.begin(), window.T.end());
  fit.exponent = decay.estimate();
  fit.scale = exponential(log_scale.estimate());
  return fit;
}

// Widens the intervals to hold another exponent, for a line that ends at the same point.
void reach(const Estimate& exponent, CurveFit& fit) {
  fit.exponent = covering(fit.exponent, exponent);
  for (const double other : {exponent.low, exponent.high}) {
    fit.scale = covering(fit.scale,
                         fit.scale.value * std::pow(fit.window.back(), other - fit.exponent.value));
  }
}

Estimate moved(const Estimate& estimate, double by) {
  return {estimate.value + by, estimate.low + by, estimate.high + by};
}

// A log factor is named only over two decades or more, which must be most of the curve.
std::optional<CurveFit> fit_log_factor(const std::vector<Window>& windows) {
  for (const Window& window : windows) {
    if (window.T.front() < 10) continue;
    if (window.T.size() < 4 || window.T.back() < 99 * window.T.front() ||
        2 * window.T.size() < windows.front().T.size()) {
      break;
    }
    const LogPowerLaw law = fit_log_power_law(window);
    const Statistic& power = law.log_power;
    if (power.value < 0.25 || !power.exceeds(0, bend_level)) break;
    if (!all_small(law.residuals, residual_tolerance)) continue;
    const PowerLaw plain = fit_power_law(window);
    const Statistic against_start = support_for_log_factor(window);
    if (plain.decay.value < slow_decay || power.value > 2.5 ||
        against_start.estimate().high < 0.5 || against_start.estimate().low > 2.5) {
      break;
    }
    const LateStart late = fit_late_start(window);
    if (late.support_for_log_factor.estimate().high < 0.5) break;
    CurveFit fit = power_fit(window, law.decay, law.log_scale);
    fit.shape = Shape::power_with_log;
    // log(cT) passes for a broken power of log T, so the intervals reach the nearest whole one.
    const double whole = std::max(std::round(power.value), 1.0);
    fit.log_power = covering(power.estimate(), whole);
    reach(moved(plain.decay.estimate(), whole * law.log_factor.slope), fit);
    // A start that fades bends a curve in the same way, but leads to a lower exponent.
    reach(rejects_rival(against_start, 0.025) ? law.decay.estimate()
                                              : plain.final_decay.estimate(reach_level),
          fit);
    if (!rejects_rival(late.support_for_log_factor, 0.025)) reach(late.decay.estimate(0.32), fit);
    if (fit.exponent.high - fit.exponent.low <= widest_interval) return fit;
    break;
  }
  return {};
}

// Whether the curve steepens, and does so as a fading start would and a log factor would not.
bool starts_late(const SteadyWindow& steady) {
  return steady.law.drift.exceeds(0) && support_for_log_factor(steady.window).estimate().high < 0.5;
}

void allow_for_bends(const SteadyWindow& steady, CurveFit& fit) {
  const PowerLaw& law = steady.law;
  // A curve that steepens unseen mostly stays within the reach of a log factor, below, so on that
  // side one standard error is enough.
  const Estimate wide = law.final_decay.estimate(reach_level);
  reach(law.decay.value < 0 ? wide
                            : Estimate{wide.value, wide.low, law.final_decay.estimate(0.32).high},
        fit);
  // A term that is smaller by T^(−0.2) still moves the slope by two more decades' drift. A drift
  // that no longer window confirms counts only as far as it exceeds its standard error.
  const double drift = law.drift.value;
  const double doubt = drift * steady.earlier_drift > 0 ? 0 : law.drift.margin(0.32);
  if (std::abs(drift) > doubt) {
    reach(moved(law.final_decay.estimate(0.5), 2 * (drift - std::copysign(doubt, drift))), fit);
  }
}

// A power of log T moves the slope more slowly than any other term, and so the furthest.
void allow_for_log_factors(const SteadyWindow& steady, const Window& all, CurveFit& fit) {
  if (starts_late(steady)) return;
  const LogPowerLaw with_log = fit_log_power_law(steady.window);
  const Estimate power = with_log.log_power.estimate();
  const auto reach_power = [&](double log_power, double level) {
    reach(moved(steady.law.decay.estimate(level), log_power * with_log.log_factor.slope), fit);
  };
  // Where log T is ruled out, √log T or log(100 T) may not be. Both bend a curve about 0.4 times as
  // much, and take up to 0.65 times as much off its slope.
  fit.allows_log_factor = power.high >= 0.4;
  if (power.high >= 1) {
    reach_power(std::clamp(power.value, 1.0, 2.0), 0.05);
  } else if (fit.allows_log_factor) {
    reach_power(0.65, 0.32);
  }
  if (power.low <= -1) reach_power(-1, reach_level);
  // A bend that the data show is followed as far as a log factor would take it, unless the earlier
  // means show that it is dying out faster.
  if (with_log.log_power.exceeds(0, reach_level) &&
      (steady.earlier_drift == 0 ||
       all_small(fit_log_power_law(all).residuals, residual_tolerance))) {
    reach(with_log.decay.estimate(), fit);
  }
}

// Whether the drift is known to be less than that of a power of log T with the same slope, which is
// −decay · ln 10 / ln T, and less than that of a fall that is only beginning. A slow fall
// must also show no drift.
bool has_settled(const SteadyWindow& steady) {
  const double decay = steady.law.decay.value;
  const double middle = std::log(steady.window.T.front() * steady.window.T.back()) / 2;
  const Estimate drift = steady.law.drift.estimate(reach_level);
  const auto [low, high] = std::minmax({drift.low / decay, drift.high / decay});
  const bool drifts_visibly =
      std::abs(decay) < slow_decay && steady.law.drift.exceeds(0.06 * std::abs(decay));
  return steady.law.decay.exceeds(0.01) && !drifts_visibly &&
         low > -0.9 * std::numbers::ln10 / middle && high < 0.5;
}

Shape shape_of(const SteadyWindow& steady, const Window& all, const Estimate& exponent) {
  const PowerLaw& law = steady.law;
  if (law.decay.freedom == 0) return Shape::one_seed;
  const bool too_wide = exponent.high - exponent.low > widest_interval;
  const bool bends = law.drift.exceeds(std::min(0.1, 0.15 * std::abs(law.decay.value)), bend_level);
  const double drift = bends ? law.drift.value : steady.earlier_drift;
  const bool slow = std::abs(law.decay.value) < slow_decay, settled = has_settled(steady);
  if (drift < 0 && law.decay.value > 0 && (slow || !settled) && may_be_power_of_log(all)) {
    // While the slope is steep, a fast power that gives way to a slower one looks the same.
    return slow && is_rather_power_of_log(all) ? Shape::logarithmic : Shape::flattening;
  }
  const bool may_stall = slow || std::max(exponent.low, -exponent.high) < slow_decay / 2;
  if (!bends && !too_wide && (settled || !may_stall)) return Shape::power;
  if (drift != 0 && law.decay.estimate().high < 0) return Shape::growing;
  if (drift != 0) return drift > 0 ? Shape::steepening : Shape::flattening;
  return slow && !too_wide ? Shape::flat : Shape::noisy;
}

}  // namespace

CurveFit fit_exponent(const std::vector<Window>& windows,
                      const std::optional<FlooredLaw>& floored) {
  if (std::optional<CurveFit> with_log = fit_log_factor(windows)) return *with_log;
  const SteadyWindow steady = steadiest(windows);
  const CurveFit slope = power_fit(steady.window, steady.law.decay, steady.law.log_scale);
  CurveFit fit = slope;
  allow_for_bends(steady, fit);
  if (steady.law.decay.value > 0) allow_for_log_factors(steady, windows.front(), fit);
  // Above a floor that is likely, though not found, the exponent would be larger.
  if (floored && floored->floor.value > floored->floor.margin(reach_level) &&
      floored->decay.exceeds(0, reach_level)) {
    reach(floored->decay.estimate(0.32), fit);
  }
  fit.shape = shape_of(steady, windows.front(), fit.exponent);
  if (fit.shape == Shape::power && floored && is_mostly_floor(*floored)) {
    fit.shape = Shape::flattening;
  }
  if (fit.shape == Shape::power || fit.shape == Shape::noisy) return fit;
  // Where the slope has not settled, the estimates describe the window and nothing beyond it.
  CurveFit unsettled = slope;
  unsettled.shape = fit.shape;
  return unsettled;
}

}  // namespace perfsweep::rates
