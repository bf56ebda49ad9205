#include "rates/floor.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "rates/power_law.hpp"

namespace perfsweep::rates {
namespace {

// No finite T tells a floor from a fall that is slow enough. These are the slowest falls that the
// data must reject: T^(−0.1) after a faster power, and (log T + c)^(−0.3), which is as
// slow as 1/log log T.
constexpr double slowest_rival_decay = 0.1;
constexpr double slowest_rival_log_power = 0.3;
// The one-sided levels at which they must be rejected.
constexpr double slow_power_level = 0.045;
constexpr double log_power_level = 0.04;

// Fits the laws that flatten to one window, all with the same weights.
class FlatteningLaws {
 public:
  struct TwoPowers {
    double decay, log_scale;
    // The two terms at the largest T.
    double fast_term, slow_term;
    std::vector<double> residuals;
  };

  struct PowerOfLog {
    // log T + c and the law's value, at the largest T.
    double last_log, last_value;
    double q;
    std::vector<double> residuals;
  };

  // A weight is one over the mean's squared relative error. The errors are smoothed by a power of
  // T, since each is itself noisy, and are at least the ½% by which a law may be wrong anyway.
  explicit FlatteningLaws(const Window& window) : x_(logarithms(window.T)) {
    std::vector<double> log_errors(x_.size());
    std::ranges::transform(window.means, log_errors.begin(), [](const Statistic& mean) {
      return std::log(std::hypot(std::fmax(mean.margin(0.32) / mean.value, 0), 0.005));
    });
    const double slope = fit_line(x_, log_errors).slope;
    weights_ = mapped(x_, [&](double x) { return std::exp(2 * slope * (x_[0] - x)); });
  }

  const std::vector<double>& weights() const { return weights_; }

  // mean = scale · T^(−decay) + b · T^(−slow_decay). A slow_decay of 0 makes b a floor.
  TwoPowers two_powers(std::span<const double> means, double slow_decay) const {
    const std::size_t size = x_.size();
    std::vector<double> y(size), relative(size), power(size), residuals(size);
    for (std::size_t i = 0; i < size; ++i) {
      y[i] = means[i] / means.back() * std::exp(slow_decay * (x_[i] - x_.back()));
      relative[i] = weights_[i] / (y[i] * y[i]);
    }
    // Divided by the slower power, and at a fixed decay, the law is a line in the faster one.
    Line line{};
    const auto cost = [&](double excess_decay) {
      for (std::size_t i = 0; i < size; ++i) power[i] = std::exp(excess_decay * (x_[0] - x_[i]));
      line = fit_line(power, y, relative);
      for (std::size_t i = 0; i < size; ++i) residuals[i] = 1 - line(power[i]) / y[i];
      return squares(residuals);
    };
    const double excess_decay = least_cost(cost, slowest_decay, fastest_decay);
    cost(excess_decay);
    return {excess_decay + slow_decay,
            std::log(line.slope * means.back()) + excess_decay * x_[0] + slow_decay * x_.back(),
            line.slope * power.back() * means.back(), line.intercept * means.back(),
            std::move(residuals)};
  }

  // mean = a (log T + c)^(−q). As c grows, this law becomes a plain power.
  PowerOfLog power_of_log(std::span<const double> means) const {
    const std::size_t size = x_.size();
    const std::vector<double> y = logarithms(means);
    std::vector<double> z(size), residuals(size);
    double q = 0;
    // The search is over log(log T + c) at the window's first T.
    const auto cost = [&](double first) {
      const double origin = x_[0] - std::exp(first);
      for (std::size_t i = 0; i < size; ++i) z[i] = std::log(x_[i] - origin);
      q = std::max(-fit_line(z, y, weights_).slope, slowest_rival_log_power);
      double sum = 0, total = 0;
      for (std::size_t i = 0; i < size; ++i) {
        residuals[i] = y[i] + q * z[i];
        sum += weights_[i] * residuals[i];
        total += weights_[i];
      }
      for (double& residual : residuals) residual -= sum / total;
      return squares(residuals);
    };
    cost(least_cost(cost, -1, 7));
    return {std::exp(z.back()), std::exp(y.back() - residuals.back()), q, std::move(residuals)};
  }

 private:
  double squares(const std::vector<double>& residuals) const {
    double sum = 0;
    for (std::size_t i = 0; i < x_.size(); ++i) sum += weights_[i] * residuals[i] * residuals[i];
    return sum;
  }

