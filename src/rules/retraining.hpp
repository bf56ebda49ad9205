#pragma once

#include <Eigen/Core>

#include "perfsweep/rule.hpp"

namespace perfsweep::rules {

/// Searches for the minimiser of J(·; θ′) on a domain, for a bundle of one run.
class Retraining {
 public:
  static constexpr int most_iterations = 10'000;

  struct Result {
    Eigen::VectorXd theta;
    /// ‖θ − P(θ − ∇₁J)‖, which is 0 at a minimiser, where the search began and where it ended.
    double first_residual, residual;
    bool converged;
  };

  Retraining(std::size_t parameters, BundleSize bundle)
      : point_(parameters, bundle), gradient_(parameters, bundle), risk_(bundle) {}

  struct Search {
    Oracle& oracle;
    const Array& deployed;
    const Domain& domain;
    const Interruption& interruption;
    /// It ends at a residual of `tolerance`, or of `share` times the first residual.
    double tolerance;
    double share = 0;
  };
  Result minimise(const Search& search, const Eigen::VectorXd& start);

 private:
  struct Point;
  Point evaluate(const Search& search, Eigen::VectorXd theta);

  Array point_, gradient_;
  PerRun risk_;
};

}  // namespace perfsweep::rules
