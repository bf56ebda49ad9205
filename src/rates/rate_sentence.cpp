#include <fmt/format.h>

#include <cmath>

#include "rates/rate.hpp"

namespace perfsweep::rates {
namespace {

std::string shape_sentence(const Rate& rate, const std::string& metric) {
  const std::vector<double> window = rate.window();
  const std::string over =
      window.empty() ? "" : fmt::format("from T = {:.0f} to {:.0f}", window.front(), window.back());
  const std::string exponent = to_text(rate.exponent);
  switch (rate.shape) {
    case Shape::power:
      if (rate.exponent.value < 0) {
        return fmt::format("{} grows as T^-p with p = {} {}.", metric, exponent, over);
      }
      return fmt::format("{} falls as T^-p with p = {} {}. No floor is found; any is below {:.2g}.",
                         metric, exponent, over, rate.floor.high);
    case Shape::floor:
      return fmt::format("{} levels off at a floor of {}{} {}.", metric, to_text(rate.floor),
                         std::isnan(rate.exponent.value)
                             ? ", too soon for an exponent to be measured"
                             : ", which it nears as T^-p with p = " + exponent,
                         over);
    case Shape::steepening:
    case Shape::flattening:
      if (rate.exponent.value < 0) {
        return fmt::format("{} grows, but not as one power: its exponent {} is {}.", metric, over,
                           exponent);
      }
      return fmt::format(
          "{} is still transient: its exponent {}, {}, is still {}.", metric, over, exponent,
          rate.shape == Shape::steepening ? "rising"
                                          : "falling, as it would near a floor or a slower rate");
    case Shape::flat:
      return fmt::format(
          "{} is still transient, or was level from the start: its exponent {} is only {}.", metric,
          over, exponent);
    case Shape::noisy:
      return fmt::format("{} is too noisy for a rate: its exponent {} is {}.", metric, over,
                         exponent);
    case Shape::one_seed:
      return fmt::format(
          "One seed gives no interval and no test for a floor; the exponent {} is {}.", over,
          exponent);
    case Shape::diverged:
      return "No rate is fitted: runs diverged, and too few larger T are free of them.";
    case Shape::not_positive:
      return fmt::format("No rate is fitted: {} is not positive at enough of the largest T.",
                         metric);
    case Shape::not_recorded:
      return fmt::format("No rate is fitted: these runs do not record {}.", metric);
    default:
      return "No rate is fitted: that takes three finished values of T that span a decade.";
  }
}

std::string shape_advice(const Rate& rate) {
  const double next_T = 100 * rate.points.back().T;
  const std::size_t seeds = rate.points.back().counts.requested();
  switch (rate.shape) {
    case Shape::steepening:
      return fmt::format("Raise step, or extend T to {:.0e}.", next_T);
    case Shape::flattening:
      return fmt::format("Extend T to {:.0e}{}.", next_T,
                         seeds < enough_seeds ? ", or run more seeds" : "");
    case Shape::flat:
      return fmt::format("Raise step, or extend T to {:.0e}; smaller T would show an earlier fall.",
                         next_T);
    case Shape::noisy:
    case Shape::one_seed:
      return fmt::format("Run {} seeds.", std::max(4 * seeds, 2 * enough_seeds));
    case Shape::short_range:
      return "Run five or more values of T over at least two decades.";
    case Shape::diverged:
      return "Lower step or epsilon.";
    case Shape::not_positive:
      return "Run more seeds if the mean is lost in noise, or smaller T if it has reached 0.";
    case Shape::coarse:
      return "Run again with --set grid.checkpoints=64, which extends the file, or fit another "
             "--metric.";
    case Shape::not_recorded:
      return {};
    default:
      return seeds < enough_seeds && rate.points.back().mean.margin() > 0
                 ? fmt::format("Run at least {} seeds.", enough_seeds)
                 : "";
  }
}

}  // namespace

std::string rate_sentence(const Rate& rate, const std::string& metric) {
  const Counts counts = rate.counts();
  std::string sentence = shape_sentence(rate, metric);
  if (counts.done == counts.requested()) return sentence;
  return fmt::format("{} Runs: {}.", sentence, to_text(counts));
}

std::string rate_advice(const Rate& rate) {
  if (rate.counts().unfinished() > 0 && rate.shape != Shape::coarse) {
    return "Finish the sweep: run it again.";
  }
  return shape_advice(rate);
}

std::string to_text(Regime regime) {
  if (regime == Regime::asymptotic) return "asymptotic";
  return regime == Regime::transient ? "transient" : "too-few-points";
}

}  // namespace perfsweep::rates
