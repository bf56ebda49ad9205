#include "rates/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace perfsweep::rates {
namespace {

// "0.5", or "0.48 to 0.52".
std::string range_of(const std::vector<double>& values) {
  const auto [lowest, highest] = std::ranges::minmax(values);
  const std::string from = fmt::format("{:.2f}", lowest), to = fmt::format("{:.2f}", highest);
  return from == to ? from : from + " to " + to;
}

std::vector<std::string> summarise(const Findings& findings, const Sweep& sweep) {
  const std::vector<Rate>& rates = findings.rates;
  std::vector<double> exponents, floor_exponents;
  double floor_limit = 0;
  for (const Rate& rate : rates) {
    if (rate.regime() != Regime::asymptotic) continue;
    if (std::isfinite(rate.exponent.value)) exponents.push_back(rate.exponent.value);
    if (!rate.floor_found()) floor_limit = std::fmax(floor_limit, rate.floor.high);
  }
  floor_exponents.reserve(findings.floors.size());
  for (const Scaling& floor : findings.floors) floor_exponents.push_back(floor.exponent.value);
  const auto share = [&](std::size_t count) {
    return fmt::format("{} of {}", count, counted(rates.size(), "curve"));
  };

  std::vector<std::string> summary;
  if (!exponents.empty()) {
    summary.push_back(fmt::format("{} follows T^-p with p = {} in {}.", findings.metric,
                                  range_of(exponents), share(exponents.size())));
  }
  if (const std::size_t floors = std::ranges::count_if(rates, &Rate::floor_found); floors > 0) {
    summary.push_back(fmt::format("A floor is found in {}{}.", share(floors),
                                  floor_exponents.empty() ? ""
                                                          : "; it scales as epsilon^q with q = " +
                                                                range_of(floor_exponents)));
    if (std::ranges::any_of(rates, [&](const Rate& rate) {
          return rate.floor_found() && sweep.keeps_step_noise(rate.curve.variant);
        })) {
      summary.emplace_back(step_noise_caveat);
    }
  } else if (floor_limit > 0) {
    summary.push_back(fmt::format(
        "No floor is found; in the curves that have a rate, any is below {:.2g}.", floor_limit));
  }
  if (const auto count = std::ranges::count(rates, Regime::transient, &Rate::regime); count > 0) {
    summary.push_back(fmt::format("The runs are still transient in {}.", share(count)));
  }
  if (const auto count = std::ranges::count(rates, Regime::too_few_points, &Rate::regime);
      count > 0) {
    summary.push_back(
        fmt::format("There are too few usable points for a rate in {}.", share(count)));
  }
  if (const Counts counts = sweep.counts(); counts.done < counts.requested()) {
    summary.push_back(fmt::format("Not every run is done: {}.", to_text(counts)));
  }
  return summary;
}

}  // namespace

Findings fit_sweep(const Sweep& sweep, const std::string& metric) {
  sweep.check_metric(metric);
  Findings findings;
  findings.metric = metric;
  findings.rates = fit_rates(sweep, metric);
  findings.floors = scale_floors(sweep, findings.rates, "epsilon");
  findings.terms = fit_terms(sweep, findings.rates);
  findings.scalings = scale_metric(sweep, metric);
  findings.stability = split_risks(sweep);
  findings.summary = summarise(findings, sweep);
  return findings;
}

}  // namespace perfsweep::rates
