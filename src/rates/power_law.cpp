#include "rates/power_law.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace perfsweep::rates {
namespace {

// Least squares for y = line(x) + amount · bend(x), where x = log T and y = log mean.
class BentLine {
 public:
  struct Solution {
    Line line;
    double amount;
    std::vector<double> residuals;
  };

  BentLine(std::span<const double> T, const std::function<double(double)>& bend)
      : x_(logarithms(T)),
        trend_(fit_line(x_, mapped(x_, bend))),
        curvature_(line_residuals(x_, mapped(x_, bend))) {}

  // The line that the bend itself follows.
  const Line& trend() const { return trend_; }

  // Only the part of the bend that no line follows can tell its amount.
  Solution operator()(std::span<const double> means) const {
    const std::vector<double> y = logarithms(means);
    const Line plain = fit_line(x_, y);
    std::vector<double> residuals = line_residuals(x_, y);
    const double length = along_curvature(curvature_);
    const double amount = length > 1e-20 ? along_curvature(residuals) / length : 0;
    for (std::size_t i = 0; i < y.size(); ++i) residuals[i] -= amount * curvature_[i];
    return {{plain.intercept - amount * trend_.intercept, plain.slope - amount * trend_.slope},
            amount,
            std::move(residuals)};
  }

 private:
  double along_curvature(const std::vector<double>& values) const {
    return std::inner_product(values.begin(), values.end(), curvature_.begin(), 0.0);
  }

  std::vector<double> x_;
  Line trend_;
  std::vector<double> curvature_;
};

// Below T = e the factor is taken as 1, since log T would reach 0.
double log_of_log_factor(double log_T) { return std::log(std::max(log_T, 1.0)); }

// The best of the bends bend(x − origin), for an origin between two limits.
BentLine::Solution best_shifted(std::span<const double> T, std::span<const double> means,
                                double (*bend)(double), double lowest, double highest) {
  const auto from = [&](double origin) {
    return BentLine(T, [=](double x) { return bend(x - origin); })(means);
  };
  const auto cost = [&](double origin) {
    const std::vector<double> residuals = from(origin).residuals;
    return std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0);
  };
  return from(least_cost(cost, lowest, highest));
}

}  // namespace

PowerLaw fit_power_law(const Window& window) {
  const std::vector<double> x = logarithms(window.T);
  // This bend has no slope at the largest T, so the line beside it has the whole slope there.
  const BentLine parabola(window.T, [&](double at) { return std::pow(at - x.back(), 2) / 2; });
  const auto fit = jackknife(window.means, [&](std::span<const double> means) {
    const std::vector<double> y = logarithms(means);
    const Line line = fit_line(x, y);
    const BentLine::Solution bent = parabola(means);
    std::vector results{-line.slope, line.intercept, -bent.amount * std::numbers::ln10,
                        -bent.line.slope};
    for (std::size_t i = 0; i < x.size(); ++i) results.push_back(y[i] - line(x[i]));
    return results;
  });
  return {fit[0], fit[1], fit[2], fit[3], {fit.begin() + 4, fit.end()}};
}

SteadyWindow steadiest(const std::vector<Window>& windows) {
  constexpr double level = 0.01;
  SteadyWindow found;
  for (const Window& window : windows) {
    if (found.law.drift.exceeds(0)) found.earlier_drift = found.law.drift.value;
    found.window = window;
    found.law = fit_power_law(window);
    const double harmless_drift = std::clamp(0.06 * std::abs(found.law.decay.value), 0.002, 0.03);
    if (all_small(found.law.residuals, residual_tolerance, level) &&
        !found.law.drift.exceeds(harmless_drift, level)) {
      break;
    }
  }
  return found;
}

LogPowerLaw fit_log_power_law(const Window& window) {
  const BentLine law(window.T, log_of_log_factor);
  const auto fit = jackknife(window.means, [&](std::span<const double> means) {
    const BentLine::Solution found = law(means);
    std::vector results{-found.line.slope, found.line.intercept, found.amount};
    results.insert(results.end(), found.residuals.begin(), found.residuals.end());
    return results;
  });
  return {fit[0], fit[1], fit[2], {fit.begin() + 3, fit.end()}, law.trend()};
}

Statistic support_for_log_factor(const Window& window) {
  const BentLine log_factor(window.T, log_of_log_factor);
  const double first = std::log(window.T.front());
  const BentLine fading_start(window.T, [=](double x) { return std::exp((first - x) / 2); });
  return support(
      window, [&](auto means) { return log_factor(means).residuals; },
      [&](auto means) { return fading_start(means).residuals; });
}

LateStart fit_late_start(const Window& window) {
  const double first = std::log(window.T.front()), last = std::log(window.T.back());
  const auto late_start = [&](auto means) {
    const auto bend = [](double x) { return std::log1p(std::exp(-x / 2)); };
    return best_shifted(window.T, means, bend, first - 4, (first + last) / 2);
  };
  // A harmonic sum gives log(cT) with c of a few, which the plain log T would fit worse than a
  // start.
  const auto log_factor = [&](auto means) {
    return best_shifted(window.T, means, log_of_log_factor, -3, 0).residuals;
  };
  return {jackknife(window.means,
                    [&](auto means) { return std::vector{-late_start(means).line.slope}; })[0],
          support(window, log_factor, [&](auto means) { return late_start(means).residuals; })};
}

}  // namespace perfsweep::rates
