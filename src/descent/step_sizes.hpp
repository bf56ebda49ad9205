#pragma once

#include <cstdint>

#include "core/timetable.hpp"

namespace perfsweep::descent {

class Variant;

/// The step sizes of a variant's runs. They do not depend on the seed, so comparisons stay paired.
/// Throws BadSetting where a formula gives no usable value, or `optimal` has no bound to minimise.
StepSizes step_sizes_of(const Variant& variant, double epsilon, std::int64_t K, std::int64_t T);

}  // namespace perfsweep::descent