  std::vector<double> x_, weights_;
};

FlooredLaw fit_floored_law(const Window& window) {
  const FlatteningLaws laws(window);
  const auto fit = jackknife(window.means, [&](std::span<const double> means) {
    const FlatteningLaws::TwoPowers found = laws.two_powers(means, 0);
    std::vector results{found.decay, found.log_scale, found.slow_term};
    results.insert(results.end(), found.residuals.begin(), found.residuals.end());
    return results;
  });
  return {window, fit[0], fit[1], fit[2], {fit.begin() + 3, fit.end()}};
}

// Lower-order terms bias the law, and less so on a window that starts half a decade later. The
// intervals reach that window's estimates. Where the change is more than noise they reach three
// times as far, which is all that a term smaller by 1/√T can still do.
void allow_for_later_window(FlooredLaw& law) {
  std::size_t first = 1;
  while (law.window.T[first] < 3 * law.window.T.front() &&
         law.window.from(first + 1).long_enough()) {
    ++first;
  }
  if (!law.window.from(first).long_enough()) return;
  const FlooredLaw later = fit_floored_law(law.window.from(first));
  if (!std::isfinite(later.log_scale.value)) return;
  for (const auto member : {&FlooredLaw::decay, &FlooredLaw::log_scale, &FlooredLaw::floor}) {
    const Statistic change = jackknife(std::array{later.*member, law.*member},
                                       [](auto both) { return std::vector{both[0] - both[1]}; })[0];
    (law.*member).shift = change.value * (change.exceeds(0) ? 3 : 1);
  }
  law.floor.shift = std::max(law.floor.shift, -law.floor.value / 2);
}

bool rejects_falling_laws(const Window& window) {
  const FlatteningLaws laws(window);
  const auto against = [&](const Residuals& rival) {
    return support(
        window, [&](auto means) { return laws.two_powers(means, 0).residuals; }, rival,
        laws.weights());
  };
  const Statistic slow_power =
      against([&](auto means) { return laws.two_powers(means, slowest_rival_decay).residuals; });
  // Means that lie short of the floored law, by more than noise and by more than the quarter that
  // lower-order terms may account for, follow a power between the two.
  if (!rejects_rival(slow_power, slow_power_level) ||
      slow_power.value + std::max(slow_power.margin(), 0.25) < 1)
    return false;
  // A power of log T can lie so close to a floored law that only chance would part them. Means
  // beyond the floored law are such chance, so they count for no more than means on it.
  const Statistic log_power =
      against([&](auto means) { return laws.power_of_log(means).residuals; });
  return rejects_rival(log_power, log_power_level) && log_power.margin(2 * log_power_level) < 1;
}

}  // namespace

std::optional<FlooredLaw> fit_with_floor(const std::vector<Window>& windows) {
  for (const Window& window : windows) {
    FlooredLaw law = fit_floored_law(window);
    if (!std::isfinite(law.log_scale.value) || law.decay.value < 2 * slowest_decay ||
        !all_small(law.residuals, residual_tolerance, 0.02)) {
      continue;
    }
    if (law.floor.value > 0) allow_for_later_window(law);
    return law;
  }
  return {};
}

bool is_mostly_floor(const FlooredLaw& law) {
  return law.floor.estimate().low > 0 && law.window.means.back().value <= 2 * law.floor.value;
}

bool shows_floor(const FlooredLaw& law) {
  // A curve that has hardly begun to fall is level too, but it bends the other way.
  const auto flattens = [](const Window& window) {
    return fit_power_law(window).drift.estimate().high < 0;
  };
  // The smallest T is the noisiest, and can hide the bend.
  const Window later = law.window.from(1);
  return is_mostly_floor(law) &&
         (flattens(law.window) || (later.long_enough() && flattens(later))) &&
         rejects_falling_laws(law.window);
}

Forecast forecast(const Window& window, double T) {
  const FlatteningLaws laws(window);
  const double stretch = T / window.T.back();
  const auto both = jackknife(window.means, [&](std::span<const double> means) {
    const auto extended = [&](const FlatteningLaws::TwoPowers& law, double slow_decay) {
      return law.fast_term * std::pow(stretch, -law.decay) +
             law.slow_term * std::pow(stretch, -slow_decay);
    };
    const FlatteningLaws::TwoPowers floored = laws.two_powers(means, 0);
    const FlatteningLaws::PowerOfLog of_log = laws.power_of_log(means);
    // A rival fits a long level stretch only by falling too little, so each must fall at least as
    // T^(−0.1) or 1/log T would from the last mean.
    const double last = floored.fast_term + floored.slow_term;
    const double by_power =
        std::min(extended(laws.two_powers(means, slowest_rival_decay), slowest_rival_decay),
                 last * std::pow(stretch, -slowest_rival_decay));
    const double by_log =
        std::min(of_log.last_value * std::pow(1 + std::log(stretch) / of_log.last_log, -of_log.q),
                 last * std::log(window.T.back()) / std::log(T));
    return std::vector{extended(floored, 0), std::max(by_power, by_log)};
  });
  return {both[0], both[1]};
}

bool is_constant(const Window& window) {
  const double last = window.means.back().value;
  return window.means.back().freedom > 0 &&
         std::ranges::all_of(window.means, [last](const Statistic& mean) {
           return std::abs(mean.value - last) <= 1e-12 * last;
         });
}

bool is_rather_power_of_log(const Window& all) {
  // The first third is left out, since neither law describes the start of a run.
  const Window window = all.from(all.T.size() > 5 ? all.T.size() / 3 : 0);
  const FlatteningLaws laws(window);
  return rejects_rival(
      support(
          window, [&](auto means) { return laws.power_of_log(means).residuals; },
          [&](auto means) { return laws.two_powers(means, 0).residuals; }, laws.weights()),
      0.05);
}

bool may_be_power_of_log(const Window& window) {
  const FlatteningLaws laws(window);
  return all_small(
      jackknife(window.means, [&](auto means) { return laws.power_of_log(means).residuals; }),
      residual_tolerance, 0.02);
}

}  // namespace perfsweep::rates
