#pragma once

#include "descent/engine.hpp"

namespace perfsweep::sweep {

/// What a variant's runs take on one core of this machine, in seconds.
struct MeasuredCost {
  /// Per run, in a bundle as full as the spec makes it.
  double setup = 0, step = 0, checkpoint = 0;
  /// A step of a run that is alone.
  double lone_step = 0;
  /// Work that the runs share, such as solving for the optimum.
  double once = 0;
};

/// The cell of a variant with the most steps, and how many of its runs are wanted.
struct LongestCell {
  std::int64_t steps = 0;
  std::size_t runs = 0;
};

/// Whether one checkpoint alone is expected to take much of a second, or more.
bool is_slow_to_measure(const RunCost& estimate);

/// Times short runs of a variant, none longer than its longest. It takes about a tenth of a second,
/// or one checkpoint where that is slow.
MeasuredCost measure_cost(const spec::Spec& spec, std::size_t variant, LongestCell longest,
                          const RunCost& estimate, Target target);

}  // namespace perfsweep::sweep
