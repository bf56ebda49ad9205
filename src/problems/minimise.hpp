#pragma once

#include <functional>

#include "perfsweep/problem.hpp"

namespace perfsweep::problems {

/// A convex f at one point θ: f(θ) = value, and for every s,
/// f(s) ≥ below + ⟨gradient, s − θ⟩ + (convexity/2)‖s − θ‖².
struct Linearisation {
  double value;
  double below;
  Vector gradient;
};

/// `gradient` belongs to a smooth stand-in for f, which tends to f as `smoothing` tends to 0.
using ConvexFunction = std::function<Linearisation(const Vector& theta, double smoothing)>;

/// Minimises f to a certified gap of 1e-8, or as near as 5,000 steps come.
/// It needs a constrained domain or a positive `convexity`; no gap can be certified otherwise.
Optimum minimise(const ConvexFunction& f, Eigen::Index parameters, const Domain& domain,
                 double convexity);

}  // namespace perfsweep::problems
