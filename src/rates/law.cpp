#include "rates/law.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "rates/formula.hpp"
#include "rates/power_law.hpp"
#include "rates/rate_sentence.hpp"

namespace perfsweep::rates {
namespace {

// The slope that a factor log T has in the middle of a window.
double slope_of_log(const Window& window) {
  return 2 / std::log(window.T.front() * window.T.back());
}

// The longest of the windows that start in the later half of the curve, in log T.
Window later_half(const std::vector<Window>& windows) {
  const double middle = std::sqrt(windows.front().T.front() * windows.front().T.back());
  const auto found = std::ranges::find_if(
      windows, [=](const Window& window) { return window.T.front() >= 0.99 * middle; });
  return found == windows.end() ? windows.back() : *found;
}

// Whether the ratio keeps moving one way. A lower-order term moves it too, but ever less, so that
// the slope at the end of the whole curve is no longer significant or is far below the late one.
bool keeps_moving(const PowerLaw& whole, const PowerLaw& late, double log_slope) {
  const double slope = late.decay.value;
  const Estimate end = whole.final_decay.estimate(0.1);
  const double least_at_end = slope > 0 ? end.low : -end.high;
  if (!late.decay.exceeds(0.025)) return false;
  if (std::abs(slope) <= log_slope / 2) return least_at_end > 0.8 * std::abs(slope);
  const bool is_straight = !whole.drift.exceeds(0, 0.2) && whole.decay.exceeds(0, 0.01);
  return least_at_end > 0 || (is_straight && whole.decay.value * slope > 0);
}

// Whether the ratio moves by less than half a log factor, and a whole one is ruled out.
bool is_level(const Window& ratios) {
  const Statistic decay = fit_power_law(ratios).decay;
  const double log_slope = slope_of_log(ratios);
  return std::abs(decay.value) < log_slope / 2 &&
         std::abs(decay.value) + decay.margin() < log_slope;
}

// The geometric mean of the ratios. Where they still move, the interval reaches their line a decade
// past the window.
Estimate constant_of(const Window& ratios, const PowerLaw& line) {
  const Statistic mean = jackknife(ratios.means, [](std::span<const double> values) {
    const std::vector<double> logs = logarithms(values);
    return std::vector{std::reduce(logs.begin(), logs.end()) / logs.size()};
  })[0];
  const Estimate constant = exponential(mean.estimate());
  if (!line.decay.exceeds(0)) return constant;
  return covering(
      constant, std::exp(line.log_scale.value - line.decay.value * std::log(10 * ratios.T.back())));
}

std::string law_sentence(const LawTest& test, const FitRequest& request,
                         const std::string& formula) {
  if (test.window.empty()) {
    return fmt::format(
        "The law is not tested: that takes three values of {} that span a decade, at which both {} "
        "and the law are positive.",
        time_name(request), request.metric);
  }
  constexpr std::array relations{"is consistent with", "falls faster than",
                                 "falls more slowly than", "cannot yet be compared with"};
  return fmt::format("{} {} {}: {} their ratio is {}, and goes as {}^-q with q = {}.",
                     request.metric, relations.at(static_cast<std::size_t>(test.verdict)), formula,
                     window_text(test.window, request), to_text(test.constant), time_name(request),
                     to_text(test.excess_exponent));
}

}  // namespace

std::string to_text(LawVerdict verdict) {
  constexpr std::array names{"consistent", "faster", "slower", "inconclusive"};
  return names.at(static_cast<std::size_t>(verdict));
}

LawTest test_law(const Window& all, std::span<const double> law) {
  std::vector<Statistic> ratios(all.means.begin(), all.means.end());
  std::size_t first = 0;
  for (std::size_t i = 0; i < ratios.size(); ++i) {
    ratios[i].value /= law[i];
    for (double& replicate : ratios[i].replicates) replicate /= law[i];
    if (!is_positive(ratios[i])) first = i + 1;
  }
  const std::vector<Window> windows = candidate_windows(Window{all.T, ratios}.from(first));
  if (windows.empty()) return {};

  LawTest test;
  Window window = later_half(windows);
  PowerLaw line = fit_power_law(window);
  if (keeps_moving(fit_power_law(windows.front()), line, slope_of_log(window))) {
    test.verdict = line.decay.value > 0 ? LawVerdict::faster : LawVerdict::slower;
  } else if (is_level(window)) {
    test.verdict = LawVerdict::consistent;
  } else if (const Window steady = steadiest(windows).window; is_level(steady)) {
    // Noise calls for a longer window than the later half, and a lower-order term for a shorter.
    test.verdict = LawVerdict::consistent;
    window = steady;
    line = fit_power_law(window);
  }
  test.window.assign(window.T.begin(), window.T.end());
  test.constant = constant_of(window, line);
  test.excess_exponent = line.decay.estimate();
  return test;
}

std::vector<LawFinding> test_laws(const Sweep& sweep, const FitRequest& request,
                                  const std::string& formula) {
  const Formula law(sweep, formula);
  std::vector<LawFinding> findings;
  for (const Place& place : sweep.curves()) {
    LawFinding& finding = findings.emplace_back();
    finding.curve = place;
    if (const std::string withheld = why_not_fitted(request, sweep.settings(place.variant));
        !withheld.empty()) {
      finding.sentence = "The law is not tested: " + withheld + ".";
      continue;
    }
    const Curve curve = requested_curve(sweep, request, place);
    const UsableMeans usable = usable_means(curve);
    Place cell = longest_cell(sweep, place);
    const std::vector<double> values = mapped(usable.T, [&](double T) {
      const std::vector<std::int64_t>& axis = sweep.grid().T;
      if (!request.along) cell.T = std::ranges::lower_bound(axis, T) - axis.begin();
      return law(Cell(sweep, cell), T);
    });
    static_cast<LawTest&>(finding) = test_law(usable.window(), values);
    finding.sentence = law_sentence(finding, request, formula);
  }
  return findings;
}

}  // namespace perfsweep::rates
