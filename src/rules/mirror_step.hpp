#pragma once

#include <Eigen/Core>

#include "perfsweep/domain.hpp"

namespace perfsweep::rules {

/// Mirror descent with the entropy on the simplex: θᵢ ∝ θᵢ exp(−γ gᵢ).
inline Eigen::VectorXd entropy_step(Eigen::VectorXd theta, const Eigen::VectorXd& g, double gamma) {
  // No exponent is positive, so nothing overflows, and one is 0, so the sum cannot vanish.
  theta.array() *= (-gamma * (g.array() - g.minCoeff())).exp();
  theta /= theta.sum();
  return (theta.array() < Domain::smallest_weight).select(Domain::smallest_weight, theta);
}

}  // namespace perfsweep::rules
