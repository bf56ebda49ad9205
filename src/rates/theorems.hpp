#pragma once

#include <functional>
#include <string>
#include <vector>

#include "rates/cell.hpp"

namespace perfsweep::rates {

struct Term {
  const char* name;
  double value;
};

/// The terms of a cell's bound, given a seed's position. The bound is their sum, averaged over
/// seeds.
using SeedBound = std::function<std::vector<Term>(std::size_t)>;

/// mean of `metric` ≤ bound.
struct Inequality {
  std::string metric;
  std::function<SeedBound(const Cell&)> bound;
  /// Whether the bound is itself a mean of what the runs measure, so that its noise counts.
  bool measured = false;
};

struct Theorem {
  std::string name;
  std::string statement;
  /// The precondition that a cell's settings break; empty if none.
  std::function<std::string(const Cell&)> setting_obstacle;
  /// The recorded constants that the bounds need.
  std::vector<std::string> constants;
  /// The precondition that a cell's constants break; empty if none.
  std::function<std::string(const Cell&)> constant_obstacle;
  std::vector<Inequality> inequalities;

  /// The first of these that a cell with finished runs breaks; empty if the theorem applies.
  std::string obstacle(const Cell& cell) const;
};

Theorem greedy_theorem();
Theorem lazy_theorem();
Theorem projected_theorem();
Theorem mirror_theorem();
/// Its bounds are valid without twin runs, but cannot be checked.
Theorem stability_theorem(bool needs_twins = true);
/// A user's bound on `metric`. Throws BadInput for a formula or a metric that the sweep cannot
/// give.
Theorem custom_theorem(const Sweep& sweep, const std::string& formula, const std::string& metric);

}  // namespace perfsweep::rates
