#pragma once

#include "spec/spec.hpp"

namespace perfsweep::sweep {

/// The spec's experiment, with the keys that pick columns and classes spelled as `older` has them,
/// if both spellings give the same data. `label = 3`, `label = "y"` and no label may all be one
/// column.
Experiment respelled_like(const Experiment& older, const spec::Spec& spec);

}  // namespace perfsweep::sweep
