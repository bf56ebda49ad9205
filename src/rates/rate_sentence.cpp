#include "rates/rate_sentence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/imported.hpp"
#include "rates/method.hpp"

namespace perfsweep::rates {
namespace {

// A slope that is this steep and still rising is no start-up: the fall is faster than any power.
bool outruns_powers(const Rate& rate) {
  return rate.shape == Shape::steepening && rate.exponent.value > 2.5;
}

bool is_level_by_now(const Rate& rate) {
  return rate.shape == Shape::flattening && rate.exponent.low <= 0;
}

// The sentence for each shape. Its fields are filled in by `rate_sentence`.
std::string shape_pattern(const Rate& rate) {
  switch (rate.shape) {
    case Shape::power:
      return rate.allows_log_factor
                 ? "{metric} {moves} as {T}^-p with p = {exponent} {over}; the interval allows for "
                   "a log factor, which the data do not rule out."
                 : "{metric} {moves} as {T}^-p with p = {exponent} {over}.";
    case Shape::power_with_log:
      return "{metric} falls with a log factor, as {T}^-p (log {T})^k with p = {exponent} and k = "
             "{log_power} {over}.";
    case Shape::geometric:
      return "{metric} {moves} geometrically, by a factor of {factor} a deployment, {over}.";
    case Shape::floor:
      return std::isnan(rate.exponent.value)
                 ? "{metric} is level at a floor of {floor} {over}, too soon for an exponent to be "
                   "measured."
                 : "{metric} levels off at a floor of {floor}, which it nears as {T}^-p with p = "
                   "{exponent} {over}.";
    case Shape::steepening:
      return outruns_powers(rate)
                 ? "{metric} falls faster than any one power: its exponent {over}, {exponent}, is "
                   "still rising."
                 : "{metric} is still transient: its exponent {over}, {exponent}, is still rising.";
    case Shape::growing:
      return "{metric} grows, but not as one power: its exponent {over} is {exponent}.";
    case Shape::flattening:
      if (is_level_by_now(rate)) {
        return "{metric} has slowed until it is level within its noise: its exponent {over} is "
               "{exponent}.";
      }
      return "{metric} is still transient: its exponent {over}, {exponent}, is still falling, as "
             "it would near a floor or a slower rate.";
    case Shape::logarithmic:
      return "{metric} falls ever more slowly, as a power of log {T} does: its exponent {over} is "
             "down to {exponent}.";
    case Shape::flat:
      return "{metric} is still transient, or was level from the start: its exponent {over} is "
             "only {exponent}.";
    case Shape::noisy:
      return "{metric} is too noisy for a rate: its exponent {over} is {exponent}.";
    case Shape::one_seed:
      return "One seed gives no interval and no test for a floor; the exponent {over} is "
             "{exponent}.";
    case Shape::rounding:
      return "No rate is fitted: {metric} vanishes before it shows one.";
    case Shape::diverged:
      return "No rate is fitted: runs diverged, and too few larger T are free of them.";
    case Shape::not_positive:
      return "No rate is fitted: {metric} is not positive at enough of the largest {T}.";
    case Shape::not_recorded:
      return "No rate is fitted: these runs do not record {metric}.";
    default:
      return "No rate is fitted: that takes three finished values of {T} that span a decade.";
  }
}

std::string confirmation_remark(const Rate& rate, const FitRequest& request) {
  const std::string at = fmt::format("{} = {:.0f}", time_name(request), rate.confirmation.T);
  switch (rate.confirmation.outcome) {
    case Confirmation::Outcome::confirmed:
      return " The smaller " + std::string(time_name(request)) + " predicted the mean at " + at +
             ", which confirms the floor.";
    case Confirmation::Outcome::untested:
      return " It seems to have a floor, but no prediction has tested that.";
    case Confirmation::Outcome::missed:
      return " It seems to have a floor, but the prediction for " + at + " was missed.";
    case Confirmation::Outcome::too_noisy:
      return " It seems to have a floor, but the mean at " + at + " could also be a slow fall.";
    default:
      return {};
  }
}

std::string floor_remark(const Rate& rate, const FitRequest& request, const Cell& cell) {
  if (rate.floor_found()) {
    if (request.metric.starts_with("sps") && cell.constrained()) {
      return " It is no bias: theta is constrained, so the gradient need not vanish at the "
             "optimum. Fit --metric excess_risk.";
    }
    return keeps_step_noise(cell.settings) ? std::string(" ") + step_noise_caveat : "";
  }
  if (std::isfinite(rate.rounding_from)) {
    return fmt::format(" From {} = {:.0f} it is 0 or rounding error, which is no floor.",
                       time_name(request), rate.rounding_from);
  }
  if (std::isnan(rate.floor.high)) return {};
  return fmt::format(" {}; any is below {:.2g}.",
                     rate.floor_verdict == FloorVerdict::none
                         ? "No floor is found"
                         : "The data cannot tell whether there is a floor",
                     rate.floor.high);
}

std::string shape_advice(const Rate& rate, const FitRequest& request, const Cell& cell) {
  const double next_T = 100 * rate.points.back().T;
  const std::size_t seeds = rate.points.back().counts.requested();
  const bool has_noise = rate.points.back().mean.margin() > 0;
  const bool could_follow_trace = !request.along && is_start_of_longer_runs(cell.settings);
  const bool blows_up =
      rate.grows() && rate.shape != Shape::power &&
      (rate.shape == Shape::geometric ||
       std::pow(rate.window.back() / rate.window.front(), -rate.exponent.value) > 10);
  if (blows_up || rate.shape == Shape::diverged) return "Lower step or epsilon.";
  if (rate.shape == Shape::growing || (rate.shape == Shape::flat && rate.grows())) {
    return fmt::format("Extend T to {:.0e}.", next_T);
  }
  if ((rate.shape == Shape::flat || is_level_by_now(rate)) && keeps_step_noise(cell.settings) &&
      !(rate.exponent.low > 0)) {
    return "A constant step stays at its own noise. Lower it, or use a schedule that falls.";
  }
  switch (rate.shape) {
    case Shape::steepening:
      if (outruns_powers(rate)) return "Test a shape with --law.";
      return fmt::format("Raise step, or extend T to {:.0e}.", next_T);
    case Shape::flat:
      return fmt::format("Raise step, or extend T to {:.0e}; smaller T would show an earlier fall.",
                         next_T);
    case Shape::flattening:
      return fmt::format("Extend T to {:.0e}{}.", next_T, has_noise ? ", or run more seeds" : "");
    case Shape::logarithmic:
      return fmt::format("Extend T to {:.0e}{}.", next_T,
                         is_word(cell.settings, "schedule", "inverse")
                             ? ", or raise step: a step/n that is small for the curvature is slow"
                             : "");
    case Shape::noisy:
    case Shape::one_seed:
      return fmt::format("Run {} seeds.", std::max(4 * seeds, 2 * enough_seeds));
    case Shape::short_range:
      if (request.along) return "Run a larger T, with more checkpoints.";
      return fmt::format("Run five or more values of T over at least two decades{}.",
                         could_follow_trace ? ", or follow one run with --along" : "");
    case Shape::rounding:
      return request.along ? "" : "Run smaller T.";
    case Shape::not_positive:
      return "Run more seeds if the mean is lost in noise, or smaller T if it has reached 0.";
    case Shape::withheld:
      return request.along ? "Fit without --along."
                           : "Run again with --set grid.checkpoints=64, which extends the file, or "
                             "fit another --metric.";
    case Shape::not_recorded:
      return {};
    default:
      return seeds < enough_seeds && has_noise ? fmt::format("Run at least {} seeds.", enough_seeds)
                                               : "";
  }
}

}  // namespace

const char* time_name(const FitRequest& request) { return request.along ? "t" : "T"; }

std::string window_text(std::span<const double> window, const FitRequest& request) {
  if (window.empty()) return {};
  return fmt::format("from {} = {:.0f} to {:.0f}", time_name(request), window.front(),
                     window.back());
}

std::string factor_text(const Estimate& factor) {
  if (std::isnan(factor.value)) return "-";
  const int digits = std::clamp(4 - std::log10(std::abs(factor.value - 1)), 4.0, 15.0);
  return fmt::format("{1:.{0}g} [{2:.{0}g}, {3:.{0}g}]", digits, factor.value, factor.low,
                     factor.high);
}

std::string rate_sentence(const Rate& rate, const FitRequest& request, const Cell& cell) {
  using fmt::arg;
  std::string sentence = fmt::format(
      fmt::runtime(shape_pattern(rate)), arg("metric", request.metric),
      arg("T", time_name(request)), arg("moves", rate.grows() ? "grows" : "falls"),
      arg("over", window_text(rate.window, request)), arg("exponent", to_text(rate.exponent)),
      arg("log_power", to_text(rate.log_power)), arg("factor", factor_text(rate.factor)),
      arg("floor", to_text(rate.floor)));
  sentence += confirmation_remark(rate, request) + floor_remark(rate, request, cell);
  if (rate.shared_seeds > 0 && !rate.window.empty()) {
    sentence +=
        fmt::format(" The fit uses the {} that all T share.", counted(rate.shared_seeds, "seed"));
  }
  if (rate.counts.done == rate.counts.requested()) return sentence;
  return fmt::format("{} Runs: {}.", sentence, to_text(rate.counts));
}

std::string rate_advice(const Rate& rate, const FitRequest& request, const Cell& cell) {
  if (rate.counts.unfinished() > 0 && rate.shape != Shape::withheld &&
      !is_imported(cell.sweep.experiment())) {
    return "Finish the sweep by running it again, or drop the runs that you no longer want with "
           "perfsweep withdraw FILE [--where EXPR].";
  }
  if (rate.confirmation.is_lacking() && !request.along) {
    return fmt::format(
        "Confirm it with perfsweep decide --metric {}, within a --max-T above {:.0f}.",
        request.metric, rate.points.back().T);
  }
  return shape_advice(rate, request, cell);
}

}  // namespace perfsweep::rates
