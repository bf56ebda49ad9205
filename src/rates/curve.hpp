#pragma once

#include <string>
#include <vector>

#include "rates/shape.hpp"
#include "rates/sweep.hpp"

namespace perfsweep::rates {

struct CurvePoint {
  /// The length of the runs, or the deployment within one.
  double T;
  /// One for each seed; NaN where its run is not done, and everywhere if a run diverged.
  std::vector<double> values;
  Counts counts;
  /// A mean no larger than this is rounding error.
  double rounding_level = 0;
};

/// A metric's values against T, in ascending T.
struct Curve {
  std::vector<CurvePoint> points;
  /// Whether nothing is drawn, so that one seed is as good as any number.
  bool deterministic = false;
};

/// The metric at the end of the runs of each T.
Curve curve_across_runs(const Sweep& sweep, const std::string& metric, const Place& curve);
/// The cell of a curve that `curve_along_run` follows: the largest T with enough finished runs.
Place longest_cell(const Sweep& sweep, Place curve);
/// A trace against the deployment t ≥ 1, in the runs of one cell.
Curve curve_along_run(const Sweep& sweep, const std::string& trace, const Place& cell);

/// The part of a curve that a law can be fitted to.
struct UsableMeans {
  std::vector<double> T;
  std::vector<Statistic> means;
  /// What cut the curve short, in case too little is left.
  Shape shortfall = Shape::short_range;
  /// The first of the last points, which are rounding error; null if there are none.
  const CurvePoint* rounding_from = nullptr;
  /// The number of seeds that all T share, if the means leave others out; else 0.
  std::size_t shared_seeds = 0;
  /// The fewest seeds that any T has, unless its runs diverged.
  std::size_t seeds = 0;

  Window window() const { return {T, means}; }
};

UsableMeans usable_means(const Curve& curve);

}  // namespace perfsweep::rates
