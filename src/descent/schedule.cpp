#include "descent/schedule.hpp"

#include <algorithm>
#include <cmath>

#include "descent/variant.hpp"

namespace perfsweep::descent {
namespace {

// The largest distance from the start to a point of the domain. A start that may be drawn counts as
// anywhere.
double reach(const Variant& variant, const Vector& start) {
  const bool known = !variant.settings.numbers("init").empty() || start == variant.start(1);
  if (variant.domain.on_simplex()) {
    return std::sqrt(known ? start.squaredNorm() + 1 - 2 * start.minCoeff() : 2);
  }
  return variant.domain.radius + (known ? start.norm() : variant.domain.radius);
}

// Projected: B²/(2γn) + γG²/2 is least at γ = B/(G√n).
// Entropy: log(d)/(γn) + γG²/2, with G in the maximum norm, is least at γ = √(2 log d / n)/G.
double bound_minimiser(const Variant& variant, double steps) {
  if (!variant.domain.constrained()) {
    throw BadSetting("schedule",
                     "schedule = \"optimal\" minimises the projected or the mirror "
                     "bound, so it needs a radius or a geometry on the simplex");
  }
  const Vector start = variant.start(0);
  const Constants constants =
      variant.model->constants({0, variant.domain.radius, variant.batch, 0, start, 0})
          .value_or(Constants{});
  const double gamma =
      variant.domain.geometry == Domain::Geometry::entropy
          ? std::sqrt(2 * std::log(static_cast<double>(variant.parameters)) / steps) /
                constants.G_max
          : reach(variant, start) / (constants.G * std::sqrt(steps));
  if (!std::isfinite(gamma)) {
    throw BadSetting("schedule",
                     "schedule = \"optimal\" needs the constant G, which this problem lacks");
  }
  return gamma;
}

}  // namespace

Schedule::Schedule(const Variant& variant, std::int64_t K, std::int64_t T)
    : scale_(variant.settings.number("step")), offset_(variant.settings.number("offset")) {
  const std::string& name = variant.settings.word("schedule");
  if (name == "theorem") scale_ /= static_cast<double>(K) * std::sqrt(static_cast<double>(T));
  if (name == "optimal") scale_ *= bound_minimiser(variant, static_cast<double>(K * T));
  if (name == "inverse") decay_ = Decay::inverse;
  if (name == "inverse-sqrt") decay_ = Decay::inverse_sqrt;
}

void Schedule::fill(std::int64_t steps_done, std::span<double> gamma) const {
  if (decay_ == Decay::none) {
    std::ranges::fill(gamma, scale_);
    return;
  }
  for (double& size : gamma) {
    const double time = static_cast<double>(++steps_done) + offset_;
    size = scale_ / (decay_ == Decay::inverse ? time : std::sqrt(time));
  }
}

double Schedule::first() const {
  double gamma = 0;
  fill(0, {&gamma, 1});
  return gamma;
}

}  // namespace perfsweep::descent
