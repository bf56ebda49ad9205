#include "rules/retraining.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

namespace perfsweep::rules {
namespace {

using Eigen::VectorXd;

/// The inverse Hessian as the last few moves and changes of the gradient show it (L-BFGS).
class InverseHessian {
 public:
  explicit InverseHessian(std::size_t memory) : memory_(memory) {}

  void learn(VectorXd move, VectorXd change) {
    const double curvature = move.dot(change);
    // Where the risk is straight or bends down, only a longer step can find its end.
    if (!(curvature > 0)) {
      pairs_.clear();
      scale_ *= 4;
      return;
    }
    scale_ = curvature / change.squaredNorm();
    pairs_.push_back({std::move(move), std::move(change), curvature});
    if (pairs_.size() > memory_) pairs_.pop_front();
  }

  VectorXd times(VectorXd v) const {
    std::vector<double> weights(pairs_.size());
    for (std::size_t i = pairs_.size(); i-- > 0;) {
      weights[i] = pairs_[i].move.dot(v) / pairs_[i].curvature;
      v -= weights[i] * pairs_[i].change;
    }
    v *= scale_;
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      v += (weights[i] - pairs_[i].change.dot(v) / pairs_[i].curvature) * pairs_[i].move;
    }
    return v;
  }

 private:
  struct Pair {
    VectorXd move, change;
    double curvature;
  };
  std::size_t memory_;
  std::deque<Pair> pairs_;
  double scale_ = 1;
};

/// The move from θ to the projection of θ − step.
VectorXd projected_move(const VectorXd& theta, const VectorXd& step, const Domain& domain) {
  if (!domain.constrained()) return -step;
  VectorXd target = theta - step;
  domain.project({target.data(), static_cast<std::size_t>(target.size())});
  return target - theta;
}

}  // namespace

struct Retraining::Point {
  VectorXd theta, gradient;
  double risk, residual;
};

Retraining::Point Retraining::evaluate(const Search& search, VectorXd theta) {
  search.interruption();
  point_.of_run(0) = theta;
  search.oracle.expectation({point_, search.deployed}, gradient_, risk_);
  VectorXd gradient = gradient_.copy_of_run(0);
  const double residual = projected_move(theta, gradient, search.domain).norm();
  return {std::move(theta), std::move(gradient), risk_[0], residual};
}

// L-BFGS with backtracking. Under a constraint it keeps no pairs, which makes it the spectral
// projected gradient method of Birgin, Martínez and Raydan.
Retraining::Result Retraining::minimise(const Search& search, const VectorXd& start) {
  Point here = evaluate(search, start);
  const double first_residual = here.residual;
  const double goal = std::max(search.tolerance, search.share * first_residual);
  const auto result = [&](bool converged) {
    return Result{here.theta, first_residual, here.residual, converged};
  };
  InverseHessian inverse(search.domain.constrained() ? 0 : 20);
  // A step must beat the worst of the last few risks, not the last: these methods are much faster
  // when they may go up now and then.
  constexpr std::size_t remembered_risks = 10;
  std::deque<double> risks = {here.risk};
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    // The first step is taken even within the tolerance, so that retraining goes on converging.
    if (here.residual <= (iteration == 0 ? 0 : goal)) return result(true);
    VectorXd move = projected_move(here.theta, inverse.times(here.gradient), search.domain);
    if (!std::isfinite(move.squaredNorm() + here.theta.squaredNorm() + here.risk)) break;
    // A huge θ has a gradient that rounding keeps above any tolerance.
    if (iteration > 0 && move.norm() <= 1e-15 * here.theta.norm()) return result(true);
    // Near the minimiser, differences of the risk drown in its rounding.
    const double ceiling = std::ranges::max(risks) + 1e-13 * std::abs(here.risk);
    Point next = evaluate(search, here.theta + move);
    while (!(next.risk <= ceiling + 1e-4 * here.gradient.dot(move)) && next.theta != here.theta) {
      move /= 2;
      next = evaluate(search, here.theta + move);
    }
    if (next.theta == here.theta && iteration > 0) break;
    inverse.learn(next.theta - here.theta, next.gradient - here.gradient);
    here = std::move(next);
    risks.push_back(here.risk);
    if (risks.size() > remembered_risks) risks.pop_front();
  }
  return result(here.residual <= goal);
}

}  // namespace perfsweep::rules
