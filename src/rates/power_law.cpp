#include "rates/power_law.hpp"

#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <cmath>
#include <numbers>

namespace perfsweep::rates {
namespace {

struct Line {
  double intercept, slope, centre;
};

// Least squares, with weights weight(i).
template <class Weight>
Line fit_line(std::span<const double> x, std::span<const double> y, Weight weight) {
  double total = 0, mean_x = 0, mean_y = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    total += weight(i);
    mean_x += weight(i) * x[i];
    mean_y += weight(i) * y[i];
  }
  mean_x /= total;
  mean_y /= total;
  double xx = 0, xy = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    xx += weight(i) * (x[i] - mean_x) * (x[i] - mean_x);
    xy += weight(i) * (x[i] - mean_x) * (y[i] - mean_y);
  }
  return {mean_y - xy / xx * mean_x, xy / xx, mean_x};
}

Line fit_line(std::span<const double> x, std::span<const double> y) {
  return fit_line(x, y, [](std::size_t) { return 1.0; });
}

std::vector<double> logarithms(std::span<const double> values) {
  std::vector<double> logs(values.size());
  std::ranges::transform(values, logs.begin(), [](double value) { return std::log(value); });
  return logs;
}

// One over each mean's squared relative error. The errors are smoothed by a power of x, since each
// is itself noisy, and are at least the ½% by which a law may be wrong anyway.
std::vector<double> precisions(std::span<const double> log_x, std::span<const Statistic> y) {
  std::vector<double> values(y.size());
  std::ranges::transform(y, values.begin(), [](const Statistic& mean) {
    return std::log(std::hypot(std::fmax(mean.margin(0.32) / mean.value, 0), 0.005));
  });
  const double slope = fit_line(log_x, values).slope;
  std::ranges::transform(log_x, values.begin(),
                         [&](double at) { return std::exp(2 * slope * (log_x[0] - at)); });
  return values;
}

// A grid finds the valley, and Brent's method its bottom.
template <class Cost>
double best_decay(Cost cost) {
  static constexpr int intervals = 12;
  const auto decay_at = [](int i) {
    const double fraction = std::clamp(i, 0, intervals) / double{intervals};
    return std::lerp(slowest_decay, fastest_decay, fraction * fraction);
  };
  int best = 0;
  double lowest = infinity;
  for (int i = 0; i <= intervals; ++i) {
    if (const double value = cost(decay_at(i)); value < lowest) {
      lowest = value;
      best = i;
    }
  }
  constexpr int bits = 22;
  return boost::math::tools::brent_find_minima(cost, decay_at(best - 1), decay_at(best + 1), bits)
      .first;
}

}  // namespace

PowerLaw fit_power_law(std::span<const double> x, std::span<const Statistic> y) {
  const std::vector<double> log_x = logarithms(x);
  const std::size_t half = x.size() / 2 + 1;
  const auto fit = jackknife(y, [&](std::span<const double> means) {
    const std::vector<double> log_y = logarithms(means);
    const Line whole = fit_line(log_x, log_y);
    const Line early = fit_line(std::span(log_x).first(half), std::span(log_y).first(half));
    const Line late = fit_line(std::span(log_x).last(half), std::span(log_y).last(half));
    const double decades = (late.centre - early.centre) / std::numbers::ln10;
    std::vector results{-whole.slope, whole.intercept, -late.slope,
                        x.size() > 2 ? (early.slope - late.slope) / decades : 0};
    for (std::size_t i = 0; i < x.size(); ++i) {
      results.push_back(log_y[i] - whole.intercept - whole.slope * log_x[i]);
    }
    return results;
  });
  return {fit[0], fit[1], fit[2], fit[3], {fit.begin() + 4, fit.end()}};
}

FlooredPowerLaw fit_floored_power_law(std::span<const double> x, std::span<const Statistic> y) {
  const std::vector<double> log_x = logarithms(x);
  const std::vector<double> precision = precisions(log_x, y);
  std::vector<double> power(x.size()), weights(x.size()), residuals(x.size());
  const auto fit = jackknife(y, [&](std::span<const double> means) {
    for (std::size_t i = 0; i < x.size(); ++i) {
      weights[i] = precision[i] * std::pow(means.back() / means[i], 2);
    }
    // At a fixed decay the law is a line in (x/x₀)^(−decay).
    Line line{};
    const auto cost = [&](double decay) {
      for (std::size_t i = 0; i < x.size(); ++i) power[i] = std::exp(decay * (log_x[0] - log_x[i]));
      line = fit_line(power, means, [&](std::size_t i) { return weights[i]; });
      double squares = 0;
      for (std::size_t i = 0; i < x.size(); ++i) {
        residuals[i] = 1 - (line.intercept + line.slope * power[i]) / means[i];
        squares += precision[i] * residuals[i] * residuals[i];
      }
      return squares;
    };
    const double decay = best_decay(cost);
    cost(decay);
    std::vector results{decay, std::log(line.slope) + decay * log_x[0], line.intercept};
    results.insert(results.end(), residuals.begin(), residuals.end());
    return results;
  });
  return {fit[0], fit[1], fit[2], {fit.begin() + 3, fit.end()}};
}

bool all_small(std::span<const Statistic> residuals, double tolerance) {
  return std::ranges::none_of(residuals, [&](const Statistic& residual) {
    return residual.exceeds(tolerance, 0.05 / residuals.size());
  });
}

bool is_positive(const Statistic& mean) {
  return mean.value > 0 && std::isfinite(mean.value) &&
         std::ranges::all_of(mean.replicates, [](double replicate) { return replicate > 0; });
}

}  // namespace perfsweep::rates
