#pragma once

#include "kernels/kernel.hpp"
#include "problems/vectors.hpp"

namespace perfsweep::descent {

/// One step of mirror descent: ∇Φ(θ̃) = ∇Φ(θ) − γ·gradient, then back to the domain.
inline void take_step(const Domain& domain, double gamma, const Vector& gradient, Vector& theta) {
  if (domain.geometry == Domain::Geometry::entropy) {
    // No exponent is positive, so nothing overflows, and one is 0, so the sum cannot vanish.
    theta.array() *= (-gamma * (gradient.array() - gradient.minCoeff())).exp();
    theta /= theta.sum();
    theta = (theta.array() < kernels::smallest_weight).select(kernels::smallest_weight, theta);
  } else {
    theta -= gamma * gradient;
    domain.project(problems::span_of(theta));
  }
}

}  // namespace perfsweep::descent
