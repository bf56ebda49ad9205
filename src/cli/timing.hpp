#pragma once

#include "descent/engine.hpp"

namespace perfsweep {

/// What a variant's runs take on one core of this machine, in seconds.
struct MeasuredCost {
  /// Per run, in a bundle as full as the spec makes it.
  double setup = 0, step = 0, checkpoint = 0;
  /// A step of a run that is alone.
  double lone_step = 0;
};

/// Times short runs of a variant, none with more than `most_steps`, for about a tenth of a second.
MeasuredCost measure_cost(const Spec& spec, std::size_t variant, std::int64_t most_steps,
                          const RunCost& estimate, Target target);

}  // namespace perfsweep
