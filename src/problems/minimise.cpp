#include "problems/minimise.hpp"

#include <algorithm>
#include <cmath>

#include "problems/vectors.hpp"

namespace perfsweep::problems {
namespace {

constexpr double wanted_gap = 1e-8;
constexpr int most_steps = 5000;

Vector projected(Vector theta, const Domain& domain) {
  domain.project(span_of(theta));
  return theta;
}

// How far the lower model can fall on the domain: the largest −⟨g, s − θ⟩ − (convexity/2)‖s − θ‖².
double possible_descent(const Vector& theta, const Vector& g, const Domain& domain,
                        double convexity) {
  if (convexity > 0) {
    const Vector move = projected(theta - g / convexity, domain) - theta;
    return -g.dot(move) - convexity / 2 * move.squaredNorm();
  }
  return g.dot(theta) + (domain.on_simplex() ? -g.minCoeff() : domain.radius * g.norm());
}

}  // namespace

// Accelerated projected gradient descent, with backtracking and restarts. Both tests use gradients
// alone, because differences of values drown in rounding long before the gap is reached.
Optimum minimise(const ConvexFunction& f, Eigen::Index parameters, const Domain& domain,
                 double convexity) {
  Vector theta = projected(Vector::Zero(parameters), domain);
  Vector ahead = theta;
  Optimum best{theta, infinity, infinity};
  double lower_bound = -infinity;
  double smoothing = 0.5;
  double curvature = 1;
  double momentum = 0;
  for (int step = 0; step < most_steps && best.gap > wanted_gap; ++step) {
    const Vector slope = f(ahead, smoothing).gradient;
    Vector next;
    Linearisation there;
    for (curvature *= 0.8; std::isfinite(curvature); curvature *= 2) {
      next = projected(ahead - slope / curvature, domain);
      there = f(next, smoothing);
      const Vector move = next - ahead;
      if ((there.gradient - slope).dot(move) <= curvature * move.squaredNorm()) break;
    }
    if (!std::isfinite(curvature)) break;

    const double descent = possible_descent(next, there.gradient, domain, convexity);
    lower_bound = std::max(lower_bound, there.below - descent);
    if (there.value < best.risk) best = {next, there.value};
    best.gap = std::max(best.risk - lower_bound, 0.0);

    if (descent < there.value - there.below) smoothing /= 4;
    momentum = (ahead - next).dot(next - theta) > 0 ? 0 : momentum + 1;
    ahead = next + momentum / (momentum + 3) * (next - theta);
    theta = next;
  }
  return best;
}

}  // namespace perfsweep::problems
